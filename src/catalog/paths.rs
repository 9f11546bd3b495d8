//! Paths, apart from any file system.

use std::path::{Path, PathBuf};

/// How many symbolic links in a row are followed, as in Linux.
pub const MAX_LINKS: usize = 40;

/// The folder that holds a file; `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A path as a binary spells it.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return crate::model::text(bytes).as_ref().into();
}
