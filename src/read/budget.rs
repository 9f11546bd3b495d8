//! A bound on the text that a file's tables list.

use crate::model::Reason;

/// Entries may share bytes, so a small file could list far more text than it holds.
pub struct Budget(usize);

impl Budget {
    pub fn new(data: &[u8]) -> Self {
        Self(data.len().saturating_mul(16))
    }

    pub fn name<'a>(&mut self, name: object::Result<&'a [u8]>) -> Result<&'a [u8], Reason> {
        let name = name?;
        let past = || Reason::Limit("its names add up to over 16 times its size".into());
        self.0 = self.0.checked_sub(name.len() + 32).ok_or_else(past)?;
        Ok(name)
    }
}
