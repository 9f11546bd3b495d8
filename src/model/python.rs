//! A Python as its extension modules see it, and the file names that say which one a module is for.

use super::{Binary, Key, Kind, last_part};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PythonRelease {
    pub major: u8,
    pub minor: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Implementation {
    CPython,
    PyPy,
    GraalPy,
}

/// What an extension must suit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Python {
    pub implementation: Implementation,
    pub release: PythonRelease,
    pub is_free_threaded: bool,
    /// As its extensions' names spell it: `x86_64-linux-gnu`, `win_amd64`, `darwin`.
    pub platform: Option<String>,
}

/// What stands between a module's name and `.so` or `.pyd`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AbiTag {
    Untagged,
    /// `abi3`
    Stable,
    For(Python),
}

/// A file name that some Python would import. A plain library may have such a name too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extension<'n> {
    pub module: &'n str,
    pub tag: AbiTag,
}

impl PythonRelease {
    /// `3.11`, `3.11.7` or `311`
    pub fn parse(text: &str) -> Option<Self> {
        let (major, rest) = text.split_once('.').or_else(|| text.split_at_checked(1))?;
        let minor = rest.split('.').next()?;
        Some(Self { major: major.parse().ok()?, minor: minor.parse().ok()? })
    }
}

impl Python {
    pub fn cpython(release: PythonRelease) -> Self {
        let implementation = Implementation::CPython;
        Self { implementation, release, is_free_threaded: false, platform: None }
    }

    /// CPython by its release and ABI flags: `3.11`, `313t`, `37m`.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.trim_end_matches(['d', 'm', 't', 'u']);
        let is_free_threaded = text[digits.len()..].contains('t');
        Some(Self { is_free_threaded, ..Self::cpython(PythonRelease::parse(digits)?) })
    }

    /// By a file name's or a wheel's tag: `cpython-311-x86_64-linux-gnu`, `cp313t`, `pypy310-pp73-darwin`.
    pub fn of_tag(tag: &str) -> Option<Self> {
        let past_word = |text| str::split_once(text, '-').unwrap_or((text, ""));
        let (implementation, (release, platform)) = if let Some(rest) = tag.strip_prefix("pypy") {
            let (release, rest) = past_word(rest);
            (Implementation::PyPy, (release, past_word(rest).1))
        } else if tag.starts_with("graalpy") {
            let (release, rest) = past_word(past_word(tag).1);
            (Implementation::GraalPy, (release, past_word(rest).1))
        } else {
            let rest = tag.strip_prefix("cpython-").or_else(|| tag.strip_prefix("cp"))?;
            (Implementation::CPython, past_word(rest))
        };
        let platform = (!platform.is_empty()).then(|| platform.to_owned());
        Some(Self { implementation, platform, ..Self::parse(release)? })
    }

    /// The one whose runtime this is: `libpython3.11.so.1.0`, `python311.dll`. The stable ABI's
    /// `python3.dll` is no one Python's.
    pub fn of_library(name: &str) -> Option<Self> {
        let name = last_part(name).to_ascii_lowercase();
        let rest = name.strip_prefix("lib").unwrap_or(&name).strip_prefix("python")?;
        let end = [".so", ".dylib", "_d.dll", ".dll"].iter().find_map(|end| rest.find(end))?;
        Self::parse(&rest[..end])
    }

    /// The one that a file is installed for, by a folder such as `python3.11` or `Python311`.
    pub fn of_path(path: &str) -> Option<Self> {
        let folders = path.rsplit(['/', '\\']).skip(1);
        folders
            .filter_map(|name| Self::parse(name.to_ascii_lowercase().strip_prefix("python")?))
            .find(|python| (2..=3).contains(&python.release.major))
    }

    /// Whether it would import a file with this name's suffix.
    pub fn accepts(&self, file_name: &str) -> bool {
        Extension::of(file_name).is_some_and(|extension| match extension.tag {
            AbiTag::Untagged => true,
            AbiTag::Stable => {
                self.implementation == Implementation::CPython && self.release.major >= 3
            }
            AbiTag::For(other) => {
                let platforms = self.platform.as_ref().zip(other.platform.as_ref());
                self.has_abi_of(&other) && platforms.is_none_or(|(own, other)| own == other)
            }
        })
    }

    /// Whether the two are the same but for their platforms.
    pub fn has_abi_of(&self, other: &Self) -> bool {
        (self.implementation, self.release, self.is_free_threaded)
            == (other.implementation, other.release, other.is_free_threaded)
    }
}

impl<'n> Extension<'n> {
    pub fn of(file_name: &'n str) -> Option<Self> {
        let stem = file_name.strip_suffix(".so").or_else(|| file_name.strip_suffix(".pyd"))?;
        let (module, tag) = match stem.split_once('.') {
            None => (stem, AbiTag::Untagged),
            Some((module, "abi3")) => (module, AbiTag::Stable),
            Some((module, tag)) => (module, AbiTag::For(Python::of_tag(tag)?)),
        };
        (!module.is_empty()).then_some(Self { module, tag })
    }
}

impl Binary<'_> {
    /// Whether `import` would load it: it has a module's entry point, or a tag that only a module has.
    pub fn is_extension(&self) -> bool {
        let name = self.name();
        let Some(Extension { module, tag }) = Extension::of(&name) else { return false };
        self.kind == Kind::Shared && (tag != AbiTag::Untagged || self.has_init_of(module))
    }

    pub fn has_init_of(&self, module: &str) -> bool {
        self.definitions.has(Key::new(format!("PyInit_{module}").as_bytes()))
    }
}

impl fmt::Display for PythonRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// `Python 3.11`, `free-threaded Python 3.13`, `PyPy 3.10`
impl fmt::Display for Python {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.implementation {
            Implementation::CPython if self.is_free_threaded => "free-threaded Python",
            Implementation::CPython => "Python",
            Implementation::PyPy => "PyPy",
            Implementation::GraalPy => "GraalPy",
        };
        write!(f, "{name} {}", self.release)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(python: Option<Python>) -> String {
        let words = |p: Python| format!("{p} {}", p.platform.as_deref().unwrap_or("anywhere"));
        python.map(words).unwrap_or_default()
    }

    #[test]
    fn a_tag_names_its_python() {
        for (tag, python) in [
            ("cpython-37m-x86_64-linux-gnu", "Python 3.7 x86_64-linux-gnu"),
            ("cpython-313t-darwin", "free-threaded Python 3.13 darwin"),
            ("cp311-win_amd64", "Python 3.11 win_amd64"),
            ("cpython-311", "Python 3.11 anywhere"),
            ("pypy310-pp73-aarch64-linux-gnu", "PyPy 3.10 aarch64-linux-gnu"),
            ("graalpy242-311-native-x86_64-linux", "GraalPy 3.11 x86_64-linux"),
            ("cpu", ""),
            ("cp", ""),
            ("cpé1", ""),
            ("cp39999", ""),
        ] {
            assert_eq!(described(Python::of_tag(tag)), python, "{tag}");
        }
    }

    #[test]
    fn a_library_or_a_folder_names_its_python() {
        for name in ["libpython3.9.so.1.0", "PYTHON39.DLL", "python39_d.dll", "libpython3.9.dylib"]
        {
            assert_eq!(described(Python::of_library(name)), "Python 3.9 anywhere");
        }
        for name in ["python3.dll", "libpython3.so", "pythoncom39.dll", "libboost_python39.so"] {
            assert_eq!(Python::of_library(name), None);
        }
        for path in ["/python2.7/v/lib/python3.9/site-packages/a.so", r"C:\Python39\Lib\a.pyd"] {
            assert_eq!(described(Python::of_path(path)), "Python 3.9 anywhere");
        }
        assert_eq!(Python::of_path("/usr/lib/python3/dist-packages/a.so"), None);
    }

    #[test]
    fn a_python_accepts_its_own_suffixes() {
        let python = Python::of_tag("cpython-311-x86_64-linux-gnu").unwrap();
        for name in ["a.so", "a.abi3.so", "a.cpython-311-x86_64-linux-gnu.so"] {
            assert!(python.accepts(name), "{name}");
        }
        for name in [
            "a.cpython-310-x86_64-linux-gnu.so",
            "a.cpython-311-x86_64-linux-musl.so",
            "a.pypy311-pp73-x86_64-linux-gnu.so",
            "a.b.so",
            "a.so.1",
            ".so",
        ] {
            assert!(!python.accepts(name), "{name}");
        }
    }
}
