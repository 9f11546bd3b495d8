//! glibc's `ld.so.cache`, which `ldconfig` writes.

use crate::model::Reason;
use crate::read::string_at;
use foldhash::HashMap;
use object::{Endian, Endianness};

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const OLD_MAGIC: &[u8] = b"ld.so-1.7.0";
const HEADER_SIZE: usize = 48;
const ENTRY_SIZE: usize = 24;

/// The paths cached under each library name, in the cache's order and for every platform.
pub type LdCache<'a> = HashMap<&'a [u8], Vec<&'a [u8]>>;

pub fn read(data: &[u8]) -> Result<LdCache<'_>, Reason> {
    let invalid = || Reason::damaged("it is not a cache that glibc 2.2 or later writes");
    // Until glibc 2.32, a table in the older format came first.
    let start =
        if data.starts_with(OLD_MAGIC) { memchr::memmem::find(data, MAGIC) } else { Some(0) };
    let cache = &data[start.ok_or_else(invalid)?..];
    let (header, body) = cache.split_first_chunk::<HEADER_SIZE>().ok_or_else(invalid)?;
    if !header.starts_with(MAGIC) {
        return Err(invalid());
    }
    let endian = if header[28] & 3 == 3 { Endianness::Big } else { Endianness::Little };
    let word = |record: &[u8], at: usize| {
        endian.read_u32([record[at], record[at + 1], record[at + 2], record[at + 3]]) as usize
    };
    let entries = body.get(..word(header, 20).saturating_mul(ENTRY_SIZE)).ok_or_else(invalid)?;
    let mut paths = LdCache::default();
    for entry in entries.chunks_exact(ENTRY_SIZE) {
        let [name, path] = [4, 8].map(|at| string_at(cache, word(entry, at)));
        paths.entry(name?).or_default().push(path?);
    }
    Ok(paths)
}
