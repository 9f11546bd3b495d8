//! One link engine, and a table of where the linkers differ.
//!
//! A plan's items are opened as inputs, the inputs are selected into a symbol table, the table is
//! judged, and the output is predicted.

pub mod coff;
mod exports;
mod inputs;
mod live;
mod names;
mod needed;
mod open;
pub mod plan;
mod predict;
mod rules;
mod search;
mod select;
mod table;
mod verdict;

pub use inputs::{Body, Input, Inputs};
pub use names::Names;

use crate::catalog::Catalog;
use crate::model::{
    Archive, Arena, Binary, Error, Format, Inclusion, Kind, LtoKind, Module, ModuleIndex, Platform,
    Reason, Resolution, Result, Stage, State, Symbol, SyntaxFlaw,
};
use exports::Exports;
use foldhash::{HashMap, HashSet};
use live::Liveness;
use plan::{OutputKind, Plan};
use rules::{LibraryCheck, Strictness};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use table::{Part, Table};
use verdict::Verdict;

/// A link, resolved.
pub struct Link<'a> {
    pub plan: Plan,
    pub inputs: Inputs<'a>,
    /// Its first module stands for the command line.
    pub resolution: Resolution<'a>,
    /// The input that each placed module came from.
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
    SyntaxFlaw(SyntaxFlaw),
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
            && resolution.remarks.iter().all(|remark| !remark.fatal)
            && resolution.holes.is_empty()
    }

    pub fn input_of(&self, place: ModuleIndex) -> Option<&Input<'a>> {
        Some(&self.inputs.list[self.origins[place]?])
    }
}

pub fn resolve<'a>(catalog: &Catalog<'a>, names: &Names<'a>, plan: Plan) -> Result<Link<'a>> {
    let platform = (!plan.is_for_windows()).then(|| open::platform(catalog, &plan));
    let Some(platform) = platform.filter(|found| found.is_none_or(|p| p.format == Format::Elf))
    else {
        return coff::resolve(catalog, names, plan);
    };
    let mut inputs = open::inputs(catalog, names, &plan, platform);
    let (missing, holes) = (std::mem::take(&mut inputs.missing), std::mem::take(&mut inputs.holes));
    let Some(platform) = platform.or_else(|| inputs.platform()) else {
        return Err(no_input(holes));
    };
    let mut table = start(catalog.arena, names, &plan, &inputs, platform);
    (table.resolution.missing_libraries, table.resolution.holes) = (missing, holes);
    let mut refusals = select::select(&mut table, platform);
    let unread = inputs.scripted.advanced.clone().filter(|_| !table.rules.reads_full_scripts);
    refusals.extend(unread.map(|path| Refusal { path, why: Refused::Script }));
    if table.rules.library_check == LibraryCheck::FollowNeeded {
        needed::follow(&mut table, catalog, platform);
    }

    let exports = Exports::read(&table, catalog)?;
    let flaws = inputs.scripted.flaws.iter().chain(&exports.flaws).cloned();
    let flaws = flaws.filter(|(_, flaw)| !table.rules.forgives.contains(flaw));
    refusals.extend(flaws.map(|(path, flaw)| Refusal { path, why: Refused::SyntaxFlaw(flaw) }));
    let verdict =
        Verdict { table: &table, exports: &exports, live: Liveness::new(&table, &exports)? };
    let (unresolved, duplicates) = (verdict.unresolved(), verdict.duplicates());
    let versions = verdict.undeclared_versions();
    let (module, kept) = verdict.predict(platform);
    let origins: Vec<_> = table.parts.iter().map(|part| part.input).collect();
    let kept: HashSet<_> =
        kept.iter().filter_map(|&place| Some(inputs.list[origins[place]?].soname())).collect();
    let is_dropped = |&at: &usize| {
        inputs.list[at].shared().is_some() && !kept.contains(inputs.list[at].soname())
    };
    let dropped = (0..inputs.list.len()).filter(is_dropped).collect();
    drop(verdict);
    let mut resolution = table.resolution;
    (resolution.unresolved, resolution.duplicates) = (unresolved, duplicates);
    resolution.missing_versions = versions;
    let output = Binary { path: catalog.files.tidy(&plan.output()).into(), module: module.into() };
    Ok(Link { plan, inputs, resolution, origins, dropped, refusals, output, import_library: None })
}

/// Why a command has no input to tell its platform by.
fn no_input(holes: Vec<Error>) -> Error {
    let nothing = || Reason::Usage("has no object or library to link".into()).about("the command");
    holes.into_iter().next().unwrap_or_else(nothing)
}

/// A table that holds only what the command line itself asks for.
fn start<'t, 'a>(
    arena: &'a Arena,
    names: &'t Names<'a>,
    plan: &'t Plan,
    inputs: &'t Inputs<'a>,
    platform: Platform,
) -> Table<'t, 'a> {
    let (options, scripted) = (&plan.options, &inputs.scripted);
    let keep = |text: &str| arena.keep(text.to_owned());
    let mut wraps = HashMap::default();
    for name in &options.wrapped {
        for (from, to) in
            [(name.clone(), format!("__wrap_{name}")), (format!("__real_{name}"), name.clone())]
        {
            let to = keep(&to);
            wraps.insert(names.of(keep(&from)), (names.of(to), to));
        }
    }
    let is_elf = platform.format == Format::Elf;
    let default_entry = (is_elf && options.kind == OutputKind::Program).then_some("_start");
    let entry = options.entry.as_deref().or(scripted.entry.as_deref()).or(default_entry);
    let wanted = options.wanted.iter().chain(&scripted.wanted).map(String::as_str).chain(entry);
    let wanted = wanted.map(|name| Symbol::new(keep(name), State::Wished));
    let assignments = scripted.assignments.iter().map(|entry| &entry.1);
    let firm = assignments.clone().filter(|assignment| !assignment.provide);
    let used = firm.clone().flat_map(|assignment| &assignment.uses);
    // Linkers only warn of an entry point that is absent. It may also be an address.
    let is_fatal = is_elf && options.fatal_warnings && options.kind == OutputKind::Program;
    let named_entry =
        options.entry.iter().filter(|name| is_fatal && !name.starts_with(char::is_numeric));
    let required = options
        .required
        .iter()
        .chain(named_entry)
        .chain(used)
        .map(|name| Symbol::new(keep(name), State::Undefined));
    let module = Arc::new(Module {
        imports: wanted.chain(required).collect(),
        ..Module::new(Kind::Object, platform, &[])
    });
    let mut table = Table {
        plan,
        rules: plan.linker.rules(),
        strictness: Strictness::of(plan.linker, options),
        inputs,
        arena,
        names,
        resolution: Resolution::new(Stage::Link),
        parts: Vec::new(),
        clashes: Vec::new(),
        undefined_seen: 0,
        once_used: HashSet::default(),
        wraps,
        assigned: assignments.map(|assignment| names.of(keep(&assignment.name))).collect(),
        overridden: firm.map(|assignment| names.of(keep(&assignment.name))).collect(),
        slots: Vec::new(),
    };
    let part = Part { names: names.of_module(&module), input: None };
    table.add(
        Binary { path: Path::new("the command line").into(), module },
        Inclusion::Named,
        part,
    );
    table
}
