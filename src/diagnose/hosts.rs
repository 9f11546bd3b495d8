//! Which names a plug-in leaves to the program that loads it.

use super::context::{Context, Job};
use super::fault::{UndefinedSymbol, c_name};
use crate::knowledge::{Host, hosts};
use crate::model::{Key, Kind, Stage};
use foldhash::HashMap;

/// Remembers, for each link or load, which hosts it is a plug-in of.
#[derive(Default)]
pub struct AbsentHosts(HashMap<(usize, usize), bool>);

impl AbsentHosts {
    /// The place in [`hosts`] of the one that a name is left to, if it is not in the process.
    pub fn of(&mut self, cx: &Context, undef: &UndefinedSymbol) -> Option<usize> {
        let at = hosts().iter().position(|host| host.names.contains(undef.name()))?;
        let is_left = self
            .0
            .entry((undef.resolution_id(), at))
            .or_insert_with(|| is_plug_in(cx, undef, &hosts()[at]));
        (*is_left && undef.version().is_none()).then_some(at)
    }
}

fn is_plug_in(cx: &Context, undef: &UndefinedSymbol, host: &Host) -> bool {
    let resolution = undef.resolution;
    let may_be = match resolution.stage {
        _ if host.only_while_linking && cx.job != Job::Link => false,
        Stage::Load => resolution.binary(0).kind == Kind::Shared,
        _ => cx.job == Job::Check,
    };
    let mark = Key::new(host.mark.as_bytes());
    let has_entry = || {
        let mut own = resolution.binaries().filter(|b| !b.is_linked()).chain([undef.binary()]);
        own.any(|b| b.definitions.all().iter().any(|s| host.entry.contains(c_name(s.name, b))))
    };
    may_be
        && !resolution.linked().any(|binary| binary.definitions.has(mark))
        && (resolution.unresolved.iter().any(|other| host.uses.contains(other.symbol.name))
            || has_entry())
}
