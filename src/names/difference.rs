//! The part in which two names differ.

use super::spelling::{is_abi_word, readable, without_releases};
use super::{Name, Segment, Special};
use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    Scope,
    Arguments,
    Parameters,
    Qualifiers,
    Result,
    Convention,
    Access,
    Tags,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub aspect: Aspect,
    pub wanted: String,
    pub found: String,
}

impl Name {
    /// How `found` differs from this name, the weightiest difference first.
    pub fn differences(&self, found: &Self) -> Vec<Difference> {
        let both = |part: fn(&Self) -> String| (part(self), part(found));
        let arguments = |name: &Self| -> Vec<String> {
            name.path.iter().flat_map(|s| s.arguments.iter().flatten().cloned()).collect()
        };
        let parameters = match (&self.parameters, &found.parameters) {
            (Some(wanted), Some(found)) => {
                // Where more differs than the standard library's ABI, that would be in the way.
                let short = |list: &[String]| list.iter().map(|ty| readable(ty)).collect_vec();
                match (short(wanted), short(found)) {
                    (a, b) if a != b => contrast(&a, &b, ['(', ')']),
                    _ => contrast(wanted, found, ['(', ')']),
                }
            }
            _ => {
                both(|name| name.parameters.as_ref().map_or("a variable", |_| "a function").into())
            }
        };
        let parts = [
            (Aspect::Scope, both(Self::plain)),
            (Aspect::Arguments, contrast(&arguments(self), &arguments(found), ['<', '>'])),
            (Aspect::Parameters, parameters),
            (Aspect::Qualifiers, both(|name| name.qualifiers.clone())),
            (Aspect::Result, both(|name| name.result.clone().unwrap_or_default())),
            (Aspect::Convention, both(|name| name.convention.clone().unwrap_or_default())),
            (Aspect::Access, both(|name| name.access.clone().unwrap_or_default())),
            (Aspect::Tags, both(|name| name.path.iter().map(Segment::tag_text).collect())),
        ];
        let differing = parts.into_iter().filter(|(_, (wanted, found))| wanted != found);
        differing.map(|(aspect, (wanted, found))| Difference::new(aspect, wanted, found)).collect()
    }

    /// What a name has in common with its twins: its qualified name, less the namespaces that
    /// only mark a release or an ABI.
    pub fn likeness(&self) -> String {
        self.loosely(&self.qualified())
    }

    /// What it has in common with the other instantiations of its template.
    pub fn template(&self) -> String {
        self.loosely(&self.plain())
    }

    fn loosely(&self, path: &str) -> String {
        self.special.map_or("", Special::title).to_owned() + &without_releases(&readable(path))
    }

    /// What is left once everything that depends on the standard library's ABI is taken out.
    pub fn without_abi(&self) -> String {
        let mut bare = self.clone();
        for segment in &mut bare.path {
            segment.tags.retain(|tag| !is_abi_word(tag));
        }
        readable(&bare.to_string())
    }
}

impl Difference {
    fn new(aspect: Aspect, wanted: String, found: String) -> Self {
        let (short_wanted, short_found) = (readable(&wanted), readable(&found));
        let keep = short_wanted == short_found || matches!(aspect, Aspect::Access | Aspect::Tags);
        let (wanted, found) = if keep { (wanted, found) } else { (short_wanted, short_found) };
        let or_none = |part: String| match (part.is_empty(), aspect) {
            (false, _) => part,
            (true, Aspect::Qualifiers) => "no qualifier".to_owned(),
            (true, Aspect::Tags) => "no ABI tag".to_owned(),
            (true, _) => "none".to_owned(),
        };
        Self { aspect, wanted: or_none(wanted), found: or_none(found) }
    }
}

/// Two lists, with `...` for each run of items that they share.
fn contrast(wanted: &[String], found: &[String], [open, close]: [char; 2]) -> (String, String) {
    let head = wanted.iter().zip(found).take_while(|(a, b)| a == b).count();
    let ends = wanted[head..].iter().rev().zip(found[head..].iter().rev());
    let tail = ends.take_while(|(a, b)| a == b).count();
    // Where items were only added, the one before shows where.
    let added = wanted.len() != found.len() && head + tail == wanted.len().min(found.len());
    let head = head.saturating_sub(usize::from(added));
    let show = |list: &[String], other: &[String]| {
        let shared = |at: usize| match list.len() == other.len() {
            true => list[at] == other[at],
            false => at < head || at >= list.len() - tail,
        };
        let items =
            list.iter().enumerate().map(|(at, item)| (!shared(at)).then_some(item.as_str()));
        let items = items.dedup_by(|a, b| a.is_none() && b.is_none());
        format!("{open}{}{close}", items.map(|item| item.unwrap_or("...")).join(", "))
    };
    (show(wanted, found), show(found, wanted))
}
