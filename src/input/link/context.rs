//! What a command's parsers may consult beside its words.

use super::word::{Rest, Word};
use crate::model::{Environment, Reason, Result};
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
    /// What programs are found on, and compilers are asked with.
    pub tool_environment: &'c Environment,
    pub reading: Reading,
}

impl Context<'_> {
    pub fn is_exact(self) -> bool {
        self.reading == Reading::Exact
    }

    pub fn is_file(self, path: &str) -> bool {
        self.is_exact() && self.folder.join(path).is_file()
    }

    /// Hands each argument to `read`, which takes any value from the rest. Only an exact reading
    /// stops at one that is refused.
    pub fn each_argument<'w>(
        self,
        words: &'w [Word],
        mut read: impl FnMut(&'w Word, &mut Rest<'w>) -> Result<(), Reason>,
    ) -> Result<()> {
        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            match read(word, &mut rest) {
                Err(reason) if self.is_exact() => return Err(reason.about(&word.text)),
                _ => {}
            }
        }
        Ok(())
    }
}
