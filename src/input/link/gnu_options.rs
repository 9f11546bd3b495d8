//! The options of GNU ld, gold, LLD and mold that `gnu` does not read.

use crate::knowledge::{NameSet, embedded};
use serde::Deserialize;
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct OtherOptions {
    pub unmodelled: NameSet,
    inert: NameSet,
    inert_with_value: NameSet,
    windows_inert: NameSet,
    windows_inert_with_value: NameSet,
}

pub static OTHERS: LazyLock<OtherOptions> = embedded!("options/gnu-linker.toml");

/// A name is without its dashes and its `=value`.
impl OtherOptions {
    pub fn is_inert_with_value(&self, name: &str) -> bool {
        self.inert_with_value.contains(name) || self.windows_inert_with_value.contains(name)
    }

    pub fn is_inert(&self, name: &str) -> bool {
        let negatable = [&self.inert, &self.inert_with_value, &self.unmodelled];
        let is_negation = |name| negatable.iter().any(|list| list.contains(name));
        let bare = name.trim_start_matches("enable-").trim_start_matches("disable-");
        name.strip_prefix("no-").map_or_else(|| self.inert.contains(name), is_negation)
            || self.windows_inert.contains(bare.trim_start_matches("no-"))
    }
}
