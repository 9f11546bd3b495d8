//! Which references count: those in a relocation of a section that reaches the output.

use crate::formats::elf::linker_names::{bounded_section, is_kept_section};
use crate::formats::elf::read::layout::{Layout, Section, layout};
use crate::model::{Key, ModuleIndex};
use crate::resolve::link::exports::{Exports, Matcher, Scope};
use crate::resolve::link::names::Name;
use crate::resolve::link::plan::OutputKind;
use crate::resolve::link::table::{Definer, Table, Use};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// An object's sections, and its global names by their place in its symbol table.
struct Object<'a> {
    layout: Arc<Layout<'a>>,
    globals: HashMap<u32, (Name, &'a [u8])>,
    /// The COMDAT groups that an earlier object's copy replaces.
    replaced: HashSet<u32>,
}

/// Reads relocations as it is asked, which a sound link never does.
pub struct Liveness<'l, 't, 'a> {
    table: &'l Table<'t, 'a>,
    exports: &'l Exports,
    keep: Matcher<()>,
    discard: Matcher<()>,
    layouts: Vec<OnceLock<Option<Arc<Layout<'a>>>>>,
    objects: Vec<OnceLock<Option<Object<'a>>>>,
    collected: OnceLock<Survivors>,
}

/// What garbage collection leaves.
struct Survivors {
    /// For each module, which of its sections.
    sections: Vec<Vec<bool>>,
    /// The references in those sections that lead out of the objects.
    references: HashSet<(ModuleIndex, u32)>,
}

impl<'l, 't, 'a> Liveness<'l, 't, 'a> {
    pub fn new(table: &'l Table<'t, 'a>, exports: &'l Exports) -> crate::model::Result<Self> {
        let scripted = &table.inputs.scripted;
        let (layouts, objects) = table.parts.iter().map(|_| Default::default()).unzip();
        let (keep, discard) = (Matcher::of(&scripted.keep)?, Matcher::of(&scripted.discard)?);
        Ok(Self { table, exports, keep, discard, layouts, objects, collected: OnceLock::new() })
    }

    pub fn collects(&self) -> bool {
        self.table.plan.options.gc_sections
            && self.table.plan.options.kind != OutputKind::Relocatable
    }

    /// None for a library, or for an LTO object, whose code does not exist yet.
    fn layout(&self, place: ModuleIndex) -> Option<&Arc<Layout<'a>>> {
        self.layouts[place].get_or_init(|| layout(self.table.binary(place)).map(Arc::new)).as_ref()
    }

    fn object(&self, place: ModuleIndex) -> Option<&Object<'a>> {
        let read = || {
            let (table, names) = (self.table, &self.table.parts[place].names);
            let layout = self.layout(place)?.clone();
            let definitions = || {
                names
                    .definitions
                    .iter()
                    .copied()
                    .zip(names.module.definitions.all().iter().copied())
            };
            let group = |index| layout.sections[layout.home(index)? as usize].group;
            let replaced = (0..).zip(names.module.definitions.all()).filter_map(|(at, symbol)| {
                group(symbol.index).filter(|_| self.is_later_copy(place, at))
            });
            let replaced = replaced.collect();
            let globals = table
                .imports(names)
                .chain(definitions())
                .map(|(name, s)| (s.index, (name, s.name)))
                .collect();
            Some(Object { layout, globals, replaced })
        };
        self.objects[place].get_or_init(read).as_ref()
    }

    /// Whether a definition is in a COMDAT group that an earlier object has too, and so is dropped.
    pub fn is_later_copy(&self, place: ModuleIndex, position: u32) -> bool {
        let (table, names) = (self.table, &self.table.parts[place].names);
        let (symbol, slot) = (
            &names.module.definitions.all()[position as usize],
            table.slot(names.definitions[position as usize]),
        );
        let owner = slot.owner as ModuleIndex;
        let is_first = owner == place && slot.definer == Definer::Weak;
        let winner = table.definition(slot).filter(|_| slot.is_in_objects() && owner < place);
        let key = Key::new(symbol.name);
        let has_copy = |other: ModuleIndex| {
            let binary = table.binary(other);
            !binary.is_linked()
                && binary
                    .definitions
                    .find(key, |copy| self.is_in_group(other, copy.index))
                    .is_some()
        };
        !is_first
            && self.is_in_group(place, symbol.index)
            && (winner.is_some_and(|winner| self.is_in_group(owner, winner.index))
                || (0..place).any(has_copy))
    }

    fn is_in_group(&self, place: ModuleIndex, index: u32) -> bool {
        let in_group = |layout: &Layout| {
            let section = layout.home(index).map(|home| &layout.sections[home as usize]);
            section.is_some_and(|section| {
                section.group.is_some() || section.name.starts_with(b".gnu.linkonce.")
            })
        };
        self.layout(place).is_some_and(|layout| in_group(layout))
    }

    pub fn has_section(&self, name: &[u8]) -> bool {
        let has = |place| {
            let data = self.table.binary(place).data;
            // Cheaper than reading every object's sections.
            memchr::memmem::rfind(data, name).is_some()
                && self
                    .object(place)
                    .is_some_and(|object| object.layout.sections.iter().any(|s| s.name == name))
        };
        let is_opaque = |place: ModuleIndex| {
            matches!(self.table.binary(place).kind, crate::model::Kind::Lto(_))
        };
        (0..self.objects.len())
            .any(|place| !self.table.binary(place).is_linked() && (is_opaque(place) || has(place)))
    }

    fn is_discarded(&self, object: &Object, section: &Section) -> bool {
        section.group.is_some_and(|group| object.replaced.contains(&group))
            || self.discard.get(section.name).is_some()
    }

    /// The test for whether the object at `place` uses the symbol at an index of its table.
    pub fn uses(&self, place: ModuleIndex) -> impl Fn(u32) -> bool {
        let object = self.object(place);
        let collected = (object.is_some() && self.collects())
            .then(|| self.collected.get_or_init(|| self.collect()));
        let sections = object.filter(|_| collected.is_none()).into_iter().flat_map(|object| {
            object.layout.sections.iter().filter(|section| !self.is_discarded(object, section))
        });
        let used: HashSet<u32> =
            sections.flat_map(|section| section.references.iter().copied()).collect();
        move |index| {
            object.is_none()
                || used.contains(&index)
                || collected.is_some_and(|live| live.references.contains(&(place, index)))
        }
    }

    /// Whether the definition of a name reaches the output.
    pub fn holds(&self, name: Name) -> bool {
        let survives = |(place, section): (ModuleIndex, u32)| {
            self.collected.get_or_init(|| self.collect()).sections[place][section as usize]
        };
        !self.collects() || self.section_of(name).is_none_or(survives)
    }

    fn section_of(&self, name: Name) -> Option<(ModuleIndex, u32)> {
        let slot = self.table.slot(name);
        let symbol = self.table.definition(slot).filter(|_| slot.is_in_objects())?;
        Some((
            slot.owner as ModuleIndex,
            self.object(slot.owner as ModuleIndex)?.layout.home(symbol.index)?,
        ))
    }

    fn roots(&self) -> Vec<(ModuleIndex, u32)> {
        let table = self.table;
        let named = table
            .plan
            .options
            .roots
            .iter()
            .map(|name| table.names.of(table.arena.keep(name.clone())));
        let mut roots: Vec<_> = named.filter_map(|name| self.section_of(name)).collect();
        for (place, part) in
            table.parts.iter().enumerate().filter(|(_, part)| !part.names.module.is_linked())
        {
            let Some(object) = self.object(place) else {
                roots.extend(
                    table.imports(&part.names).filter_map(|(name, _)| self.section_of(name)),
                );
                continue;
            };
            let is_kept = |section: &Section| {
                section.retained
                    || is_kept_section(section.name)
                    || self.keep.get(section.name).is_some()
            };
            roots.extend(
                (0..)
                    .zip(&object.layout.sections)
                    .filter(|entry| is_kept(entry.1))
                    .map(|entry| (place, entry.0)),
            );
            for (&name, symbol) in
                part.names.definitions.iter().zip(part.names.module.definitions.all())
            {
                let slot = table.slot(name);
                let is_exported = || {
                    table.plan.options.gc_keep_exported
                        || self.exports.is_dynamic(table, slot, symbol.name)
                        || Exports::interposes(table, symbol.name)
                };

                let is_asked_for =
                    table.rules.keeps_what_libraries_name && slot.by_libraries != Use::None;
                let is_visible = || self.exports.scope(table, slot, symbol.name) != Scope::Local;
                if slot.owner as ModuleIndex == place
                    && (is_asked_for || (is_visible() && is_exported()))
                {
                    roots.extend(self.section_of(name));
                }
            }
        }
        roots
    }

    fn collect(&self) -> Survivors {
        (0..self.objects.len()).into_par_iter().for_each(|place| _ = self.object(place));
        let objects =
            || (0..self.objects.len()).filter_map(|place| Some((place, self.object(place)?)));
        let mut marks: Vec<Vec<bool>> = (0..self.objects.len())
            .map(|at| vec![false; self.object(at).map_or(0, |o| o.layout.sections.len())])
            .collect();
        let (mut pending, mut live, mut bounded) =
            (self.roots(), HashSet::default(), HashSet::default());
        while let Some((place, index)) = pending.pop() {
            let Some(object) = self.object(place) else { continue };
            let section = &object.layout.sections[index as usize];
            if std::mem::replace(&mut marks[place][index as usize], true)
                || self.is_discarded(object, section)
            {
                continue;
            }

            let group = section
                .group
                .filter(|_| self.table.rules.keeps_groups)
                .map_or(&[][..], |group| &object.layout.groups[group as usize]);
            pending.extend(group.iter().chain(&section.followers).map(|&other| (place, other)));
            for &symbol in &section.references {
                let Some(&(name, text)) = object.globals.get(&symbol) else {
                    pending.extend(object.layout.home(symbol).map(|home| (place, home)));
                    continue;
                };
                if let Some(section) = self.section_of(name) {
                    pending.push(section);
                } else if live.insert((place, symbol))
                    && let Some(wanted) =
                        bounded_section(text).filter(|&wanted| bounded.insert(wanted))
                {
                    for (place, object) in objects() {
                        let named = (0..)
                            .zip(&object.layout.sections)
                            .filter(|entry| entry.1.name == wanted);
                        pending.extend(named.map(|entry| (place, entry.0)));
                    }
                }
            }
        }
        Survivors { sections: marks, references: live }
    }
}
