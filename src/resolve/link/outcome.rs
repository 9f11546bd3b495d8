//! What a link came to.

use super::inputs::{Input, Inputs};
use super::plan::Plan;
use crate::model::{Archive, Binary, LtoKind, ModuleIndex, Platform, Resolution, SyntaxError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A link, resolved.
pub struct Link<'a> {
    pub plan: Plan,
    pub inputs: Inputs<'a>,
    /// Its first module stands for the command line.
    pub resolution: Resolution<'a>,
    /// The input that each module came from.
    pub origins: Vec<Option<usize>>,
    /// The shared libraries on the line that the output will not list as needed.
    pub dropped: Vec<usize>,
    pub refusals: Vec<Refusal>,
    pub output: Binary<'a>,
    /// The import library that a link for Windows writes beside its output.
    pub import_library: Option<(PathBuf, Arc<Archive<'a>>)>,
}

/// An input that the linker stops at.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Refusal {
    pub path: Arc<Path>,
    pub why: Refused,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Refused {
    NoIndex,
    Platform(Platform),
    Program,
    SharedInStatic,
    /// This linker cannot read that compiler's IR.
    Lto(LtoKind),
    /// mold reads only the scripts that stand in for libraries.
    Script,
    SyntaxError(SyntaxError),
}

impl<'a> Link<'a> {
    /// Whether the linker would write its output.
    pub fn succeeds(&self) -> bool {
        let resolution = &self.resolution;
        self.refusals.is_empty()
            && resolution.unresolved.is_empty()
            && resolution.duplicates.is_empty()
            && resolution.missing_versions.is_empty()
            && resolution.missing_libraries.is_empty()
            && resolution.diagnostics.iter().all(|diagnostic| !diagnostic.fatal)
            && resolution.holes.is_empty()
    }

    pub fn input_of(&self, index: ModuleIndex) -> Option<&Input<'a>> {
        Some(&self.inputs.list[self.origins[index]?])
    }
}
