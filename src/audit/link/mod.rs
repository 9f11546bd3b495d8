//! `link`: will this command succeed, and will its output then load?

mod repair;
mod why;

use super::{Audited, Sources};
use crate::catalog::{Catalog, Gathered, members};
use crate::causes::{self, Fault, Faults, Job, Scene};
use crate::input::link::{self as input, Command, Drivers, Trust};
use crate::model::{
    Binary, Cause, Chain, Error, Finding, Format, Kind, Memo, Reason, Report, Resolution, Result,
    Severity, Verdict, agree, list, text,
};
use crate::resolve::link::plan::Linker;
use crate::resolve::link::{self, Body, Link, Names};
use crate::resolve::load::{Environment, LibrarySet, Loader, Precedence, Surroundings};
use itertools::Itertools;
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

/// Resolves any number of links, reading each file and asking each driver once.
pub struct Linking<'c, 'a> {
    catalog: &'c Catalog<'a>,
    /// Places to look for what is missing. They are not opened until something is.
    pub search: Vec<PathBuf>,
    providers: Gathered<'a>,
    hosts: Vec<Binary<'a>>,
    names: Names<'a>,
    drivers: Drivers,
    /// By the compiler's own library folders.
    loaders: Memo<Vec<PathBuf>, Arc<Loader<'c, 'a>>>,
}

/// A link, and the load of its output if there would be one.
pub struct Attempt<'a> {
    pub link: Link<'a>,
    pub load: Option<Resolution<'a>>,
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

/// The gravest of each kind of fault.
fn severities(all: &Faults) -> Vec<Severity> {
    fn of<T>(faults: &[Fault<T>]) -> Option<Severity> {
        faults.iter().map(|fault| fault.severity).min()
    }

    let gravest = [
        of(&all.gaps),
        of(&all.absences),
        of(&all.versions),
        of(&all.unreachable),
        of(&all.duplicates),
        of(&all.remarks).filter(|&severity| severity == Severity::Error),
    ];
    gravest.into_iter().flatten().collect()
}

impl<'a> Attempt<'a> {
    /// The failures of the link, then those of the load.
    fn faults(&self) -> Faults<'_, 'a> {
        let mut faults = Faults::default();
        faults.add(&self.link.resolution, |_| Some(Severity::Error));
        // What loads a library may fill its holes; and those of its dependencies are their own.
        let is_program = self.link.output.kind == Kind::Program;
        if let Some(load) = &self.load {
            faults.add(load, |by| {
                if is_program {
                    Some(Severity::Error)
                } else {
                    (by == Some(0)).then_some(Severity::Warning)
                }
            });
        }
        faults
    }

    /// Whether the output could be loaded with nothing else in the process.
    fn loads(&self) -> Option<bool> {
        let mut faults = Faults::default();
        faults.add(self.load.as_ref()?, |_| Some(Severity::Error));
        Some(!severities(&faults).contains(&Severity::Error))
    }

    /// Whether it links, and if it is a program, starts.
    pub fn works(&self) -> bool {
        self.link.succeeds() && !severities(&self.faults()).contains(&Severity::Error)
    }

    pub fn verdict(&self) -> Verdict {
        let failures = self.load.as_ref().unwrap_or(&self.link.resolution).unresolved.iter();
        Verdict {
            linker: self.link.plan.linker.id(),
            name: self.link.plan.linker.to_string(),
            links: self.link.succeeds(),
            loads: self.loads(),
            undefined: failures
                .map(|gap| text(gap.symbol.name).into_owned())
                .sorted()
                .dedup()
                .collect(),
        }
    }
}

impl<'c, 'a> Linking<'c, 'a> {
    pub fn new(catalog: &'c Catalog<'a>, sources: &Sources, trust: Trust) -> Self {
        let named = [sources.with.as_slice(), &sources.hosts].concat();
        let mut providers = catalog.gather(&named);
        providers.holes.extend(sources.absent_searches(catalog));
        let is_named =
            |binary: &&Binary| binary.is_linked() && named.iter().any(|path| *path == *binary.path);
        Self {
            catalog,
            search: sources.search.clone(),
            hosts: providers.binaries.iter().filter(is_named).cloned().collect(),
            providers,
            names: Names::default(),
            drivers: Drivers::new(trust),
            loaders: Memo::default(),
        }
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
        let opened = link.resolution.binaries().filter(|binary| binary.is_linked()).cloned();
        let provided = self.providers.binaries.iter().chain(&self.providers.aliases);
        let libraries = on_line.chain(opened).collect_vec();
        let set =
            LibrarySet::new(libraries.iter().chain(provided.clone()), Precedence::AfterSearch);
        let mut load = self
            .loader(link)
            .load(&link.output, Surroundings { set: Some(&set), hosts: &self.hosts });
        // To give a library with `--with` is to say that it will be found.
        let is_provided = |place: usize| {
            provided.clone().any(|binary| binary.id() == load.placed[place].binary.id())
        };
        let unreachable = std::mem::take(&mut load.unreachable).into_iter();
        load.unreachable = unreachable.filter(|miss| !is_provided(miss.library)).collect();
        load
    }

    /// An attempt's findings, with fixes that are still only proposals.
    fn findings(&self, attempt: &Attempt<'a>) -> Vec<Finding> {
        let (link, faults) = (&attempt.link, attempt.faults());
        let is_blind = |hole: &Error| !matches!(hole.reason, Reason::Unjudged(_));
        if link.resolution.holes.iter().any(is_blind)
            || (severities(&faults).is_empty()
                && link.refusals.is_empty()
                && faults.remarks.is_empty())
        {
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
        scene.link = Some(link);
        let folders = link.inputs.folders.list.iter();
        (scene.nearby.user_folders, scene.nearby.system_folders) =
            folders.partition_map(|folder| match folder.words {
                Some(_) => itertools::Either::Left(folder.path.clone()),
                None => itertools::Either::Right(folder.path.clone()),
            });
        causes::diagnose(&scene, faults)
    }

    /// The report on an attempt, with its fixes tried.
    pub fn diagnose(&self, command: &Command, attempt: &Attempt<'a>, choice: Choice) -> Report {
        let link = &attempt.link;
        let mut findings = self.findings(attempt);
        let depends_on_linker = |finding: &Finding| {
            matches!(finding.cause, Cause::AsNeededDropped | Cause::LinkOrder | Cause::ArchiveIndex)
        };
        let compare = choice != Choice::All && findings.iter().any(depends_on_linker);
        let (others, ()) = rayon::join(
            || compare.then(|| self.verdicts(command, attempt)),
            || repair::verify(self, command, attempt, &mut findings, choice),
        );
        for finding in &mut findings {
            finding.why.extend(
                others
                    .iter()
                    .filter(|_| depends_on_linker(finding))
                    .flat_map(|verdicts| comparison(verdicts))
                    .collect_vec(),
            );
            if finding.targets.is_empty() {
                finding.targets.push(link.output.name());
            }
        }
        let resolutions = [&link.resolution].into_iter().chain(&attempt.load);
        let holes =
            resolutions.flat_map(|resolution| &resolution.holes).chain(&self.providers.holes);
        let mut report = Report {
            findings,
            holes: holes.cloned().collect(),
            files: link.inputs.list.iter().map(|input| &input.path).unique().count(),
            references: link.resolution.binaries().map(|binary| binary.imports.len()).sum(),
            ..Report::default()
        };
        report.sort();
        report
    }

    /// The linkers that could take this link in place of its own, its own among them.
    fn peers(attempt: &Attempt) -> Vec<Linker> {
        match attempt.link.output.platform.format {
            Format::Elf => Linker::ELF.to_vec(),
            Format::Coff if attempt.link.plan.linker.is_msvc() => Linker::MSVC.to_vec(),
            Format::Coff => vec![attempt.link.plan.linker],
        }
    }

    fn verdicts(&self, command: &Command, own: &Attempt<'a>) -> Vec<Verdict> {
        let verdict = |linker: Linker| match linker == own.link.plan.linker {
            true => Some(own.verdict()),
            false => Some(self.attempt(command, Some(linker)).ok()?.verdict()),
        };
        Self::peers(own).into_par_iter().filter_map(verdict).collect()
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
        for linker in
            if choice == Choice::All { Self::peers(&own) } else { vec![own.link.plan.linker] }
        {
            if linker == own.link.plan.linker {
                verdicts.push(own.verdict());
                continue;
            }
            let other = self.attempt(command, Some(linker))?;
            verdicts.push(other.verdict());
            merge(&mut report, self.diagnose(command, &other, choice), linker);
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

/// Adds what only another linker finds.
fn merge(report: &mut Report, other: Report, linker: Linker) {
    for finding in other.findings {
        if !report
            .findings
            .iter()
            .any(|known| (known.cause, &known.library) == (finding.cause, &finding.library))
        {
            report.findings.push(finding.why(format!("This shows with {linker}.")));
        }
    }
    report.holes.extend(other.holes);
    report.sort();
}

/// `GNU ld fails here. gold, LLD and mold link, and the output then fails to load.`
fn comparison(verdicts: &[Verdict]) -> Option<String> {
    let sentence = |test: fn(&Verdict) -> bool, verbs: [&str; 2], rest: &str| {
        let names = verdicts
            .iter()
            .filter(|verdict| test(verdict))
            .map(|verdict| verdict.name.as_str())
            .collect_vec();
        (!names.is_empty())
            .then(|| format!("{} {}{rest}.", list(&names), agree(names.len(), verbs[0], verbs[1])))
    };
    let sentences = [
        sentence(|v| !v.links, ["fails", "fail"], " here"),
        sentence(
            |v| v.loads == Some(false),
            ["links", "link"],
            ", and the output then fails to load",
        ),
        sentence(|v| v.links && v.loads != Some(false), ["accepts", "accept"], " this line"),
    ];
    (verdicts.len() > 1).then(|| sentences.into_iter().flatten().join(" "))
}
