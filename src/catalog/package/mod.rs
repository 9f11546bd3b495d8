//! Wheels and zip files as folders: `dist/a.whl/a/lib.so` is a path like any other.

mod layout;
mod zip;

pub use zip::{is_pure_wheel, is_wheel};

use super::files::MAX_LINKS;
use crate::model::{Memo, Reason};
use crate::read::Reader;
use layout::Installed;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use zip::{Member, Package, Shared, is_zip};

/// A package, and the path that it was reached by.
#[derive(Clone)]
struct Mounted {
    path: PathBuf,
    real: PathBuf,
    package: Arc<Package>,
}

pub struct Packages {
    reader: Reader,
    /// By real path.
    opened: Memo<PathBuf, Result<Arc<Package>, Reason>>,
    /// Those that lie side by side, so that a path from one reaches the members of the others.
    installed: RwLock<Vec<Mounted>>,
    any: AtomicBool,
}

/// A place inside a package, or inside one that is installed beside it.
pub struct Inside {
    /// The package that the path led into, then those beside it.
    visible: Vec<Mounted>,
    place: Installed,
}

/// A member, and the package that holds it.
pub struct Found<'i> {
    holder: &'i Mounted,
    member: &'i Member,
}

/// Whether this is how the system answers for a path that leads through a file.
pub fn may_be_packaged(error: &io::Error) -> bool {
    error.kind() == ErrorKind::NotADirectory || !cfg!(unix)
}

impl Packages {
    pub fn new(reader: Reader) -> Self {
        let (opened, installed, any) = Default::default();
        Self { reader, opened, installed, any }
    }

    fn mount(&self, path: &Path) -> Result<Mounted, Reason> {
        let real = fs::canonicalize(path)?;
        self.any.store(true, Ordering::Relaxed);
        let package =
            self.opened.get_or(&real, || Package::open(path, self.reader).map(Arc::new))?;
        Ok(Mounted { path: path.to_owned(), real, package })
    }

    /// A package that cannot be opened is left out here, and reported when it is walked.
    pub fn install(&self, path: &Path) {
        let Some(Ok(mounted)) = is_zip(path).then(|| self.mount(path)) else { return };
        let mut installed = self.installed.write().unwrap_or_else(PoisonError::into_inner);
        // In order of path, whichever thread came first.
        if let Err(at) = installed.binary_search_by(|other| other.real.cmp(&mounted.real)) {
            installed.insert(at, mounted);
        }
    }

    /// Like `enter`, for questions that are asked often and only about paths already met. It costs
    /// nothing in an audit without packages.
    pub fn known(&self, path: &Path) -> Option<Inside> {
        self.any.load(Ordering::Relaxed).then(|| self.enter(path)?.ok())?
    }

    /// Where `path` leads, if that is through a zip file. The file itself is its own top folder.
    pub fn enter(&self, path: &Path) -> Option<Result<Inside, Reason>> {
        if fs::metadata(path).is_err_and(|error| !may_be_packaged(&error)) {
            return None;
        }
        // `join("")` and `join(".")` leave an ending that only a folder can have.
        let path: PathBuf = path.components().collect();
        let root =
            path.ancestors().find(|ancestor| ancestor.exists()).filter(|root| is_zip(root))?;
        Some(self.mount(root).and_then(|own| {
            let within = path.strip_prefix(root).unwrap_or(&path);
            let place = Installed::of(within, own.package.data.as_deref()).ok_or(Reason::Absent)?;
            let installed = self.installed.read().unwrap_or_else(PoisonError::into_inner);
            let others = installed.iter().filter(|other| other.real != own.real);
            let mut visible: Vec<_> = others.cloned().collect();
            visible.insert(0, own);
            Ok(Inside { visible, place })
        }))
    }
}

impl Inside {
    fn at(&self, place: &Installed) -> Option<Found<'_>> {
        let member = |holder| Some(Found { holder, member: holder.package.members.get(place)? });
        self.visible.iter().find_map(|holder: &Mounted| member(holder))
    }

    /// The place through every link, those to folders included.
    fn resolved(&self) -> Option<Installed> {
        let mut place = self.place.clone();
        for _ in 0..MAX_LINKS {
            let link = place.0.ancestors().find_map(|link| {
                let target = self.at(&Installed(link.to_owned()))?.member.link.as_ref()?;
                Some((link.parent()?, target.join(place.0.strip_prefix(link).ok()?)))
            });
            let Some((folder, target)) = link else { return Some(place) };
            place = Installed(folder.to_owned()).join(&target)?;
        }
        None
    }

    pub fn file(&self) -> Result<Found<'_>, Reason> {
        let found = self.resolved().and_then(|place| self.at(&place));
        found.ok_or_else(|| if self.is_folder() { Reason::Folder } else { Reason::Absent })
    }

    pub fn is_link(&self) -> bool {
        self.at(&self.place).is_some_and(|found| found.member.link.is_some())
    }

    /// Only folders with a binary somewhere below them are known.
    pub fn is_folder(&self) -> bool {
        let Some(place) = self.resolved() else { return false };
        place.is_top() || self.visible.iter().any(|holder| below(holder, &place).next().is_some())
    }

    /// The members of the path's own package, down to `depth` levels. From the top, that includes
    /// those that are installed elsewhere.
    pub fn walk(&self, depth: usize) -> Vec<PathBuf> {
        let own = &self.visible[0];
        let spell = |member: &Member| own.path.join(&member.name);
        let Some(place) = self.resolved() else { return Vec::new() };
        if depth == usize::MAX && place.is_top() {
            return own.package.members.values().map(spell).collect();
        }
        let near = below(own, &place).filter(|(levels, _)| *levels <= depth);
        near.map(|(_, member)| spell(member)).collect()
    }

    /// The path without `..`, and by way of the package that really holds what it names.
    pub fn tidy(&self) -> PathBuf {
        if let Some(found) = self.at(&self.place) {
            return found.holder.path.join(&found.member.name);
        }
        let holder = self.visible.iter().find(|holder| below(holder, &self.place).next().is_some());
        let path = holder.unwrap_or(&self.visible[0]).path.join(self.place.seen_from_top());
        path.components().collect()
    }

    /// The absolute path, through every link.
    pub fn real_path(&self) -> Option<PathBuf> {
        match self.file() {
            Ok(found) => Some(found.holder.real.join(&found.member.name)),
            Err(Reason::Folder) => {
                Some(self.visible[0].real.join(self.resolved()?.seen_from_top()))
            }
            Err(_) => None,
        }
    }

    /// Its path within the environment that all packages are installed into.
    pub fn installed_path(&self) -> &Path {
        &self.place.0
    }
}

/// The members under `folder`, each with how many levels down it is.
fn below<'m>(
    holder: &'m Mounted,
    folder: &'m Installed,
) -> impl Iterator<Item = (usize, &'m Member)> {
    let members = holder.package.members.range(folder.clone()..);
    let within = members.map_while(|(place, member)| {
        Some((place.0.strip_prefix(&folder.0).ok()?.components().count(), member))
    });
    within.filter(|(levels, _)| *levels > 0)
}

impl Found<'_> {
    /// The package's real path, and the member's position in it.
    pub fn id(&self) -> (PathBuf, usize) {
        (self.holder.real.clone(), self.member.index)
    }

    pub fn content(&self) -> Result<Shared, Reason> {
        self.holder.package.content(self.member)
    }
}
