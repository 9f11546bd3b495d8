//! Python packages that others are compiled against.

use super::{NameSet, embedded};
use serde::Deserialize;
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Package {
    name: String,
    namespaces: NameSet,
}

#[derive(Deserialize)]
struct File {
    package: Vec<Package>,
}

pub fn python_package_of(namespace: &[u8]) -> Option<&'static str> {
    static FILE: LazyLock<File> = embedded!("python-packages.toml");
    Some(&FILE.package.iter().find(|package| package.namespaces.contains(namespace))?.name)
}
