//! Which GPU code a set of files holds, and whether it runs on the required cards.

mod card;
mod judge;

pub use card::{Card, Fit};
pub use judge::{absent, judge, lost};

use super::Audited;
use crate::catalog::Catalog;
use crate::model::{Binary, Error, Kind, Machine, Reason, Results};
use crate::read::fatbin::{Code, Fatbin, Target, fatbins};
use itertools::Itertools;
use rayon::prelude::*;
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The GPU code of one file. An archive's is that of all its members.
pub struct GpuFile {
    pub path: Arc<Path>,
    /// Each with the name of the binary or member that holds it.
    fatbins: Vec<(String, Fatbin)>,
    /// A linked file keeps its relocatable code only as input to a later device link.
    linked: bool,
}

/// How many images there are for each target.
#[derive(Default)]
pub struct Counts(pub BTreeMap<Target, usize>);

/// The files under `paths`, and the GPU code of each.
pub fn inventory<'a>(catalog: &Catalog<'a>, paths: &[PathBuf]) -> (Audited<'a>, Vec<GpuFile>) {
    let gathered = catalog.gather(paths);
    let mut report = Results { holes: gathered.holes, files: gathered.files, ..Results::default() };
    let (cubins, binaries): (Vec<_>, Vec<_>) =
        gathered.binaries.into_iter().partition(|binary| binary.platform.machine == Machine::CUDA);
    // Host code picks among loose cubins by rules of its own.
    let loose = Reason::Unmodelled("a cubin outside a fat binary".into());
    let named = cubins.iter().filter(|cubin| paths.iter().any(|path| *path == *cubin.path));
    report.holes.extend(named.map(|cubin| loose.clone().at(&cubin.path)));
    let files = survey(catalog, &binaries, &mut report.holes);
    (Audited { report, binaries }, files)
}

/// Every file of `binaries`, in order, with or without GPU code.
pub fn survey(catalog: &Catalog, binaries: &[Binary], holes: &mut Vec<Error>) -> Vec<GpuFile> {
    let read: Vec<_> = binaries.par_iter().map(|binary| read(catalog, binary)).collect();
    let mut files = Vec::new();
    for (path, members) in &binaries.iter().zip(read).chunk_by(|(binary, _)| &binary.path) {
        let mut file = GpuFile { path: path.clone(), fatbins: Vec::new(), linked: false };
        for (binary, found) in members {
            file.linked = binary.is_linked();
            match found {
                Ok(found) => file.fatbins.extend(found.into_iter().map(|f| (binary.name(), f))),
                Err(reason) => holes.push(reason.about(binary.label())),
            }
        }
        files.push(file);
    }
    files
}

fn read(catalog: &Catalog, binary: &Binary) -> Result<Vec<Fatbin>, Reason> {
    let found = fatbins(binary.data, catalog.arena)?;
    let registers = || binary.imports.iter().any(|s| s.name.starts_with(b"__cudaRegister"));
    if found.is_empty() && matches!(binary.kind, Kind::Lto(_)) && registers() {
        let what = "its GPU code lies inside the host compiler's LTO IR";
        return Err(Reason::Unmodelled(what.into()));
    }
    Ok(found)
}

impl GpuFile {
    /// The fat binaries that a card will be asked to run.
    fn judged(&self) -> impl Iterator<Item = &(String, Fatbin)> {
        self.fatbins.iter().filter(|(_, f)| !(f.blank || (f.relocatable && self.linked)))
    }

    pub fn has_fatbins(&self) -> bool {
        !self.fatbins.is_empty()
    }

    pub fn has_code(&self) -> bool {
        self.judged().next().is_some()
    }

    /// How the worst of its fat binaries fares, leaving aside those made for particular cards.
    pub fn fit(&self, card: Card) -> Fit {
        let fits = self.judged().map(|(_, fatbin)| card.fit(fatbin));
        fits.filter(|&fit| fit != Fit::OtherCards).min().unwrap_or(Fit::Nothing)
    }

    /// The targets of the code that a card will be asked to run.
    pub fn targets(&self) -> Vec<Target> {
        self.judged().flat_map(|(_, f)| &f.targets).copied().sorted().dedup().collect()
    }

    /// The images that are ready to run, as cuobjdump counts them.
    pub fn ready(&self) -> Counts {
        self.counts(false)
    }

    pub fn relocatable(&self) -> Counts {
        self.counts(true)
    }

    fn counts(&self, relocatable: bool) -> Counts {
        let chosen = self.fatbins.iter().filter(|(_, fatbin)| fatbin.relocatable == relocatable);
        Counts(chosen.flat_map(|(_, f)| &f.targets).copied().counts().into_iter().collect())
    }
}

impl Counts {
    fn of(&self, code: Code) -> Self {
        let mut counts = self.0.clone();
        counts.retain(|target, _| target.code == code);
        Self(counts)
    }
}

impl Serialize for Counts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(target, n)| (target.to_string(), n)))
    }
}

impl Serialize for GpuFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (ready, relocatable) = (self.ready(), self.relocatable());
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("file", &self.path.to_string_lossy())?;
        map.serialize_entry("cubins", &ready.of(Code::Cubin))?;
        map.serialize_entry("ptx", &ready.of(Code::Ptx))?;
        if !relocatable.0.is_empty() {
            map.serialize_entry("relocatable", &relocatable)?;
        }
        map.end()
    }
}
