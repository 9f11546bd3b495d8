//! `not-exported`, for a DLL that has no symbol table to show it, or is not itself in the link.

use super::{at_link, is_dll, is_object};
use crate::causes::Scene;
use crate::causes::faults::{
    Faults, Gap, claim, finding, gap_finding, symbol_count, symbols, who_needs,
};
use crate::causes::library_not_found::bound_library;
use crate::causes::nearby::Reach;
use crate::model::coff::Directive;
use crate::model::{Binary, Cause, Finding, Fix, Format, Stage, text};
use crate::read;
use crate::resolve::windows::spelling::{export_for, library_stem, plain};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

fn advice(dll: &str) -> Fix {
    Fix::advice(format!(
        "mark the definitions __declspec(dllexport) or list them in a .def file, and rebuild {dll}"
    ))
}

fn c_name<'a>(name: &'a [u8], binary: &Binary) -> &'a [u8] {
    plain(name, binary.platform.machine)
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let asker = faults.gaps.iter().map(Gap::binary).chain(scene.link.map(|link| &link.output));
    let Some(platform) = asker.map(|binary| binary.platform).find(|p| p.format == Format::Coff)
    else {
        return Vec::new();
    };
    if faults.gaps.is_empty() && faults.absences.is_empty() {
        return Vec::new();
    }
    let paths = scene.nearby.paths(Reach::Close, platform);
    let [dlls, objects] = [is_dll, is_object].map(|is_kind| {
        let paths = paths.iter().filter(|path| is_kind(path)).cloned().collect_vec();
        let mut binaries = scene.nearby.open(&paths, |_| true).concat();
        binaries.retain(|binary| binary.platform.fits(platform));
        binaries
    });
    let mut findings = no_import_library(&dlls, faults);
    let holders = holders(scene, &dlls, &objects, &faults.gaps);
    let groups = claim(&mut faults.gaps, |gap| {
        let (dll, evidence) = holders.get(c_name(gap.name(), gap.binary()))?;
        let is_asked = match bound_library(gap) {
            Some(name) => {
                name.eq_ignore_ascii_case(dll.as_bytes())
                    && gap.resolution.dependency(gap.by, name).is_some()
            }
            None => at_link(gap),
        };
        is_asked.then_some((dll, evidence))
    });
    findings.extend(groups.into_iter().map(|((dll, evidence), gaps)| {
        let summary = format!(
            "{} {} that {dll} defines, but does not export",
            who_needs(&gaps),
            symbol_count(&gaps)
        );
        let why =
            format!("{evidence} A DLL exports only what is marked, or listed in its .def file.");
        gap_finding(Cause::NotExported, &gaps, summary).library(dll).why(why).fix(advice(dll))
    }));
    findings
}

/// For each missing name, the DLL that holds it unexported, and what shows that.
fn holders<'a>(
    scene: &Scene<'_, 'a>,
    dlls: &[Binary<'a>],
    objects: &[Binary<'a>],
    gaps: &[Gap<'_, 'a>],
) -> HashMap<&'a [u8], (String, String)> {
    let wanted: HashSet<_> = gaps.iter().map(|gap| c_name(gap.name(), gap.binary())).collect();
    // What each DLL in use exports, by its import library or its own table.
    let mut exporters = HashMap::default();
    let mut used = HashSet::default();
    for binary in scene.set {
        let dll = binary.coff.as_ref().and_then(|facts| facts.dll);
        used.extend(dll.map(<[u8]>::to_ascii_lowercase));
        exporters.extend(
            binary.stub().zip(dll).map(|(stub, dll)| (stub.export, text(dll).into_owned())),
        );
    }
    let loaded = gaps.iter().filter_map(|gap| {
        Some(gap.resolution.binary(gap.resolution.dependency(gap.by, bound_library(gap)?)?))
    });
    let linked =
        dlls.iter().filter(|dll| used.contains(dll.name().to_lowercase().as_bytes())).collect_vec();
    for dll in loaded.unique_by(|dll| dll.id()).chain(linked.iter().copied()) {
        exporters.extend(dll.definitions.all().iter().map(|symbol| (symbol.name, dll.name())));
    }
    let mut holders = HashMap::default();
    for dll in linked {
        for name in
            read::locals(dll).iter().map(|symbol| symbol.name).filter(|name| wanted.contains(name))
        {
            holders
                .entry(name)
                .or_insert_with(|| (dll.name(), "Its own symbol table lists them.".to_owned()));
        }
    }
    for object in objects.iter().filter(|object| {
        gaps.iter().all(|gap| gap.resolution.stage == Stage::Load)
            || !scene.set.iter().any(|b| b.id() == object.id())
    }) {
        let strong = object.definitions.all().iter().filter(|symbol| !symbol.is_weak());
        let names = strong.map(|symbol| c_name(symbol.name, object)).collect_vec();
        let Some(dll) = names.iter().find_map(|name| exporters.get(name)) else { continue };
        let marked: HashSet<_> = (object.directives().iter())
            .filter_map(|directive| match directive {
                Directive::Export(export) => Some(c_name(export.name, object)),
                _ => None,
            })
            .collect();
        let is_kept_in = |name: &&[u8]| {
            wanted.contains(name) && !marked.contains(name) && !exporters.contains_key(name)
        };
        for name in names.into_iter().filter(is_kept_in) {
            let evidence =
                || format!("{} defines them, beside names that {dll} does export.", object.label());
            holders.entry(name).or_insert_with(|| (dll.clone(), evidence()));
        }
    }
    holders.retain(|name, _| !dlls.iter().any(|dll| export_for(dll, name).is_some()));
    holders
}

/// Microsoft's linkers write no import library for a DLL that exports nothing.
fn no_import_library(dlls: &[Binary], faults: &mut Faults) -> Vec<Finding> {
    let groups = claim(&mut faults.absences, |absence| {
        let stem =
            absence.name.to_lowercase().ends_with(".lib").then(|| library_stem(&absence.name))?;
        let is_its = |dll: &&Binary| {
            dll.name().to_lowercase() == format!("{stem}.dll") && dll.definitions.all().is_empty()
        };
        Some((dlls.iter().find(is_its)?.name(), absence.item.name.as_str()))
    });
    let describe = |((dll, library), absences): ((String, &str), Vec<_>)| {
        let gaps = faults.gaps.extract_if(.., |gap| at_link(gap)).collect_vec();
        let summary = format!("{library} does not exist, because {dll} exports nothing");
        Finding { symbols: symbols(&gaps), ..finding(Cause::NotExported, &absences, summary) }
            .library(&dll)
            .why("The linker writes an import library only for a DLL that has exports.")
            .fix(advice(&dll))
            .fix(Fix::advice("or, in CMake, set WINDOWS_EXPORT_ALL_SYMBOLS on its target"))
    };
    groups.into_iter().map(describe).collect()
}
