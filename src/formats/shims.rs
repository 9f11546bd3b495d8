//! SHIM: the old spellings of what now goes through a format.
#![allow(dead_code)]

use super::{HasFormat, Loader, READER};
use crate::catalog::{Catalog, Files};
use crate::model::{Arena, Binary, Module, Reason, Resolution, Result, Site, Symbol};
use crate::read::{Contents, OpenMember};
use foldhash::HashSet;
use std::path::Path;

// SHIM: `Catalog::with_reader(arena, sysroot, formats::READER)`
impl<'a> Catalog<'a> {
    pub fn new(arena: &'a Arena, sysroot: Option<&Path>) -> Result<Self> {
        Self::with_reader(arena, sysroot, READER)
    }
}

// SHIM: `Files::with_reader(sysroot, formats::READER)`
impl Files {
    pub fn new(sysroot: Option<&Path>) -> Result<Self> {
        Self::with_reader(sysroot, READER)
    }
}

// SHIM: `catalog.reader.is_binary`
pub fn is_binary(data: &[u8]) -> bool {
    READER.is_binary(data)
}

// SHIM: `catalog.reader.contents`
pub fn contents<'a>(
    data: &'a [u8],
    arena: &'a Arena,
    open_member: OpenMember<'_, 'a>,
) -> Result<Contents<'a>, Reason> {
    READER.contents(data, arena, open_member)
}

// SHIM
pub fn locals<'a>(module: &Module<'a>) -> Vec<Symbol<'a>> {
    module.format().local_symbols(module)
}

// SHIM
pub fn relocated<'s, 'a: 's>(
    module: &Module,
    symbols: impl IntoIterator<Item = &'s Symbol<'a>>,
) -> Option<HashSet<u32>> {
    module.format().relocated_symbols(module, &Vec::from_iter(symbols.into_iter().copied()))
}

// SHIM
pub fn sites(binary: &Binary, names: &[&[u8]]) -> Vec<Vec<Site>> {
    binary.format().reference_sites(binary, names)
}

// SHIM
pub fn resolve_set<'a>(
    loader: &Loader<'_, 'a>,
    audited: &[&Binary<'a>],
    set: &[Binary<'a>],
) -> Resolution<'a> {
    loader.resolve_set(audited, set)
}
