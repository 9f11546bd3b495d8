//! Two packages wrote the same file.

use crate::diagnose::prelude::*;
use crate::input::python::Packages;
use crate::model::{PackageChange, group};

/// The packages that wrote the files, with their versions.
struct Overwritten(Vec<String>);

impl Problem for Overwritten {
    fn cause(&self) -> Cause {
        Cause::PackageMismatch
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        Wording::new(format!(
            "{} wrote the same {}",
            list(&self.0),
            agree(about.files.len(), "file", "files")
        ))
        .list("Only one package's copy is left of", &about.files)
        .why("The one that was installed last won, and removing either takes the files from both.")
    }
}

/// Warns of the packages that wrote over each other, where one of them is among `audited`.
pub fn overwritten_files(packages: &Packages, audited: &[usize]) -> Vec<Diagnosis> {
    let contested =
        packages.contested().filter(|(_, owners)| owners.iter().any(|at| audited.contains(at)));
    let describe = |(owners, files): (Vec<usize>, Vec<&Path>)| {
        let owners = owners.iter().unique().map(|&at| &packages.all[at]).collect_vec();
        let problem = Overwritten(owners.iter().map(ToString::to_string).collect());
        // What pip wrote over conda's files is pip's to remove.
        let (kept, others) = (owners[0], &owners[1..]);
        let names = others.iter().map(|other| other.name.clone()).collect();
        Diagnosis::new(problem, Severity::Warning, Stage::Load)
            .about_packages()
            .with_library(&kept.name)
            .with_files(files.iter().map(|file| file.display()))
            .propose(Remedy::Packages(vec![
                others[0].installer.step(PackageChange::Uninstall(names), &packages.installation),
                kept.installer.step(kept.reinstall(), &packages.installation),
            ]))
    };
    group(contested.map(|(file, owners)| (owners, file))).into_iter().map(describe).collect()
}
