//! The types that every other folder shares. Data only: nothing here touches a file.

mod arena;
mod cause;
pub mod coff;
mod error;
mod finding;
mod memo;
mod module;
mod platform;
mod report;
mod resolution;
mod runtime;
mod symbol;
mod table;
mod target;
mod tree;
mod verdict;
mod wording;

pub use arena::Arena;
pub use cause::Cause;
pub use error::{Error, Reason, Result};
pub use finding::*;
pub use memo::Memo;
pub use module::*;
pub use platform::*;
pub use report::*;
pub use resolution::*;
pub use runtime::RuntimeVersion;
pub use symbol::*;
pub use table::*;
pub use target::*;
pub use tree::*;
pub use verdict::*;
pub use wording::*;
