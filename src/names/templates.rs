//! Names, grouped by the template that they instantiate.

use super::Name;
use crate::model::{Instantiation, InstantiationState, Template};
use std::collections::BTreeMap;

/// What became of an instantiation. Where several names share one, such as overloads or the
/// members of a class, the last here stands for them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    /// Defined locally, and nobody else asks for it.
    Local,
    Defined,
    /// Needed, and defined only locally.
    Unexported,
    Missing,
}

impl Name {
    /// Every template argument on the path, a class's before its member's. `None` if there are
    /// none, or if the name is only something local to an instantiation.
    pub fn arguments(&self) -> Option<Vec<&str>> {
        let mut lists = self.path.iter().filter_map(|s| s.arguments.as_ref()).peekable();
        lists.peek()?;
        let local = self.path.iter().any(|segment| segment.call.is_some());
        (!local).then(|| lists.flatten().map(String::as_str).collect())
    }
}

/// Sorted by name, then by arguments. Names that instantiate nothing are left out.
pub fn templates<'n>(names: impl IntoIterator<Item = (&'n Name, Presence)>) -> Vec<Template> {
    let mut grouped = BTreeMap::<String, BTreeMap<Vec<&str>, Presence>>::new();
    for (name, presence) in names {
        let Some(arguments) = name.arguments() else { continue };
        let known = grouped.entry(name.plain()).or_default().entry(arguments).or_insert(presence);
        *known = presence.max(*known);
    }
    let instantiation = |(arguments, presence): (Vec<&str>, Presence)| Instantiation {
        arguments: arguments.into_iter().map(str::to_owned).collect(),
        state: match presence {
            Presence::Local | Presence::Defined => InstantiationState::Defined,
            Presence::Unexported | Presence::Missing => InstantiationState::Missing,
        },
        local: matches!(presence, Presence::Local | Presence::Unexported),
    };
    let template = |(name, all): (String, BTreeMap<_, _>)| Template {
        name,
        instantiations: all.into_iter().map(instantiation).collect(),
    };
    grouped.into_iter().map(template).collect()
}
