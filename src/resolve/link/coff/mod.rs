//! Links for Windows, on the engine's inputs, names and table. What is particular to them is kept
//! beside the table, in [`Requests`].

mod define;
mod exports;
mod files;
mod live;
pub mod options;
mod predict;
mod requests;
pub mod rules;
mod verdict;

pub use files::{DefaultLibraries, definition_file, library_names};
pub use predict::stub;
pub use requests::{Errand, Fallback, Requests, Root};

use super::plan::{Plan, Step};
use super::{Inputs, Link, Names, no_input, select, start};
use crate::catalog::Catalog;
use crate::model::{Binary, Format, Result};
use crate::resolve::windows::opaque;
use verdict::Verdict;

impl Plan {
    /// Whether the command says so. One that does not may still have only Windows objects.
    pub fn is_for_windows(&self) -> bool {
        self.linker.is_msvc() || self.options.windows.machine.is_some()
    }
}

impl Link<'_> {
    /// Whether the linker binds a reference to data to an import library's `__imp_` pointer.
    pub fn auto_imports(&self) -> bool {
        self.output.platform.format == Format::Coff
            && !self.plan.linker.is_msvc()
            && !self.plan.options.windows.mingw.no_auto_import
    }
}

pub fn resolve<'a>(catalog: &Catalog<'a>, names: &Names<'a>, mut plan: Plan) -> Result<Link<'a>> {
    // MinGW takes a .def file as it takes an object.
    for item in plan.items.iter_mut().filter(|_| rules::of(plan.linker).is_mingw) {
        if let Step::File(name) = &item.step
            && name.to_lowercase().ends_with(".def")
        {
            item.step = Step::Exports(name.clone());
        }
    }
    let (mut inputs, defaults, platform) = files::open(catalog, names, &plan);
    let (missing, holes) = (std::mem::take(&mut inputs.missing), std::mem::take(&mut inputs.holes));
    let Some(platform) = platform else { return Err(no_input(holes)) };
    let mut table = start(catalog.arena, names, &plan, &inputs, platform);
    (table.resolution.missing_libraries, table.resolution.holes) = (missing, holes);
    let mut requests = Requests::new(&table, defaults, platform);
    let refusals = select::for_windows(&mut table, &mut requests, platform);
    let unknown = table.resolution.binaries().filter_map(opaque).collect::<Vec<_>>();
    table.resolution.holes.extend(unknown);

    let verdict = Verdict::new(&table, &requests);
    let judgement = verdict.judge();
    let prediction = verdict.predict(catalog, platform)?;
    let mut origins: Vec<_> = table.parts.iter().map(|part| part.input).collect();
    let mut resolution = table.resolution;
    judgement.record(&mut resolution, &plan);
    resolution.remarks.extend(prediction.remarks);
    if resolution.unresolved.is_empty() {
        resolution.duplicates.extend(prediction.replaced);
    }

    let renumbered = drop_unused(&mut inputs, |input| requests.libraries.takes_part(input));
    origins.iter_mut().flatten().for_each(|input| *input = renumbered[*input]);
    let output = Binary { path: prediction.path.into(), module: prediction.module.into() };
    let (dropped, import_library) = (Vec::new(), prediction.import_library);
    Ok(Link { plan, inputs, resolution, origins, dropped, refusals, output, import_library })
}

/// Takes out the default libraries that nothing in the link asked for, and gives the new numbers.
fn drop_unused(inputs: &mut Inputs, is_used: impl Fn(usize) -> bool) -> Vec<usize> {
    let (mut renumbered, mut kept) = (Vec::new(), 0);
    inputs.list.retain(|_| {
        let is_kept = is_used(renumbered.len());
        renumbered.push(kept);
        kept += usize::from(is_kept);
        is_kept
    });
    renumbered
}
