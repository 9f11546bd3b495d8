//! Pairs a lost export with the new one that took its place.

use super::changes::Changes;
use super::copies::stem;
use super::exports::{Export, symbol_type};
use crate::model::{Twin, text};
use crate::names::{Name, readable};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

/// Overloads of one name that are tried, so that the work stays linear.
const MAX_CANDIDATES: usize = 1024;

/// The new exports, by what a replacement shares with the name that it replaces.
pub struct Replacements<'c, 's, 'a> {
    changes: &'c Changes<'s, 'a>,
    by_name: HashMap<String, Vec<Candidate<'s, 'a>>>,
}

struct Candidate<'s, 'a> {
    export: Export<'s, 'a>,
    name: Option<Name>,
    without_abi: Option<String>,
}

/// How many parameters differ.
fn distance(a: Option<&Name>, b: Option<&Name>) -> usize {
    let [a, b] = [a, b].map(|name| name.and_then(|n| n.parameters.as_deref()).unwrap_or_default());
    a.len().max(b.len()) - a.iter().zip(b).filter(|(a, b)| a == b).count()
}

/// A C++ name with its template arguments but not its parameters; a C name without `@12`.
fn identity(raw: &[u8], name: Option<&Name>) -> String {
    match name {
        Some(name) => readable(&name.qualified()) + name.special.map_or("", |s| s.title()),
        None => text(raw).split('@').next().unwrap_or_default().to_owned(),
    }
}

impl<'c, 's, 'a> Replacements<'c, 's, 'a> {
    pub fn new(changes: &'c Changes<'s, 'a>) -> Self {
        let stems: HashSet<_> = changes.removed.iter().map(|(e, _)| stem(e.name())).collect();
        let near = changes.added.par_iter().chain(&changes.copies_added);
        let near = near.filter(|export| stems.contains(stem(export.name())));
        let mut by_name = HashMap::<_, Vec<_>>::default();
        let candidate = |&export: &Export<'s, 'a>| {
            let name = Name::of(export.name());
            let key = identity(export.name(), name.as_ref());
            (key, Candidate { export, without_abi: name.as_ref().map(Name::without_abi), name })
        };
        for (key, candidate) in near.map(candidate).collect::<Vec<_>>() {
            by_name.entry(key).or_default().push(candidate);
        }
        Self { changes, by_name }
    }

    pub fn find(&self, lost: Export, name: Option<&Name>) -> Option<Twin> {
        if let Some(same) =
            self.changes.now.named(lost.name()).iter().min_by_key(|e| e.symbol.version.hidden)
        {
            return Some(same_name(lost, *same));
        }
        let candidates = self.by_name.get(&identity(lost.name(), name))?;
        let without_abi = name.map(Name::without_abi);
        let rank = |c: &&Candidate| (c.without_abi != without_abi, distance(name, c.name.as_ref()));
        let Candidate { export, name: other, .. } =
            candidates.iter().take(MAX_CANDIDATES).min_by_key(rank)?;
        let (wanted, found) = match (name, other) {
            (Some(name), Some(other)) => {
                let first = name.differences(other).into_iter().next()?;
                (first.wanted, first.found)
            }
            (Some(_), None) => ("C++ linkage".into(), "extern \"C\"".into()),
            (None, Some(_)) => ("extern \"C\"".into(), "C++ linkage".into()),
            (None, None) => (lost.to_string(), export.to_string()),
        };
        Some(Twin::new(export.name(), export.binary, wanted, found))
    }
}

/// The name is still there, under another version or as another kind of thing.
fn same_name(lost: Export, now: Export) -> Twin {
    let part = |export: Export| match export.version() {
        _ if lost.version() == now.version() => {
            symbol_type(export.symbol.kind).unwrap_or_default().into()
        }
        Some(version) => format!("version {}", text(version)),
        None => "no version".to_owned(),
    };
    Twin::new(now.name(), now.binary, part(lost), part(now))
}
