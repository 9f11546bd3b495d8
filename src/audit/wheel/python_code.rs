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

    pub fn loads_by_hand(&self, library: &Binary) -> bool {
        let (folder, file) = (file_name(folder_of(&library.path)), library.name());
        self.modules.values().any(|(_, source)| source.loads(&folder, &file))
    }

    pub fn adds_folder_of(&self, dll: &Binary) -> bool {
        let place = self.place(dll);
        let name = file_name(folder_of(&place));
        self.modules.values().any(|(folder, source)| {
            source.adds_folder(&name) || source.adds_own_folder() && place.parent() == Some(folder)
        })
    }

    /// Whether `sibling` is imported somewhere, and nothing shows that `extension` comes before it.
    /// Only its own name is compared, since a package may extend its `__path__`.
    pub fn may_import_first(&self, sibling: &Binary, extension: &Binary) -> bool {
        let (sibling, target) = (self.name_of(sibling), self.name_of(extension));
        let imports = |name: &ModuleName| self.modules.get(name).map(|(_, source)| &source.imports);
        let is_ordered = self
            .imported_before(extension)
            .iter()
            .filter_map(imports)
            .flatten()
            .any(|name| name.starts_with(&target));
        !is_ordered
            && self
                .modules
                .keys()
                .filter_map(imports)
                .flatten()
                .any(|name| name.last() == sibling.last())
    }

    /// The modules that `import a.b.extension` goes through before it comes to the extension.
    pub fn imported_before(&self, extension: &Binary) -> HashSet<ModuleName> {
        fn with_packages(name: &[String]) -> impl Iterator<Item = &[String]> {
            (1..=name.len()).rev().map(|length| &name[..length])
        }
        let target = self.name_of(extension);
        let (mut seen, mut pending) = (HashSet::default(), Vec::from_iter(with_packages(&target)));
        while let Some(name) = pending.pop().filter(|name| *name != target) {
            if seen.insert(name.to_vec())
                && let Some((_, source)) = self.modules.get(name)
            {
                pending.extend(source.imports.iter().rev().flat_map(|name| with_packages(name)));
            }
        }
        seen
    }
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
