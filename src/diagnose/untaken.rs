//! The archive members that define a missing name, and that the link did not take.

use super::fault::UndefinedSymbol;
use crate::model::coff::pointee;
use crate::model::{Binary, ModuleId, Visibility};
use crate::resolve::link::{Body, Input, Link};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

/// For each name, the last such member on the line.
pub type Untaken<'a> = HashMap<&'a [u8], Definer<'a>>;

#[derive(Clone, Copy)]
pub struct Definer<'a> {
    /// The name, or for data that MinGW would import, its pointer.
    pub symbol: &'a [u8],
    pub input: usize,
    pub member: usize,
    pub visibility: Visibility,
}

pub fn untaken<'a>(link: &Link<'a>, undefs: &[UndefinedSymbol<'_, 'a>]) -> Untaken<'a> {
    let wanted: HashSet<_> = undefs
        .iter()
        .filter(|undef| undef.version().is_none())
        .map(UndefinedSymbol::name)
        .collect();
    let taken: HashSet<_> = link.resolution.binaries().map(Binary::id).collect();
    let auto_imports = link.auto_imports();
    let wanted_as = |name: &'a [u8]| {
        let target = || wanted.get(pointee(name).filter(|_| auto_imports)?);
        wanted.get(name).or_else(target).copied()
    };
    let in_archive = |(input, file): (usize, &Input<'a>)| {
        let mut found = Vec::new();
        let Body::Archive(archive) = &file.body else { return found };
        for (member, module) in archive
            .members
            .iter()
            .enumerate()
            .filter_map(|(at, m)| Some((at, m.module.as_ref().ok()?)))
        {
            if !taken.contains(&ModuleId::of(module)) {
                let symbols =
                    module.definitions.all().iter().filter_map(|s| {
                        Some((wanted_as(s.name).filter(|_| !s.version.hidden)?, s))
                    });
                found.extend(symbols.map(|(name, s)| {
                    (name, Definer { symbol: s.name, input, member, visibility: s.visibility })
                }));
            }
        }
        found
    };
    if wanted.is_empty() {
        return HashMap::default();
    }
    link.inputs
        .list
        .par_iter()
        .enumerate()
        .flat_map_iter(in_archive)
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}
