//! What becomes of an installed package, and what its user can do about it.

use super::{list, shell_line};
use itertools::Itertools;
use serde::Serialize;
use std::fmt;

#[derive(Clone, Debug, Serialize)]
pub struct PackageOutcome {
    pub name: String,
    pub version: String,
    pub verdict: PackageVerdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PackageVerdict {
    Fails,
    /// Some of its modules load, and some do not.
    Partly,
    NotJudged,
    Loads,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PackageChange {
    /// Install what these requirements ask for.
    Install(Vec<String>),
    /// Keep `provider` at `version`, and have the installer choose the `package` that goes with it.
    Match {
        package: String,
        provider: String,
        version: String,
    },
    Upgrade(String),
    Reinstall {
        package: String,
        version: String,
    },
    /// The same for a package that the installer compiles, against what is installed now.
    BuildAgain {
        package: String,
        provider: String,
    },
    Uninstall(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PackageStep {
    pub change: PackageChange,
    /// Empty for a package of the operating system's.
    pub command: Vec<String>,
}

/// A report wraps longer text, and a command must not be broken.
const MAX_INLINE: usize = 88;

impl PackageStep {
    /// The remedy with its one command in the text, if that fits a line.
    fn inline(steps: &[Self]) -> Option<String> {
        let [Self { change, command }] = steps else { return None };
        let text = match change {
            _ if command.is_empty() => {
                return Some(format!("{change}, with the system's package manager"));
            }
            PackageChange::Install(_) => shell_line(command),
            _ => format!("{change}: {}", shell_line(command)),
        };
        (text.len() <= MAX_INLINE).then_some(text)
    }

    pub fn text(steps: &[Self]) -> String {
        Self::inline(steps).unwrap_or_else(|| {
            format!("{}:", steps.iter().map(|step| &step.change).join(", then "))
        })
    }

    pub fn lines(steps: &[Self]) -> Vec<String> {
        let apart =
            steps.iter().filter(|step| !step.command.is_empty() && Self::inline(steps).is_none());
        apart.map(|step| shell_line(&step.command)).collect()
    }
}

impl fmt::Display for PackageChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Install(requirements) => write!(f, "install {}", list(requirements)),
            Self::Match { package, provider, .. } => {
                write!(f, "keep this {provider}, and install the {package} made for it")
            }
            Self::Upgrade(package) => write!(f, "try a later {package}"),
            Self::Reinstall { package, .. } => write!(f, "install {package} again"),
            Self::BuildAgain { package, provider } => {
                write!(
                    f,
                    "if {package} was installed from source, do that again with this {provider}"
                )
            }
            Self::Uninstall(packages) => write!(f, "remove {}", list(packages)),
        }
    }
}
