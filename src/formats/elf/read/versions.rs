//! The versions that a library or program defines and needs.

use super::dynamic::Segment;
use super::file::Header;
use crate::model::{Reason, Version};
use crate::read::string_at;
use object::elf::{self, Verdaux, Verdef, Vernaux, Verneed};
use object::{Endianness, Pod, ReadRef};

/// Version indexes have 15 bits, which bounds every list here.
const MAX_VERSIONS: usize = 0x8000;

pub(super) fn read<'a, H: Header>(
    segment: &Segment<'_, 'a, H>,
) -> Result<Vec<Version<'a>>, Reason> {
    let endian = segment.file.endian;
    let string = |offset: u32| string_at(segment.strings, offset as usize);
    let mut versions = Vec::new();
    let mut budget = 0..MAX_VERSIONS;
    let mut set = |index: u16, version| {
        let index = usize::from(index) % MAX_VERSIONS;
        versions.resize(versions.len().max(index + 1), Version::default());
        versions[index] = version;
        budget.next().ok_or_else(damaged)
    };
    if let Some(table) = segment.table(elf::DT_VERDEF)? {
        for (at, entry) in chain(table, 0, |e: &Verdef<Endianness>| e.vd_next.get(endian))? {
            // The base entry only repeats the library's name.
            if entry.vd_flags.get(endian).0 & elf::VER_FLG_BASE.0 == 0 {
                let aux: &Verdaux<_> = record(table, at + u64::from(entry.vd_aux.get(endian)))?;
                let name = string(aux.vda_name.get(endian))?;
                set(entry.vd_ndx.get(endian).0, Version { name, library: None, weak: false })?;
            }
        }
    }
    if let Some(table) = segment.table(elf::DT_VERNEED)? {
        for (at, entry) in chain(table, 0, |e: &Verneed<Endianness>| e.vn_next.get(endian))? {
            let library = Some(string(entry.vn_file.get(endian))?);
            let first = at + u64::from(entry.vn_aux.get(endian));
            for (_, aux) in chain(table, first, |a: &Vernaux<Endianness>| a.vna_next.get(endian))? {
                let name = string(aux.vna_name.get(endian))?;
                let weak = aux.vna_flags.get(endian).0 & elf::VER_FLG_WEAK.0 != 0;
                set(aux.vna_other.get(endian).0, Version { name, library, weak })?;
            }
        }
    }
    // Indexes 0 and 1 stand for "no version", whatever a damaged table says.
    versions.iter_mut().take(2).for_each(|version| *version = Version::default());
    Ok(versions)
}

fn damaged() -> Reason {
    Reason::damaged("its version table is invalid")
}

fn record<T: Pod>(table: &[u8], at: u64) -> Result<&T, Reason> {
    table.read_at(at).map_err(|()| damaged())
}

/// Records that each give the distance to the next, with their offsets.
fn chain<T: Pod>(
    table: &[u8],
    mut at: u64,
    next: impl Fn(&T) -> u32,
) -> Result<Vec<(u64, &T)>, Reason> {
    let mut records = Vec::new();
    while records.len() < MAX_VERSIONS {
        let entry = record(table, at)?;
        records.push((at, entry));
        match next(entry) {
            0 => return Ok(records),
            step => at += u64::from(step),
        }
    }
    Err(damaged())
}
