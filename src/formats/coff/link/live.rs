//! `/OPT:REF`: an import that only discarded COMDATs use is left out of the output.

use super::check::{Bound, Checker};
use crate::formats::coff::read::{Section, sections};
use crate::model::ModuleIndex;
use crate::resolve::link::names::Name;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

enum Node<'a> {
    Section(ModuleIndex, usize),
    Name(Name, &'a [u8]),
}

impl<'a> Checker<'_, '_, 'a> {
    /// The indexes of the modules whose definitions some kept code or data refers to.
    pub fn reached(&self) -> HashSet<ModuleIndex> {
        let table = self.table;
        let included = table.resolution.modules.par_iter();
        let graphs: Vec<Option<Vec<Section>>> =
            included.map(|included| sections(&included.binary)).collect();
        let roots = self.requests.all_roots();
        let mut pending: Vec<_> = roots.map(|root| Node::Name(root.name, root.text)).collect();
        let is_debug = |section: &Section| section.name.starts_with(b".debug");
        let mut homes = HashMap::default();
        for (index, graph) in graphs.iter().enumerate() {
            let Some(graph) = graph else {
                let imports = table.imports(&table.parts[index].names);
                let imports = imports.filter(|_| !table.binary(index).is_linked());
                pending.extend(imports.map(|(name, symbol)| Node::Name(name, symbol.name)));
                continue;
            };
            for (at, section) in graph.iter().enumerate() {
                homes.extend(section.defines.iter().map(|&name| ((index, name), at)));
                if !section.comdat && !is_debug(section) {
                    pending.push(Node::Section(index, at));
                }
            }
        }
        let (mut kept, mut seen, mut reached) =
            (HashSet::default(), HashSet::default(), HashSet::default());
        while let Some(node) = pending.pop() {
            match node {
                Node::Section(index, at) if kept.insert((index, at)) => {
                    let section = graphs[index].as_ref().map(|graph| &graph[at]);
                    let Some(section) = section.filter(|it| !is_debug(it)) else { continue };
                    pending.extend(section.keeps.iter().map(|&other| Node::Section(index, other)));
                    let names = section.names.iter().map(|&it| Node::Name(table.names.of(it), it));
                    pending.extend(names);
                }
                Node::Name(name, text) if seen.insert(name) => {
                    let Some(Bound::To(name) | Bound::MadeUp(name) | Bound::Patched(name)) =
                        self.bind(name, text)
                    else {
                        continue;
                    };
                    let slot = table.slot(name);
                    let Some(symbol) = table.definition(slot) else { continue };
                    let owner = slot.owner();
                    reached.insert(owner);
                    let home = homes.get(&(owner, symbol.name));
                    pending.extend(home.map(|&at| Node::Section(owner, at)));
                }
                _ => {}
            }
        }
        reached
    }
}
