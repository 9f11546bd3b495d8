//! Demangling, the parts of a name, and patterns over names.

mod brackets;
mod demangle;
mod name;
mod parse;
mod pattern;
mod spelling;

pub use demangle::demangle;
pub use name::{Name, Segment, Special};
pub use pattern::Pattern;
pub use spelling::readable;
