//! What conda records of a package: a file in `conda-meta`.

use super::installer::Installer;
use super::package::{Dependency, Package, is_library, key};
use crate::input::read_text;
use crate::model::{Reason, Result, ends_in};
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
struct Record {
    name: String,
    version: String,
    #[serde(default)]
    depends: Vec<String>,
    #[serde(default)]
    files: Vec<PathBuf>,
}

/// With the `.dist-info` folders that it installed.
pub fn read(prefix: &Path, path: &Path) -> Result<(Package, Vec<PathBuf>)> {
    let Record { name, version, depends, files } =
        serde_json::from_str(&read_text(path)?).map_err(|error| Reason::damaged(error).at(path))?;
    let libraries = files.iter().filter(|file| is_library(file));
    let folders = files.iter().filter_map(|file| file.parent());
    let infos = folders.filter(|folder| ends_in(folder, &["dist-info", "egg-info"]));
    let package = Package {
        keys: vec![key(&name)],
        name,
        version,
        installer: Installer::Conda,
        dependencies: depends.iter().filter_map(|spec| dependency(spec)).collect(),
        recorded: libraries.map(|file| (prefix.join(file), String::new())).collect(),
        ..Package::default()
    };
    Ok((package, infos.map(|info| prefix.join(info)).collect()))
}

/// `libblas >=3.9.0,<4.0a0`, `python_abi 3.12.* *_cp312`. A name such as `__glibc` is the machine's.
fn dependency(spec: &str) -> Option<Dependency> {
    let mut words = spec.split_whitespace();
    let (name, versions) = (words.next()?.to_owned(), words.next().unwrap_or_default());
    let exact = if versions.starts_with(char::is_numeric) { "==" } else { "" };
    let versions = format!("{exact}{versions}").parse().unwrap_or_default();
    (!name.starts_with("__")).then_some(Dependency { name, versions, is_optional: false })
}
