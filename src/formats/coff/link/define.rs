//! How a COFF module's definitions enter the symbol table.

use super::rules;
use crate::model::{Binding, Kind, ModuleIndex, State, Symbol};
use crate::resolve::link::table::{Definer, Table};
use foldhash::HashSet;

/// A weak external is no definition, a DLL has only those that stubs are made for, and a COMDAT
/// gives way only to another.
pub fn define(table: &mut Table, index: ModuleIndex) {
    let names = table.parts[index].names.clone();
    let module = &names.module;
    let aliases: HashSet<&[u8]> = module.aliases().iter().map(|alias| alias.name).collect();
    let is_stub = module.stub().is_some() && rules::of(table.plan.linker).imports_yield;
    for (position, name) in names.all_definitions().filter(|_| !module.is_linked()) {
        let symbol = &module.definitions.all()[position as usize];
        if symbol.is_weak() && aliases.contains(symbol.name) {
            continue;
        }
        let definer = match (symbol.state, symbol.binding, module.kind) {
            _ if is_stub => Definer::Library,
            (State::Common, ..) => Definer::Common,
            (_, Binding::Weak, Kind::Lto(_)) => Definer::Weak,
            _ => Definer::Strong,
        };
        let held = table.slot(name);
        let repeats = || symbol.is_weak() && table.definition(held).is_some_and(Symbol::is_weak);
        let clashes = match definer {
            Definer::Library => !held.is_undefined(),
            _ => definer == Definer::Strong && held.definer == definer && !repeats(),
        };
        if clashes {
            table.clash(held, index, position);
        } else if definer > held.definer {
            table.slot_mut(name).bind(definer, index, position);
        }
    }
}
