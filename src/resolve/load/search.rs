//! One search for one library, and its record of the places tried.

use super::{Loader, is_loadable};
use crate::catalog::{folder_of, path_from};
use crate::model::{Binary, Error, MissingLibrary, Platform, Reason, SearchedPath, Via, text};
use std::path::{Path, PathBuf};

pub struct Search<'l, 'c, 'a> {
    pub loader: &'l Loader<'c, 'a>,
    pub name: &'l [u8],
    platform: Platform,
    found: Vec<(Binary<'a>, Via)>,
    /// How many copies to find before stopping.
    wanted: usize,
    record: MissingLibrary,
}

impl<'l, 'c, 'a> Search<'l, 'c, 'a> {
    pub fn new(loader: &'l Loader<'c, 'a>, name: &'l [u8], platform: Platform) -> Self {
        let record = MissingLibrary::new(text(name).into_owned(), Vec::new());
        Self { loader, name, platform, found: Vec::new(), wanted: 1, record }
    }

    /// Goes on past the first copy, to learn which others it hides.
    pub fn exhaustive(self) -> Self {
        Self { wanted: usize::MAX, ..self }
    }

    pub fn copies(self) -> Vec<(Binary<'a>, Via)> {
        self.found
    }

    pub fn is_over(&self) -> bool {
        self.found.len() >= self.wanted || self.record.obstacle.is_some()
    }

    /// Notes `place` as sought, and tries the files that it leads to, unless the search is over.
    pub fn try_place<F>(&mut self, place: &Path, via: Via, files: impl FnOnce(&Path) -> F)
    where
        F: IntoIterator<Item = PathBuf>,
    {
        if self.is_over() {
            return;
        }
        let tidy = || self.loader.catalog.files.tidy(place);
        let sought = SearchedPath { path: self.loader.tidied.get_or(place, tidy), via };
        for file in files(&sought.path) {
            self.try_file(&file, via);
            if self.is_over() {
                break;
            }
        }
        if !self.record.sought.contains(&sought) {
            self.record.sought.push(sought);
        }
    }

    pub fn try_folder(&mut self, folder: &Path, via: Via) {
        let name = path_from(self.name);
        self.try_place(folder, via, |folder| [folder.join(name)]);
    }

    /// The loader passes over a library for another machine, but stops at any other bad file.
    fn try_file(&mut self, path: &Path, via: Via) {
        let path = path.strip_prefix(".").unwrap_or(path);
        match self.loader.catalog.binary(path) {
            Ok(binary) if !binary.platform.fits(self.platform) => {
                self.record.unfit.push((path.to_owned(), binary.platform));
            }
            Ok(binary) if is_loadable(&binary) => self.found.push((binary, via)),
            Ok(_) => {
                self.record.obstacle =
                    Some(Reason::Usage("is not a shared library".into()).at(path));
            }
            Err(Error { reason: Reason::Absent | Reason::Unreadable(_), .. }) => {}
            Err(error) => self.record.obstacle = Some(error),
        }
    }

    pub fn finish(self) -> Result<(Binary<'a>, Via), Box<MissingLibrary>> {
        self.found.into_iter().next().ok_or_else(|| self.record.into())
    }
}

/// `text` with `$TOKEN` and `${TOKEN}` replaced.
pub fn replace_token(text: &str, token: &str, value: &str) -> String {
    let plain = format!("${token}");
    let text = text.replace(&format!("${{{token}}}"), &format!("{plain}\0"));
    let mut parts = text.split(&plain);
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        // `$ORIGINAL` is another word.
        let goes_on = part.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        replaced += if goes_on { &plain } else { value };
        replaced += part.strip_prefix('\0').unwrap_or(part);
    }
    replaced
}

/// One entry of a search path that belongs to the file at `owner`.
pub fn expand_origin(entry: &str, owner: &Path) -> PathBuf {
    replace_token(entry, "ORIGIN", &folder_of(owner).to_string_lossy()).into()
}
