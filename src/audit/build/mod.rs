//! `build`: will each link step of a build folder succeed, and will its output then load?

pub mod advice;
mod archive;
mod exports;
pub mod merge;
mod pending;
mod run;
pub mod symptoms;
pub mod view;

pub use run::Progress;

use super::link::Linking;
use super::{Audited, Sources};
use crate::catalog::Catalog;
use crate::input::build::{self as input, Build};
use crate::input::link::Trust;
use crate::model::{Reason, Result, Results, TargetOutcome, list};
use itertools::Itertools;
use run::Tally;
use std::path::Path;
use view::View;

pub fn build<'a>(
    catalog: &Catalog<'a>,
    path: &Path,
    targets: &[String],
    sources: &Sources,
    progress: &dyn Progress,
) -> Result<(Audited<'a>, Vec<TargetOutcome>)> {
    let builds = input::open(path, &sources.environment)?;
    let mut linking = Linking::new(catalog, sources, Trust::User);
    let mut tally = Tally::default();
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    for view in View::all(&builds, folder) {
        let wanted = select(view.build, targets, path)?;
        linking.set_built(view.providers());
        run::audit(catalog, &linking, &view, &wanted, progress, &mut tally);
    }
    tally.holes.extend(sources.absent_searches(catalog));
    let Tally { hits, holes, outcomes, binaries, files, references } = tally;
    let diagnoses = merge::merge(hits);
    let mut report =
        Results { diagnoses, holes, files: files.len(), references, ..Results::default() };
    report.sort();
    Ok((Audited { report, binaries }, outcomes))
}

fn select(build: &Build, targets: &[String], path: &Path) -> Result<Vec<usize>> {
    if build.steps.is_empty() {
        return Err(Reason::Usage("has no link or archive step".into()).at(path));
    } else if targets.is_empty() {
        return Ok((0..build.steps.len()).collect());
    }
    let steps = |name: &String| {
        let own = build.configuration().and_then(|own| name.strip_suffix(own)?.strip_suffix(':'));
        let found = build.select(own.unwrap_or(name));
        let likeness = |known: &&str| strsim::osa_distance(known, name);
        let names = || build.steps.iter().map(|step| step.target.as_str()).unique();
        let unknown = || {
            let nearest = list(&names().sorted_by_cached_key(likeness).collect_vec());
            Reason::Usage(format!("is no target that links anything. There are {nearest}"))
                .about(name)
        };
        Some(found).filter(|found| !found.is_empty()).ok_or_else(unknown)
    };
    targets.iter().map(steps).flatten_ok().collect()
}
