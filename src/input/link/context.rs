//! What a command's parsers may consult beside its words.

use crate::model::{Environment, Result};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// As the tools here would. What cannot be predicted is refused.
    Exact,
    /// From the words alone, for a command that ran somewhere else.
    AsWritten,
}

#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub folder: &'c Path,
    pub environment: &'c Environment,
    pub reading: Reading,
}

impl Context<'_> {
    pub fn is_exact(self) -> bool {
        self.reading == Reading::Exact
    }

    pub fn is_file(self, path: &str) -> bool {
        self.is_exact() && self.folder.join(path).is_file()
    }

    /// Only an exact reading stops at an argument that is refused.
    pub fn enforce(self, argument: Result<()>) -> Result<()> {
        if self.is_exact() { argument } else { Ok(()) }
    }
}
