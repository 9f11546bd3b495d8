//! `env`: will the extension modules of this Python environment load?

mod advice;
mod imports;
mod process;
mod roots;

use super::{Sources, count_references};
use crate::catalog::Catalog;
use crate::causes;
use crate::diagnose::{Context, Faults, Job};
use crate::formats::Loader;
use crate::input::python::{Installation, Packages};
use crate::knowledge::owner_supplied;
use crate::model::{Binary, Diagnosis, PackageOutcome, PackageVerdict, Result, Results, Severity};
use crate::resolve::load::LoaderSettings;
use foldhash::HashSet;
use imports::Imports;
use itertools::Itertools;
use process::{Process, fails};
use roots::{Member, Root};
use std::path::Path;

pub struct EnvironmentOutcome {
    /// `Python 3.11 in venv`
    pub title: String,
    pub packages: Vec<PackageOutcome>,
}

/// `modules` narrows the audit to what importing them would load.
pub fn env(
    catalog: &Catalog,
    named: Option<&Path>,
    modules: &[String],
    sources: &Sources,
) -> Result<(Results, EnvironmentOutcome)> {
    let packages =
        Packages::read(catalog, Installation::find(catalog, named, &sources.environment)?);
    let loader = Loader::new(catalog, LoaderSettings::new(sources.environment.clone()));
    let process = Process::new(&loader, &packages);
    let imports = Imports::new(&process, modules)?;
    let (members, unread) = roots::members(&process, &imports.packages);
    let mut roots = roots::roots(&process, &members);
    let reached = roots::reached(&roots);
    roots.retain(|root| imports.cover(&process, &root.member));

    let python = &packages.installation.python;
    let files = roots.iter().map(|root| (&root.member.binary, root.load.as_ref()));
    let mut diagnoses = causes::python_mismatch::check_files(files, python);
    let errors = diagnoses.iter().filter(|diagnosis| diagnosis.severity == Severity::Error);
    let refused: HashSet<_> = errors.flat_map(|diagnosis| diagnosis.files.clone()).collect();
    let is_failing =
        |root: &Root| root.fails_to_load() || refused.contains(&root.member.binary.label());
    let by_package = roots.iter().into_group_map_by(|root| root.member.package);
    let is_vital = |root: &Root| {
        let package = root.member.package;
        by_package[&package].iter().all(|root| is_failing(root))
            || process.code(package).starts_with(root.member.file)
    };
    let is_demanded = |root: &Root| {
        imports.name(&root.member) || imports.name_package(root.member.package) && is_vital(root)
    };
    diagnoses.extend(diagnose(&process, &loader, &roots, is_demanded, sources));
    diagnoses.extend(causes::overwritten_files(&packages, &imports.packages));

    let members_of = members.iter().into_group_map_by(|member| member.package);
    let verdict = |at: usize| {
        let (roots, members) =
            (by_package.get(&at).into_iter().flatten(), members_of.get(&at).into_iter().flatten());
        let failing = roots.clone().filter(|root| is_failing(root)).collect_vec();
        let is_loaded = |member: &&Member| reached.contains(&member.binary.id());
        Some(match failing[..] {
            [_, ..] if failing.iter().any(|root| is_vital(root)) => PackageVerdict::Fails,
            [_, ..] => PackageVerdict::Partly,
            [] if unread.iter().any(|file| file.0 == at) => PackageVerdict::NotJudged,
            [] if roots.count() > 0 || members.clone().any(|member| is_loaded(member)) => {
                PackageVerdict::Loads
            }
            [] if members.clone().count() == 0 || !modules.is_empty() => return None,
            [] if members.into_iter().any(|member| !fails(&process.load(&member.binary))) => {
                PackageVerdict::Loads
            }
            [] => PackageVerdict::NotJudged,
        })
    };
    let outcome = |&at: &usize| {
        let (name, version) = (packages.all[at].name.clone(), packages.all[at].version.clone());
        Some(PackageOutcome { name, version, verdict: verdict(at)? })
    };
    let outcome = EnvironmentOutcome {
        title: format!("{python} in {}", packages.installation.prefix.display()),
        packages: imports
            .packages
            .iter()
            .filter_map(outcome)
            .sorted_by(|a, b| a.name.cmp(&b.name))
            .collect(),
    };

    let loads = || roots.iter().flat_map(|root| &root.load).chain([&process.start]);
    let loaded =
        loads().flat_map(|load| load.binaries()).unique_by(|binary| binary.id()).collect_vec();
    let holes = loads()
        .flat_map(|load| &load.holes)
        .chain(&packages.holes)
        .chain(unread.iter().map(|file| &file.1));
    let mut report = Results {
        diagnoses: diagnoses
            .into_iter()
            .map(|diagnosis| advice::advise(&packages, diagnosis))
            .collect(),
        holes: holes.cloned().chain(sources.absent_searches(catalog)).collect(),
        files: loaded.len(),
        references: count_references(loaded),
        ..Results::default()
    };
    report.sort();
    Ok((report, outcome))
}

/// What only the machine's owner supplies is a warning, unless the import is demanded.
fn diagnose<'a>(
    process: &Process<'_, 'a>,
    loader: &Loader<'_, 'a>,
    roots: &[Root<'_, 'a>],
    is_demanded: impl Fn(&Root) -> bool,
    sources: &Sources,
) -> Vec<Diagnosis> {
    let mut faults = Faults::default();
    faults.add(&process.start, |_| Some(Severity::Error));
    let failing = roots.iter().filter(|root| root.fails_to_load()).collect_vec();
    for (root, load) in failing.iter().filter_map(|root| Some((root, root.load.as_ref()?))) {
        let known = faults.absences.len();
        faults.add(load, |_| Some(Severity::Error));
        for absence in faults.absences[known..].iter_mut().filter(|_| !is_demanded(root)) {
            if owner_supplied(&absence.name).is_some() {
                absence.severity = Severity::Warning;
            }
        }
    }
    faults.deduplicate();
    // A library is in a load's set only because it is in the process already.
    faults.unreachable.clear();
    let set: Vec<Binary> = failing.iter().map(|root| root.member.binary.clone()).collect();
    let mut cx = Context::new(Job::Load, loader, &set, &sources.search);
    (cx.python, cx.packages) =
        (Some(&process.packages.installation.python), Some(process.packages));
    let mut diagnoses = causes::diagnose(&cx, faults);
    diagnoses.extend(
        roots.iter().flat_map(|root| &root.load).flat_map(|load| causes::check(load, None)),
    );
    diagnoses
}
