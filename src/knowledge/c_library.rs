//! Names in the C library.

use super::{NameSet, embedded};
use serde::Deserialize;
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CLibrary {
    mathematics: NameSet,
}

static C_LIBRARY: LazyLock<CLibrary> = embedded!("c-library.toml");

/// Whether it is a function of libm, for any type: `sin`, `sinf` or `sinl`.
pub fn is_mathematics(name: &[u8]) -> bool {
    let base = name.strip_suffix(b"f").or(name.strip_suffix(b"l"));
    [name].into_iter().chain(base).any(|name| C_LIBRARY.mathematics.contains(name))
}
