//! Defined names that a missing one may have been meant as.

use super::fault::{UndefinedSymbol, outline};
use super::relevant::{RelevantFiles, SHARE};
use crate::model::{Binary, Symbol, text};
use crate::names::{Name, Outline, demangle, readable};
use itertools::Itertools;
use rayon::prelude::*;

/// With more names missing than this, the fault is not one of spelling.
const MAX_NAMES: usize = 12;

/// Whether one identifier could be a slip for the other.
pub fn is_near(wanted: &str, found: &str) -> bool {
    let allowed = match wanted.len() {
        0..5 => 0,
        5..12 => 1,
        12..256 => 2,
        _ => return false,
    };
    if wanted == found || wanted.len().abs_diff(found.len()) > allowed {
        return false;
    }
    // Names that differ in a number are a series.
    let digits = |name: &str| name.bytes().filter(u8::is_ascii_digit).collect_vec();
    let distance =
        || strsim::osa_distance(&wanted.to_ascii_lowercase(), &found.to_ascii_lowercase());
    let shares_an_end = |end: fn(&str) -> Option<char>| {
        end(wanted).zip(end(found)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(&b))
    };
    (shares_an_end(|name| name.chars().next()) || shares_an_end(|name| name.chars().last()))
        && digits(wanted) == digits(found)
        && distance() <= allowed
}

struct Missing<'g, 's, 'a> {
    undef: &'g UndefinedSymbol<'s, 'a>,
    outline: Outline<'a>,
    name: Option<Name>,
}

impl Missing<'_, '_, '_> {
    /// Spelled almost alike in the same scope, or alike in the scope just outside or inside.
    fn resembles(&self, symbol: &Symbol, found: Outline) -> bool {
        if self.outline.stem != found.stem {
            return self.outline.owner == found.owner
                && is_near(&text(self.outline.stem), &text(found.stem));
        }
        let shares_root = self.outline.root == found.root
            || self.outline.root.is_empty()
            || found.root.is_empty();
        let is_moved = |wanted: &Name| {
            Name::of(symbol.name).is_some_and(|found| {
                wanted.path.len().abs_diff(found.path.len()) == 1
                    && (wanted.leaf(), &wanted.parameters) == (found.leaf(), &found.parameters)
            })
        };
        shares_root && !symbol.is_weak() && self.name.as_ref().is_some_and(is_moved)
    }
}

/// Each as `NAME  in FILE`.
pub fn near_spellings(files: &RelevantFiles, undefs: &[UndefinedSymbol]) -> Vec<String> {
    let missing = |undef| Missing { undef, outline: undef.outline(), name: undef.parse_name() };
    let names = undefs.iter().unique_by(|undef| undef.name());
    let missing = names.take(MAX_NAMES + 1).map(missing).collect_vec();
    if missing.len() > MAX_NAMES {
        return Vec::new();
    }
    let within = |binary: &&Binary| {
        let concerned = missing.iter().filter(|m| files.concerns(m.undef, binary)).collect_vec();
        let is_like = |symbol: &&Symbol| {
            let found = outline(symbol.name, binary);
            concerned.iter().any(|missing| missing.resembles(symbol, found))
        };
        let all = if concerned.is_empty() { &[] } else { binary.definitions.all() };
        let show = |symbol: &Symbol| (readable(&demangle(symbol.name)), binary.name());
        all.iter().filter(is_like).take(MAX_NAMES).map(show).collect_vec()
    };
    let found: Vec<_> =
        files.binaries.par_iter().with_max_len(SHARE).flat_map_iter(within).collect();
    let found = found.into_iter().unique_by(|(name, _)| name.clone()).take(MAX_NAMES);
    found.map(|(name, file)| format!("{name}  in {file}")).collect()
}
