//! Where an installer would put a package's members.

use std::path::{Component, Path, PathBuf};

/// Where wheels are unpacked, within a Python environment of any version.
const SITE: &str = "lib/python3/site-packages";

/// A path within the Python environment that every package is installed into.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstallPath(pub PathBuf);

impl InstallPath {
    /// Follows `path` from the top of a package. `None` if it leads out of the environment.
    /// `data` is a wheel's `NAME-VERSION.data` folder, whose parts go to other places.
    pub fn of(path: &Path, data: Option<&Path>) -> Option<Self> {
        let schemes = [("purelib", SITE), ("platlib", SITE), ("scripts", "bin"), ("data", "")];
        let moved = data.and_then(|data| path.strip_prefix(data).ok()).and_then(|within| {
            schemes.iter().find_map(|(name, to)| Some((*to, within.strip_prefix(name).ok()?)))
        });
        let (start, rest) = moved.unwrap_or((SITE, path));
        Self(start.into()).join(rest)
    }

    pub fn join(mut self, path: &Path) -> Option<Self> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => self.0.pop().then_some(())?,
                Component::Normal(name) => {
                    let python = name.as_encoded_bytes().starts_with(b"python3.");
                    let any_python = python && self.0 == Path::new("lib");
                    self.0.push(if any_python { "python3".as_ref() } else { name });
                }
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(self)
    }

    pub fn is_top(&self) -> bool {
        self.0 == Path::new(SITE)
    }

    /// The path that leads here from the top of a package.
    pub fn seen_from_top(&self) -> PathBuf {
        pathdiff::diff_paths(&self.0, SITE).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn installed(path: &str) -> Option<PathBuf> {
        InstallPath::of(Path::new(path), Some(Path::new("a-1.data"))).map(|place| place.0)
    }

    #[test]
    fn a_wheels_data_folder_is_spread_as_pip_spreads_it() {
        assert_eq!(installed("a-1.data/platlib/a/x.so"), installed("b/../a/./x.so"));
        assert_eq!(installed("a-1.data/data/lib/x.so"), installed("a/../../../x.so"));
        assert_eq!(
            installed("a-1.data/scripts/../lib/python3.11/site-packages/a/x.so"),
            installed("a/x.so")
        );
        assert_eq!(installed("../../../../x.so"), None);
    }
}
