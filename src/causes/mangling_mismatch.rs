//! `mangling-mismatch`: two compilers wrote the same function template's name differently.

use super::faults::{Faults, Gap, referrers, symbol_count, who_needs};
use super::kin::{Found, Kin};
use super::scene::Scene;
use super::twins::{Paired, Pairing, pair_up};
use crate::model::{Cause, Finding, Fix, list, text};
use crate::names::{Aspect, Name};
use std::cmp::Ordering;

/// The longest stretch of mangled text that is shown.
const MAX_SHOWN: usize = 60;

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let kin = &*kin;
    pair_up(&mut faults.gaps, |gap| pairing(kin, gap)).iter().map(describe).collect()
}

/// The key compares how many template parameters the reference and the twin declare.
fn pairing<'k, 'a>(kin: &'k Kin<'_, 'a>, gap: &Gap<'_, 'a>) -> Option<Pairing<'k, 'a, Ordering>> {
    let name = kin.name(gap).filter(|name| name.leaf().arguments.is_some())?;
    // Equal lengths are the variants of one constructor.
    let reads_alike = |twin: &Found| {
        twin.raw.len() != gap.name().len()
            && !kin.also_uses(gap, twin)
            && twin.name.is_some_and(|twin| is_same(name, twin))
    };
    let twin = kin.twins(gap).find(reads_alike).filter(|twin| !twin.raw.starts_with(b"?"))?;
    let (wanted, found) = (text(gap.name()), text(twin.raw));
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

fn describe(group: &Paired<Ordering>) -> Finding {
    let (users, holders) = (list(&referrers(&group.gaps)), group.holder_list());
    let summary = format!(
        "{} {} that another compiler mangled differently in {holders}",
        who_needs(&group.gaps),
        symbol_count(&group.gaps)
    );
    let finding = group.finding(Cause::ManglingMismatch, summary);
    let same_compiler = format!("compile {users} and {holders} with the same compiler");
    let newer = match group.key {
        Ordering::Greater => users,
        Ordering::Less => holders,
        Ordering::Equal => {
            let why = "The names read alike. Compilers disagree on how to mangle an expression \
                       in a template's signature.";
            return finding.why(why).fix(Fix::advice(same_compiler));
        }
    };
    finding
        .why(format!(
            "The names read alike, but {newer} spells out how a template parameter is declared \
             (Tn...), as Clang 18 and later do. Earlier Clang, GCC 12 and nvcc do not."
        ))
        .fix(Fix::advice(format!("recompile {newer} with -fclang-abi-compat=17")))
        .fix(Fix::advice(format!("or {same_compiler}")))
}
