//! The search for `-lNAME`.

use super::coff::library_names;
use super::coff::options::MingwOptions;
use super::plan::{Linker, Plan};
use crate::catalog::Catalog;
use crate::model::{Format, MissingLibrary, Platform, Result, SearchedPath, Via, Words};
use crate::read::Contents;
use crate::read::script::Command;
use crate::resolve::windows::mingw_folder;
use itertools::Itertools;
use std::path::PathBuf;

pub struct Folder {
    pub path: PathBuf,
    pub via: Via,
    /// The user's `-L`, if it is theirs.
    pub words: Option<Words>,
}

pub struct Folders {
    pub list: Vec<Folder>,
    platform: Option<Platform>,

    skips_unfit: bool,
    /// MinGW's options, if its names for libraries apply.
    mingw: Option<MingwOptions>,
}

pub struct Found<'a> {
    pub path: PathBuf,
    pub contents: Result<Contents<'a>>,
}

impl<'a> Found<'a> {
    pub fn at(catalog: &Catalog<'a>, path: PathBuf) -> Self {
        Self { contents: catalog.open(&path), path }
    }
}

pub fn platform_of(contents: &Contents) -> Option<Platform> {
    match contents {
        Contents::Module(module) => Some(module.platform),
        Contents::Archive(archive) => {
            archive.members.iter().find_map(|m| Some(m.module.as_ref().ok()?.platform))
        }
        Contents::Script(_) => None,
    }
}

/// The folders that a linker has built in.
pub fn default_folders(plan: &Plan, platform: Platform) -> Vec<PathBuf> {
    let roots: &[&str] = match plan.linker {
        _ if plan.options.no_default_folders => &[],
        Linker::Bfd => &["/usr/local", "", "/usr"],
        Linker::Gold => &["", "/usr"],
        _ => &[],
    };
    if platform.format == Format::Coff {
        return roots.iter().take(1).map(|_| plan.in_sysroot(&mingw_folder(platform))).collect();
    }
    let names = platform.library_folders();
    let folders = names.cartesian_product(roots).map(|(name, root)| format!("{root}/{name}"));
    let cross =
        platform.triples().filter(|_| !roots.is_empty()).map(|triple| format!("/usr/{triple}/lib"));
    folders.chain(cross).map(|folder| plan.in_sysroot(&folder)).collect()
}

impl Folders {
    pub fn new(plan: &Plan, platform: Option<Platform>) -> Self {
        let given = plan.search.iter().map(|folder| Folder {
            path: plan.rooted_path(&folder.path),
            via: if folder.words.is_some() { Via::LinkFolder } else { Via::Default },
            words: folder.words.clone(),
        });
        let defaults = platform.into_iter().flat_map(|platform| default_folders(plan, platform));
        let list =
            given.chain(defaults.map(|path| Folder { path, via: Via::Default, words: None }));
        let list = list.unique_by(|folder| folder.path.clone()).collect();
        let mingw = (plan.is_for_windows() || platform.is_some_and(|p| p.format == Format::Coff))
            .then(|| plan.options.windows.mingw.clone());
        Self { list, platform, skips_unfit: plan.linker.rules().skips_unfit, mingw }
    }

    pub fn add(&mut self, path: PathBuf) {
        self.list.push(Folder { path, via: Via::Default, words: None });
    }

    /// Every file that `-lNAME` could mean, in order, with the folder that holds it.
    pub fn candidates(
        &self,
        catalog: &Catalog,
        name: &str,
        static_only: bool,
    ) -> impl Iterator<Item = (&Folder, PathBuf)> {
        let names = match (name.strip_prefix(':'), &self.mingw) {
            (Some(file), _) => vec![file.to_owned()],
            (None, Some(mingw)) => library_names(name, static_only, mingw.dll_prefix.as_deref()),
            (None, None) if static_only => vec![format!("lib{name}.a")],
            (None, None) => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        };
        let paths = self
            .list
            .iter()
            .cartesian_product(names)
            .map(|(folder, name)| (folder, folder.path.join(name)));
        paths.filter(|(_, path)| catalog.exists(path))
    }

    pub fn library<'a>(
        &self,
        catalog: &Catalog<'a>,
        name: &str,
        static_only: bool,
    ) -> Result<Found<'a>, Box<MissingLibrary>> {
        let mut unfit = Vec::new();
        for (_, path) in self.candidates(catalog, name, static_only) {
            let found = Found::at(catalog, path);
            match found.contents.as_ref().ok().and_then(|contents| self.unfit(catalog, contents)) {
                Some(platform) => unfit.push((found.path, platform)),
                None => return Ok(found),
            }
        }
        let sought = self
            .list
            .iter()
            .filter(|folder| folder.words.is_some() || catalog.has_folder(&folder.path));
        let sought = sought
            .map(|folder| SearchedPath { path: catalog.files.tidy(&folder.path), via: folder.via });
        let (name, sought) = (format!("-l{name}"), sought.unique().collect());
        Err(Box::new(MissingLibrary { unfit, ..MissingLibrary::new(name, sought) }))
    }

    fn unfit(&self, catalog: &Catalog, contents: &Contents) -> Option<Platform> {
        let platform = match contents {
            // A stand-in such as `libc.so` is for the platform of what it names.
            Contents::Script(script) => script.commands.iter().find_map(|command| match command {
                Command::Input(inputs) | Command::Group(inputs) => {
                    platform_of(&catalog.open(inputs.first()?.name.as_ref()).ok()?)
                }
                _ => None,
            }),
            _ => platform_of(contents),
        };
        platform.filter(|platform| {
            self.skips_unfit && self.platform.is_some_and(|wanted| !wanted.fits(*platform))
        })
    }
}
