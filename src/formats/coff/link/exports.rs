//! What the output of a link for Windows exports.

use super::verdict::{Bound, Verdict};
use crate::formats::coff::runtime::NAMES;
use crate::formats::coff::spelling::{unprefixed, without_size};
use crate::formats::coff::system::LIBRARIES;
use crate::model::coff::{Export, Forward, pointer};
use crate::model::{Binary, ModuleIndex, SymbolKind, file_name, text};
use crate::resolve::link::exports::{Exports, Scope};
use crate::resolve::link::plan::OutputKind;
use itertools::Itertools;

pub struct Entry<'a> {
    pub export: Export<'a>,
    /// In the export table.
    pub name: &'a [u8],
    /// In the import library.
    pub symbol: &'a [u8],
    pub kind: SymbolKind,
    pub forward: Option<Forward<'a>>,
}

impl<'a> Verdict<'_, '_, 'a> {
    pub fn exported(&self, scopes: &Exports) -> Vec<Entry<'a>> {
        let (table, requests) = (self.table, self.requests);
        let mut entries = Vec::new();
        // What a person wrote says more than the compiler's directive for the same name.
        let asked = requests
            .exports
            .iter()
            .sorted_by_key(|asked| asked.source.is_some_and(|root| !root.is_loose));
        for asked in asked {
            let kind = match asked.source.and_then(|root| self.bind(root.name, root.text)) {
                Some(Bound::To(name)) => {
                    table.definition(table.slot(name)).map(|symbol| symbol.kind)
                }
                _ => None,
            };
            let (export, forward) = (asked.export, asked.export.target.and_then(Forward::parse));
            let symbol = requests.spellings.get(asked.symbol).copied().unwrap_or(asked.symbol);
            let name = export.table_name.unwrap_or(export.name);
            entries.push(Entry {
                export,
                name,
                symbol,
                kind: kind.unwrap_or(SymbolKind::Unknown),
                forward,
            });
        }
        let mingw = &table.plan.options.windows.mingw;
        let by_default = entries.is_empty() && requests.kind == OutputKind::Shared;
        if requests.rules.is_mingw && mingw.export_all.unwrap_or(by_default) {
            entries.extend((1..table.parts.len()).flat_map(|place| self.automatic(place, scopes)));
        }
        let sized = entries
            .iter()
            .filter(|entry| mingw.stdcall_aliases && without_size(entry.name) != entry.name);
        let aliases = sized.map(|entry| {
            let (name, symbol) = (without_size(entry.name), without_size(entry.symbol));
            Entry { name, symbol, export: Export { ordinal: None, ..entry.export }, ..*entry }
        });
        entries.extend(aliases.collect_vec());
        if mingw.kill_at {
            entries.iter_mut().for_each(|entry| entry.name = without_size(entry.name));
        }
        entries.into_iter().unique_by(|entry| entry.name).collect()
    }

    fn automatic(&self, place: ModuleIndex, scopes: &Exports) -> Vec<Entry<'a>> {
        let (table, object) = (self.table, self.table.binary(place));
        if object.is_linked()
            || is_runtime(object)
            || object.coff.as_ref().is_some_and(|f| f.dll.is_some())
        {
            return Vec::new();
        }
        let names = table.parts[place].names.all_definitions();
        let entry = |(position, name): (u32, _)| {
            let (slot, symbol) = (table.slot(name), object.definitions.all()[position as usize]);
            let plain = unprefixed(symbol.name, self.requests.machine);
            let is_exported = !slot.is_undefined()
                && slot.owner as ModuleIndex == place
                && !is_reserved(plain)
                && !self.requests.excluded.contains(plain)
                && table
                    .slot(table.names.of(table.arena.keep(pointer(symbol.name))))
                    .is_undefined()
                && scopes.scope(table, slot, plain) != Scope::Local;
            let export = Export {
                name: plain,
                data: symbol.kind != SymbolKind::Function,
                ..Export::default()
            };
            is_exported.then_some(Entry {
                export,
                name: plain,
                symbol: symbol.name,
                kind: symbol.kind,
                forward: None,
            })
        };
        names.filter_map(entry).collect()
    }
}

fn is_runtime(object: &Binary) -> bool {
    let name = file_name(&object.path);
    LIBRARIES.mingw_runtime_files.contains(name.split('.').next().unwrap_or_default())
}

fn is_reserved(name: &[u8]) -> bool {
    let name = text(without_size(name));
    NAMES.mingw_unexported.contains(&*name)
        || name.ends_with("_iname")
        || name.ends_with("_NULL_THUNK_DATA")
}
