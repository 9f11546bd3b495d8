//! Everything that a rule may look at besides the faults themselves.

use super::nearby::Nearby;
use crate::catalog::Catalog;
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
        }
    }
}
