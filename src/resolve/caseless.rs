//! Finding files as Windows does, without regard to case, on any host.

use crate::catalog::Catalog;
use crate::model::Memo;
use foldhash::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Each folder's entries, by their names in lower case.
#[derive(Default)]
pub struct CaselessFolders(Memo<PathBuf, Arc<HashMap<String, PathBuf>>>);

impl CaselessFolders {
    fn entries(&self, catalog: &Catalog, folder: &Path) -> Arc<HashMap<String, PathBuf>> {
        self.0.get_or(folder, || {
            let entries = [catalog.files.subfolders(folder), catalog.list(folder, 1)].concat();
            let names = entries.iter().filter_map(|path| path.file_name());
            // Of names that differ only in case, the first in order wins.
            let keyed =
                |name: &std::ffi::OsStr| (name.to_string_lossy().to_lowercase(), name.into());
            Arc::new(names.rev().map(keyed).collect())
        })
    }

    /// What `relative`, with either kind of slash, names in `folder`; as spelled, if nothing.
    pub fn join(&self, catalog: &Catalog, folder: &Path, relative: &str) -> PathBuf {
        let relative = relative.replace('\\', "/");
        let exact = folder.join(&relative);
        if catalog.exists(&exact) || catalog.has_folder(&exact) {
            return exact;
        }
        Path::new(&relative).iter().fold(folder.to_owned(), |path, part| {
            let listed = if path.as_os_str().is_empty() { Path::new(".") } else { &path };
            let entries = self.entries(catalog, listed);
            path.join(
                entries.get(&part.to_string_lossy().to_lowercase()).map_or(part, |e| e.as_os_str()),
            )
        })
    }

    pub fn holds_a_dll(&self, catalog: &Catalog, folder: &Path) -> bool {
        self.entries(catalog, folder).keys().any(|name| name.ends_with(".dll"))
    }
}
