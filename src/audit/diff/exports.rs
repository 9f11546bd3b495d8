//! The exports that one file lost and gained, by the loader's rules for versions.

use super::copies::{Standing, standings};
use super::pair::{File, Pair, Release};
use crate::audit::policy::exports;
use crate::model::{Binary, Format, Key, Symbol, SymbolKind, Visibility, text};
use foldhash::HashMap;
use itertools::Itertools;
use std::fmt;

#[derive(Clone, Copy)]
pub struct Export<'s, 'a> {
    pub holder: &'s Binary<'a>,
    pub symbol: &'s Symbol<'a>,
}

impl<'a> Export<'_, 'a> {
    pub fn name(&self) -> &'a [u8] {
        self.symbol.name
    }

    pub fn version(&self) -> Option<&'a [u8]> {
        version(self.holder, self.symbol)
    }

    /// Whether what was linked against this export can use `symbol` of `holder` in its place.
    /// `successor` is the file that must still define the version.
    fn is_met_by(&self, holder: &Binary, symbol: &Symbol, successor: &Binary) -> bool {
        let by_version = match (self.version(), version(holder, symbol)) {
            (None, _) => !symbol.version.hidden || symbol.version.index <= 2,
            (Some(wanted), found) => {
                let defined = || successor.defined_versions().any(|version| version == wanted);
                found.is_none_or(|found| found == wanted) && (!successor.is_linked() || defined())
            }
        };
        // PE has no such type; it is only guessed from the section.
        let typed = holder.platform.format == Format::Elf;
        let kinds = nature(self.symbol.kind).zip(nature(symbol.kind)).filter(|_| typed);
        by_version && kinds.is_none_or(|(was, is)| was == is)
    }
}

impl fmt::Display for Export<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text(self.name()))?;
        self.version().map_or(Ok(()), |version| write!(f, "@{}", text(version)))
    }
}

fn version<'a>(holder: &Binary<'a>, symbol: &Symbol) -> Option<&'a [u8]> {
    // Index 1 names the file itself.
    holder.version_of(symbol).filter(|_| symbol.version.index > 1).map(|version| version.name)
}

pub fn nature(kind: SymbolKind) -> Option<&'static str> {
    match kind {
        SymbolKind::Function | SymbolKind::Ifunc => Some("a function"),
        SymbolKind::Data => Some("a variable"),
        SymbolKind::Tls => Some("a thread-local variable"),
        SymbolKind::Unknown => None,
    }
}

/// A file's exports, by name.
#[derive(Default)]
pub struct Table<'s, 'a>(HashMap<&'a [u8], Vec<Export<'s, 'a>>>);

impl<'s, 'a> Table<'s, 'a> {
    fn of(file: Option<&File<'s, 'a>>) -> Self {
        let mut table = Self::default();
        for holder in file.map_or(&[][..], |file| file.members) {
            for symbol in exports(holder) {
                table.0.entry(symbol.name).or_default().push(Export { holder, symbol });
            }
        }
        table
    }

    pub fn named(&self, name: &[u8]) -> &[Export<'s, 'a>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// In no order.
    pub fn each(&self) -> impl Iterator<Item = Export<'s, 'a>> {
        self.0.values().flatten().copied()
    }

    /// In no order. The members of an archive may each hold a copy; a strong one stands for them.
    fn distinct(&self) -> impl Iterator<Item = Export<'s, 'a>> {
        self.0.values().flat_map(|copies| {
            let strongest = copies.iter().copied().sorted_by_key(|export| export.symbol.is_weak());
            strongest.unique_by(Export::version)
        })
    }

    /// What this has and `other` cannot stand in for, by name. An archive's hidden names are its
    /// own affair, unless it hides everything, as a static build of a shared library often does.
    fn beyond(&self, other: &Self) -> Vec<Export<'s, 'a>> {
        let is_visible = |export: &Export| export.symbol.visibility != Visibility::Hidden;
        let has_surface = self.each().any(|export| is_visible(&export) && !export.symbol.is_weak());
        let is_met = |export: &Export| {
            other
                .named(export.name())
                .iter()
                .any(|o| export.is_met_by(o.holder, o.symbol, o.holder))
        };
        let beyond = self.distinct().filter(|e| (is_visible(e) || !has_surface) && !is_met(e));
        beyond.sorted_by_key(|export| (export.name(), export.version())).collect()
    }
}

#[derive(Default)]
pub struct Changes<'s, 'a> {
    /// Never a copy.
    pub removed: Vec<(Export<'s, 'a>, Standing)>,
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
        let (gone, came) = (before.beyond(&now), now.beyond(&before));
        let mut changes = Self::default();
        for (standing, export) in standings(&came, &now, new).into_iter().zip(came) {
            let is_copy = standing == Standing::Copy;
            if is_copy { &mut changes.copies_added } else { &mut changes.added }.push(export);
        }
        // An ELF reference binds to any loaded library; a PE import only to the DLL that it names.
        let successor = pair.new.filter(|file| file.first().platform.format == Format::Elf);
        let dependencies = successor.map(|file| new.dependencies(file)).unwrap_or_default();
        let new_home = |export: &Export| {
            let successor = successor?.first();
            dependencies.iter().copied().find(|library| {
                let meets = |symbol: &Symbol| export.is_met_by(library, symbol, successor);
                library.definitions.find(Key::new(export.name()), meets).is_some()
            })
        };
        for (standing, export) in standings(&gone, &before, old).into_iter().zip(gone) {
            if standing == Standing::Copy {
                changes.copies_removed.push(export);
            } else if let Some(library) = new_home(&export) {
                changes.moved.push((export, library));
            } else {
                changes.removed.push((export, standing));
            }
        }
        Self { now, ..changes }
    }
}
