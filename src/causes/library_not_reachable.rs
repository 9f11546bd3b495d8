//! `library-not-reachable`: it is in the set, but not where the loader looks.

use super::faults::{Fault, Faults, claim, finding, who_needs};
use super::scene::{Job, Scene};
use crate::catalog::folder_of;
use crate::model::{
    Binary, Cause, Finding, Fix, Format, Severity, Unreachable, agree, file_name, folder_name,
    list, shell_line, shell_word,
};
use itertools::Itertools;
use std::path::Path;

type Miss<'s, 'a> = Fault<'s, 'a, Unreachable>;

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let library = |miss: &Miss<'s, 'a>| miss.resolution.binary(miss.library);
    let is_misnamed = |miss: &Miss<'s, 'a>| {
        let link = folder_of(&library(miss).path).join(file_name(Path::new(&miss.name)));
        library(miss).platform.format == Format::Elf && !scene.catalog.exists(&link)
    };
    let misnamed = claim(&mut faults.unreachable, |m| is_misnamed(m).then(|| library(m).id()));
    let elsewhere = claim(&mut faults.unreachable, |miss| Some(folder_of(&library(miss).path)));
    let misnamed = misnamed.into_iter().map(|(_, misses)| no_soname_link(scene, &misses));
    let elsewhere =
        elsewhere.into_iter().map(|(folder, misses)| off_the_path(scene, folder, &misses));
    let mut findings: Vec<_> = misnamed.chain(elsewhere).collect();
    if scene.job == Job::Check {
        // Whatever loads these may well have loaded the library first.
        findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
    }
    findings
}

fn no_soname_link(scene: &Scene, misses: &[Miss]) -> Finding {
    let (name, library) = (&misses[0].name, misses[0].resolution.binary(misses[0].library));
    let link = folder_of(&library.path).join(file_name(Path::new(name)));
    let command = shell_line(&["ln", "-s", &library.name(), &link.to_string_lossy()]);
    let summary =
        format!("{} {name}, which is there only as {}", who_needs(misses), library.name());
    finding(Cause::LibraryNotReachable, misses, summary)
        .library(name)
        .why("The loader looks for a file of exactly the needed name.")
        .fix(
            Fix::advice("add the link, in a folder on the search path")
                .paste((!scene.catalog.files.is_packaged(&library.path)).then_some(command)),
        )
}

fn off_the_path(scene: &Scene, folder: &Path, misses: &[Miss]) -> Finding {
    let names: Vec<&str> = misses.iter().map(|miss| miss.name.as_str()).unique().collect();
    let (verb, them) = agree(names.len(), "is it", "are them").split_once(' ').unwrap_or_default();
    let summary =
        format!("{} {verb} in the set, but the loader will not find {them}", list(&names));
    let place = folder_name(folder);
    let mut why =
        format!("{} {them} from {place}, which is not on the search path.", who_needs(misses));
    match misses.iter().find_map(|miss| miss.instead.as_ref()) {
        Some(other) => {
            why = format!(
                "{} {them}. The loader takes {} rather than the copy in {place}.",
                who_needs(misses),
                other.display()
            );
        }
        None if scene.job == Job::Check => {
            why += &format!(" That works only if something else has loaded {them} first.")
        }
        None => {}
    }
    let mut finding =
        finding(Cause::LibraryNotReachable, misses, summary).library(names[0]).why(why);
    finding.facts = names.iter().map(|name| (*name).to_owned()).collect();
    let askers: Vec<&Binary> =
        misses.iter().filter_map(|miss| miss.referrer).unique_by(|b| b.id()).collect();
    if askers[0].platform.format == Format::Coff {
        return finding.fix(Fix::advice(format!(
            "copy {them} beside {}, or add {place} to the DLL search path",
            askers[0].name()
        )));
    }
    let entries: Vec<_> =
        askers.iter().map(|asker| (origin_path(scene, &asker.path, folder), asker)).collect();
    for entry in entries.iter().map(|entry| &entry.0).unique() {
        let askers = entries.iter().filter(|other| other.0 == *entry).map(|other| other.1);
        let names: Vec<_> = askers.clone().map(|asker| asker.name()).collect();
        let text = format!(
            "link {} with -Wl,-rpath,{}, or patch the file",
            list(&names),
            shell_word(entry)
        );
        let patch =
            |asker: &&Binary| shell_line(&["patchelf", "--add-rpath", entry, &asker.label()]);
        finding.fixes.push(Fix::advice(text).paste(
            askers.filter(|asker| !scene.catalog.files.is_packaged(&asker.path)).map(patch),
        ));
    }
    finding
}

/// `$ORIGIN/../lib`: the way from a file to a folder, as a search path spells it.
pub fn origin_path(scene: &Scene, from: &Path, to: &Path) -> String {
    match scene.catalog.files.way(folder_of(from), to) {
        Some(way) if way.as_os_str().is_empty() => "$ORIGIN".into(),
        Some(way) => format!("$ORIGIN/{}", way.display()),
        None => to.display().to_string(),
    }
}
