//! CMake's `file(GLOB ... CONFIGURE_DEPENDS)`, which each build checks before it starts.

use super::files::read_text;
use crate::catalog::Files;
use crate::formats::READER;
use crate::model::file_name;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A file that a glob matches and did not when the build files were written, or the reverse.
pub fn changed_match(folder: &Path) -> Option<PathBuf> {
    let script = read_text(&folder.join("CMakeFiles/VerifyGlobs.cmake")).ok()?;
    script.split("\nfile(GLOB").skip(1).find_map(changed)
}

/// `check` is the rest of one `file(GLOB` call, and then the `set(OLD_GLOB ...)` of its matches.
fn changed(check: &str) -> Option<PathBuf> {
    let (call, rest) = check.split_once('\n')?;
    let quoted: Vec<_> = call.split('"').skip(1).step_by(2).collect();
    let (pattern, base) = quoted.split_last()?;
    let (start, name) = pattern.rsplit_once('/')?;
    let base = Path::new(base.first().unwrap_or(&""));
    let listed = rest.lines().skip(1).map_while(|line| line.trim().strip_prefix('"'));
    let before: BTreeSet<_> = listed.map(|file| base.join(file.trim_end_matches('"'))).collect();
    let is_gone = |file: &&PathBuf| {
        file.symlink_metadata().is_err() && file.parent().is_some_and(Path::exists)
    };
    if let Some(gone) = before.iter().find(is_gone) {
        return Some(gone.clone());
    }
    let known: BTreeSet<_> = before.iter().filter_map(|file| file.canonicalize().ok()).collect();
    let (name, files) = (glob::Pattern::new(name).ok()?, Files::new(None, READER).ok()?);
    let depth = if call.starts_with("_RECURSE") { usize::MAX } else { 1 };
    let folders = glob::glob(start).ok()?.flatten().filter(|folder| folder.is_dir());
    let mut found = folders.flat_map(|folder| files.walk(&folder, depth)).flatten();
    found.find(|file| {
        name.matches(&file_name(file))
            && file.canonicalize().is_ok_and(|real| !known.contains(&real))
    })
}
