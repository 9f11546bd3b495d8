//! What the linkers and loaders of every format share.

pub mod caseless;
pub mod link;
pub mod load;
pub mod set;

// SHIM: `formats::coff`, and `Loader::resolve_set`
#[allow(unused_imports)]
pub mod windows {
    pub use super::set;
    pub use crate::formats::coff::toolchain::is_mingw;
    pub use crate::formats::coff::{settings, spelling, system, vocabulary};
}
