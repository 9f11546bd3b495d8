//! `mangling-mismatch`: two compilers wrote the same function template's name differently.

use crate::diagnose::prelude::*;
use crate::names::{Aspect, Name};
use std::cmp::Ordering;

/// The longest stretch of mangled text that is shown.
const MAX_SHOWN: usize = 60;

struct Mangling {
    holders: Vec<String>,
    /// The files that spell out how template parameters are declared, if one side does.
    newer: Option<Vec<String>>,
}

impl Problem for Mangling {
    fn cause(&self) -> Cause {
        Cause::ManglingMismatch
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let (needs, holders) = (about.needs(), list(&self.holders));
        let wording =
            Wording::new(format!("{needs} that another compiler mangled differently in {holders}"));
        let same_compiler =
            format!("compile {} and {holders} with the same compiler", about.users());
        match self.newer.as_deref().map(list) {
            Some(newer) => wording
                .why(format!(
                    "The names read alike, but {newer} spells out how a template parameter is \
                     declared (Tn...), as Clang 18 and later do. Earlier Clang, GCC 12 and nvcc do \
                     not."
                ))
                .advise(format!("or {same_compiler}")),
            None => wording
                .why(
                    "The names read alike. Compilers disagree on how to mangle an expression in a \
                     template's signature.",
                )
                .advise(same_compiler),
        }
    }
}

pub fn find<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    let candidates = &*faults.candidates(cx);
    pair_up(&mut faults.undefs, |undef| pairing(candidates, undef)).iter().map(describe).collect()
}

/// The key compares how many template parameters the reference and the twin declare.
fn pairing<'k, 'a>(
    candidates: &'k Candidates<'_, 'a>,
    undef: &UndefinedSymbol<'_, 'a>,
) -> Option<Pairing<'k, 'a, Ordering>> {
    let name = candidates.name(undef).filter(|name| name.leaf().arguments.is_some())?;
    // Equal lengths are the variants of one constructor.
    let reads_alike = |twin: &Candidate| {
        twin.raw.len() != undef.name().len()
            && !candidates.also_uses(undef, twin)
            && twin.name.is_some_and(|twin| is_same(name, twin))
    };
    let twin =
        candidates.twins(undef).find(reads_alike).filter(|twin| !twin.raw.starts_with(b"?"))?;
    let (wanted, found) = (text(undef.name()), text(twin.raw));
    let key = declarations(&wanted).cmp(&declarations(&found));
    Some(Pairing { key, twin, wanted: own_part(&wanted, &found), found: own_part(&found, &wanted) })
}

/// Compilers also differ in how they write the condition of an `enable_if` result.
fn is_same(wanted: &Name, found: &Name) -> bool {
    let bare = |result: &str| result.replace(['(', ')', ' '], "").replace("std::", "");
    wanted.differences(found).iter().all(|difference| {
        difference.aspect == Aspect::Result && bare(&difference.wanted) == bare(&difference.found)
    })
}

fn declarations(raw: &str) -> usize {
    ["Tn", "Tk", "Tt", "Tp"].iter().map(|code| raw.matches(code).count()).sum()
}

/// The stretch of `raw` that `other` does not begin or end with, and a little on each side.
fn own_part(raw: &str, other: &str) -> String {
    let head = raw.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let ends = raw.bytes().skip(head).rev().zip(other.bytes().skip(head).rev());
    let tail = ends.take_while(|(a, b)| a == b).count();
    let (start, end) = (head.saturating_sub(3), raw.len() - tail.saturating_sub(3));
    format!("...{}...", text(&raw.as_bytes()[start..end.min(start + MAX_SHOWN)]))
}

fn describe(group: &Paired<Ordering>) -> Diagnosis {
    let newer = match group.key {
        Ordering::Greater => Some(group.users()),
        Ordering::Less => Some(group.holders.clone()),
        Ordering::Equal => None,
    };
    let recompile = newer.clone().map(|files| Remedy::Recompile(files, "-fclang-abi-compat=17"));
    group.diagnosis(Mangling { holders: group.holders.clone(), newer }).propose_each(recompile)
}
