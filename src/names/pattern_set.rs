//! Many patterns at once, at a cost that does not grow with their number.

use super::pattern::{runs, spellings};
use super::spelling::normalise;
use super::{Name, Pattern};
use crate::model::{group, text};
use aho_corasick::AhoCorasick;
use itertools::Itertools;
use std::cmp::Reverse;

/// To try this many patterns costs less than to demangle a name and look it up.
const FEW: usize = 8;

/// Patterns are told by their positions in the order given.
pub struct PatternSet<'p> {
    patterns: Vec<&'p Pattern>,
    mangled: Index,
    /// Tells apart what mangled text cannot: `f<1>` from `f<2>`, or `f(int)` from `f(long)`.
    demangled: Index,
}

impl<'p> PatternSet<'p> {
    pub fn new(patterns: impl IntoIterator<Item = &'p Pattern>) -> Self {
        let patterns = patterns.into_iter().collect_vec();
        let words = |p: &Pattern| p.literals.iter().map(|l| text(l.needle()).into()).collect();
        let mangled = Index::new(patterns.iter().map(|p| words(p)).enumerate());
        let demangled = Index::new(patterns.iter().enumerate().flat_map(|(at, pattern)| {
            let globs = alternatives(&pattern.glob).into_iter();
            globs.map(move |glob| (at, runs(&glob, |c| !r"*?\/".contains(c))))
        }));
        Self { patterns, mangled, demangled }
    }

    /// Every pattern that matches `raw`, and few others.
    pub fn candidates(&self, raw: &[u8]) -> impl Iterator<Item = usize> + use<> {
        let mut found = self.mangled.find(raw).take(FEW + 1).collect_vec();
        if found.len() > FEW {
            let spelled = Name::of(raw)
                .map_or_else(|| normalise(&text(raw)).replace(' ', ""), |n| every_spelling(&n));
            found =
                self.demangled.find(raw).chain(self.demangled.find(spelled.as_bytes())).collect();
        }
        found.into_iter().sorted().dedup()
    }

    pub fn matching(&self, raw: &[u8]) -> impl Iterator<Item = usize> {
        self.candidates(raw).filter(move |&at| self.patterns[at].matches(raw))
    }

    /// The same for a name that may be demangled already, as in a log.
    pub fn matching_text(&self, text: &str) -> Vec<usize> {
        let mut found = self.matching(text.as_bytes()).collect_vec();
        if let Some(name) = text.contains([':', '(']).then(|| Name::from_text(text)).flatten() {
            let spelled = every_spelling(&name);
            let candidates = self.demangled.find(spelled.as_bytes()).unique();
            found.extend(candidates.filter(|&at| self.patterns[at].matches_name(&name)));
        }
        found
    }
}

/// Holds each text that a pattern's glob may be tried on.
fn every_spelling(name: &Name) -> String {
    let (heads, signature) = ([name.plain(), name.qualified()], name.signature());
    heads.iter().dedup().flat_map(|head| spellings(name, &format!("{head}{signature}"))).join("\n")
}

/// `f{a,b}` as `fa` and `fb`. Only the first braces are opened, so that the number stays small.
fn alternatives(glob: &str) -> Vec<String> {
    let parts = glob.split_once('}').and_then(|(open, end)| Some((open.rsplit_once('{')?, end)));
    match parts.filter(|_| !glob.contains(['[', '\\'])) {
        Some(((start, all), end)) => all.split(',').map(|one| [start, one, end].concat()).collect(),
        None => vec![glob.to_owned()],
    }
}

/// Files each pattern under the rarest of the pieces of text that its matches must hold.
struct Index {
    pieces: AhoCorasick,
    filed: Vec<Vec<usize>>,
    /// Those with no such piece.
    unfiled: Vec<usize>,
}

impl Index {
    fn new(patterns: impl Iterator<Item = (usize, Vec<String>)>) -> Self {
        let (unfiled, patterns): (Vec<_>, Vec<_>) = patterns.partition(|(_, all)| all.is_empty());
        let uses = patterns.iter().flat_map(|(_, pieces)| pieces).counts();
        let rarest = patterns.iter().filter_map(|(at, pieces)| {
            Some((pieces.iter().min_by_key(|piece| (uses[piece], Reverse(piece.len())))?, *at))
        });
        let (pieces, filed): (Vec<_>, _) = group(rarest).into_iter().unzip();
        let pieces = AhoCorasick::new(pieces).expect("patterns are far smaller than 2 GiB");
        Self { pieces, filed, unfiled: unfiled.into_iter().map(|(at, _)| at).collect() }
    }

    fn find(&self, text: &[u8]) -> impl Iterator<Item = usize> {
        let hits = self.pieces.find_overlapping_iter(text);
        hits.flat_map(|hit| &self.filed[hit.pattern()]).chain(&self.unfiled).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_tried_on_its_own_pattern_and_few_others() {
        for (pattern, raw) in [
            ("ops::k#", "_ZN3ops5k#Ev"),
            ("*::k#*", "_ZN3ops5k#Ev"),
            ("ops::{j#,k#}", "_ZN3ops5k#Ev"),
            ("_ZN3ops5k#*", "_ZN3ops5k#Ev"),
            ("c_#", "__imp_c_#"),
            ("ops::k<#>", "_ZN3ops1kILi#EEEvv"),
            ("*<*, #>(int)", "_ZN3ops1kIfLi#EEEvi"),
            ("f(std::string, A<#>)", "_Z1fSs1AILi#EE"),
            ("vtable for A<#>", "_ZTV1AILi#EE"),
        ] {
            let numbered = |text: &str, n: usize| text.replace('#', &(1000 + n).to_string());
            let patterns =
                (0..200).map(|n| Pattern::new(&numbered(pattern, n)).unwrap()).collect_vec();
            let (set, raw) = (PatternSet::new(&patterns), numbered(raw, 77));
            assert_eq!(set.candidates(raw.as_bytes()).collect_vec(), [77], "{pattern}");
            assert_eq!(set.matching_text(&raw), [77], "{pattern}");
        }
    }
}
