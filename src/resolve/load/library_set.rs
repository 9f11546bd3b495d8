//! Shared libraries that the user has put at hand, wherever the loader would look.

use super::is_loadable;
use crate::catalog::folder_of;
use crate::model::{Binary, Format, Kind};
use foldhash::{HashMap, HashSet};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precedence {
    /// `check`: the set stands for what will be installed together.
    BeforeSearch,
    /// `link`: the loader's choice counts, and the set only lets the audit go on without one.
    AfterSearch,
}

pub struct LibrarySet<'a> {
    pub precedence: Precedence,
    by_name: HashMap<Vec<u8>, Vec<Binary<'a>>>,
    program_folders: HashSet<PathBuf>,
}

impl<'a> LibrarySet<'a> {
    pub fn new<'b>(binaries: impl Iterator<Item = &'b Binary<'a>>, precedence: Precedence) -> Self
    where
        'a: 'b,
    {
        let mut by_name = HashMap::<_, Vec<_>>::default();
        let mut program_folders = HashSet::default();
        for binary in binaries.filter(|binary| is_loadable(binary)) {
            if binary.kind == Kind::Program {
                program_folders.insert(folder_of(&binary.path).to_owned());
            }
            let file = binary.path.file_name().map(|name| name.as_encoded_bytes());
            let soname = binary.dynamic.soname.filter(|&soname| Some(soname) != file);
            for name in file.into_iter().chain(soname) {
                by_name.entry(key(name, binary)).or_default().push(binary.clone());
            }
        }
        Self { precedence, by_name, program_folders }
    }

    /// Whether `library` is a Windows program, or lies beside one that `plugin` is installed under.
    pub fn is_with_host(&self, library: &Binary, plugin: &Binary) -> bool {
        let folder = folder_of(&library.path);
        let is_under = plugin.path.starts_with(folder) || folder == Path::new(".");
        library.kind == Kind::Program || is_under && self.program_folders.contains(folder)
    }

    /// The copy to take in place of the loader's own choice, if any is to be.
    pub fn substitute(
        &self,
        name: &[u8],
        by: &Binary,
        found: Option<&Binary>,
    ) -> Option<Binary<'a>> {
        let base = name.rsplit(|&byte| byte == b'/').next()?;
        let copies = self.by_name.get(&key(base, by))?;
        let copies = || copies.iter().filter(|copy| copy.platform.fits(by.platform));
        if let Some(found) = found
            && (self.precedence == Precedence::AfterSearch
                || copies().any(|c| c.id() == found.id()))
        {
            return None;
        }
        let shared_parts = |path: &Path| {
            folder_of(path).iter().zip(folder_of(&by.path)).take_while(|(a, b)| a == b).count()
        };
        let misnamed = |path: &Path| path.file_name().is_none_or(|n| n.as_encoded_bytes() != base);
        let nearest =
            copies().min_by_key(|c| (usize::MAX - shared_parts(&c.path), misnamed(&c.path)));
        nearest.cloned()
    }
}

fn key(name: &[u8], binary: &Binary) -> Vec<u8> {
    match binary.platform.format {
        Format::Elf => name.to_vec(),
        Format::Coff => name.to_ascii_lowercase(),
    }
}
