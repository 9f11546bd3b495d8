//! `signature-mismatch`: the name is defined, with another signature than the one declared.

use super::faults::{Faults, Gap, referrers, symbol_count, who_needs};
use super::kin::{Found, Kin};
use super::nearby::link_flag;
use super::scene::Scene;
use super::twins::{Paired, Pairing, pair_up};
use crate::model::{Cause, Finding, Fix, agree, is_object, list};
use crate::names::{Aspect, Name, readable};
use itertools::Itertools;
use std::path::Path;

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let kin = &*kin;
    let groups = pair_up(&mut faults.gaps, |gap| pairing(kin, gap));
    groups.iter().map(|group| describe(scene, kin, group)).collect()
}

fn pairing<'k, 'a>(kin: &'k Kin<'_, 'a>, gap: &Gap<'_, 'a>) -> Option<Pairing<'k, 'a, ()>> {
    let name = kin.name(gap).filter(|name| !name.is_standard() && !kin.is_doubtful(gap))?;
    let (twin, other) = rivals(kin, gap, name).min_by_key(|(_, other)| distance(name, other))?;
    let mut differences = name.differences(other);
    if differences.len() > 1 {
        differences.retain(|difference| difference.aspect != Aspect::Tags);
    }
    let wanted = differences.iter().map(|difference| &difference.wanted).join("; ");
    let found = differences.iter().map(|difference| &difference.found).join("; ");
    Some(Pairing { key: (), twin, wanted, found })
}

/// The twins that could be meant for the same function, rather than be overloads beside it.
fn rivals<'k, 'a>(
    kin: &'k Kin<'_, 'a>,
    gap: &Gap<'_, 'a>,
    name: &Name,
) -> impl Iterator<Item = (Found<'k, 'a>, &'k Name)> {
    kin.twins(gap).filter_map(|twin| Some((twin, twin.name?))).filter(move |(twin, other)| {
        // An inline function comes from the very header that declares the missing one.
        let is_inline = twin.is_weak && other.special.is_none() && other.arguments().is_none();
        let is_foreign = twin.raw.starts_with(b"?") != gap.name().contains(&b'?');
        !(is_inline || is_foreign || kin.also_uses(gap, twin) || name.differences(other).is_empty())
            && serves_alike(name, other)
    })
}

/// A parameter's type, without `const`, `*` and `&`.
fn base_type(parameter: &str) -> String {
    readable(parameter).replace(" const", "").replace(['*', '&'], "")
}

/// Operators and constructors share a name without sharing a purpose.
fn serves_alike(wanted: &Name, found: &Name) -> bool {
    let bases = |name: &Name| name.parameters.iter().flatten().map(|p| base_type(p)).collect_vec();
    if wanted.leaf().name.starts_with("operator") && wanted.leaf().name != "operator()" {
        return bases(wanted) == bases(found) && moves(wanted) == moves(found);
    }
    let class = readable(&wanted.scope().iter().map(|segment| segment.untagged()).join("::"));
    let copies = |name: &Name| (bases(name) == [class.as_str()]).then(|| moves(name));
    !wanted.is_constructor() || copies(wanted) == copies(found)
}

fn moves(name: &Name) -> bool {
    name.parameters.iter().flatten().any(|parameter| parameter.ends_with("&&"))
}

/// Orders overloads by how many parameters would have to change, and how much.
fn distance(wanted: &Name, found: &Name) -> (usize, usize, bool) {
    let edits = |spell: fn(&str) -> String| {
        let list = |name: &Name| name.parameters.iter().flatten().map(|p| spell(p)).collect_vec();
        strsim::generic_levenshtein(&list(wanted), &list(found))
    };
    (edits(base_type), edits(readable), wanted.qualifiers != found.qualifiers)
}

fn describe<'a>(scene: &Scene, kin: &Kin<'_, 'a>, group: &Paired<'_, 'a, ()>) -> Finding {
    let (gaps, holders) = (&group.gaps, group.holder_list());
    let defines = agree(group.holders.len(), "defines", "define");
    let summary = format!(
        "{} {} that {holders} {defines} with another signature",
        who_needs(gaps),
        symbol_count(gaps)
    );
    let mut finding = group.finding(Cause::SignatureMismatch, summary);
    // Of several overloads, none need be the one that was meant.
    finding.likely = gaps.iter().all(|gap| {
        kin.name(gap).is_some_and(|name| !rivals(kin, gap, name).map(|rival| rival.1).all_equal())
    });
    let users = list(&referrers(gaps));

    let is_of_build = |name: &String| scene.built_flags().contains(&link_flag(Path::new(name)));
    if users == holders
        || group.holders.iter().all(|name| is_object(Path::new(name)) || is_of_build(name))
    {
        finding.library = None;
        return finding
            .why("The declaration that the caller saw is not the definition's, or one side is stale.")
            .fix(Fix::advice("make the declaration and the definition agree, and recompile both sides"));
    }
    finding
        .why(format!("The headers used to compile {users} do not describe this {holders}."))
        .fix(Fix::advice(format!("recompile {users} against the headers that came with {holders}")))
        .fix(Fix::advice(format!("or use the release of {holders} that those headers came from")))
}
