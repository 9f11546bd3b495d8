//! Dynamic loaders, running nothing.

mod bind;
mod elf;
mod glibc;
mod hwcaps;
mod library_set;
mod musl;
mod search;
mod windows;
mod windows_search;

pub use bind::provides;
pub use library_set::{LibrarySet, Precedence};
pub use musl::is_musl;
pub use search::expand_origin;

use crate::catalog::Catalog;
use crate::model::{
    Binary, Format, Kind, Memo, ModuleId, ModuleIndex, Platform, Resolution, Symbol, Via,
};
use crate::resolve::windows::{Folders, lib_folders};
use std::path::PathBuf;
use std::sync::Arc;

/// The settings that a loader takes from the environment.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// `LD_LIBRARY_PATH`
    pub library_path: String,
    /// `LD_PRELOAD`
    pub preload: String,
    /// A cross toolchain's library folders, which stand in for a target system that is not here.
    pub toolchain: Vec<PathBuf>,
    /// Where Windows looks for a DLL last.
    pub dll_path: Vec<(PathBuf, Via)>,
}

impl Environment {
    /// This process's own.
    pub fn current() -> Self {
        let [library_path, preload] = ["LD_LIBRARY_PATH", "LD_PRELOAD"].map(variable);
        Self { library_path, preload, toolchain: Vec::new(), dll_path: windows_search::dll_path() }
    }
}

/// Whether a file can satisfy a need for a library. On Windows, plug-ins import from programs.
fn is_loadable(binary: &Binary) -> bool {
    binary.kind == Kind::Shared || binary.is_linked() && binary.platform.format == Format::Coff
}

fn variable(name: &str) -> String {
    std::env::var_os(name).unwrap_or_default().to_string_lossy().into_owned()
}

/// Loads any number of roots in one environment, sharing what it learns between them.
pub struct Loader<'c, 'a> {
    pub catalog: &'c Catalog<'a>,
    pub environment: Environment,
    pub folders: Folders,
    systems: Memo<(Platform, Option<&'a [u8]>), Arc<glibc::System<'a>>>,
    /// The plain spelling of each place searched, which takes a look at the disk to find.
    tidied: Memo<PathBuf, PathBuf>,
    /// The subfolders of a folder that a loader tries, for those that exist.
    subfolders: Memo<(PathBuf, ModuleKey), Arc<[PathBuf]>>,
    /// What is left of a module's imports once its own dependencies have been asked.
    leftovers: Memo<Vec<ModuleId>, Arc<[Symbol<'a>]>>,
}

/// Tells glibc installations apart: the loader's module, if it is there, and its platform.
type ModuleKey = (Option<ModuleId>, Platform);

/// What a load has at hand besides the loader's own search.
#[derive(Clone, Copy, Default)]
pub struct Surroundings<'s, 'a> {
    pub set: Option<&'s LibrarySet<'a>>,
    /// Already in the process, as a plug-in's host is.
    pub hosts: &'s [Binary<'a>],
}

impl<'c, 'a> Loader<'c, 'a> {
    pub fn new(catalog: &'c Catalog<'a>, environment: Environment) -> Self {
        Self {
            catalog,
            environment,
            folders: Folders::default(),
            systems: Memo::default(),
            tidied: Memo::default(),
            subfolders: Memo::default(),
            leftovers: Memo::default(),
        }
    }

    pub fn load(&self, root: &Binary<'a>, around: Surroundings<'_, 'a>) -> Resolution<'a> {
        match root.platform.format {
            Format::Elf => elf::load(self, root, around),
            Format::Coff => windows::load(self, root, around),
        }
    }

    /// Every copy of the library `name` that the search of the module at `by` could lead to.
    pub fn copies(
        &self,
        load: &Resolution<'a>,
        by: ModuleIndex,
        name: &str,
    ) -> Vec<(Binary<'a>, Via)> {
        match load.binary(0).platform.format {
            Format::Elf => elf::copies(self, load, by, name.as_bytes()),
            Format::Coff => windows::copies(self, load.binary(0), name),
        }
    }

    /// The system's own copy of a library, as a program with no search path would get it.
    pub fn system_library(&self, name: &str, platform: Platform) -> Option<Binary<'a>> {
        if platform.format == Format::Coff {
            return None;
        }
        let mut search = search::Search::new(self, name.as_bytes(), platform);
        self.glibc(platform, None).search(&mut search);
        search.finish().ok().map(|found| found.0)
    }

    /// The system's library folders: those that glibc's loader searches last, or `LIB`.
    pub fn default_folders(&self, platform: Platform) -> Vec<PathBuf> {
        match platform.format {
            Format::Elf => self.glibc(platform, None).folders.clone(),
            Format::Coff => lib_folders(),
        }
    }

    fn glibc(&self, platform: Platform, interpreter: Option<&'a [u8]>) -> Arc<glibc::System<'a>> {
        let find = || Arc::new(glibc::System::find(self, platform, interpreter));
        self.systems.get_or(&(platform, interpreter), find)
    }
}
