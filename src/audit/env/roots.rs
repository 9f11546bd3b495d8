//! Which of an environment's files Python would load, and what comes of loading each.

use super::process::{Process, fails, is_module};
use crate::input::python::PackageFile;
use crate::model::{Binary, Error, ModuleId, Resolution, file_name};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

/// A shared library of a package.
#[derive(Clone)]
pub struct Member<'s, 'a> {
    pub package: usize,
    pub file: &'s PackageFile,
    pub binary: Binary<'a>,
}

/// One that Python imports or opens.
pub struct Root<'s, 'a> {
    pub member: Member<'s, 'a>,
    pub load: Resolution<'a>,
    /// This Python would not take it for a module, so its load is beside the point.
    pub is_refused: bool,
}

/// The packages' libraries, and those that cannot be read, each with its package.
pub fn members<'s, 'a>(
    process: &Process<'s, 'a>,
    packages: &[usize],
) -> (Vec<Member<'s, 'a>>, Vec<(usize, Error)>) {
    let all = &process.packages.all;
    let files = packages
        .iter()
        .flat_map(|&at| all[at].files.iter().map(move |file| (at, file)))
        .collect_vec();
    let open = |&(package, file)| {
        let binary = process.open(file).map_err(|error| (package, error)).transpose()?;
        Some(binary.map(|binary| Member { package, file, binary }))
    };
    files.par_iter().filter_map(open).collect::<Vec<_>>().into_iter().partition_result()
}

/// Every module, and each other library that nothing needs and its package opens. The rest are
/// plug-ins, which no import depends on.
pub fn roots<'s, 'a>(process: &Process<'s, 'a>, members: &[Member<'s, 'a>]) -> Vec<Root<'s, 'a>> {
    let installation = &process.packages.installation;
    let is_accepted = |member: &Member| installation.python.accepts(&file_name(&member.file.path));
    let fits = |member: &Member| member.binary.platform.fits(installation.interpreter.platform);
    let (modules, libraries): (Vec<_>, Vec<_>) =
        members.iter().partition(|m| is_module(m.file, &m.binary));
    let usable: HashSet<_> =
        modules.iter().filter(|m| is_accepted(m)).map(|m| m.file.module()).collect();
    // A package may ship a module for several Pythons or machines, or its source as a fallback.
    let is_spare = |member: &Member| match is_accepted(member) {
        true => !fits(member) && !member.binary.is_extension(),
        false => usable.contains(&member.file.module()) || has_source(process, member.file),
    };
    let load = |member: &&Member<'s, 'a>| Root {
        member: (*member).clone(),
        load: process.load(&member.binary),
        is_refused: false,
    };
    let mut roots: Vec<_> =
        modules.par_iter().filter(|member| !is_spare(member)).map(load).collect();
    let needed = reached(&roots);
    roots.retain(|root| {
        root.member.binary.is_extension() || !needed.contains(&root.member.binary.id())
    });
    let is_opened = |member: &&&Member| {
        fits(member)
            && !needed.contains(&member.binary.id())
            && process.code(member.package).opens(member.file)
    };
    roots.par_extend(libraries.par_iter().filter(is_opened).map(load));

    let failing = roots
        .iter()
        .filter(|root| root.fails())
        .map(|root| root.member.package)
        .unique()
        .collect_vec();
    let preloaded: Vec<_> = failing.par_iter().map(|&package| process.preloaded(package)).collect();
    let preloaded: HashMap<_, _> = failing.into_iter().zip(preloaded).collect();
    roots.par_iter_mut().filter(|root| root.fails()).for_each(|root| {
        root.load = process.load_after(&root.member.binary, &preloaded[&root.member.package]);
    });
    roots
}

/// The libraries that these bring in.
pub fn reached(roots: &[Root]) -> HashSet<ModuleId> {
    roots.iter().flat_map(|root| root.load.binaries().skip(1)).map(Binary::id).collect()
}

fn has_source(process: &Process, file: &PackageFile) -> bool {
    process.catalog.exists(&file.path.with_file_name(format!("{}.py", file.stem())))
}

impl Root<'_, '_> {
    pub fn fails(&self) -> bool {
        self.is_refused || fails(&self.load)
    }
}
