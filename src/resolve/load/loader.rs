//! What a format's dynamic loader is asked.

use super::library_set::LibrarySet;
use crate::model::{Binary, ModuleIndex, Platform, Resolution, Via};
use std::path::PathBuf;

/// What a load has at hand besides the loader's own search.
#[derive(Clone, Copy, Default)]
pub struct LoadOptions<'s, 'a> {
    pub set: Option<&'s LibrarySet<'a>>,
    /// Already in the process, as a plug-in's host is.
    pub hosts: &'s [Binary<'a>],
}

/// Loads any number of roots, and keeps what it learns between them.
pub trait DynamicLoader<'a>: Send + Sync {
    fn load(&self, root: &Binary<'a>, options: LoadOptions<'_, 'a>) -> Resolution<'a>;

    /// Every copy of a library that the search of the module `by` could lead to, in order.
    fn copies(&self, load: &Resolution<'a>, by: ModuleIndex, name: &[u8])
    -> Vec<(Binary<'a>, Via)>;

    /// The system's own copy of a library, as a program with no search path would get it.
    fn system_library(&self, _name: &str, _: Platform) -> Option<Binary<'a>> {
        None
    }

    /// The folders that hold the system's libraries.
    fn default_folders(&self, platform: Platform) -> Vec<PathBuf>;
}
