//! The libraries that a load brings in, and where each came from.

use super::{SearchedPath, Via};
use serde::Serialize;

#[derive(Serialize)]
pub struct LoadTree {
    pub file: String,
    /// Depth first, each library's needs following it.
    pub libraries: Vec<Dependency>,
}

#[derive(Serialize)]
pub struct Dependency {
    pub name: String,
    pub needed_by: String,
    /// 1 for what the file itself needs.
    pub depth: usize,
    pub path: Option<String>,
    #[serde(flatten)]
    pub source: Source,
}

#[derive(PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum Source {
    Found {
        via: Via,
    },
    Preloaded,
    Interpreter,
    /// Shown under the library that brought it in.
    AlreadyLoaded,
    Missing {
        sought: Vec<SearchedPath>,
    },
    /// Optional and absent, or taken to be part of the target system.
    Skipped,
}
