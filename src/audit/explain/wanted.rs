//! Each name that a log misses, once, however many targets and spellings it comes in.

use crate::input::build::files::cmake_target;
use crate::input::log::{Attempt, Failure, Fault, Spelled, base_name, is_shared_library};
use crate::model::{Cause, Finding, FindingSymbol, Severity, Stage, agree, group, list};
use crate::names::{Name, demangle};
use itertools::Itertools;
use rayon::prelude::*;

/// One failure, and the attempt that it came in.
#[derive(Clone, Copy)]
pub struct Sighting<'l> {
    pub attempt: &'l Attempt<'l>,
    pub failure: &'l Failure<'l>,
}

pub struct Wanted<'l> {
    /// Mangled, if the log ever shows it so.
    pub spelled: Spelled<'l>,
    pub demangled: String,
    /// None for a C name.
    pub parts: Option<Name>,
    pub sightings: Vec<Sighting<'l>>,
}

impl<'l> Wanted<'l> {
    fn new(spelled: Spelled<'l>, sightings: Vec<Sighting<'l>>) -> Self {
        let demangled = demangle(spelled.text.as_bytes()).into_owned();
        let parts = parts(&demangled);
        Self { spelled, demangled, parts, sightings }
    }

    pub fn first(&self) -> Sighting<'l> {
        self.sightings[0]
    }

    /// The name without scope, parameters or the decoration of an import.
    pub fn identifier(&self) -> &str {
        match &self.parts {
            Some(parts) => &parts.leaf().name,
            None => {
                self.demangled.rsplit(' ').next().unwrap_or_default().trim_start_matches("__imp_")
            }
        }
    }

    pub fn key(&self) -> String {
        key(&self.demangled, self.parts.as_ref())
    }

    pub fn symbol(&self) -> FindingSymbol {
        FindingSymbol {
            name: self.spelled.text.to_owned(),
            demangled: self.demangled.clone(),
            referenced_by: files(&self.sightings).into_iter().map(str::to_owned).collect(),
            version: self.spelled.version.map(str::to_owned),
            ..FindingSymbol::default()
        }
    }
}

pub fn parts(demangled: &str) -> Option<Name> {
    let text = demangled.trim_start_matches("__declspec(dllimport) ");
    text.contains(['(', ':', '<', ' ']).then(|| Name::from_text(text))?.filter(|name| {
        name.parameters.is_some()
            || name.special.is_some()
            || name.path.len() > 1
            || text != demangled
            || name.result.is_some()
            || name.arguments().is_some()
    })
}

/// The same for one symbol whichever tool demangled it.
pub fn key(demangled: &str, parts: Option<&Name>) -> String {
    match parts {
        Some(name) => {
            let title = name.special.map_or("", |special| special.title());
            format!("{title}{}{}", name.qualified(), name.signature())
        }
        None => {
            demangled.rsplit(' ').next().unwrap_or_default().trim_start_matches("__imp_").into()
        }
    }
}

pub fn spelled<'l>(fault: Fault<'l>) -> Option<Spelled<'l>> {
    match fault {
        Fault::Undefined(name)
        | Fault::NotIn(name, _)
        | Fault::Indirect(name, _)
        | Fault::Hidden(name)
        | Fault::Duplicate(name, _) => Some(name),
        _ => None,
    }
}

/// The names in these sightings, in the order of their first appearance.
pub fn collect<'l>(sightings: impl IntoIterator<Item = Sighting<'l>>) -> Vec<Wanted<'l>> {
    let named = sightings.into_iter().filter_map(|seen| Some((spelled(seen.failure.fault)?, seen)));
    let by_text = group(named.map(|(name, seen)| (name.text, (name, seen))));
    let new = |(_, all): (_, Vec<(Spelled<'l>, Sighting<'l>)>)| {
        let best =
            all.iter().map(|(name, _)| *name).min_by_key(|name| name.cut).unwrap_or(all[0].0);
        let wanted = Wanted::new(best, all.into_iter().map(|(_, seen)| seen).collect());
        (wanted.key(), wanted)
    };
    let keyed: Vec<_> = by_text.into_par_iter().map(new).collect();
    let merge = |mut all: Wanted<'l>, other: Wanted<'l>| {
        if other.spelled.text != other.demangled {
            all.spelled = other.spelled;
        }
        all.sightings.extend(other.sightings);
        all
    };
    let merged = group(keyed).into_iter().filter_map(|(_, same)| same.into_iter().reduce(merge));
    complete(merged.collect())
}

/// Gives the sightings of each name that is cut short to a whole name that starts so.
fn complete(names: Vec<Wanted<'_>>) -> Vec<Wanted<'_>> {
    let (cut, mut whole): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| name.spelled.cut);
    if cut.is_empty() {
        return whole;
    }
    let sorted = whole.iter().map(|name| name.spelled.text).zip(0..).sorted().collect_vec();
    for name in cut {
        let next = sorted.get(sorted.partition_point(|(text, _)| *text < name.spelled.text));
        match next.filter(|(text, _): &&(&str, usize)| text.starts_with(name.spelled.text)) {
            Some(&(_, at)) => whole[at].sightings.extend(name.sightings),
            None => whole.push(name),
        }
    }
    whole
}

/// The files blamed, each once: jobs in different folders reach one library by different paths.
pub fn files<'l>(sightings: &[Sighting<'l>]) -> Vec<&'l str> {
    let same = |file: &&'l str| match is_shared_library(file) {
        true => base_name(file),
        false => file.trim_start_matches(['.', '/', '\\']),
    };
    sightings.iter().filter_map(|seen| seen.failure.file).unique_by(same).collect()
}

/// `libx.so needs`, `a.o and b.o need`
pub fn who_needs(sightings: &[Sighting]) -> String {
    let names = files(sightings).into_iter().map(base_name).unique().collect_vec();
    match sightings[0].failure.speaker.stage() {
        Stage::Link if names.is_empty() => "the link needs".to_owned(),
        _ if names.is_empty() => "the program needs".to_owned(),
        _ => format!("{} {}", list(&names), agree(names.len(), "needs", "need")),
    }
}

pub fn target<'l>(attempt: &Attempt<'l>) -> Option<&'l str> {
    let command = attempt.command.as_deref();
    let by_object = || command?.files().next().and_then(cmake_target);
    let by_output = || attempt.output.or_else(|| command?.output).map(base_name);
    attempt.target.or_else(by_object).or_else(by_output)
}

pub fn finding(cause: Cause, sightings: &[Sighting], summary: String) -> Finding {
    let stage = sightings[0].failure.speaker.stage();
    let attempts = sightings.iter().map(|seen| seen.attempt).unique_by(|a| std::ptr::from_ref(*a));
    Finding {
        targets: attempts.filter_map(target).unique().map(str::to_owned).collect(),
        files: files(sightings).into_iter().map(str::to_owned).collect(),
        ..Finding::new(cause, Severity::Error, stage, summary)
    }
}

/// In order of demangled name, as every other audit lists them.
pub fn symbols<'w>(names: impl IntoIterator<Item = &'w Wanted<'w>>) -> Vec<FindingSymbol> {
    names.into_iter().map(Wanted::symbol).sorted_by(|a, b| a.demangled.cmp(&b.demangled)).collect()
}
