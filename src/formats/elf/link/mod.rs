//! Links by GNU ld, gold, LLD and mold.

mod check;
mod define;
mod in_order;
mod live;
mod needed;
mod predict;
mod ranked;

use super::platforms::linker_folders;
use crate::catalog::Catalog;
use crate::model::{Binary, Kind, Module, ModuleIndex, Platform, Result};
use crate::resolve::link::exports::Exports;
use crate::resolve::link::plan::{Options, OutputKind, Plan};
use crate::resolve::link::rules::{Extraction, LibraryCheck};
use crate::resolve::link::search::Folders;
use crate::resolve::link::select::Selector;
use crate::resolve::link::table::Table;
use crate::resolve::link::{Input, Link, LinkFormat, Names, Refusal, Refused, open, start};
use check::Checker;
use foldhash::HashSet;
use live::Liveness;

pub struct ElfLink;

impl LinkFormat for ElfLink {
    fn library_search(&self, plan: &Plan, platform: Option<Platform>) -> Folders {
        let built_in = platform.into_iter().flat_map(|platform| linker_folders(plan, platform));
        let file_names = |name: &str, static_only: bool| {
            let shared = (!static_only).then(|| format!("lib{name}.so"));
            shared.into_iter().chain([format!("lib{name}.a")]).collect()
        };
        Folders::new(plan, platform, built_in, Box::new(file_names))
    }

    fn default_entry(&self, options: &Options) -> Option<&'static str> {
        (options.kind == OutputKind::Program).then_some("_start")
    }

    fn objection(&self, plan: &Plan, input: &Input, module: &Module) -> Option<Refused> {
        let is_static = input.switches.static_only && plan.linker.rules().refuses_shared_in_static;
        (is_static && module.kind == Kind::Shared).then_some(Refused::SharedInStatic)
    }

    fn define(&self, table: &mut Table, index: ModuleIndex) {
        define::define(table, index);
    }

    fn resolve<'a>(
        &self,
        catalog: &Catalog<'a>,
        names: &Names<'a>,
        plan: Plan,
    ) -> Result<Link<'a>> {
        let platform = open::platform(&ElfLink, catalog, &plan);
        let mut inputs = open::inputs(&ElfLink, catalog, names, &plan, platform);
        let platform = platform.or_else(|| inputs.platform());
        let mut table = start(&ElfLink, catalog.arena, names, &plan, &mut inputs, platform)?;
        let mut refusals = select(&mut table);
        let (list, scripted) = (&table.inputs.list, &table.inputs.scripted);
        let unread = scripted.advanced.clone().filter(|_| !table.rules.reads_full_scripts);
        refusals.extend(unread.map(|path| Refusal { path, why: Refused::Script }));
        if table.rules.library_check == LibraryCheck::FollowNeeded {
            needed::follow(&mut table, catalog);
        }

        let exports = Exports::read(&table, catalog)?;
        let errors = scripted.errors.iter().chain(&exports.errors).cloned();
        let errors = errors.filter(|(_, error)| !table.rules.forgives.contains(error));
        refusals
            .extend(errors.map(|(path, error)| Refusal { path, why: Refused::SyntaxError(error) }));
        let checker =
            Checker { table: &table, exports: &exports, live: Liveness::new(&table, &exports)? };
        let (unresolved, duplicates) = (checker.unresolved(), checker.duplicates());
        let versions = checker.undeclared_versions();
        let (module, kept) = checker.predict();
        let origins: Vec<_> = table.parts.iter().map(|part| part.input).collect();
        let kept: HashSet<_> =
            kept.iter().filter_map(|&index| Some(list[origins[index]?].soname())).collect();
        let is_dropped =
            |&at: &usize| list[at].shared().is_some() && !kept.contains(list[at].soname());
        let dropped = (0..list.len()).filter(is_dropped).collect();
        drop(checker);
        let mut resolution = table.resolution;
        (resolution.unresolved, resolution.duplicates) = (unresolved, duplicates);
        resolution.missing_versions = versions;
        let output =
            Binary { path: catalog.files.tidy(&plan.output()).into(), module: module.into() };
        Ok(Link {
            plan,
            inputs,
            resolution,
            origins,
            dropped,
            refusals,
            output,
            import_library: None,
        })
    }
}

fn select(table: &mut Table) -> Vec<Refusal> {
    let (options, extraction) = (&table.plan.options, table.rules.extraction);
    let mut selector = Selector::new(table, &ElfLink);
    match extraction {
        Extraction::Lazy if options.warns_of_order && options.fatal_warnings => selector.in_order(),
        Extraction::InOrder => selector.in_order(),
        Extraction::Lazy => selector.lazily(),
        Extraction::Ranked => selector.by_rank(),
    }
    selector.finish()
}
