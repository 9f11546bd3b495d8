//! `library-not-found`: a needed library is nowhere. It takes the symbols that it would provide.

use super::faults::{Absence, Faults, Gap, claim, finding, symbol_count, symbols, who_needs};
use super::known::Library;
use super::library_not_reachable::origin_path;
use super::link::edits::{Priority, add_folder, add_folder_of, leave_static, reach};
use super::nearby::link_flag;
use super::scene::Scene;
use super::windows::absent_library;
use crate::catalog::folder_of;
use crate::model::{
    Binary, Cause, Evidence, Finding, Fix, Format, MissingLibrary, Stage, shell_word, text,
};
use crate::resolve::windows::spelling::library_stem;
use crate::resolve::windows::system::{is_mingw_runtime, library_supplier};
use foldhash::HashMap;
use itertools::Itertools;
use std::cmp::Reverse;
use std::path::Path;

/// The library that a reference names, through an import table or a version need.
pub fn bound_library<'a>(gap: &Gap<'_, 'a>) -> Option<&'a [u8]> {
    let binary = gap.binary();
    let imported = gap.symbol.library.and_then(|at| binary.dynamic.needed.get(usize::from(at)));
    imported.map(|need| need.name).or_else(|| binary.version_of(&gap.symbol)?.library)
}

/// Whether `cusparseLtInit` or `nccl::Comm` is named after `libcusparseLt.so.0` or `-lnccl`.
fn is_named_after(symbol: &[u8], library: &str) -> bool {
    let file = library.rsplit('/').next().unwrap_or(library);
    let stem = file.strip_prefix("lib").or(file.strip_prefix("-l")).unwrap_or(file);
    let stem = stem.split(['.', '-']).next().unwrap_or(stem).as_bytes();
    let start = symbol.iter().position(|byte| !b"_ZNK0123456789".contains(byte));
    let name = if symbol.starts_with(b"_Z") { &symbol[start.unwrap_or(0)..] } else { symbol };
    stem.len() >= 3 && name.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem))
}

fn copy_of<'a>(scene: &Scene<'_, 'a>, name: &str, asker: &Binary) -> Option<Binary<'a>> {
    scene
        .nearby
        .copies(name, asker.platform)
        .into_iter()
        .find(|copy| copy.platform.fits(asker.platform))
}

/// Takes the gaps that point to an absent library, before any other rule can make more of them.
pub fn set_aside<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let mut copies = HashMap::default();
    let owner = |gap: &Gap<'s, 'a>| {
        let mut absent = gap.resolution.missing_libraries.iter();
        let missing = match bound_library(gap) {
            Some(name) => absent.find(|missing| {
                missing
                    .name
                    .as_bytes()
                    .strip_prefix(name)
                    .is_some_and(|rest| rest.is_empty() || rest == b".dll")
            }),
            None => {
                let holds = |missing: &&'s MissingLibrary| {
                    let copy = copies
                        .entry(&missing.name)
                        .or_insert_with(|| copy_of(scene, &missing.name, gap.binary()));
                    let is_known_for =
                        |known: Library| known.flag == link_flag(Path::new(&missing.name));
                    match copy {
                        Some(copy) => copy.definitions.has(gap.key()),
                        None => {
                            is_named_after(gap.name(), &missing.name)
                                || Library::of(gap.name()).is_some_and(is_known_for)
                        }
                    }
                };
                // `cusparseLtInit` is named after libcusparse too.
                absent
                    .filter(holds)
                    .min_by_key(|missing| Reverse(missing.name.split('.').next().map(str::len)))
            }
        };
        missing.map(|missing| missing.name.as_str())
    };
    take(faults, owner);
    Vec::new()
}

/// Only a library that is itself reported can account for a gap.
fn take<'s, 'a>(
    faults: &mut Faults<'s, 'a>,
    mut owner: impl FnMut(&Gap<'s, 'a>) -> Option<&'s str>,
) {
    let reported: foldhash::HashSet<&str> =
        faults.absences.iter().map(|a| a.item.name.as_str()).collect();
    if reported.is_empty() {
        return;
    }
    for (name, gaps) in
        claim(&mut faults.gaps, |gap| owner(gap).filter(|name| reported.contains(name)))
    {
        faults.lost.entry(name).or_default().extend(gaps);
    }
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    // What no other rule could explain may be in an absent library, unless it is named after one
    // that is there.
    take(faults, |gap| {
        let mut needed = gap.binary().dynamic.needed.iter();
        let is_elsewhere = needed.any(|need| is_named_after(gap.name(), &text(need.name)));
        gap.suspects().next().filter(|_| !is_elsewhere).map(|missing| missing.name.as_str())
    });
    let groups = claim(&mut faults.absences, |absence| {
        let is_caseless = absence.resolution.binary(0).platform.format == Format::Coff;
        Some(if is_caseless { absence.name.to_lowercase() } else { absence.name.clone() })
    });
    let describe = |(_, absences): (String, Vec<Absence<'s, 'a>>)| {
        let names = absences.iter().map(|absence| absence.item.name.as_str());
        let gaps = names.filter_map(|name| faults.lost.remove(name)).concat();
        describe(scene, &absences[0].name, &absences, &gaps)
    };
    groups.into_iter().map(describe).collect()
}

fn describe<'a>(
    scene: &Scene<'_, 'a>,
    name: &str,
    absences: &[Absence<'_, 'a>],
    gaps: &[Gap],
) -> Finding {
    let first = &absences[0];
    let fate = if first.obstacle.is_some() { "cannot be loaded" } else { "cannot be found" };
    let summary = format!("{} {name}, which {fate}", who_needs(absences));
    let mut finding =
        Finding { symbols: symbols(gaps), ..finding(Cause::LibraryNotFound, absences, summary) }
            .library(name);
    finding.severity = gaps.iter().map(|gap| gap.severity).fold(finding.severity, Ord::min);
    let asker = first.referrer.or(first.resolution.binaries().next());
    let copy = asker.and_then(|asker| copy_of(scene, name, asker));
    let is_exact = |gap: &Gap| {
        bound_library(gap).is_some() || copy.as_ref().is_some_and(|c| c.definitions.has(gap.key()))
    };
    finding.lead = match gaps {
        [] => None,
        _ if gaps.iter().all(is_exact) => Some(format!("It would provide {}", symbol_count(gaps))),
        _ => Some(format!("{} cannot be judged without it", symbol_count(gaps))),
    };
    let items = absences
        .iter()
        .flat_map(|absence| &absence.sought)
        .unique()
        .map(ToString::to_string)
        .collect_vec();
    finding
        .evidence
        .extend((!items.is_empty()).then(|| Evidence::List { title: "sought in".into(), items }));
    finding.why.extend(first.obstacle.iter().map(|error| format!("The search ends at {error}.")));
    let at_link = first.resolution.stage == Stage::Link;
    if let Some((link, path)) = scene.link.filter(|_| at_link).zip(absent_library(scene, name)) {
        finding.lead = finding.lead.map(|_| format!("It would provide {}", symbol_count(gaps)));
        return finding
            .why(format!("It is at {}.", path.display()))
            .fix(add_folder_of(scene, link, &path));
    }
    let shared = copy.as_ref().filter(|copy| first.archives_only && copy.is_linked());
    if let Some((link, copy)) = scene.link.zip(shared) {
        let why = format!(
            "-static or -Bstatic is in force there, so only an archive will do, and {} is a shared library.",
            copy.path.display()
        );
        return finding.why(why).fix(leave_static(link, name));
    }
    if let (Some(link), Some(copy), None) = (scene.link, &copy, &first.obstacle) {
        finding.why.push(format!("It is at {}.", copy.path.display()));
        finding.fixes = match first.referrer {
            Some(asker) => reach(scene, link, copy, asker, Priority::Last),
            None => vec![add_folder(scene, link, name, copy)],
        };
        return finding;
    }
    let fix = match (&first.obstacle, &copy, first.referrer) {
        (Some(error), ..) => format!("replace or remove {}", error.subject),
        (None, Some(copy), Some(asker)) if asker.platform.format == Format::Elf => {
            let entry = origin_path(scene, &asker.path, folder_of(&copy.path));
            format!(
                "it is at {}: link {} with -Wl,-rpath,{}",
                copy.label(),
                asker.name(),
                shell_word(&entry)
            )
        }
        (None, Some(copy), _) if copy.platform.format == Format::Coff => {
            let root = first.resolution.binary(0).name();
            format!(
                "it is at {}: copy it beside {root}, or put that folder on the search path",
                copy.label()
            )
        }
        (None, Some(copy), _) => {
            format!("it is at {}: put that folder on the search path", copy.label())
        }
        _ if is_mingw_runtime(&name.to_lowercase()) => {
            format!("{name} comes with MinGW: ship it beside the program, or link with -static")
        }
        _ if name.to_lowercase().ends_with(".lib")
            && library_supplier(&library_stem(name)).is_some() =>
        {
            format!(
                "{name} comes with Visual C++ or an SDK: set LIB to its folder, or give /winsysroot"
            )
        }
        _ if at_link => {
            format!("install or build {name}, or add its folder to the library path")
        }
        _ => format!("install {name}; if it comes with something else, give that with --with"),
    };
    finding.fix(Fix::advice(fix))
}
