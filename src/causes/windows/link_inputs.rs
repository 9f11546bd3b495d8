//! The Windows forms of `library-not-found`, `shadowed-library` and `library-not-linked` at link
//! time, where a DLL is reached through its import library.

use super::{at_link, is_dll};
use crate::catalog::folder_of;
use crate::causes::Scene;
use crate::causes::cover::by_name;
use crate::causes::faults::{Faults, Gap, claim, gap_finding, symbol_count, who_needs};
use crate::causes::library_not_linked::among;
use crate::causes::link::edits::{replace, spell_path};
use crate::causes::link::shadowed_input::by_losing_copy;
use crate::causes::nearby::Reach;
use crate::model::{
    Addition, Binary, Cause, Edit, Finding, Fix, Format, file_name, is_object, shell_word,
};
use crate::resolve::link::coff::library_names;
use crate::resolve::link::{Input, Link};
use crate::resolve::windows::spelling::export_for;
use itertools::Itertools;
use std::path::{Path, PathBuf};

/// A file close by that the search for `name`, a library or a `-l`, would have taken.
pub fn absent_library(scene: &Scene, name: &str) -> Option<PathBuf> {
    let platform = Some(scene.link?.output.platform).filter(|p| p.format == Format::Coff)?;
    let names = match name.strip_prefix("-l") {
        Some(stem) => library_names(stem, false, None),
        None => vec![name.replace('\\', "/")],
    };
    let paths = scene.nearby.paths(Reach::Close, platform);
    names.iter().find_map(|name| paths.iter().find(|path| path.ends_with(name))).cloned()
}

/// Leaves to an absent library's own finding the names that its copy close by defines.
pub fn set_aside<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) {
    for name in faults.absences.iter().map(|absence| absence.item.name.as_str()).collect_vec() {
        let Some(path) = absent_library(scene, name) else { continue };
        let providers = scene.nearby.providers(&[path], &faults.gaps);
        let names = by_name(&providers);
        let lost = faults.gaps.extract_if(.., |gap| at_link(gap) && names.contains_key(gap.name()));
        faults.lost.entry(name).or_default().extend(lost);
    }
}

/// link.exe and lld-link take the first file of a name along their path.
pub fn shadowed<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let Some(link) = scene.link.filter(|link| link.plan.linker.is_msvc()) else {
        return Vec::new();
    };
    let catalog = scene.catalog;
    let has_gaps = faults.gaps.iter().any(at_link);
    let inputs = link.inputs.list.iter().filter(|_| has_gaps);
    let copies = inputs.cartesian_product(&link.inputs.folders.list).map(|(input, folder)| {
        (scene.loader.folders.join(catalog, &folder.path, &input.spelling), input)
    });
    let copies = copies.filter(|(copy, _)| catalog.exists(copy)).collect();
    let groups = by_losing_copy(scene, faults, copies);
    groups.iter().map(|(winner, copy, gaps)| wrong_copy(scene, link, winner, copy, gaps)).collect()
}

fn wrong_copy(scene: &Scene, link: &Link, winner: &Input, copy: &Path, gaps: &[Gap]) -> Finding {
    let place = |path: &Path| {
        let is_its = |folder: &Path| scene.catalog.files.tidy(folder) == folder_of(path);
        let folders = &link.inputs.folders.list;
        let via = folders
            .iter()
            .find(|folder| is_its(&folder.path))
            .map(|folder| format!(" ({})", folder.via));
        format!("{}{}", folder_of(path).display(), via.unwrap_or_default())
    };
    let (name, path) = (file_name(&winner.path), spell_path(scene, link, copy));
    let summary = format!(
        "{name} is found as the wrong copy: {} lacks {}",
        winner.path.display(),
        symbol_count(gaps)
    );
    let fix = match winner.words.clone() {
        Some(words) if !winner.switches.whole_archive => {
            replace([words].into_iter(), &winner.spelling, path)
        }
        Some(_) => {
            Fix::advice(format!("write {} in place of {}", shell_word(&path), winner.spelling))
        }
        // A library on the line stands in for a default library of its name.
        None => Fix::edit(
            format!("add {}", shell_word(&path)),
            vec![Edit::Append(Addition::Input(path))],
        ),
    };
    gap_finding(Cause::ShadowedLibrary, gaps, summary)
        .library(name)
        .lead(format!("{} what only {} has", who_needs(gaps), copy.display()))
        .why(format!("{} is searched before {}.", place(&winner.path), place(copy)))
        .fix(fix)
}

/// An import library is a better answer than its DLL, which only MinGW could take.
pub fn not_linked<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    // While a library is absent, it may be what the names are meant to come from.
    let is_open = |gap: &Gap| at_link(gap) && gap.resolution.missing_libraries.is_empty();
    let Some(platform) =
        faults.gaps.iter().find(|gap| is_open(gap)).map(|gap| gap.binary().platform)
    else {
        return Vec::new();
    };
    let paths = scene.nearby.paths(Reach::Close, platform);
    let (dlls, libraries): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_dll(path));
    let libraries = libraries.into_iter().filter(|path| !is_object(path)).collect_vec();
    let mut findings = among(scene, faults, &libraries);
    let dlls = scene.nearby.open(&dlls, |_| true).concat();
    let takes_dlls = scene.link.is_some_and(|link| !link.plan.linker.is_msvc());
    let groups = claim(&mut faults.gaps, |gap| {
        let exports = |dll: &Binary| {
            dll.platform.fits(gap.binary().platform) && export_for(dll, gap.name()).is_some()
        };
        dlls.iter().position(exports).filter(|_| is_open(gap))
    });
    findings
        .extend(groups.iter().map(|(at, gaps)| only_the_dll(scene, &dlls[*at], gaps, takes_dlls)));
    findings
}

fn only_the_dll(scene: &Scene, dll: &Binary, gaps: &[Gap], takes_dlls: bool) -> Finding {
    let name = dll.name();
    let names_it = |binary: &Binary| {
        binary
            .coff
            .as_ref()
            .and_then(|facts| facts.dll)
            .is_some_and(|dll| dll.eq_ignore_ascii_case(name.as_bytes()))
    };
    let stale =
        scene.set.iter().find(|binary| names_it(binary)).map(|binary| file_name(&binary.path));
    let (cause, summary, fix) = match stale {
        Some(library) => (
            Cause::VersionSkew,
            format!("{library} lacks {} that {name} exports", symbol_count(gaps)),
            format!("use the import library that was written with this {name}"),
        ),
        None => (
            Cause::LibraryNotLinked,
            format!("{} {name}, whose import library is not linked", who_needs(gaps)),
            "link its import library; lib /DEF or dlltool makes one from a .def file that lists the exports".into(),
        ),
    };
    let mut finding =
        gap_finding(cause, gaps, summary).library(&name).lead(format!("{} exports", dll.label()));
    if let Some(link) = scene.link.filter(|_| takes_dlls) {
        let path = spell_path(scene, link, &dll.path);
        let text = format!("add {} itself, which MinGW can link with", shell_word(&path));
        finding.fixes.push(Fix::edit(text, vec![Edit::Append(Addition::Input(path))]));
    }
    finding.fix(Fix::advice(fix))
}
