//! The exports that one file lost and gained.

use super::copies::{ExportKind, classify};
use super::exports::{Export, Table};
use super::pair::{Pair, Release};
use crate::formats::HasFormat;
use crate::model::{Binary, Key, Symbol};

#[derive(Default)]
pub struct Changes<'s, 'a> {
    /// Never a copy.
    pub removed: Vec<(Export<'s, 'a>, ExportKind)>,
    pub added: Vec<Export<'s, 'a>>,
    /// Each with the needed library that has it now.
    pub moved: Vec<(Export<'s, 'a>, &'s Binary<'a>)>,
    pub copies_removed: Vec<Export<'s, 'a>>,
    pub copies_added: Vec<Export<'s, 'a>>,
    /// Everything that the new file exports.
    pub now: Table<'s, 'a>,
}

impl<'s, 'a> Changes<'s, 'a> {
    pub fn between(pair: &Pair<'_, 's, 'a>, old: &Release<'s, 'a>, new: &Release<'s, 'a>) -> Self {
        let (before, now) = rayon::join(|| Table::of(pair.old), || Table::of(pair.new));
        let (gone, came) = (before.not_met_by(&now), now.not_met_by(&before));
        let mut changes = Self::default();
        for (kind, export) in classify(&came, &now, new).into_iter().zip(came) {
            let is_copy = kind == ExportKind::Copy;
            if is_copy { &mut changes.copies_added } else { &mut changes.added }.push(export);
        }

        let successor = pair.new.filter(|file| !file.first().properties().binds_imports_to_library);
        let dependencies = successor.map(|file| new.dependencies(file)).unwrap_or_default();
        let moved_to = |export: &Export| {
            let successor = successor?.first();
            dependencies.iter().copied().find(|library| {
                let meets = |symbol: &Symbol| export.is_met_by(library, symbol, successor);
                library.definitions.find(Key::new(export.name()), meets).is_some()
            })
        };
        for (kind, export) in classify(&gone, &before, old).into_iter().zip(gone) {
            if kind == ExportKind::Copy {
                changes.copies_removed.push(export);
            } else if let Some(library) = moved_to(&export) {
                changes.moved.push((export, library));
            } else {
                changes.removed.push((export, kind));
            }
        }
        Self { now, ..changes }
    }
}
