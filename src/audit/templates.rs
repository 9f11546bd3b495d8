//! `templates`: which instantiations exist, and which are needed but missing?

use super::Sources;
use super::check::check;
use super::find::entries;
use crate::catalog::Catalog;
use crate::model::{Binary, MatchState, Results, Severity, Symbol, Template};
use crate::names::{self, Name, Pattern, Presence};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use std::path::PathBuf;

/// What the files hold of one name.
#[derive(Default)]
struct Seen {
    defined: bool,
    local: bool,
    needed: bool,
}

pub fn templates(
    catalog: &Catalog,
    pattern: &Pattern,
    paths: &[PathBuf],
    sources: &Sources,
) -> (Results, Vec<Template>) {
    let (audited, providers) = (catalog.gather(paths), catalog.gather(&sources.with));
    let mut seen = HashMap::<&[u8], Seen>::default();
    for (binaries, is_audited) in [(&audited.binaries, true), (&providers.binaries, false)] {
        for (symbol, state) in all_entries(binaries, pattern) {
            let seen = seen.entry(symbol.name).or_default();
            match state {
                MatchState::Defined => seen.defined = true,
                MatchState::Local => seen.local = true,
                MatchState::Undefined => seen.needed |= is_audited && !symbol.is_weak(),
            }
        }
    }
    let instantiation = |(raw, seen)| Some((raw, pattern.instantiation(raw)?, seen));
    let found: Vec<(&[u8], Name, Seen)> = seen.into_par_iter().filter_map(instantiation).collect();

    let holes = [audited.holes, providers.holes].concat();
    let mut report = Results { holes, files: audited.files, ..Results::default() };
    // What these files lack may still come from a library that they load.
    let mut lacking = HashSet::default();
    if found.iter().any(|(.., seen)| seen.needed && !seen.defined) {
        let checked = check(catalog, paths, sources).report;
        let errors = checked.diagnoses.into_iter().filter(|f| f.severity == Severity::Error);
        lacking.extend(errors.flat_map(|f| f.symbols).map(|symbol| symbol.name.into_bytes()));
        report.holes.extend(checked.holes);
    }
    report.sort();
    let presence = |raw: &[u8], seen: &Seen| match (lacking.contains(raw), seen) {
        (_, Seen { defined: true, .. }) | (false, Seen { needed: true, .. }) => {
            Some(Presence::Defined)
        }
        (true, Seen { local: true, .. }) => Some(Presence::Unexported),
        (true, _) => Some(Presence::Missing),
        (false, Seen { local, .. }) => local.then_some(Presence::Local),
    };
    let rows = found.iter().filter_map(|(raw, name, seen)| Some((name, presence(raw, seen)?)));
    (report, names::templates(rows))
}

fn all_entries<'a>(binaries: &[Binary<'a>], pattern: &Pattern) -> Vec<(Symbol<'a>, MatchState)> {
    binaries.par_iter().flat_map_iter(|binary| entries(binary, pattern)).collect()
}
