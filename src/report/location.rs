//! The file and line that a finding is best shown at.

use crate::model::{Finding, split_member};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

pub struct Location {
    /// With `/`, and never `..`. It is relative to the working folder if it lies below it.
    pub path: String,
    pub line: Option<u32>,
}

impl Location {
    /// A line of source if one is known, or else the file that the finding is about.
    pub fn of(finding: &Finding) -> Option<Self> {
        let mut sites = finding.symbols.iter().flat_map(|symbol| &symbol.sites);
        let source = sites.find_map(|site| Some((site.file.as_deref()?, site.line)));
        let binary = finding.files.first().or(finding.library.as_ref());
        let (path, line) = source.or_else(|| Some((split_member(binary?).0, None)))?;
        // A log or a binary from Windows may be read on any system.
        let path = if path.contains(r"..\") { path.replace('\\', "/") } else { path.to_owned() };
        let here = std::env::current_dir().unwrap_or_default();
        let path = without_parents(&here.join(path));
        let path = path.strip_prefix(&here).unwrap_or(&path).to_string_lossy();
        Some(Self { path: path.replace(MAIN_SEPARATOR, "/"), line: line.filter(|&line| line > 0) })
    }
}

/// The parent of a link is that of its target. The file itself need not exist.
fn without_parents(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |folder, part| {
        if part != Component::ParentDir {
            return folder.join(part);
        }
        let folder =
            folder.is_symlink().then(|| folder.canonicalize().ok()).flatten().unwrap_or(folder);
        folder.parent().unwrap_or(&folder).to_owned()
    })
}
