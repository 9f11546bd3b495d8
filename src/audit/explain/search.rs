//! Looks under `--search` for the names in a log, which are only text.

use super::line::stem;
use super::wanted::{self, Wanted};
use crate::catalog::Catalog;
use crate::causes::is_near;
use crate::model::{Binary, Evidence, Kind, Symbol, Visibility, group, text};
use crate::names::{Outline, demangle, readable};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;
use std::path::PathBuf;

/// Comparing spellings is slow, so only this many names get near twins.
const MAX_SPELLINGS: usize = 64;
const MAX_TWINS: usize = 3;

struct Definition {
    /// As [`wanted::key`] spells it.
    key: String,
    file: String,
}

#[derive(Default)]
pub struct Found {
    libraries: Vec<String>,
    /// The definitions that have each identifier, or one much like it.
    by_identifier: HashMap<String, Vec<Definition>>,
    /// The file that defines each key.
    providers: HashMap<String, String>,
}

/// What a name shares with its mangled form: see [`Outline::stem`].
fn stem_of<'w>(name: &'w Wanted) -> &'w str {
    let Some(parts) = &name.parts else { return name.identifier() };
    let template = parts.path.iter().find(|segment| segment.arguments.is_some());
    let last = parts.path.iter().rfind(|segment| !segment.name.starts_with("operator"));
    template.or(last).map_or("", |segment| segment.name.trim_start_matches('~'))
}

fn last_identifier(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// A slip of the pen, or a short suffix such as `_v2`.
fn is_twin(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    is_near(a, b) || (short.len() > 3 && long.strip_prefix(short).is_some_and(|end| end.len() <= 3))
}

impl Found {
    pub fn search(
        catalog: &Catalog,
        folders: &[PathBuf],
        undeclared: &[&str],
        names: &[Wanted],
    ) -> Self {
        if folders.is_empty() {
            return Self::default();
        }
        let identifiers =
            undeclared.iter().map(|name| last_identifier(name)).chain(names.iter().map(stem_of));
        let identifiers = identifiers.unique().collect_vec();
        let exact: HashSet<&str> = identifiers.iter().copied().collect();
        let definitions = |binary: &Binary| {
            let mut found = Vec::new();
            let is_usable =
                |symbol: &&Symbol| symbol.visibility != Visibility::Hidden || !binary.is_linked();
            for symbol in binary.definitions.all().iter().filter(is_usable) {
                let own =
                    text(Outline::of(symbol.name).map_or(symbol.name, |outline| outline.stem));
                let near =
                    identifiers.iter().take(MAX_SPELLINGS).filter(|wanted| is_twin(wanted, &own));
                for identifier in exact.get(&*own).into_iter().chain(near).unique() {
                    let demangled = demangle(symbol.name);
                    let key = wanted::key(&demangled, wanted::parts(&demangled).as_ref());
                    found.push((
                        identifier.to_string(),
                        Definition { key, file: binary.path.display().to_string() },
                    ));
                }
            }
            found
        };
        let mut gathered = catalog.gather(folders);
        gathered.binaries.retain(|binary| binary.kind != Kind::Program);
        gathered.binaries.sort_by_key(|binary| (!binary.is_linked(), binary.member.is_none()));
        let all: Vec<_> = gathered.binaries.par_iter().flat_map_iter(definitions).collect();
        let files =
            gathered.binaries.iter().chain(&gathered.aliases).map(|binary| &binary.path).dedup();
        Self {
            libraries: files.map(|path| path.display().to_string()).collect(),
            providers: all
                .iter()
                .rev()
                .map(|(_, found)| (found.key.clone(), found.file.clone()))
                .collect(),
            by_identifier: group(all).into_iter().collect(),
        }
    }

    /// The file that defines this very name.
    pub fn provider(&self, name: &Wanted) -> Option<&str> {
        let file = (!self.providers.is_empty()).then(|| self.providers.get(&name.key()))??;
        Some(file)
    }

    fn twins(&self, identifier: &str) -> impl Iterator<Item = &Definition> {
        self.by_identifier.get(identifier).into_iter().flatten().unique_by(|found| &found.key)
    }

    /// The near twins of the names that have no provider.
    pub fn evidence(&self, names: &[&Wanted]) -> Option<Evidence> {
        let stems =
            names.iter().filter(|name| self.provider(name).is_none()).map(|name| stem_of(name));
        let twins = stems.unique().flat_map(|stem| self.twins(stem).take(MAX_TWINS));
        list("names like these under --search", twins.map(Definition::show).unique().collect())
    }

    /// The files that could be the library that was not found.
    pub fn copies(&self, library: &str) -> Option<Evidence> {
        let copies = self.libraries.iter().filter(|path| stem(path) == stem(library));
        list("under --search there is", copies.cloned().collect())
    }

    /// Where the names and their twins are, and what that says to do.
    pub fn about_undeclared(&self, names: &[&str]) -> (Vec<Evidence>, &'static str) {
        let (mut defined, mut near, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        for name in names {
            let identifier = last_identifier(name);
            let is_it = |found: &&Definition| {
                found.key.split(['(', '<']).next().map(last_identifier) == Some(identifier)
            };
            let twins = self
                .twins(identifier)
                .take(MAX_TWINS)
                .map(|twin| format!("{name}: {}", twin.show()))
                .collect_vec();
            match self.twins(identifier).find(is_it) {
                Some(found) => defined.push(found.show()),
                None if twins.is_empty() => absent.push(name.to_string()),
                None => near.extend(twins),
            }
        }
        let advice = match (self.libraries.is_empty(), defined.is_empty()) {
            (true, _) => {
                "include the header that declares them, and check its release; --search DIR looks for them in libraries"
            }
            (_, false) => {
                "a library has them, so include its header, or take the headers from that library's release"
            }
            (_, true) => {
                "no library has them either: check their spelling, or use the release that the code was written for"
            }
        };
        absent.retain(|_| !self.libraries.is_empty());
        let lists = [
            ("defined under --search", defined),
            ("near twins under --search", near),
            ("in no library under --search", absent),
        ];
        (lists.into_iter().filter_map(|(title, items)| list(title, items)).collect(), advice)
    }
}

impl Definition {
    fn show(&self) -> String {
        format!("{} in {}", readable(&self.key), self.file)
    }
}

fn list(title: &str, items: Vec<String>) -> Option<Evidence> {
    (!items.is_empty()).then(|| Evidence::List { title: title.into(), items })
}
