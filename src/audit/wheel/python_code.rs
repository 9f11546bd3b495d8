//! What a wheel's Python code has loaded by the time that one of its binaries is.

use crate::catalog::{Catalog, folder_of};
use crate::input::python::{ModuleName, Source};
use crate::model::{Binary, ends_in, file_name};
use foldhash::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub struct PythonCode<'s, 'a> {
    catalog: &'s Catalog<'a>,
    wheel: &'s Path,
    /// Each with its folder.
    modules: HashMap<ModuleName, (PathBuf, Source)>,
}

impl<'s, 'a> PythonCode<'s, 'a> {
    pub fn read(catalog: &'s Catalog<'a>, wheel: &'s Path) -> Self {
        let parse = |path: &Path, text: &str| {
            let folder = path.parent().unwrap_or(path);
            (module_name(path), (folder.to_owned(), Source::parse(text, &parts(folder))))
        };
        // A file that cannot be read is no evidence, so it can only leave a fault standing.
        let read = catalog.files.package_texts(wheel, |path| ends_in(path, &["py"]), parse);
        Self { catalog, wheel, modules: read.into_iter().flatten().collect() }
    }

    /// Where it is installed, from `site-packages`.
    fn place(&self, binary: &Binary) -> PathBuf {
        self.catalog.files.way(self.wheel, &binary.path).unwrap_or_default()
    }

    pub fn name_of(&self, extension: &Binary) -> ModuleName {
        module_name(&self.place(extension))
    }

    pub fn loads_globally(&self) -> bool {
        self.modules.values().any(|(_, source)| source.is_global)
    }

    /// The modules that seem to load `library` by hand.
    pub fn loaders_of(&self, library: &Binary) -> Vec<&ModuleName> {
        let (folder, file) = (file_name(folder_of(&library.path)), library.name());
        let loaders = self.modules.iter().filter(|(_, (_, source))| source.loads(&folder, &file));
        loaders.map(|(name, _)| name).collect()
    }

    pub fn adds_folder_of(&self, dll: &Binary) -> bool {
        let place = self.place(dll);
        let name = file_name(folder_of(&place));
        self.modules.values().any(|(folder, source)| {
            source.adds_folder(&name) || source.adds_own_folder() && place.parent() == Some(folder)
        })
    }

    /// Only its own name is compared, since a package may extend its `__path__`.
    pub fn is_imported(&self, extension: &Binary) -> bool {
        let own = self.name_of(extension).pop();
        let mut imports = self.modules.values().flat_map(|(_, source)| &source.imports);
        imports.any(|name| name.last() == own.as_ref())
    }

    pub fn import_of(&self, extension: &Binary) -> Import<'_> {
        let target = self.name_of(extension);
        let packages = (1..target.len())
            .rev()
            .filter_map(|length| self.modules.get_key_value(&target[..length]));
        let mut pending: Vec<&[String]> = packages.map(|(name, _)| &name[..]).collect();
        let mut before = HashSet::default();
        while let Some(name) = pending.pop() {
            if name == target {
                return Import { before, wrappers: None };
            }
            if before.insert(name)
                && let Some((_, source)) = self.modules.get(name)
            {
                pending.extend(source.imports.iter().rev().flat_map(|name| with_packages(name)));
            }
        }
        let wraps = |source: &Source| source.imports.iter().any(|name| name.starts_with(&target));
        let wrappers = self.modules.iter().filter(|(_, (_, source))| wraps(source));
        let wrappers = wrappers.flat_map(|(name, (_, source))| source.imports.iter().chain([name]));
        Import { before, wrappers: Some(wrappers.flat_map(|name| with_packages(name)).collect()) }
    }
}

/// What `import a.b.extension` runs first.
pub struct Import<'c> {
    /// The modules that its packages import before they come to it.
    pub before: HashSet<&'c [String]>,
    /// If they never do: the modules that import it, and what else those import.
    pub wrappers: Option<HashSet<&'c [String]>>,
}

impl Import<'_> {
    pub fn may_run(&self, module: &[String]) -> bool {
        self.before.contains(module)
            || self.wrappers.as_ref().is_some_and(|all| all.contains(module))
    }
}

/// `a.b.c`, `a.b`, `a`
fn with_packages(name: &[String]) -> impl Iterator<Item = &[String]> {
    (1..=name.len()).rev().map(|length| &name[..length])
}

fn parts(path: &Path) -> ModuleName {
    path.iter().map(|part| part.to_string_lossy().into_owned()).collect()
}

fn module_name(path: &Path) -> ModuleName {
    let mut name = parts(path);
    let file = name.pop().unwrap_or_default();
    name.extend(file.split('.').next().filter(|stem| *stem != "__init__").map(str::to_owned));
    name
}
