//! What a wheel's manylinux tag promises about the runtimes that it needs.

use crate::audit::policy::setting::Many;
use crate::knowledge::RuntimeVersion;
use crate::knowledge::embedded;
use crate::model::WheelName;

use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Manylinux {
    last_known: u32,
    aliases: BTreeMap<String, u32>,
    companions: BTreeMap<u32, Many<RuntimeVersion>>,
}

static KNOWN: LazyLock<Manylinux> = embedded!("manylinux.toml");

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag {
    /// The x of glibc 2.x.
    glibc: u32,
    pub name: String,
}

impl Tag {
    /// The oldest tag of the wheel that `path` lies in.
    pub fn of(path: &Path) -> Option<Self> {
        WheelName::around(path)?.platform_tags.iter().filter_map(|tag| Self::parse(tag)).min()
    }

    fn parse(tag: &str) -> Option<Self> {
        let glibc = match tag.strip_prefix("manylinux_2_") {
            Some(rest) => rest.split('_').next()?.parse().ok()?,
            None => *KNOWN.aliases.get(tag.split('_').next()?)?,
        };
        Some(Self { glibc, name: tag.to_owned() })
    }

    /// `manylinux1` is widely used to mean "any Linux", by wheels that nobody expects to run on
    /// the CentOS 5 that it names.
    pub fn is_nominal(&self) -> bool {
        self.glibc == 5
    }

    pub fn ceilings(&self) -> Vec<RuntimeVersion> {
        // CentOS 7 for aarch64 carries the names of glibc 2.18.
        let glibc =
            if self.glibc == 17 && self.name.ends_with("aarch64") { 18 } else { self.glibc };
        let own = RuntimeVersion { family: "GLIBC".into(), numbers: vec![2, glibc] };
        let row = KNOWN.companions.range(..=self.glibc).next_back();
        let companions = row.filter(|_| self.glibc <= KNOWN.last_known).map(|(_, row)| &row.0[..]);
        [&[own], companions.unwrap_or_default()].concat()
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
