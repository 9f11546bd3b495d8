//! Tells a build tool's own working files from what it was asked to make.

use crate::knowledge::embedded;
use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

#[derive(Deserialize)]
struct File {
    tool: Vec<Tool>,
}

/// The file describes each field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Tool {
    marks: Vec<String>,
    files: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<GlobSet>,
}

static FILE: LazyLock<File> = embedded!("intermediates.toml");

impl Tool {
    fn patterns(&self) -> &GlobSet {
        self.compiled.get_or_init(|| {
            let glob = |text: &String| GlobBuilder::new(text).literal_separator(true).build();
            let globs: Result<Vec<_>, _> = self.files.iter().map(glob).collect();
            globs.and_then(GlobSet::new).expect("a test compiles each")
        })
    }
}

/// The build folders that a walk went through, each with its tool.
pub struct Intermediates(Vec<(PathBuf, &'static Tool)>);

impl Intermediates {
    pub fn among<'p>(walked: impl Iterator<Item = &'p PathBuf>) -> Self {
        let marked = |path: &PathBuf| {
            let name = path.file_name()?;
            let tool = FILE.tool.iter().find(|tool| tool.marks.iter().any(|m| name == &**m))?;
            Some((path.parent()?.to_owned(), tool))
        };
        Self(walked.filter_map(marked).collect())
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.iter().any(|(folder, tool)| {
            path.strip_prefix(folder).is_ok_and(|within| tool.patterns().is_match(within))
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_is_sound() {
        assert!(super::FILE.tool.iter().all(|tool| !tool.patterns().is_empty()));
    }
}
