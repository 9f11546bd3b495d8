//! What the causes that rest on a twin have in common.

use super::faults::{Gap, claim, gap_finding};
use super::kin::Found;
use crate::model::{Cause, Finding, Twin, file_name, list};
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use std::hash::Hash;

/// A twin, and the part in which it differs.
pub struct Pairing<'k, 'a, K> {
    /// Gaps with the same key make one finding.
    pub key: K,
    pub twin: Found<'k, 'a>,
    pub wanted: String,
    pub found: String,
}

/// Gaps that have twins for one reason.
pub struct Paired<'s, 'a, K> {
    pub key: K,
    pub gaps: Vec<Gap<'s, 'a>>,
    /// The files that hold the twins, by name, the one with the most first.
    pub holders: Vec<String>,
    twins: HashMap<&'a [u8], Twin>,
}

/// Claims the gaps that `pair` finds a twin for.
pub fn pair_up<'k, 's, 'a: 'k, K: Hash + Eq + Clone + Send>(
    gaps: &mut Vec<Gap<'s, 'a>>,
    pair: impl Fn(&Gap<'s, 'a>) -> Option<Pairing<'k, 'a, K>> + Sync,
) -> Vec<Paired<'s, 'a, K>> {
    let describe = |gap| {
        let Pairing { key, twin: Found { raw, binary, .. }, wanted, found } = pair(gap)?;
        let twin = Twin::new(raw, binary, wanted, found);
        Some((gap.identity(), (key, twin, file_name(&binary.path))))
    };
    let mut pairs: HashMap<_, _> = gaps.par_iter().filter_map(describe).collect();
    let groups = claim(gaps, |gap| Some(pairs.get(&gap.identity())?.0.clone()));
    let gather = |(key, gaps): (K, Vec<Gap<'s, 'a>>)| {
        let own = gaps.iter().filter_map(|gap| Some((gap.name(), pairs.remove(&gap.identity())?)));
        let (twins, files): (_, Vec<_>) =
            own.map(|(raw, (_, twin, file))| ((raw, twin), file)).unzip();
        Paired { key, gaps, holders: commonest_first(files), twins }
    };
    groups.into_iter().map(gather).collect()
}

pub fn commonest_first(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let counts = names.into_iter().counts().into_iter();
    counts.sorted_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0))).map(|(name, _)| name).collect()
}

impl<K> Paired<'_, '_, K> {
    /// `liba.so and libb.so`
    pub fn holder_list(&self) -> String {
        list(&self.holders)
    }

    pub fn finding(&self, cause: Cause, summary: String) -> Finding {
        let mut finding = gap_finding(cause, &self.gaps, summary).library(&self.holders[0]);
        for symbol in &mut finding.symbols {
            symbol.twin = self.twins.get(symbol.name.as_bytes()).cloned();
        }
        finding
    }
}
