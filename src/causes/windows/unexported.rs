//! `not-exported`, for a DLL that has no symbol table to show it, or is not itself in the link.

use super::{at_link, is_dll};
use crate::causes::Scene;
use crate::causes::faults::{
    Faults, Gap, claim, finding, gap_finding, symbol_count, symbols, who_needs,
};
use crate::causes::library_not_found::bound_library;
use crate::causes::nearby::Reach;
use crate::model::coff::Directive;
use crate::model::{Binary, Cause, Finding, Fix, Format, is_object, text};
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

/// A DLL's name, and what shows that it holds a name unexported.
type Holder = (String, String);

/// Those of `dlls` whose import libraries are in the set, and those that the gaps are bound to.
fn in_use<'d, 'a>(
    scene: &Scene,
    dlls: &'d [Binary<'a>],
    gaps: &[Gap<'d, 'a>],
) -> Vec<&'d Binary<'a>> {
    // Microsoft's import libraries name each member after the DLL.
    let named = scene.set.iter().filter_map(|binary| binary.coff.as_ref()?.dll.or(binary.member));
    let mut named: HashSet<_> = named.dedup().map(<[u8]>::to_ascii_lowercase).collect();
    // lld-link's has no member at all if the DLL exports nothing, which leaves only its own name.
    let inputs = scene.link.iter().flat_map(|link| &link.inputs.list);
    named.extend(
        inputs.map(|input| {
            format!("{}.dll", library_stem(&input.path.to_string_lossy())).into_bytes()
        }),
    );
    let linked = dlls.iter().filter(|dll| named.contains(dll.name().to_lowercase().as_bytes()));
    let bound = |gap: &Gap<'d, 'a>| {
        Some(gap.resolution.binary(gap.resolution.dependency(gap.by, bound_library(gap)?)?))
    };
    linked.chain(gaps.iter().filter_map(bound)).unique_by(|dll| dll.id()).collect()
}

fn holders<'s, 'a>(
    scene: &Scene<'_, 'a>,
    dlls: &'s [Binary<'a>],
    objects: &[Binary<'a>],
    gaps: &[Gap<'s, 'a>],
) -> HashMap<&'a [u8], Holder> {
    let wanted: HashSet<_> = gaps.iter().map(|gap| c_name(gap.name(), gap.binary())).collect();
    let used = in_use(scene, dlls, gaps);
    let stubs = scene
        .set
        .iter()
        .filter_map(|b| Some((b.stub()?.export, text(b.coff.as_ref()?.dll?).into_owned())));
    let tables =
        used.iter().flat_map(|dll| dll.definitions.all().iter().map(|s| (s.name, dll.name())));
    let exporters: HashMap<_, _> = stubs.chain(tables).collect();
    let mut holders = HashMap::default();
    for dll in &used {
        for name in
            read::locals(dll).iter().map(|symbol| symbol.name).filter(|name| wanted.contains(name))
        {
            holders
                .entry(name)
                .or_insert_with(|| (dll.name(), "Its own symbol table lists them.".to_owned()));
        }
    }
    let bare = used.iter().find(|dll| dll.definitions.all().is_empty()).map(|dll| dll.name());
    let in_set: HashSet<_> = scene.set.iter().map(Binary::id).collect();
    for object in objects.iter().filter(|object| !in_set.contains(&object.id())) {
        let Some((holder, names)) = kept_in(object, &exporters, bare.as_deref()) else { continue };
        for name in names.into_iter().filter(|name| wanted.contains(name)) {
            holders.entry(name).or_insert_with(|| holder.clone());
        }
    }
    holders.retain(|name, _| !dlls.iter().any(|dll| export_for(dll, name).is_some()));
    holders
}

/// The DLL that an object went into, and the object's names that it does not export. `bare` is a
/// DLL in use that exports nothing at all.
fn kept_in<'a>(
    object: &Binary<'a>,
    exporters: &HashMap<&[u8], String>,
    bare: Option<&str>,
) -> Option<(Holder, Vec<&'a [u8]>)> {
    let strong = object.definitions.all().iter().filter(|symbol| !symbol.is_weak());
    let mut names = strong.map(|symbol| c_name(symbol.name, object)).collect_vec();
    let label = object.label();
    let holder = match (names.iter().find_map(|name| exporters.get(name)), bare) {
        (Some(dll), _) => {
            (dll.clone(), format!("{label} defines them, beside names that {dll} does export."))
        }
        (None, Some(dll)) => {
            (dll.to_owned(), format!("{label} defines them, and {dll} exports nothing."))
        }
        (None, None) => return None,
    };
    let marked = object.directives().iter().filter_map(|directive| match directive {
        Directive::Export(export) => Some(c_name(export.name, object)),
        _ => None,
    });
    let marked: HashSet<_> = marked.collect();
    names.retain(|name| !marked.contains(name) && !exporters.contains_key(name));
    Some((holder, names))
}

/// link.exe writes no import library for a DLL that exports nothing.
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
            .why("link.exe writes an import library only for a DLL that has exports.")
            .fix(advice(&dll))
            .fix(Fix::advice("or, in CMake, set WINDOWS_EXPORT_ALL_SYMBOLS on its target"))
    };
    groups.into_iter().map(describe).collect()
}
