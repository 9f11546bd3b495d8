//! Which of a link's definitions its output exports, and at what version.

use super::plan::OutputKind;
use super::table::{Definer, Slot, Table, Use};
use crate::catalog::Catalog;
use crate::model::{Key, Reason, Result, SyntaxError, Visibility, file_name, text};
use crate::names::demangle;
use crate::read::script::{VersionNode, VersionPattern, read_versions};
use foldhash::HashMap;
use globset::{Glob, GlobSet};
use std::borrow::Cow;
use std::iter::repeat;
use std::path::Path;
use std::sync::Arc;

/// Patterns, each with a value. An exact name beats a glob, which beats `*`; then the first wins.
pub struct Matcher<T> {
    /// For mangled names, then for demangled ones.
    languages: [Patterns<T>; 2],
    rest: Option<T>,
}

struct Patterns<T> {
    exact: HashMap<String, T>,
    globs: GlobSet,
    values: Vec<T>,
}

impl<T: Copy> Matcher<T> {
    pub fn new<'p>(
        patterns: impl Iterator<Item = (&'p VersionPattern, T)> + Clone,
    ) -> Result<Self> {
        let invalid = |error: globset::Error| {
            Reason::damaged(error.kind()).about(error.glob().unwrap_or("a pattern"))
        };
        let is_rest =
            |pattern: &VersionPattern| pattern.is_glob && pattern.text == "*" && !pattern.demangled;
        let language = |demangled| -> Result<Patterns<T>> {
            let (mut exact, mut globs, mut values) =
                (HashMap::default(), GlobSet::builder(), Vec::new());
            let own = patterns.clone().filter(|p| p.0.demangled == demangled && !is_rest(p.0));
            for (pattern, value) in own {
                if pattern.is_glob {
                    globs.add(Glob::new(&pattern.text).map_err(invalid)?);
                    values.push(value);
                } else {
                    exact.entry(pattern.text.clone()).or_insert(value);
                }
            }
            Ok(Patterns { exact, globs: globs.build().map_err(invalid)?, values })
        };
        let rest = patterns.clone().find(|pattern| is_rest(pattern.0)).map(|pattern| pattern.1);
        Ok(Self { languages: [language(false)?, language(true)?], rest })
    }

    pub fn get(&self, name: &[u8]) -> Option<T> {
        let cxx = &self.languages[1];
        let demangled =
            if cxx.exact.is_empty() && cxx.values.is_empty() { "".into() } else { demangle(name) };
        let spellings = [text(name), demangled];
        let both = || self.languages.iter().zip(&spellings);
        let glob = |(patterns, name): (&Patterns<T>, &Cow<str>)| {
            patterns.values.first()?;
            Some(patterns.values[patterns.globs.matches(name.as_ref()).into_iter().min()?])
        };
        both()
            .find_map(|(patterns, name)| patterns.exact.get(name.as_ref()).copied())
            .or_else(|| both().find_map(glob))
            .or(self.rest)
    }
}

impl Matcher<()> {
    pub fn of(patterns: &[String]) -> Result<Self> {
        let patterns: Vec<_> =
            patterns.iter().map(|pattern| VersionPattern::plain(pattern)).collect();
        Self::new(patterns.iter().map(|pattern| (pattern, ())))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Local,
    /// With the position of its node in the version script, if one names it.
    Global(Option<usize>),
}

pub struct Exports {
    pub nodes: Vec<VersionNode>,
    pub errors: Vec<(Arc<Path>, SyntaxError)>,
    scopes: Matcher<Scope>,
    listed: Matcher<()>,
    has_list: bool,
}

impl Exports {
    pub fn read(table: &Table, catalog: &Catalog) -> Result<Self> {
        let options = &table.plan.options;
        let mut errors = Vec::new();
        let mut read = |name: &String, counts: fn(&SyntaxError) -> bool| -> Result<_> {
            let path: Arc<Path> = table.plan.path(name).into();
            let script = read_versions(catalog.bytes(&path)?).map_err(|reason| reason.at(&path))?;
            errors.extend(
                script.errors.into_iter().filter(counts).map(|error| (path.clone(), error)),
            );
            Ok(script.nodes)
        };
        let mut nodes = table.inputs.scripted.versions.clone();
        for script in &options.version_scripts {
            nodes.extend(read(script, |_| true)?);
        }
        let mut listed: Vec<_> =
            options.exported.iter().map(|name| VersionPattern::plain(name)).collect();
        for list in &options.dynamic_lists {
            let nodes = read(list, |error| {
                matches!(error, SyntaxError::Semicolon | SyntaxError::NotPlainText)
            })?;
            listed.extend(nodes.into_iter().flat_map(|node| node.global));
        }
        let global = nodes.iter().enumerate();
        let global =
            global.flat_map(|(at, n)| n.global.iter().zip(repeat(Scope::Global(Some(at)))));
        let local = nodes.iter().flat_map(|node| &node.local).zip(repeat(Scope::Local));
        let (scopes, has_list) = (Matcher::new(global.chain(local))?, !listed.is_empty());
        let listed = Matcher::new(listed.iter().zip(repeat(())))?;
        Ok(Self { scopes, listed, has_list, errors, nodes })
    }

    /// Whether anything outside the output could see a name that the output defines.
    pub fn scope(&self, table: &Table, slot: Slot, name: &[u8]) -> Scope {
        let excluded = &table.plan.options.exclude_libs;
        let is_excluded = || {
            let owner = table.binary(slot.owner());
            let file = file_name(&owner.path);
            let names = |lib: &String| lib == "ALL" || *lib == file || format!("{lib}.a") == file;
            owner.member.is_some() && excluded.iter().any(names)
        };
        if slot.visibility == Visibility::Hidden
            || (slot.definer != Definer::Script && !excluded.is_empty() && is_excluded())
        {
            return Scope::Local;
        }
        let has_own_version = table.definition(slot).is_some_and(|symbol| symbol.version.index > 1);
        self.scopes.get(name).filter(|_| !has_own_version).unwrap_or(Scope::Global(None))
    }

    /// Whether the output exports more than what its libraries refer to.
    pub fn is_wide(&self, table: &Table) -> bool {
        table.plan.options.kind != OutputKind::Program
            || table.plan.options.export_dynamic
            || self.has_list
    }

    /// Whether a name that is not local goes into the dynamic symbol table.
    pub fn is_dynamic(&self, table: &Table, slot: Slot, name: &[u8]) -> bool {
        let options = &table.plan.options;
        options.kind != OutputKind::Program
            || options.export_dynamic
            || slot.by_libraries != Use::None
            || self.listed.get(name).is_some()
    }

    /// A program also exports what it defines in a library's stead, for that library to use.
    pub fn interposes(table: &Table, name: &[u8]) -> bool {
        let key = Key::new(name);
        table.resolution.binaries().any(|binary| binary.is_linked() && binary.definitions.has(key))
    }
}
