//! Programs that load plug-ins.

use super::{NameSet, embedded};
use serde::Deserialize;
use std::sync::LazyLock;

/// The file describes each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Host {
    pub name: String,
    pub names: NameSet,
    pub uses: NameSet,
    #[serde(default)]
    pub entry: NameSet,
    pub mark: String,
    #[serde(default)]
    pub only_while_linking: bool,
}

#[derive(Deserialize)]
struct File {
    host: Vec<Host>,
}

pub fn hosts() -> &'static [Host] {
    static FILE: LazyLock<File> = embedded!("hosts.toml");
    &FILE.host
}
