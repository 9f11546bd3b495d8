//! What a release began to need from the system that it runs on.

use super::pair::{File, Release, library_key};
use super::{FileDiff, Step};
use crate::audit::policy::{is_vendored, newest_needs, stable_name};
use crate::model::{
    Binary, Cause, Finding, Fix, RuntimeVersion, Severity, Stage, agree, list, text,
};
use itertools::Itertools;
use std::collections::BTreeMap;

/// Fills in the libraries and versions that one file needs and did not, or the other way round.
pub fn describe(old: &File, new: &File, diff: &mut FileDiff) {
    let key = |by: &Binary, name: &[u8]| match library_key(by, name) {
        hashed if is_vendored(&format!("{}/{hashed}", by.label())) => stable_name(&hashed),
        name => name,
    };
    let only = |a: &Binary, b: &Binary| {
        let others: foldhash::HashSet<_> =
            b.dynamic.needed.iter().map(|n| key(b, n.name)).collect();
        let names = a.dynamic.needed.iter().filter(|need| !others.contains(&key(a, need.name)));
        names.map(|need| text(need.name).into_owned()).sorted().dedup().collect()
    };
    diff.needed_added = only(new.first(), old.first());
    diff.needed_removed = only(old.first(), new.first());
    let before = newest_needs(old.members);
    let step = |to: RuntimeVersion| {
        let from = before.iter().find(|from| from.family == to.family);
        let raised = from.is_none_or(|from| to.exceeds(from));
        raised.then(|| Step { from: from.map(ToString::to_string), to: Some(to.to_string()) })
    };
    diff.versions_raised = newest_needs(new.members).into_iter().filter_map(step).collect();
}

/// The libraries that a release needs and does not hold, each with its spelling and its users.
fn outside<'s, 'a>(release: &Release<'s, 'a>) -> BTreeMap<String, (&'a [u8], Vec<&'s Binary<'a>>)> {
    let mut libraries = BTreeMap::new();
    for by in release.binaries {
        for need in by.dynamic.needed.iter().filter(|need| release.library(by, need.name).is_none())
        {
            let users = libraries.entry(library_key(by, need.name));
            users.or_insert((need.name, Vec::new())).1.push(by);
        }
    }
    // API sets are parts of Windows, not files to install.
    libraries.retain(|name, _| !name.starts_with("api-ms-win-"));
    libraries
}

/// One finding for each library that users must now have and did not need before.
pub fn new_libraries(old: &Release, new: &Release) -> Vec<Finding> {
    let (before, after) = (outside(old), outside(new));
    let series = |name: &str| name.replace(|c: char| c.is_ascii_digit() || c == '.', "");
    let dropped = before.iter().filter(|(key, _)| !after.contains_key(*key));
    let dropped: BTreeMap<_, _> = dropped.map(|(key, (name, _))| (series(key), *name)).collect();
    let added = after.iter().filter(|(key, _)| !before.contains_key(*key));
    let finding = |(key, (name, users)): (&String, &(&[u8], Vec<&Binary>))| {
        let names = users.iter().map(|user| user.name()).unique().collect_vec();
        let needs = agree(names.len(), "needs", "need");
        let mut summary = format!("{} now {needs} {}", list(&names), text(name));
        if let Some(earlier) = dropped.get(&series(key)) {
            summary += &format!(", in place of {}", text(earlier));
        }
        let why = match old.library(users[0], name) {
            Some(_) => "The old release held this library, and the new one does not.",
            None => "The old release did not need it, and the new one does not hold it.",
        };
        let mut finding =
            Finding::new(Cause::NewDependency, Severity::Warning, Stage::Policy, summary);
        finding.files = users.iter().map(|user| user.label()).unique().collect();
        let fix = "ship it, declare it as a dependency of your package, or stop linking to it";
        finding.library(text(name)).why(why).fix(Fix::advice(fix))
    };
    added.map(finding).collect()
}
