//! Whose a name is: the well-known libraries, and the C and C++ runtimes.

use super::c_library::is_mathematics;
use super::{NameSet, embedded};
use crate::model::{LibraryForm, LibraryName};
use serde::Deserialize;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::LazyLock;

/// `libraries.toml` describes each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Library {
    pub name: String,
    names: NameSet,
    pub link: Vec<String>,
    pub set_up: Option<String>,
    only: Option<NameSet>,
    #[serde(default)]
    pub static_only: bool,
}

#[derive(Deserialize)]
struct Libraries {
    library: Vec<Library>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Runtimes {
    files: NameSet,
    pub often_forgotten: Vec<String>,
    pub standard_scopes: NameSet,
    part: Vec<Library>,
}

static LIBRARIES: LazyLock<Libraries> = embedded!("libraries.toml");
pub static RUNTIMES: LazyLock<Runtimes> = embedded!("runtimes.toml");

impl Library {
    /// The library that a C name belongs to.
    pub fn of(name: &[u8]) -> Option<&'static Self> {
        LIBRARIES.library.iter().find(|library| library.names.contains(name))
    }

    /// Whether this library is known not to define `name`. All that are known have a C interface.
    pub fn rules_out(library: &LibraryName, name: &[u8]) -> bool {
        let mut known = LIBRARIES.library.iter().filter(|known| known.is(library));
        known
            .any(|known| known.only.as_ref().map_or(name.starts_with(b"_Z"), |o| !o.contains(name)))
    }

    pub fn is(&self, library: &LibraryName) -> bool {
        self.link.iter().any(|flag| flag.strip_prefix("-l") == Some(library.stem()))
    }

    pub fn is_sanitizer(&self) -> bool {
        self.link[0].starts_with("-fsanitize=")
    }
}

impl Runtimes {
    pub fn has_file(&self, path: &Path) -> bool {
        let name = LibraryName::of(path);
        name.form != LibraryForm::Other && self.files.contains(name.stem().to_ascii_lowercase())
    }

    /// The part that defines a C name, if it needs a flag of its own.
    pub fn part_with(&self, name: &[u8]) -> Option<&Library> {
        let by_name = self.part.iter().find(|part| part.names.contains(name));
        by_name.or_else(|| self.part("libm").filter(|_| is_mathematics(name)))
    }

    pub fn part(&self, name: &str) -> Option<&Library> {
        self.part.iter().find(|part| part.name == name)
    }
}

impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        self.link == other.link
    }
}

impl Eq for Library {}

impl Hash for Library {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.link.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    /// Each library that is installed here must define some of the names that it is listed with.
    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn the_tables_agree_with_the_installed_libraries() {
        let mut checked = 0;
        for library in &LIBRARIES.library {
            let Some(stem) = library.link[0].strip_prefix("-l") else { continue };
            let script = format!("nm -D --defined-only -j $(gcc -print-file-name=lib{stem}.so)");
            let listing = Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
            let mut names = listing.split(|byte| b"\n@".contains(byte));
            assert!(
                listing.is_empty() || names.any(|name| Library::of(name) == Some(library)),
                "{stem}"
            );
            checked += usize::from(!listing.is_empty());
        }
        assert!(checked > 0);
    }

    #[test]
    fn a_runtime_is_known_by_its_whole_name() {
        for file in ["libc.so.6", "libm-2.36.a", "ld-linux-x86-64.so.2", "libgcc_s_seh-1.dll"] {
            assert!(RUNTIMES.has_file(Path::new(file)), "{file}");
        }
        for file in
            ["librt_core.so", "libc-client.so", "libm_util.a", "ld-helper.so", "libdl.x.so", "m"]
        {
            assert!(!RUNTIMES.has_file(Path::new(file)), "{file}");
        }
    }
}
