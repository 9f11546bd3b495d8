//! Where the Windows loader looks for a DLL.

use super::Loader;
use super::search::Search;
use crate::catalog::folder_of;
use crate::model::{Binary, Kind, Platform, Via, Width, ends_in, text};
use crate::resolve::windows::system::is_known_dll;
use std::env;
use std::path::{Path, PathBuf};

/// The folders after the system's: the current one, then `PATH`. On another host, wine's comes
/// before the host's own.
pub fn dll_path() -> Vec<(PathBuf, Via)> {
    let wine = env::var("WINEPATH").unwrap_or_default();
    let wine = wine.split(';').map(|entry| {
        let entry = entry.strip_prefix("Z:").or(entry.strip_prefix("z:")).unwrap_or(entry);
        PathBuf::from(entry.replace('\\', "/"))
    });
    let host = env::var_os("PATH").unwrap_or_default();
    let folders = wine.chain(env::split_paths(&host)).filter(|dir| !dir.as_os_str().is_empty());
    let folders = folders.map(|folder| (folder, Via::SearchPath));
    [(".".into(), Via::WorkingFolder)].into_iter().chain(folders).collect()
}

/// Those of the target's system folders that are here. A sysroot is a drive, a wine prefix, or
/// just a folder of DLLs.
pub fn system_folders(loader: &Loader, platform: Platform) -> Vec<PathBuf> {
    let catalog = loader.catalog;
    let join = |folder: &Path, name: &str| loader.folders.join(catalog, folder, name);
    let windows = match catalog.files.sysroot() {
        Some(root) => {
            let mut places = ["Windows", "drive_c/windows"].iter().map(|name| join(root, name));
            places.find(|place| catalog.files.is_folder(place)).unwrap_or(root.to_owned())
        }
        None if cfg!(windows) => env::var_os("SystemRoot").unwrap_or("C:\\Windows".into()).into(),
        None => return Vec::new(),
    };
    let narrow = join(&windows, "SysWOW64");
    let is_narrow = platform.width == Width::Bits32 && catalog.files.is_folder(&narrow);
    let system = if is_narrow { narrow } else { join(&windows, "System32") };
    let folders = [system, join(&windows, "System"), windows];
    folders.into_iter().filter(|folder| catalog.files.is_folder(folder)).collect()
}

/// Whoever asks, the search starts beside the root: a program, or a DLL loaded by its full path.
pub fn search<'a>(search: &mut Search<'_, '_, 'a>, root: &Binary<'a>) {
    let loader = search.loader;
    let name = text(search.name).into_owned();
    let mut try_folder = |folder: &Path, via| {
        search
            .try_place(folder, via, |folder| [loader.folders.join(loader.catalog, folder, &name)]);
        search.is_over()
    };
    let is_known = is_known_dll(&name.to_lowercase());
    if !is_known && try_folder(folder_of(&root.path), Via::Beside) {
        return;
    }
    for folder in system_folders(loader, root.platform) {
        try_folder(&folder, Via::System);
    }
    // Since 3.8, Python loads an extension without the current folder or `PATH`.
    let is_extension = ends_in(&root.path, &["pyd"]);
    if is_known || is_extension {
        return;
    }
    for (folder, via) in &loader.environment.dll_path {
        let counts = match via {
            Via::WorkingFolder => root.kind == Kind::Program && folder != folder_of(&root.path),
            // Most of another system's `PATH` would only lengthen the list of places tried.
            _ => loader.folders.holds_a_dll(loader.catalog, folder),
        };
        if counts && try_folder(folder, *via) {
            return;
        }
    }
}
