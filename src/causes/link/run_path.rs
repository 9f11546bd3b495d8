//! `library-not-reachable`, for a library that the linker finds and the loader will not.

use super::edits::{Priority, reach};
use crate::catalog::folder_of;
use crate::causes::faults::{Fault, claim, finding, who_needs};
use crate::causes::{Faults, Scene};
use crate::model::{
    Cause, Finding, Fix, Format, Unreachable, agree, folder_name, list, shell_word,
};
use crate::resolve::link::Link;
use itertools::Itertools;
use std::path::Path;

pub fn find<'s, 'a>(
    scene: &Scene<'s, 'a>,
    link: &'s Link<'a>,
    faults: &mut Faults<'s, 'a>,
) -> Vec<Finding> {
    let groups = claim(&mut faults.unreachable, |miss| {
        let library = miss.resolution.binary(miss.library);
        let folder = folder_of(&library.path);
        // Without a file of the needed name, no search path helps.
        let is_named = library.platform.format == Format::Elf
            && scene.catalog.exists(&folder.join(&miss.name));
        is_named.then(|| (folder, (miss.by != 0).then_some(&miss.item.name)))
    });
    groups.into_iter().map(|((folder, _), misses)| describe(scene, link, folder, &misses)).collect()
}

fn describe(scene: &Scene, link: &Link, folder: &Path, misses: &[Fault<Unreachable>]) -> Finding {
    let names = misses.iter().map(|miss| miss.name.clone()).unique().collect_vec();
    let summary =
        format!("{} will link, but the loader will not find {}", link.output.name(), list(&names));
    let them = agree(names.len(), "it", "them");
    let place = folder_name(folder);
    let why = format!(
        "{} {them} from {place}. The linker's search path is not the loader's.",
        who_needs(misses)
    );
    let (first, resolution) = (&misses[0], misses[0].resolution);
    let mut finding =
        finding(Cause::LibraryNotReachable, misses, summary).library(&names[0]).why(why);
    finding.fixes = reach(
        scene,
        link,
        resolution.binary(first.library),
        resolution.binary(first.by),
        Priority::Last,
    );
    finding.facts = names;
    let folder = folder.to_string_lossy();
    finding.fix(Fix::advice(format!(
        "or install {them}, or run with LD_LIBRARY_PATH={}",
        shell_word(&folder)
    )))
}
