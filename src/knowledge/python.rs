//! Which releases of CPython have each name of its C API, and how they spell each platform.

use super::embedded;
use crate::model::{Python, PythonRelease};
use foldhash::HashMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    builds: Vec<Python>,
    group: Vec<Availability>,
}

/// Where some names are to be had. The file describes each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Availability {
    exported: Vec<Python>,
    pub stable: Option<PythonRelease>,
    names: String,
}

static FILE: LazyLock<File> = embedded!("python-api.toml");

/// The interpreters whose exports are known, oldest first.
pub fn builds() -> &'static [Python] {
    &FILE.builds
}

pub fn is_known(python: &Python) -> bool {
    builds().iter().any(|build| build.has_abi_of(python))
}

/// How `release` spells a wheel's platform in its extensions' names, where the tag settles that.
pub fn platform_suffix(platform_tag: &str, release: PythonRelease) -> Option<&'static str> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Platforms {
        since: PythonRelease,
        suffixes: HashMap<String, String>,
    }
    static FILE: LazyLock<HashMap<String, Platforms>> = embedded!("python-platforms.toml");
    let (_, family) = FILE.iter().find(|(start, _)| platform_tag.starts_with(*start))?;
    let (_, suffix) = family.suffixes.iter().find(|(end, _)| platform_tag.ends_with(*end))?;
    (release >= family.since).then_some(suffix)
}

impl Availability {
    /// `None` for a name that is not known to be Python's.
    pub fn of(name: &[u8]) -> Option<&'static Self> {
        static BY_NAME: LazyLock<HashMap<&[u8], &Availability>> = LazyLock::new(|| {
            let names = |group: &'static Availability| {
                group.names.split_whitespace().map(move |name| (name.as_bytes(), group))
            };
            FILE.group.iter().flat_map(names).collect()
        });
        // Any other name leaves the file unparsed.
        let may_be = name.starts_with(b"Py") || name.starts_with(b"_Py");
        may_be.then(|| BY_NAME.get(name).copied())?
    }

    pub fn is_in(&self, python: &Python) -> bool {
        self.exported.iter().any(|build| build.has_abi_of(python))
    }

    /// False where that is not known: for a release that is not in the file, or a name that is
    /// only for another platform.
    pub fn is_absent_from(&self, python: &Python) -> bool {
        !self.exported.is_empty() && is_known(python) && !self.is_in(python)
    }
}

impl<'de> Deserialize<'de> for Python {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(from)?).ok_or_else(|| Error::custom("not a release"))
    }
}

impl<'de> Deserialize<'de> for PythonRelease {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Python::deserialize(from)?.release)
    }
}
