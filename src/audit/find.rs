//! `find`: who defines this name, and who needs it?

use super::Sources;
use crate::catalog::Catalog;
use crate::model::{Binary, Match, MatchState, Results, Symbol, Visibility, text};
use crate::names::{Pattern, demangle};
use itertools::Itertools;
use rayon::prelude::*;
use std::path::PathBuf;

/// Sorted by name, definitions first.
pub fn find(
    catalog: &Catalog,
    pattern: &Pattern,
    paths: &[PathBuf],
    sources: &Sources,
) -> (Results, Vec<Match>) {
    let mut gathered = catalog.gather(&[paths, &sources.with, &sources.search].concat());
    let matches_in = |binary: &Binary| -> Vec<Match> {
        let file = binary.label();
        let describe = |(symbol, state): (Symbol, MatchState)| Match {
            name: text(symbol.name).into_owned(),
            demangled: demangle(symbol.name).into_owned(),
            file: file.clone(),
            state,
            version: binary.version_of(&symbol).map(|version| text(version.name).into_owned()),
            weak: symbol.is_weak(),
            hidden: symbol.visibility == Visibility::Hidden,
        };
        let entries = entries(binary, pattern).into_par_iter();
        entries.filter(|(symbol, _)| pattern.matches(symbol.name)).map(describe).collect()
    };
    let mut matches: Vec<Match> = gathered.binaries.par_iter().flat_map(matches_in).collect();
    matches.sort_by(|a, b| (&a.demangled, a.state).cmp(&(&b.demangled, b.state)));
    gathered.holes.sort();
    (Results { holes: gathered.holes, files: gathered.files, ..Results::default() }, matches)
}

/// The entries of a binary's symbol tables that may match.
pub(super) fn entries<'a>(binary: &Binary<'a>, pattern: &Pattern) -> Vec<(Symbol<'a>, MatchState)> {
    let pick = |symbols: &[Symbol<'a>], state| -> Vec<_> {
        let likely = symbols.par_iter().with_min_len(4096).filter(|s| pattern.may_match(s.name));
        likely.map(|symbol| (*symbol, state)).collect()
    };
    let (defined, local) = rayon::join(
        || pick(binary.definitions.all(), MatchState::Defined),
        || pick(&binary.local_symbols(), MatchState::Local),
    );
    let all = defined.into_iter().chain(local).chain(pick(&binary.imports, MatchState::Undefined));
    // Several source files may each have a static function of one name.
    all.unique_by(|(symbol, state)| (symbol.name, symbol.version.index, *state)).collect()
}
