//! Mapping files, within the number of mappings that the system allows a process.

use crate::model::{Reason, number};
use memmap2::Mmap;
use std::fs::{self, File};
use std::sync::LazyLock;

/// Left for threads and the allocator, which ends the process if it cannot have one.
const RESERVED: usize = 4096;

static ALLOWED: LazyLock<usize> = LazyLock::new(|| {
    let setting = fs::read_to_string("/proc/sys/vm/max_map_count").unwrap_or_default();
    setting.trim().parse().map_or(usize::MAX, |all: usize| all.saturating_sub(RESERVED))
});

/// `held` is how many files are mapped already.
pub fn map(file: &File, held: usize) -> Result<Mmap, Reason> {
    // Most audits map few files, and so never read the setting.
    if held > RESERVED && held >= *ALLOWED {
        return Err(Reason::Limit(format!(
            "this system lets {} files be mapped at once; raise vm.max_map_count with sysctl",
            number(*ALLOWED)
        )));
    }
    // SAFETY: the map is only read, through bounds-checked slices. If a build truncates the
    // file meanwhile, the fault is a SIGBUS, which the binary turns into a message.
    Ok(unsafe { Mmap::map(file) }?)
}
