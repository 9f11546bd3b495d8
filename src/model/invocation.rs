//! A command as it ran, or would run. Nothing below the command line and the library's API reads
//! this process's own environment, so a recorded or logged command can be judged as it was.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub words: Vec<String>,
    /// Where it runs. Empty for here.
    pub folder: PathBuf,
    pub environment: Environment,
}

/// A process's variables. It is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Environment(Arc<BTreeMap<OsString, OsString>>);

impl Environment {
    pub fn of_this_process() -> Self {
        Self(Arc::new(std::env::vars_os().map(|(name, value)| (key(name), value)).collect()))
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(&key(name.into())).map(OsString::as_os_str)
    }

    /// Empty if it is not set.
    pub fn text(&self, name: &str) -> String {
        self.get(name).unwrap_or_default().to_string_lossy().into_owned()
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        Arc::make_mut(&mut self.0).insert(key(name.into()), value.into());
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }
}

/// Windows ignores the case of a variable's name.
fn key(name: OsString) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}
