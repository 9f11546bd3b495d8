//! Which archive members and libraries come into a link.

mod in_order;
mod lazy;
mod ranked;
mod windows;
mod windows_roots;

use super::coff::{self, Requests};
use super::inputs::{Body, Input};
use super::names::{ArchiveNames, ModuleNames};
use super::plan::Linker;
use super::rules::Extraction;
use super::table::{Definer, Part, Table};
use super::{Refusal, Refused};
use crate::model::{
    Binary, Format, Inclusion, Kind, LtoKind, Module, ModuleIndex, Platform, Reason,
};
use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;
use std::sync::Arc;

/// An input's names.
#[derive(Clone)]
enum Named<'a> {
    Module(Arc<ModuleNames<'a>>),
    Archive(Arc<ArchiveNames<'a>>),
}

/// An object or library: an input, or with a position, one of an archive's members.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Candidate {
    input: usize,
    member: usize,
}

struct Selector<'s, 't, 'a> {
    table: &'s mut Table<'t, 'a>,
    platform: Platform,
    named: Vec<Named<'a>>,
    /// For each input, which of its members have been taken; one entry if it has none.
    taken: Vec<Vec<bool>>,
    sonames: HashSet<&'t [u8]>,
    refusals: Vec<Refusal>,
}

pub fn select(table: &mut Table, platform: Platform) -> Vec<Refusal> {
    let options = &table.plan.options;
    let extraction = match table.rules.extraction {
        Extraction::Lazy if options.warns_of_order && options.fatal_warnings => Extraction::InOrder,
        own => own,
    };
    let mut selector = Selector::new(table, platform);

    match extraction {
        Extraction::InOrder => selector.in_order(),
        Extraction::Lazy => selector.lazily(),
        Extraction::Ranked => selector.by_rank(),
    }
    selector.finish()
}

pub fn for_windows<'a>(
    table: &mut Table<'_, 'a>,
    requests: &mut Requests<'a>,
    platform: Platform,
) -> Vec<Refusal> {
    let mut selector = Selector::new(table, platform);
    windows::Windows::new(&mut selector, requests).select();
    selector.finish()
}

impl<'a> Named<'a> {
    fn len(&self) -> usize {
        match self {
            Self::Module(_) => 1,
            Self::Archive(archive) => archive.members.len(),
        }
    }

    fn get(&self, member: usize) -> Option<&Arc<ModuleNames<'a>>> {
        match self {
            Self::Module(names) => Some(names),
            Self::Archive(archive) => archive.members[member].as_ref(),
        }
    }
}

impl<'s, 't, 'a> Selector<'s, 't, 'a> {
    fn new(table: &'s mut Table<'t, 'a>, platform: Platform) -> Self {
        let names = table.names;
        let named: Vec<_> = (table.inputs.list.par_iter())
            .map(|input| match &input.body {
                Body::Module(module) => Named::Module(names.of_module(module)),
                Body::Archive(archive) => Named::Archive(names.of_archive(archive)),
            })
            .collect();
        table.slots.resize(names.count(), Default::default());
        let taken = named.iter().map(|named| vec![false; named.len()]).collect();
        Self { table, platform, named, taken, sonames: HashSet::default(), refusals: Vec::new() }
    }

    fn finish(mut self) -> Vec<Refusal> {
        self.assign(..);
        self.refusals.into_iter().unique().collect()
    }

    fn input(&self, input: usize) -> &'t Input<'a> {
        &self.table.inputs.list[input]
    }

    fn candidates(&self, input: usize) -> impl Iterator<Item = Candidate> + use<> {
        (0..self.named[input].len()).map(move |member| Candidate { input, member })
    }

    fn names(&self, candidate: Candidate) -> Option<Arc<ModuleNames<'a>>> {
        self.named[candidate.input].get(candidate.member).cloned()
    }

    fn is_taken(&self, candidate: Candidate) -> bool {
        self.taken[candidate.input][candidate.member]
    }

    /// Whether an input's members come in only when something wants them.
    fn is_on_demand(&self, input: usize) -> bool {
        matches!(self.named[input], Named::Archive(_)) && !self.input(input).switches.whole_archive
    }

    /// Applies the assignments that stand before these numbers of inputs.
    fn assign(&mut self, range: impl std::ops::RangeBounds<usize>) {
        let assignments = self.table.inputs.scripted.assignments.iter();
        for (position, (before, assignment)) in assignments.enumerate() {
            if range.contains(before) && !assignment.provide {
                let name = self.table.assigned[position];
                self.table.slot_mut(name).definer = Definer::Script;
            }
        }
    }

    fn refuse(&mut self, input: usize, why: Refused) {
        self.refusals.push(Refusal { path: self.input(input).path.clone(), why });
    }

    fn objection(&self, input: &Input, module: &Module) -> Option<Refused> {
        let (linker, plugins) = (self.table.plan.linker, &self.table.plan.options.plugins);
        let has_plugin = |name: &str| plugins.iter().any(|plugin| plugin.contains(name));
        let is_lld = matches!(linker, Linker::Lld | Linker::LldLink);
        let definition = module.coff.as_ref().and_then(|facts| facts.definition.as_ref());
        let mut flaws = definition.iter().flat_map(|file| &file.flaws);
        if let Some(&flaw) = flaws.find(|flaw| !coff::rules::of(linker).forgives.contains(flaw)) {
            return Some(Refused::SyntaxFlaw(flaw));
        }
        match module.kind {
            _ if !module.platform.fits(self.platform) => Some(Refused::Platform(module.platform)),
            Kind::Lto(LtoKind::Msvc) if linker != Linker::Link => Some(Refused::Lto(LtoKind::Msvc)),
            Kind::Shared if module.platform.format == Format::Coff => None,
            Kind::Program => Some(Refused::Program),
            Kind::Shared
                if input.switches.static_only && self.table.rules.refuses_shared_in_static =>
            {
                Some(Refused::SharedInStatic)
            }
            Kind::Lto(LtoKind::Gcc) if is_lld || !has_plugin("lto_plugin") => {
                Some(Refused::Lto(LtoKind::Gcc))
            }
            Kind::Lto(LtoKind::Llvm) if !is_lld && !has_plugin("LLVMgold") => {
                Some(Refused::Lto(LtoKind::Llvm))
            }
            _ => None,
        }
    }

    /// Brings in a candidate's definitions, unless it is in already or cannot be.
    fn place(&mut self, candidate: Candidate, inclusion: Inclusion<'a>) -> Option<ModuleIndex> {
        if std::mem::replace(&mut self.taken[candidate.input][candidate.member], true) {
            return None;
        }
        let input = self.input(candidate.input);
        let Some(names) = self.names(candidate) else {
            let Body::Archive(archive) = &input.body else { return None };
            let member = &archive.members[candidate.member];
            let reason = member.module.as_ref().err().filter(|&reason| *reason != Reason::Foreign);
            self.table
                .resolution
                .holes
                .extend(reason.map(|reason| member.fault(&input.path, reason)));
            return None;
        };
        if let Some(why) = self.objection(input, &names.module) {
            // It still comes in, so that its names are not reported a second time as missing.
            self.refuse(candidate.input, why);
        }
        if names.module.is_linked() && !self.sonames.insert(input.soname()) {
            return None;
        }
        let binary = Binary { path: input.path.clone(), module: names.module.clone() };
        Some(self.table.place(binary, inclusion, Part { names, input: Some(candidate.input) }))
    }

    /// The same, with its references.
    fn add(&mut self, candidate: Candidate, inclusion: Inclusion<'a>) {
        if let Some(place) = self.place(candidate, inclusion) {
            self.table.refer_all(place);
        }
    }
}

/// ModuleIndex 0 is the command line.
fn extracted(referrer: u32, symbol: &[u8]) -> Inclusion<'_> {
    Inclusion::Extracted { by: (referrer != 0).then_some(referrer as ModuleIndex), symbol }
}
