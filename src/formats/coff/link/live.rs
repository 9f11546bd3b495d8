//! `/OPT:REF`: an import that only discarded COMDATs use is left out of the output.

use super::verdict::{Bound, Verdict};
use crate::formats::coff::read::{Section, sections};
use crate::model::ModuleIndex;
use crate::resolve::link::names::Name;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

enum Node<'a> {
    Section(ModuleIndex, usize),
    Name(Name, &'a [u8]),
}

impl<'a> Verdict<'_, '_, 'a> {
    /// The places of the modules whose definitions some kept code or data refers to.
    pub fn reached(&self) -> HashSet<ModuleIndex> {
        let table = self.table;
        let placed = table.resolution.modules.par_iter();
        let graphs: Vec<Option<Vec<Section>>> =
            placed.map(|placed| sections(&placed.binary)).collect();
        let sources = self.requests.exports.iter().filter_map(|export| export.source);
        let roots = self.requests.roots.iter().copied().chain(sources);
        let mut pending: Vec<_> = roots.map(|root| Node::Name(root.name, root.text)).collect();
        let mut homes = HashMap::default();
        for (place, graph) in graphs.iter().enumerate() {
            let Some(graph) = graph else {
                let imports = table
                    .imports(&table.parts[place].names)
                    .filter(|_| !table.binary(place).is_linked());
                pending.extend(imports.map(|(name, symbol)| Node::Name(name, symbol.name)));
                continue;
            };
            for (at, section) in graph.iter().enumerate() {
                homes.extend(section.defines.iter().map(|&name| ((place, name), at)));
                if !section.comdat && !section.name.starts_with(b".debug") {
                    pending.push(Node::Section(place, at));
                }
            }
        }
        let (mut kept, mut seen, mut reached) =
            (HashSet::default(), HashSet::default(), HashSet::default());
        while let Some(node) = pending.pop() {
            match node {
                Node::Section(place, at) if kept.insert((place, at)) => {
                    let Some(section) = graphs[place].as_ref().map(|graph| &graph[at]) else {
                        continue;
                    };
                    if !section.name.starts_with(b".debug") {
                        pending
                            .extend(section.keeps.iter().map(|&other| Node::Section(place, other)));
                        pending.extend(
                            section
                                .names
                                .iter()
                                .map(|&text| Node::Name(table.names.of(text), text)),
                        );
                    }
                }
                Node::Name(name, text) if seen.insert(name) => {
                    let Some(Bound::To(name) | Bound::MadeUp(name) | Bound::Patched(name)) =
                        self.bind(name, text)
                    else {
                        continue;
                    };
                    let slot = table.slot(name);
                    let Some(symbol) = table.definition(slot) else { continue };
                    let owner = slot.owner as ModuleIndex;
                    reached.insert(owner);
                    pending.extend(
                        homes.get(&(owner, symbol.name)).map(|&at| Node::Section(owner, at)),
                    );
                }
                _ => {}
            }
        }
        reached
    }
}
