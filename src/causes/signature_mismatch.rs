//! `signature-mismatch`: the name is defined, with another signature than the one declared.

use crate::diagnose::prelude::*;
use crate::model::is_object;
use crate::names::{Aspect, Name, readable};

struct Signature {
    holders: Vec<String>,
    /// Both sides are the user's own code.
    is_own: bool,
}

impl Problem for Signature {
    fn cause(&self) -> Cause {
        Cause::SignatureMismatch
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let (needs, users, holders) = (about.needs(), about.users(), list(&self.holders));
        let defines = agree(self.holders.len(), "defines", "define");
        let wording =
            Wording::new(format!("{needs} that {holders} {defines} with another signature"));
        match self.is_own {
            true => wording
                .why(
                    "The declaration that the caller saw is not the definition's, or one side is \
                     stale.",
                )
                .advise("make the declaration and the definition agree, and recompile both sides"),
            false => wording.why(format!(
                "The headers used to compile {users} do not describe this {holders}."
            )),
        }
    }
}

pub fn find<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    let candidates = &*faults.candidates(cx);
    let groups = pair_up(&mut faults.undefs, |undef| pairing(candidates, undef));
    groups.iter().map(|group| describe(cx, candidates, group)).collect()
}

fn pairing<'k, 'a>(
    candidates: &'k Candidates<'_, 'a>,
    undef: &UndefinedSymbol<'_, 'a>,
) -> Option<Pairing<'k, 'a, ()>> {
    let name = candidates
        .name(undef)
        .filter(|name| !name.is_standard() && !candidates.is_doubtful(undef))?;
    let (twin, other) =
        rivals(candidates, undef, name).min_by_key(|(_, other)| distance(name, other))?;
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
    candidates: &'k Candidates<'_, 'a>,
    undef: &UndefinedSymbol<'_, 'a>,
    name: &Name,
) -> impl Iterator<Item = (Candidate<'k, 'a>, &'k Name)> {
    let twins = candidates.twins(undef).filter_map(|twin| Some((twin, twin.name?)));
    twins.filter(move |(twin, other)| {
        // An inline function comes from the very header that declares the missing one.
        let is_inline = twin.is_weak && other.special.is_none() && other.arguments().is_none();
        let is_foreign = twin.raw.starts_with(b"?") != undef.name().contains(&b'?');
        let is_apart = is_inline || is_foreign || candidates.also_uses(undef, twin);
        !is_apart && !name.differences(other).is_empty() && serves_alike(name, other)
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

fn describe<'a>(
    cx: &Context,
    candidates: &Candidates<'_, 'a>,
    group: &Paired<'_, 'a, ()>,
) -> Diagnosis {
    let is_ours = |name: &String| {
        is_object(Path::new(name)) || cx.built_flags().contains(&LibraryName::new(name).flag())
    };
    let is_own = group.users() == group.holders || group.holders.iter().all(is_ours);
    // Of several overloads, none need be the one that was meant.
    let is_unsure = |undef| {
        candidates
            .name(undef)
            .is_some_and(|name| !rivals(candidates, undef, name).map(|rival| rival.1).all_equal())
    };
    let found = group
        .diagnosis(Signature { holders: group.holders.clone(), is_own })
        .likely_if(group.undefs.iter().all(is_unsure));
    if is_own {
        return found.with_known_library(None);
    }
    let (users, holders) = (found.user_names(), list(&group.holders));
    found
        .propose(Remedy::MatchHeaders(users.clone(), holders.clone()))
        .or(Remedy::UseRelease(holders, users))
}
