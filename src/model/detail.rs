//! What tells a diagnosis from others of its cause where its symbols do not.
//!
//! Baselines and SARIF fingerprints hold these as text, so the text here is a file format. It
//! reads like the sentences of the first release, and must never be reworded to follow a report.

use super::agree;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    /// The name of a library or a version, or an allowance's terms.
    Name(String),
    Setting {
        key: String,
        value: String,
    },
    /// The GPU targets from which a card would have to be served.
    Card {
        card: String,
        targets: String,
    },
    LostTarget(String),
    NoGpuCode,
    /// The whole of a diagnosis that has no library, symbol or other detail.
    Whole(Sentence),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sentence {
    NoCLibrary { files: Vec<String>, platform: String },
    OtherMachine(Vec<String>),
    SomeDll(Vec<String>),
    SomeFunction(Vec<String>),
    CompilerFailed,
    IdleCeiling { ceiling: String, family: String },
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Setting { key, value } => write!(f, "{key}={value}"),
            Self::Card { card, targets } => write!(f, "{card} from {targets}"),
            Self::LostTarget(target) => write!(f, "lost {target}"),
            Self::NoGpuCode => f.write_str("no GPU code"),
            Self::Whole(sentence) => f.write_str(&match sentence {
                Sentence::NoCLibrary { files, platform } => format!(
                    "{} built for {platform}, which this system lacks",
                    subject(files, "is", "are")
                ),
                Sentence::OtherMachine(files) if files.is_empty() => {
                    "a file is built for another machine".into()
                }
                Sentence::OtherMachine(files) => {
                    format!("{} built for another machine", subject(files, "is", "are"))
                }
                Sentence::SomeDll(files) => {
                    format!("{} a DLL that Windows did not find", subject(files, "needs", "need"))
                }
                Sentence::SomeFunction(files) => format!(
                    "{} a function that its DLL does not export",
                    subject(files, "needs", "need")
                ),
                Sentence::CompilerFailed => "the compiler failed, not the linker".into(),
                Sentence::IdleCeiling { ceiling, family } => format!(
                    "the ceiling {ceiling} binds nothing: no file needs a version of {family}"
                ),
            }),
        }
    }
}

/// Its own way of listing, since that of the reports may change.
fn subject(files: &[String], one: &str, many: &str) -> String {
    let names = match files {
        [first @ .., last] if (1..4).contains(&first.len()) => {
            format!("{} and {last}", first.join(", "))
        }
        [_, _, _, rest @ ..] => {
            format!("{} and {} more", files[..3].join(", "), super::number(rest.len()))
        }
        _ => files.concat(),
    };
    format!("{names} {}", agree(files.len(), one, many))
}
