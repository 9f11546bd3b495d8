//! The commands that change an environment's packages.

use super::installation::Installation;
use crate::model::{PackageChange, PackageStep};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Installer {
    #[default]
    Pip,
    Uv,
    Conda,
    /// The operating system's package manager, whose names for packages are not known here.
    System,
}

impl Installer {
    pub fn step(self, change: PackageChange, of: &Installation) -> PackageStep {
        PackageStep { command: self.command(&change, of), change }
    }

    fn command(self, change: &PackageChange, of: &Installation) -> Vec<String> {
        let pin = |name: &str, version: &str| format!("{name}=={version}");
        let again = match self {
            Self::Pip => "install --force-reinstall --no-deps --no-cache-dir",
            Self::Uv => "install --reinstall --no-deps --no-cache",
            _ => "install --force-reinstall",
        };
        let (verb, operands) = match change {
            PackageChange::Install(requirements) => ("install", requirements.clone()),
            PackageChange::Match { package, provider, version } => {
                ("install", vec![package.clone(), pin(provider, version)])
            }
            PackageChange::Upgrade(package) if self == Self::Conda => {
                ("update", vec![package.clone()])
            }
            PackageChange::Upgrade(package) => ("install --upgrade", vec![package.clone()]),
            PackageChange::Reinstall { package, version } => (again, vec![pin(package, version)]),
            PackageChange::BuildAgain { package, .. } => {
                (again, vec!["--no-build-isolation".into(), package.clone()])
            }
            PackageChange::Uninstall(packages) => ("uninstall", packages.clone()),
        };
        let (python, prefix) = (of.interpreter.label(), of.prefix.display().to_string());
        let (tool, target): (&[&str], &[&str]) = match (self, of.is_active) {
            (Self::System, _) => return Vec::new(),
            (Self::Pip, true) => (&["pip"], &[]),
            (Self::Pip, false) => (&[&python, "-m", "pip"], &[]),
            (Self::Uv, true) => (&["uv", "pip"], &[]),
            (Self::Uv, false) => (&["uv", "pip"], &["--python", &python]),
            (Self::Conda, true) => (&["conda"], &[]),
            (Self::Conda, false) => (&["conda"], &["--prefix", &prefix]),
        };
        let operands = operands.iter().map(String::as_str);
        let words = tool.iter().copied().chain(verb.split(' ')).chain(operands);
        words.chain(target.iter().copied()).map(str::to_owned).collect()
    }
}
