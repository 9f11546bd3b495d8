//! What dynamic loaders share. Nothing is run.

mod context;
mod library_set;
mod loader;
mod search;

pub use context::{LoadContext, LoadRules, LoaderSettings};
pub use library_set::{LibrarySet, Precedence};
pub use loader::{DynamicLoader, LoadOptions};
pub use search::{Search, SearchResult};

// SHIM: `formats::Loader`, `formats::elf::load::{is_musl, provides}` and `LoaderSettings`
pub use crate::formats::Loader;
#[allow(unused_imports)]
pub use crate::formats::elf::load::{is_musl, provides};
pub use legacy::Environment;
// SHIM: `LoadOptions`
pub use loader::LoadOptions as Surroundings;

// SHIM: `LoaderSettings::new(environment)`
mod legacy {
    use super::LoaderSettings;
    use crate::model::{self, Via};
    use std::path::PathBuf;

    pub struct Environment {
        pub library_path: String,
        pub toolchain: Vec<PathBuf>,
        pub dll_path: Vec<((), Via)>,
    }

    impl Environment {
        pub fn current() -> Self {
            Self::of(&model::Environment::default())
        }

        pub fn of(environment: &model::Environment) -> Self {
            let (library_path, toolchain) = (environment.text("LD_LIBRARY_PATH"), Vec::new());
            Self { library_path, toolchain, dll_path: vec![((), Via::WorkingFolder)] }
        }
    }

    impl From<Environment> for LoaderSettings {
        fn from(Environment { toolchain, dll_path, .. }: Environment) -> Self {
            let own = Self::new(model::Environment::of_this_process());
            Self { toolchain, searches_working_folder: !dll_path.is_empty(), ..own }
        }
    }
}
