//! What every load of one audit shares.

use crate::catalog::Catalog;
use crate::model::{Binary, Environment, Kind, Memo};
use crate::resolve::caseless::CaselessFolders;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct LoaderSettings {
    /// The variables that the program starts with.
    pub environment: Environment,
    /// A cross toolchain's library folders, which stand in for a target system that is not here.
    pub toolchain: Vec<PathBuf>,
    /// Whether the folder that a program is started in counts, for a loader that looks there.
    pub searches_working_folder: bool,
    /// The target is not this machine, so only what lies in a wheel or zip file is found.
    pub packages_only: bool,
}

impl LoaderSettings {
    pub fn new(environment: Environment) -> Self {
        Self {
            environment,
            toolchain: Vec::new(),
            searches_working_folder: true,
            packages_only: false,
        }
    }
}

/// Which files a format's loader takes for a needed name.
#[derive(Clone, Copy)]
pub struct LoadRules {
    pub ignores_case: bool,
    /// A plug-in may import from a program, by its name.
    pub loads_programs: bool,
}

impl LoadRules {
    pub fn can_load(self, binary: &Binary) -> bool {
        binary.kind == Kind::Shared || binary.kind == Kind::Program && self.loads_programs
    }
}

pub struct LoadContext<'c, 'a> {
    pub catalog: &'c Catalog<'a>,
    pub settings: LoaderSettings,
    pub folders: CaselessFolders,
    tidied: Memo<PathBuf, PathBuf>,
}

impl<'c, 'a> LoadContext<'c, 'a> {
    pub fn new(catalog: &'c Catalog<'a>, settings: LoaderSettings) -> Self {
        Self { catalog, settings, folders: CaselessFolders::default(), tidied: Memo::default() }
    }

    /// The plain spelling of a path that is searched, which takes a look at the disk to find.
    pub fn tidy(&self, path: &Path) -> PathBuf {
        self.tidied.get_or(path, || self.catalog.files.tidy(path))
    }
}
