//! Keeps bytes alive for a whole audit, so that names can borrow from them.

use elsa::sync::FrozenVec;
use memmap2::Mmap;

/// Owns mapped files, and the few names that no file spells out.
#[derive(Default)]
pub struct Arena {
    maps: FrozenVec<Box<Mmap>>,
    texts: FrozenVec<String>,
    others: FrozenVec<Box<dyn AsRef<[u8]> + Send + Sync>>,
}

impl Arena {
    pub fn keep(&self, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> &[u8] {
        self.others.push_get(Box::new(bytes)).as_ref()
    }

    pub fn keep_text(&self, text: String) -> &str {
        self.texts.push_get(text)
    }

    pub fn keep_map(&self, map: Mmap) -> &[u8] {
        self.maps.push_get(Box::new(map))
    }

    pub fn maps(&self) -> usize {
        self.maps.len()
    }

    /// Lets the pages of a mapped file's `bytes` leave memory. They come back if they are read.
    /// Touching one byte can map megabytes, which adds up over a walk through a large section.
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub fn release(&self, bytes: &[u8]) {
        #[cfg(unix)]
        if let Some(map) = self.maps.iter().find(|map| map.as_ptr_range().contains(&bytes.as_ptr()))
        {
            let (advice, offset) =
                (memmap2::UncheckedAdvice::DontNeed, bytes.as_ptr().addr() - map.as_ptr().addr());
            // SAFETY: the map is of a file and is never written, so its pages read the same again.
            let _ = unsafe { map.unchecked_advise_range(advice, offset, bytes.len()) };
        }
    }
}
