//! The archive members that define a missing name, and that the link did not take.

use super::fault::UndefinedSymbol;
use crate::model::coff::pointee;
use crate::model::{Binary, ModuleId, Symbol, Visibility};
use crate::resolve::link::{Input, Link};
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
    let unversioned = undefs.iter().filter(|undef| undef.version().is_none());
    let wanted: HashSet<_> = unversioned.map(UndefinedSymbol::name).collect();
    if wanted.is_empty() {
        return HashMap::default();
    }
    let taken: HashSet<_> = link.resolution.binaries().map(Binary::id).collect();
    let auto_imports = link.auto_imports();
    let wanted_as = |name: &'a [u8]| {
        let target = || wanted.get(pointee(name).filter(|_| auto_imports)?);
        wanted.get(name).or_else(target).copied()
    };
    let in_archive = |(input, file): (usize, &Input<'a>)| {
        let mut found = Vec::new();
        for (member, entry) in file.archive().iter().flat_map(|it| &it.members).enumerate() {
            let Ok(module) = &entry.module else { continue };
            if taken.contains(&ModuleId::of(module)) {
                continue;
            }
            for symbol in module.definitions.all().iter().filter(|s| !s.version.hidden) {
                let &Symbol { name: symbol, visibility, .. } = symbol;
                let definer = Definer { symbol, input, member, visibility };
                found.extend(wanted_as(symbol).map(|name| (name, definer)));
            }
        }
        found
    };
    let inputs = link.inputs.list.par_iter().enumerate();
    HashMap::from_iter(inputs.flat_map_iter(in_archive).collect::<Vec<_>>())
}
