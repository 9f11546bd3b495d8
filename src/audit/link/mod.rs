//! `link`: will this command succeed, and will its output then load?

mod attempt;
mod compare;
mod repair;
mod why;

pub use attempt::Attempt;

use super::{Audited, Sources, count_references};
use crate::catalog::{Catalog, Gathered, members};
use crate::causes::{self, Job, Scene};
use crate::input::link::{self as input, Command, Drivers, Trust};
use crate::model::{
    Binary, Cause, Chain, Error, Finding, Kind, Memo, Reason, Report, Resolution, Result, Verdict,
};
use crate::resolve::link::plan::Linker;
use crate::resolve::link::{self, Body, Link, Names};
use crate::resolve::load::{Environment, LibrarySet, Loader, Precedence, Surroundings};
use foldhash::HashSet;
use itertools::{Either, Itertools};
use std::path::PathBuf;
use std::sync::Arc;

/// Resolves any number of links, reading each file and asking each driver once.
pub struct Linking<'c, 'a> {
    catalog: &'c Catalog<'a>,
    /// Places to look for what is missing. They are not opened until something is.
    search: Vec<PathBuf>,
    /// How many of them, at the front, are the libraries of a build.
    built: usize,
    providers: Gathered<'a>,
    hosts: Vec<Binary<'a>>,
    names: Names<'a>,
    drivers: Drivers,
    /// By the compiler's own library folders.
    loaders: Memo<Vec<PathBuf>, Arc<Loader<'c, 'a>>>,
}

/// Which linkers to predict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// The one that the command would use.
    Own,
    Only(Linker),
    All,
}

/// What `link` shows besides findings.
#[derive(Default)]
pub struct Outcome<'a> {
    pub audited: Audited<'a>,
    pub verdicts: Vec<Verdict>,
    pub chains: Vec<Chain>,
}

impl<'c, 'a> Linking<'c, 'a> {
    pub fn new(catalog: &'c Catalog<'a>, sources: &Sources, trust: Trust) -> Self {
        let (providers, hosts) = sources.for_load(catalog);
        Self {
            catalog,
            search: sources.search.clone(),
            built: 0,
            hosts,
            providers,
            names: Names::default(),
            drivers: Drivers::new(trust),
            loaders: Memo::default(),
        }
    }

    /// Says which libraries the build of the coming links makes, the best provider first.
    pub fn set_built(&mut self, libraries: impl Iterator<Item = PathBuf>) {
        let libraries = libraries.collect_vec();
        let before = std::mem::replace(&mut self.built, libraries.len());
        self.search.splice(..before, libraries);
    }

    fn loader(&self, link: &Link) -> Arc<Loader<'c, 'a>> {
        let own = link.plan.search.iter().filter(|folder| folder.words.is_none());
        let toolchain = own.map(|folder| link.plan.rooted_path(&folder.path)).collect_vec();
        self.loaders.get_or(&toolchain, || {
            Arc::new(Loader::new(
                self.catalog,
                Environment { toolchain: toolchain.clone(), ..Environment::current() },
            ))
        })
    }

    /// Resolves a command, under `linker` if that is given. It diagnoses nothing.
    pub fn attempt(&self, command: &Command, linker: Option<Linker>) -> Result<Attempt<'a>> {
        let plan = input::plan(command, &self.drivers, linker)?;
        let link = link::resolve(self.catalog, &self.names, plan)?;
        let load = (link.succeeds() && link.output.is_linked()).then(|| self.load(&link));
        Ok(Attempt { link, load })
    }

    fn load(&self, link: &Link<'a>) -> Resolution<'a> {
        let on_line = link.inputs.list.iter().filter_map(|input| {
            Some(Binary { path: input.path.clone(), module: input.shared()?.clone() })
        });
        let opened = link.resolution.linked().cloned();
        let provided = self.providers.binaries.iter().chain(&self.providers.aliases);
        let libraries = on_line.chain(opened).collect_vec();
        let set =
            LibrarySet::new(libraries.iter().chain(provided.clone()), Precedence::AfterSearch);
        let mut load = self
            .loader(link)
            .load(&link.output, Surroundings { set: Some(&set), hosts: &self.hosts });
        // To give a library with `--with` is to say that it will be found.
        let is_provided = |place: usize| {
            provided.clone().any(|binary| binary.id() == load.modules[place].binary.id())
        };
        let unreachable = std::mem::take(&mut load.unreachable).into_iter();
        load.unreachable = unreachable.filter(|miss| !is_provided(miss.library)).collect();
        load
    }

    /// An attempt's findings, with fixes that are still only proposals.
    fn findings(&self, attempt: &Attempt<'a>) -> Vec<Finding> {
        let link = &attempt.link;
        let is_blind = |hole: &Error| !matches!(hole.reason, Reason::Unjudged(_));
        if link.resolution.holes.iter().any(is_blind) || !attempt.has_faults() {
            return Vec::new();
        }
        let mut set = Vec::new();
        for input in link.inputs.list.iter().unique_by(|input| &input.path) {
            match &input.body {
                Body::Module(module) => {
                    set.push(Binary { path: input.path.clone(), module: module.clone() })
                }
                Body::Archive(archive) => {
                    set.extend(members(&input.path, archive).into_iter().flatten())
                }
            }
        }
        let loader = self.loader(link);
        let mut scene = Scene::new(Job::Link, &loader, &set, &self.search);
        (scene.link, scene.built) = (Some(link), &self.search[..self.built]);
        let folders = link.inputs.folders.list.iter();
        (scene.nearby.user_folders, scene.nearby.system_folders) =
            folders.partition_map(|folder| match folder.words {
                Some(_) => Either::Left(folder.path.clone()),
                None => Either::Right(folder.path.clone()),
            });
        causes::diagnose(&scene, attempt.faults())
    }

    /// The report on an attempt, with its fixes tried.
    pub fn diagnose(&self, command: &Command, attempt: &Attempt<'a>, choice: Choice) -> Report {
        let link = &attempt.link;
        let mut findings = self.findings(attempt);
        let compares = choice != Choice::All && findings.iter().any(compare::depends_on_linker);
        let (comparison, ()) = rayon::join(
            || compares.then(|| compare::comparison(self, command, attempt)).flatten(),
            || repair::verify(self, command, attempt, &mut findings, choice),
        );
        findings.extend(causes::unchecked_device_link(link));
        let in_lto =
            link.resolution.binaries().filter(|binary| matches!(binary.kind, Kind::Lto(_)));
        let in_lto: HashSet<String> = in_lto.map(Binary::label).collect();
        for finding in &mut findings {
            finding.why.extend(comparison.clone().filter(|_| compare::depends_on_linker(finding)));
            let mut referrers =
                finding.symbols.iter().flat_map(|symbol| &symbol.referenced_by).peekable();
            if finding.cause != Cause::DuplicateSymbol
                && referrers.peek().is_some()
                && referrers.all(|label| in_lto.contains(label))
            {
                finding.likely = true;
                finding.why.push("The references are in LTO code. The link passes if the optimiser finds them all dead.".into());
            }
            if finding.targets.is_empty() {
                finding.targets.push(link.output.name());
            }
        }
        let holes = attempt.holes().chain(&self.providers.holes);
        let mut report = Report {
            findings,
            holes: holes.cloned().collect(),
            files: link.inputs.list.iter().map(|input| &input.path).unique().count(),
            references: count_references(link.resolution.binaries()),
            ..Report::default()
        };
        report.sort();
        report
    }

    /// The whole of `symaudit link`. `why` names what to trace.
    pub fn audit(&self, command: &Command, choice: Choice, why: &[String]) -> Result<Outcome<'a>> {
        let own = match choice {
            Choice::Own => self.attempt(command, None),
            Choice::Only(linker) => self.attempt(command, Some(linker)),
            // With `all`, it does not matter if the command's own linker is unknown.
            Choice::All => {
                self.attempt(command, None).or_else(|_| self.attempt(command, Some(Linker::Bfd)))
            }
        }?;
        let mut report = self.diagnose(command, &own, choice);
        let mut verdicts = Vec::new();
        for linker in if choice == Choice::All { own.peers() } else { vec![own.link.plan.linker] } {
            if linker == own.link.plan.linker {
                verdicts.push(own.verdict());
                continue;
            }
            let other = self.attempt(command, Some(linker))?;
            verdicts.push(other.verdict());
            compare::merge(&mut report, self.diagnose(command, &other, choice), linker);
        }
        let mut chains = Vec::new();
        for name in why {
            let found = why::chains(&own.link, name)?;
            let absent = || {
                Reason::Usage("is no symbol, member or library of this link".into())
                    .about(format!("--why {name}"))
            };
            report.holes.extend(found.is_empty().then(absent));
            chains.extend(found);
        }
        verdicts.retain(|_| own.link.resolution.holes.is_empty());
        let binaries = vec![own.link.output.clone()];
        Ok(Outcome { audited: Audited { report, binaries }, verdicts, chains })
    }
}
