//! What a wheel's manylinux tag promises about the runtimes that it needs.

use crate::model::RuntimeVersion;
use std::path::Path;

/// From each glibc 2.x on, up to the next row: the newest GLIBCXX_3.4.x, CXXABI_1.3.x and GCC_x.y
/// that the distributions of that age all have.
const COMPANIONS: &[(u32, u32, u32, [u32; 2])] = &[
    (12, 13, 3, [4, 5]),
    (17, 19, 7, [4, 8]),
    (24, 22, 10, [4, 8]),
    (26, 24, 11, [7, 0]),
    (31, 28, 12, [7, 0]),
    (34, 29, 13, [11, 0]),
    (35, 30, 13, [12, 0]),
    (39, 33, 15, [14, 0]),
];
/// Past this glibc 2.x, the C++ runtime that goes with it is not known.
const LAST_KNOWN: u32 = 41;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag {
    /// The x of glibc 2.x.
    glibc: u32,
    pub name: String,
}

impl Tag {
    /// The oldest tag of the wheel that `path` lies in. Installers go by the file's name alone.
    pub fn of(path: &Path) -> Option<Self> {
        let mut names = path.parent()?.iter().map(|name| name.to_string_lossy().to_lowercase());
        let wheel = names.rfind(|name| name.ends_with(".whl"))?;
        wheel.rsplit('-').next()?.split('.').filter_map(Self::parse).min()
    }

    fn parse(tag: &str) -> Option<Self> {
        let mut words = tag.strip_prefix("manylinux")?.split('_');
        let glibc = match words.next()? {
            "1" => 5,
            "2010" => 12,
            "2014" => 17,
            "" if words.next()? == "2" => words.next()?.parse().ok()?,
            _ => return None,
        };
        Some(Self { glibc, name: tag.to_owned() })
    }

    /// `manylinux1` is widely used to mean "any Linux", by wheels that nobody expects to run on
    /// the CentOS 5 that it names.
    pub fn is_nominal(&self) -> bool {
        self.glibc == 5
    }

    pub fn ceilings(&self) -> Vec<RuntimeVersion> {
        let version = |family: &str, numbers: &[u32]| RuntimeVersion {
            family: family.into(),
            numbers: numbers.into(),
        };
        // CentOS 7 for aarch64 carries the names of glibc 2.18.
        let glibc =
            if self.glibc == 17 && self.name.ends_with("aarch64") { 18 } else { self.glibc };
        let mut ceilings = vec![version("GLIBC", &[2, glibc])];
        let row = COMPANIONS.iter().rfind(|row| row.0 <= self.glibc && self.glibc <= LAST_KNOWN);
        if let Some(&(_, library, abi, gcc)) = row {
            ceilings.push(version("GLIBCXX", &[3, 4, library]));
            ceilings.push(version("CXXABI", &[1, 3, abi]));
            ceilings.push(version("GCC", &gcc));
        }
        ceilings
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use itertools::Itertools;

    fn ceilings(platform: &str) -> Option<String> {
        let path = format!("dist/a-1.0-py3-none-{platform}.whl/a/lib.so");
        Tag::of(Path::new(&path)).map(|tag| tag.ceilings().iter().join(" "))
    }

    #[test]
    fn the_oldest_tag_sets_the_ceilings() {
        let el7 = "GLIBC_2.17 GLIBCXX_3.4.19 CXXABI_1.3.7 GCC_4.8";
        assert_eq!(ceilings("manylinux_2_28_x86_64.manylinux2014_x86_64").unwrap(), el7);
        let el8 = "GLIBC_2.28 GLIBCXX_3.4.24 CXXABI_1.3.11 GCC_7.0";
        assert_eq!(ceilings("manylinux_2_28_aarch64").unwrap(), el8);
        assert_eq!(ceilings("manylinux_2_60_x86_64").unwrap(), "GLIBC_2.60");
        for other in ["linux_x86_64", "musllinux_1_2_x86_64", "win_amd64", "any"] {
            assert_eq!(ceilings(other), None);
        }
    }
}
