//! Every package of an installation, and which one owns each shared library.

use super::installation::Installation;

use super::package::{Dependency, Package, PackageFile, is_library, key};
use super::{conda, dist_info};
use crate::catalog::{Catalog, Files, folder_of};
use crate::model::{Error, PackageChange, Remedy, ends_in, file_name};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

pub struct Packages<'c, 'a> {
    pub installation: Installation<'a>,
    pub all: Vec<Package>,
    /// Damaged metadata, and folders that cannot be read.
    pub holes: Vec<Error>,
    files: &'c Files,
    /// By [`identity`], the packages that recorded or hold a file, with the hash that each gave.
    owners: HashMap<PathBuf, Vec<(usize, String)>>,
}

/// The file itself may be a link into an installer's cache, so only its folder is resolved.
fn identity(files: &Files, path: &Path) -> PathBuf {
    let folder = folder_of(path);
    files.real_path(folder).unwrap_or(folder.to_owned()).join(path.file_name().unwrap_or_default())
}

impl<'c, 'a> Packages<'c, 'a> {
    pub fn read(catalog: &'c Catalog<'a>, installation: Installation<'a>) -> Self {
        let (files, (all, holes, owners)) = (&catalog.files, Default::default());
        let mut packages = Self { installation, all, holes, files, owners };
        packages.read_metadata(catalog);
        let recorded = packages.all.par_iter().enumerate().flat_map_iter(|(at, package)| {
            package
                .recorded
                .iter()
                .map(move |(path, hash)| (identity(files, path), (at, hash.clone())))
        });
        packages.owners =
            recorded.collect::<Vec<_>>().into_iter().into_group_map().into_iter().collect();
        packages.find_files();
        packages
    }

    fn read_metadata(&mut self, catalog: &Catalog) {
        let of = &self.installation;
        let mut records = catalog.list(&of.prefix.join("conda-meta"), 1);
        records.retain(|path| ends_in(path, &["json"]));
        let records: Vec<_> =
            records.par_iter().map(|path| conda::read(&of.prefix, path)).collect();
        let mut by_conda = HashMap::default();
        for record in records {
            let Ok((package, infos)) = record.map_err(|error| self.holes.push(error)) else {
                continue;
            };
            by_conda.extend(infos.iter().map(|info| (file_name(info), self.all.len())));
            self.all.push(package);
        }
        for site in &of.sites {
            let mut infos = self.files.subfolders(site);
            infos.retain(|folder| ends_in(folder, &["dist-info", "egg-info"]));
            let read: Vec<_> =
                infos.par_iter().map(|info| dist_info::read(site, info, of)).collect();
            for (info, (package, holes)) in infos.iter().zip(read) {
                self.holes.extend(holes);
                match by_conda.get(&file_name(info)) {
                    Some(&at) => {
                        self.all[at].keys.extend(package.keys);
                        self.all[at].modules.extend(package.modules);
                    }
                    None => self.all.push(package),
                }
            }
        }
    }

    /// The folders are walked, since records may be absent or stale.
    fn find_files(&mut self) {
        let (files, of) = (self.files, &self.installation);
        let sources = of.source_folders.iter().flat_map(|folder| dist_info::modules_in(folder));
        let modules = self.all.iter().flat_map(|package| package.modules.clone());
        let redirected =
            modules.filter(|(_, path)| !of.sites.iter().any(|site| folder_of(path) == site));
        let installed = of.sites.iter().flat_map(|site| {
            let tops = site.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let tops = tops.filter(|path| is_library(path) || path.is_dir()).sorted();
            tops.map(|path| (file_name(&path), path))
        });
        let redirected =
            sources.chain(redirected).flat_map(|(name, path)| spellings(files, &name, &path));
        // An earlier folder's package hides a later one's, unless it is a mere namespace.
        let mut taken = HashSet::default();
        let is_visible = |(name, path): &(String, PathBuf)| match path.join("__init__.py").exists()
        {
            true => taken.insert(name.clone()),
            false => !taken.contains(name),
        };
        let tops = redirected.chain(installed).filter(is_visible).collect_vec();
        let walk = |(name, top): &(String, PathBuf)| {
            let depth = if files.is_folder(top) { usize::MAX } else { 0 };
            let paths = if depth > 0 { files.walk(top, depth) } else { vec![Ok(top.clone())] };
            let within = |path: PathBuf| {
                let inner = path.strip_prefix(files.tidy(top)).into_iter().flatten();
                let start = if depth > 0 && !name.ends_with("libs") {
                    name.replace('.', "/")
                } else {
                    name.clone()
                };
                let relative = Path::new(&start).iter().chain(inner).collect();
                (identity(files, &path), PackageFile { path, relative })
            };
            paths.into_iter().filter_ok(|path| is_library(path)).map_ok(within).collect_vec()
        };
        for file in tops.par_iter().flat_map_iter(walk).collect::<Vec<_>>() {
            match file {
                Ok((identity, file)) => self.add(identity, file),
                Err(error) => self.holes.push(error),
            }
        }
    }

    /// A file that nothing recorded goes by its top folder, or is a package of that name.
    fn add(&mut self, identity: PathBuf, file: PackageFile) {
        let top = file.relative.iter().next().unwrap_or_default().to_string_lossy();
        let top = top.split('.').next().unwrap_or_default();
        let recorded = self.owners.get(&identity).and_then(|owners| Some(owners.last()?.0));
        let owner = recorded.or_else(|| self.importable(top).next()).unwrap_or_else(|| {
            let modules = vec![(top.to_owned(), file.import_folder().join(top))];
            let (name, keys) = (top.to_owned(), vec![key(top)]);
            self.all.push(Package { name, keys, modules, is_editable: true, ..Package::default() });
            self.all.len() - 1
        });
        self.owners.entry(identity).or_insert_with(|| vec![(owner, String::new())]);
        self.all[owner].files.push(file);
    }

    pub fn owner(&self, path: &Path) -> Option<usize> {
        Some(self.owners.get(&identity(self.files, path))?.last()?.0)
    }

    /// The packages that a top-level module is from. A namespace, such as `nvidia`, has several.
    pub fn importable<'s>(&'s self, module: &'s str) -> impl Iterator<Item = usize> + 's {
        self.all.iter().positions(move |package| package.modules.iter().any(|own| own.0 == module))
    }

    pub fn installed(&self, dependency: &Dependency) -> Option<usize> {
        let key = key(&dependency.name);
        self.all.iter().position(|package| package.keys.contains(&key))
    }

    /// The files that several packages recorded, and that are not known to be the same in all.
    pub fn contested(&self) -> impl Iterator<Item = (&Path, Vec<usize>)> {
        let differs = |owners: &[(usize, String)]| {
            !owners.iter().map(|owner| owner.0).all_equal()
                && owners.iter().any(|owner| owner.1.is_empty() || owner.1 != owners[0].1)
        };
        let contested = self.owners.iter().filter(move |(_, owners)| differs(owners));
        contested
            .map(|(path, owners)| (&**path, owners.iter().map(|owner| owner.0).collect()))
            .sorted()
    }

    /// `change`, with the command of the installer that `package` came from.
    pub fn remedy(&self, package: &Package, change: PackageChange) -> Remedy {
        Remedy::Packages(vec![package.installer.step(change, &self.installation)])
    }

    pub fn reinstall(&self, package: &Package) -> Remedy {
        self.remedy(package, package.reinstall())
    }
}

/// A module's folder, or else the files that are it under any ending.
fn spellings(files: &Files, name: &str, path: &Path) -> Vec<(String, PathBuf)> {
    if files.is_folder(path) {
        return vec![(name.to_owned(), path.to_owned())];
    }
    let start = format!("{}.", file_name(path));
    let beside =
        files.walk(folder_of(path), 1).into_iter().flatten().map(|path| (file_name(&path), path));
    beside.filter(|(name, _)| name.starts_with(&start)).collect()
}
