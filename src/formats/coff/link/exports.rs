//! What the output of a link for Windows exports.

use super::check::{Bound, Checker};
use super::requests::Exported;
use crate::formats::coff::runtime::NAMES;
use crate::formats::coff::spelling::{unprefixed, without_size};
use crate::formats::coff::system::LIBRARIES;
use crate::model::coff::{Export, Forward, pointer};
use crate::model::{Binary, ModuleIndex, Symbol, SymbolKind, file_name, text};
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

impl<'a> Checker<'_, '_, 'a> {
    pub fn exported(&self, scopes: &Exports) -> Vec<Entry<'a>> {
        let (table, requests) = (self.table, self.requests);
        let mut entries = Vec::new();
        // What a person wrote says more than the compiler's directive for the same name.
        let is_directive = |asked: &&Exported| asked.source.is_some_and(|root| !root.is_loose);
        for asked in requests.exports.iter().sorted_by_key(is_directive) {
            let definition = match asked.source.and_then(|root| self.bind(root.name, root.text)) {
                Some(Bound::To(name)) => table.definition(table.slot(name)),
                _ => None,
            };
            let kind = definition.map_or(SymbolKind::Unknown, |symbol| symbol.kind);
            let (export, forward) = (asked.export, asked.export.target.and_then(Forward::parse));
            let symbol = requests.spellings.get(asked.symbol).copied().unwrap_or(asked.symbol);
            let name = export.table_name.unwrap_or(export.name);
            entries.push(Entry { export, name, symbol, kind, forward });
        }
        let mingw = &table.plan.options.windows.mingw;
        let by_default = entries.is_empty() && requests.kind == OutputKind::Shared;
        if requests.rules.is_mingw && mingw.export_all.unwrap_or(by_default) {
            entries.extend(table.objects().skip(1).flat_map(|index| self.automatic(index, scopes)));
        }
        let sized =
            entries.iter().filter(|it| mingw.stdcall_aliases && without_size(it.name) != it.name);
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

    fn automatic(&self, index: ModuleIndex, scopes: &Exports) -> Vec<Entry<'a>> {
        let (table, object) = (self.table, self.table.binary(index));
        if is_runtime(object) || object.dll().is_some() {
            return Vec::new();
        }
        let entry = |(id, Symbol { name: symbol, kind, .. })| {
            let (slot, name) = (table.slot(id), unprefixed(symbol, self.requests.machine));
            let pointer = || table.slot(table.names.of(table.arena.keep(pointer(symbol))));
            let is_exported = !slot.is_undefined()
                && slot.owner() == index
                && !is_reserved(name)
                && !self.requests.excluded.contains(name)
                && pointer().is_undefined()
                && scopes.scope(table, slot, name) != Scope::Local;
            let export = Export { name, data: kind != SymbolKind::Function, ..Export::default() };
            is_exported.then_some(Entry { export, name, symbol, kind, forward: None })
        };
        table.parts[index].names.defined().filter_map(entry).collect()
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
