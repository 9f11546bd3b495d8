//! What differs by binary format.

use crate::catalog::{Catalog, Files};
use crate::model::{Arena, Result};
use std::path::Path;

// SHIM: `Catalog::with_reader(arena, sysroot, formats::READER)`
impl<'a> Catalog<'a> {
    pub fn new(arena: &'a Arena, sysroot: Option<&Path>) -> Result<Self> {
        Self::with_reader(arena, sysroot, crate::read::READER)
    }
}

// SHIM: `Files::with_reader(sysroot, formats::READER)`
impl Files {
    pub fn new(sysroot: Option<&Path>) -> Result<Self> {
        Self::with_reader(sysroot, crate::read::READER)
    }
}
