//! COFF objects and PE images, as Windows and MinGW link and load them.

pub mod link;
mod load;
pub mod read;
mod runtime;
mod set;
pub mod settings;
pub mod spelling;
pub mod system;
pub mod toolchain;

use super::format::{BinaryFormat, Properties};
use crate::model::coff::{CoffFacts, unimported};
use crate::model::{Arena, Binary, Format, Module, Reason, Resolution, Result, Site, Symbol};
use crate::read::sites::{self, SiteRules};
use crate::resolve::link::LinkFormat;
use crate::resolve::link::plan::{Linker, Plan};
use crate::resolve::load::{DynamicLoader, LoadContext};
use std::sync::Arc;

pub struct Coff;

impl BinaryFormat for Coff {
    fn properties(&self) -> &'static Properties {
        &Properties {
            format: Format::Coff,
            library_names_ignore_case: load::RULES.ignores_case,
            has_run_paths: false,
            has_sonames: false,
            binds_imports_to_library: true,
            exports_only_marked: true,
            has_weak_exports: false,
            has_symbol_versions: false,
            has_symbol_types: false,
            decorates_c_names: true,
        }
    }

    fn recognises(&self, data: &[u8]) -> bool {
        read::is_coff(data)
    }

    fn read<'a>(&self, data: &'a [u8], arena: &'a Arena) -> Result<Module<'a>, Reason> {
        read::read(data, arena)
    }

    fn is_named_by_triple(&self, triple: &str) -> bool {
        triple.contains("windows")
    }

    fn read_linker_options<'a>(
        &self,
        module: &mut Module<'a>,
        options: &'a [u8],
        arena: &'a Arena,
    ) -> Result<(), Reason> {
        let directives = read::directive::section(options, arena)?;
        module.coff = Some(CoffFacts { directives, ..CoffFacts::default() }.into());
        Ok(())
    }

    fn read_local_symbols<'a>(&self, module: &Module<'a>) -> Result<Vec<Symbol<'a>>, Reason> {
        read::locals(module)
    }

    fn reference_sites(&self, binary: &Binary, names: &[&[u8]]) -> Vec<Vec<Site>> {
        let rules = SiteRules { in_linked: |_, _| Vec::new(), symbols_have_sizes: false };
        sites::find(binary, names, &rules)
    }

    fn source_name<'n>(&self, name: &'n [u8], module: &Module) -> &'n [u8] {
        let name = unimported(name);
        if module.is_linked() { name } else { spelling::unprefixed(name, module.platform.machine) }
    }

    fn is_named_by_plan(&self, plan: &Plan) -> bool {
        plan.linker.is_msvc() || plan.options.windows.machine.is_some()
    }

    fn linkers(&self, own: Linker) -> Vec<Linker> {
        if own.is_msvc() { Linker::MSVC.into() } else { vec![own] }
    }

    fn link_format(&self) -> &'static dyn LinkFormat {
        &link::CoffLink
    }

    fn loader<'c, 'a>(&self, context: Arc<LoadContext<'c, 'a>>) -> Box<dyn DynamicLoader<'a> + 'c> {
        Box::new(load::CoffLoader(context))
    }

    fn resolve_set<'a>(
        &self,
        context: &LoadContext<'_, 'a>,
        _: &dyn DynamicLoader<'a>,
        audited: &[&Binary<'a>],
        set: &[Binary<'a>],
    ) -> Resolution<'a> {
        set::resolve(context, audited, set)
    }
}
