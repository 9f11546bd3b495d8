//! Versions of the C and C++ runtimes, and the names that betray them.

use super::{NameSet, embedded};
use serde::Deserialize;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Versions {
    introduced: BTreeMap<String, NameSet>,
    features: BTreeMap<String, String>,
    recent: Vec<Recent>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recent {
    names: NameSet,
    release: String,
    mark: String,
}

static VERSIONS: LazyLock<Versions> = embedded!("versions.toml");

/// The first release of a runtime to define a name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Introduced {
    /// `glibc 2.38`
    pub release: String,
    pub version: Option<RuntimeVersion>,
    /// Shows that some release of the runtime is there.
    pub mark: &'static str,
}

pub fn introduced_in(name: &[u8]) -> Option<Introduced> {
    if let Some(version) = RuntimeVersion::introducing(name) {
        let (release, mark) = match version.to_string().strip_prefix("GLIBC_") {
            Some(number) => (format!("glibc {number}"), "gnu_get_libc_version"),
            None => (format!("libstdc++ with {version}"), "_ZSt17__throw_bad_allocv"),
        };
        return Some(Introduced { release, version: Some(version), mark });
    }
    let Recent { release, mark, .. } =
        VERSIONS.recent.iter().find(|row| row.names.contains(name))?;
    Some(Introduced { release: release.clone(), version: None, mark })
}

/// A symbol version that has a place in a series: `GLIBC_2.28`, `GLIBCXX_3.4.25`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuntimeVersion {
    pub family: String,
    pub numbers: Vec<u32>,
}

impl RuntimeVersion {
    /// The release that a version need stands for, if it is one of a series.
    pub fn of_need(version: &[u8]) -> Option<Self> {
        let version = std::str::from_utf8(version).ok()?;
        version.parse().ok().or_else(|| VERSIONS.features.get(version)?.parse().ok())
    }

    /// The oldest runtime that has `name`, for the well-known names.
    pub fn introducing(name: &[u8]) -> Option<Self> {
        VERSIONS.introduced.iter().find(|(_, names)| names.contains(name))?.0.parse().ok()
    }

    /// Whether this is later in the same series. `7.0.0` is not later than `7.0`.
    pub fn exceeds(&self, other: &Self) -> bool {
        let part = |version: &Self, at| version.numbers.get(at).copied().unwrap_or(0);
        let mut order = (0..self.numbers.len()).map(|at| part(self, at).cmp(&part(other, at)));
        self.family == other.family && order.find(|order| order.is_ne()) == Some(Ordering::Greater)
    }
}

impl FromStr for RuntimeVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.trim().rsplit_once('_').filter(|(family, _)| !family.is_empty());
        let version = parts.and_then(|(family, numbers)| {
            let numbers = numbers.split('.').map(|n| n.parse().ok()).collect::<Option<_>>()?;
            Some(Self { family: family.to_ascii_uppercase(), numbers })
        });
        version.ok_or_else(|| format!("'{text}' is not a version such as GLIBC_2.28"))
    }
}

impl fmt::Display for RuntimeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers: Vec<_> = self.numbers.iter().map(u32::to_string).collect();
        write!(f, "{}_{}", self.family, numbers.join("."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    #[test]
    fn versions_compare_by_number_within_a_family() {
        let exceeds = |a: &str, b: &str| {
            RuntimeVersion::of_need(a.as_bytes()).unwrap().exceeds(&b.parse().unwrap())
        };
        assert!(exceeds("GLIBC_2.28", "glibc_2.5") && exceeds("GLIBCXX_3.4.1", "GLIBCXX_3.4"));
        assert!(exceeds("GLIBC_ABI_DT_RELR", "GLIBC_2.35"));
        assert!(!exceeds("GLIBC_2.28", "GLIBC_2.28") && !exceeds("GCC_7.0.0", "GCC_7.0"));
        assert!(!exceeds("GLIBCXX_3.4", "GLIBC_2.17"));
    }

    /// No name may be dated later than this system's own runtime dates it.
    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn the_table_agrees_with_the_installed_runtimes() {
        let script = "for l in libc.so.6 libstdc++.so.6; do nm -D $(g++ -print-file-name=$l); done";
        let listing = Command::new("sh").args(["-c", script]).output().unwrap().stdout;
        let listing = String::from_utf8(listing).unwrap();
        let mut checked = BTreeMap::new();
        for word in listing.split_whitespace() {
            let Some((name, version)) = word.split_once('@') else { continue };
            let real = RuntimeVersion::of_need(version.trim_start_matches('@').as_bytes());
            if let Some((real, ours)) = real.zip(RuntimeVersion::introducing(name.as_bytes())) {
                assert!(!ours.exceeds(&real), "{name} is in {real}, not {ours}");
                checked.insert(name, ours);
            }
        }
        assert!(checked.contains_key("__isoc99_sscanf"));
    }
}
