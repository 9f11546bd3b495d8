//! Everything that a rule may look at besides the faults themselves.

use super::nearby::{Nearby, link_flag};
use crate::catalog::{Catalog, folder_of};
use crate::model::Binary;
use crate::resolve::link::Link;
use crate::resolve::load::Loader;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Check,
    Load,
    Link,
}

pub struct Scene<'s, 'a> {
    pub job: Job,
    pub catalog: &'s Catalog<'a>,
    pub loader: &'s Loader<'s, 'a>,
    /// Everything that the user put at hand: the audited files and `--with`, or a link's inputs
    /// with every archive member, taken or not. What a gap was really resolved against is in its
    /// own resolution.
    pub set: &'s [Binary<'a>],
    /// Files that take no part, but may hold what is missing.
    pub nearby: Nearby<'s, 'a>,
    /// The link that the faults are of, or that made the file being loaded.
    pub link: Option<&'s Link<'a>>,
    /// The libraries that the audited build makes, whose sources are therefore at hand.
    pub built: &'s [PathBuf],
}

impl<'s, 'a> Scene<'s, 'a> {
    pub fn new(
        job: Job,
        loader: &'s Loader<'s, 'a>,
        set: &'s [Binary<'a>],
        search: &'s [PathBuf],
    ) -> Self {
        Self {
            job,
            catalog: loader.catalog,
            loader,
            set,
            nearby: Nearby::new(loader, set, search),
            link: None,
            built: &[],
        }
    }

    /// The `-l` of each library that the build makes.
    pub fn built_flags(&self) -> impl Iterator<Item = String> {
        self.built.iter().map(|path| link_flag(path))
    }

    /// Whether the build makes this library, under any of its versioned names.
    pub fn is_built_here(&self, binary: &Binary) -> bool {
        let files = &self.catalog.files;
        let (name, folder) = (link_flag(&binary.path), files.normal_path(folder_of(&binary.path)));
        self.built
            .iter()
            .any(|path| link_flag(path) == name && files.normal_path(folder_of(path)) == folder)
    }
}
