//! A list of names in a data file.

use foldhash::HashSet;
use serde::Deserialize;

/// A final `*` stands for any ending. A final `^` does too, if it starts with a capital letter.
#[derive(Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct NameSet {
    whole: HashSet<Box<[u8]>>,
    patterns: Vec<String>,
}

impl From<Vec<String>> for NameSet {
    fn from(entries: Vec<String>) -> Self {
        let (patterns, whole): (_, Vec<_>) =
            entries.into_iter().partition(|entry| entry.ends_with(['*', '^']));
        Self { whole: whole.into_iter().map(|name| name.into_bytes().into()).collect(), patterns }
    }
}

impl NameSet {
    pub fn contains(&self, name: impl AsRef<[u8]>) -> bool {
        let name = name.as_ref();
        let matches = |pattern: &String| {
            let (start, mark) = pattern.as_bytes().split_at(pattern.len() - 1);
            let rest = name.strip_prefix(start);
            rest.is_some_and(|rest| {
                mark == b"*" || rest.first().is_some_and(u8::is_ascii_uppercase)
            })
        };
        self.whole.contains(name) || self.patterns.iter().any(matches)
    }
}
