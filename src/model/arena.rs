//! Keeps bytes alive for a whole audit, so that names can borrow from them.

use elsa::sync::FrozenVec;

/// Owns mapped files, and the few names that no file spells out.
#[derive(Default)]
pub struct Arena(FrozenVec<Box<dyn AsRef<[u8]> + Send + Sync>>);

impl Arena {
    pub fn keep(&self, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> &[u8] {
        self.0.push_get(Box::new(bytes)).as_ref()
    }
}
