//! The library's public face.

use crate::audit::link::{Choice, Linking};
use crate::audit::{Sources, check, load};
use crate::catalog::Catalog;
use crate::formats::READER;
use crate::input::link::Trust;
use crate::model::{Arena, Environment, Report, Result, Results};
use std::path::{Path, PathBuf};

/// The settings of an audit. Unlike the command line, it reads no `symaudit.toml`.
///
/// Files are mapped into memory, so none may be truncated while an audit runs.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    sources: Sources,
    sysroot: Option<PathBuf>,
}

impl Audit {
    /// An audit against this machine, with nothing else at hand.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, folder or wheel that provides symbols, but is not itself audited.
    #[must_use]
    pub fn with(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.with.push(path.into());
        self
    }

    /// Adds a folder that takes no part, to look in for what is missing.
    #[must_use]
    pub fn search(mut self, folder: impl Into<PathBuf>) -> Self {
        self.sources.search.push(folder.into());
        self
    }

    /// Uses the target system's root in place of this machine's.
    #[must_use]
    pub fn sysroot(mut self, folder: impl Into<PathBuf>) -> Self {
        self.sysroot = Some(folder.into());
        self
    }

    /// Does this set of files and folders provide everything that it refers to?
    pub fn check(&self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Report {
        let paths: Vec<_> = paths.into_iter().map(Into::into).collect();
        self.run(|catalog, sources| Ok(check::check(catalog, &paths, sources).report))
    }

    /// Will the loader start this program, or load this library?
    pub fn load(&self, file: impl Into<PathBuf>) -> Report {
        self.run(|catalog, sources| Ok(load::load(catalog, &[file.into()], sources).0.report))
    }

    /// Will this link command succeed when it is run in `folder`, and will its output then load?
    ///
    /// The compiler that the command names is asked for its real link line. Nothing is written.
    pub fn link(
        &self,
        command: impl IntoIterator<Item = impl Into<String>>,
        folder: impl AsRef<Path>,
    ) -> Report {
        let words: Vec<_> = command.into_iter().map(Into::into).collect();
        self.run(|catalog, sources| {
            let command = sources.command(&words, folder.as_ref())?;
            let linking = Linking::new(catalog, sources, Trust::User);
            Ok(linking.audit(&command, Choice::Own, &[])?.audited.report)
        })
    }

    fn run(&self, audit: impl FnOnce(&Catalog, &Sources) -> Result<Results>) -> Report {
        let (arena, environment) = (Arena::default(), Environment::of_this_process());
        let sources = Sources { environment, ..self.sources.clone() };
        let catalog = Catalog::new(&arena, self.sysroot.as_deref(), READER);
        catalog
            .and_then(|catalog| audit(&catalog, &sources))
            .unwrap_or_else(Results::refused)
            .report()
    }
}
