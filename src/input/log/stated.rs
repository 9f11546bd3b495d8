//! The messages of `knowledge/messages.toml`, which state their own cause.

use super::attempts::Collector;
use super::message::Message;
use super::pieces::{bare, head, offset, tail};
use super::{Failure, Fault, Speaker, Spelled};
use crate::knowledge::embedded;
use crate::model::{Cause, Stage};
use regex::Regex;
use serde::Deserialize;
use std::sync::{LazyLock, OnceLock};

/// How far from its phrase a pattern looks.
const REACH: usize = 8192;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entries {
    #[serde(default)]
    message: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    cause: String,
    #[serde(default)]
    form: String,
    tool: Speaker,
    phrase: String,
    pattern: String,
    lines: Option<usize>,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

static ENTRIES: LazyLock<Entries> = embedded!("messages.toml");

pub fn phrases<'p>() -> impl Iterator<Item = &'p str> {
    let known = ENTRIES.message.iter().filter(|entry| Cause::from_id(&entry.cause).is_some());
    known.map(|entry| entry.phrase.as_str())
}

impl Entry {
    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| Regex::new(&self.pattern).expect("a test compiles each"))
    }

    fn failure<'t>(&'static self, message: &Message<'t>) -> Option<Failure<'t>> {
        let cause = Cause::from_id(&self.cause).filter(|_| self.phrase == message.phrase)?;
        let lines = head(message.ahead, REACH).split_inclusive('\n').take(self.lines.unwrap_or(1));
        let start = offset(message.onward, tail(message.before, REACH));
        let end = offset(message.onward, message.ahead) + lines.map(str::len).sum::<usize>();
        let groups = self.regex().captures(message.onward[start..end].trim_end())?;
        let group = |name| Some(groups.name(name)?.as_str().trim());
        let (symbol, other) = (group("symbol").map(Spelled::new), group("other").map(bare));
        let fault = Fault::Stated { cause, form: &self.form, symbol, other };
        Some(Failure { fault, speaker: self.tool, file: group("file").map(bare) })
    }
}

pub fn read<'t>(message: &Message<'t>, log: &mut Collector<'t>) {
    let found = ENTRIES.message.iter().find_map(|entry| entry.failure(message));
    let Some(Failure { fault, speaker, file }) = found else { return };
    match speaker.stage() {
        Stage::Compile => log.compile_failure(fault, file),
        Stage::Load => log.load_failure(file, fault, speaker, file),
        _ => log.link_failure(message, fault, speaker, file),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_is_sound() {
        for entry in &ENTRIES.message {
            let mut groups = entry.regex().capture_names().flatten();
            assert!(groups.all(|name| ["symbol", "file", "other"].contains(&name)));
            assert!(!entry.phrase.is_empty() && (1..=3).contains(&entry.lines.unwrap_or(1)));
        }
    }

    #[test]
    fn a_pattern_sees_as_many_lines_as_it_asks_for() {
        let text = "a.o\nld: f@V1: clash\n>>> in b.o\n>>> in c.o\n>>> in d.o";
        let read = |lines| {
            let entry = format!(
                r"cause = 'no-rtti'
                tool = 'gnu-linker'
                phrase = 'clash'
                pattern = '(?s)(?<symbol>\S+): clash.*? in (?<file>\S+).* in (?<other>\S+)'
                lines = {lines}"
            );
            let entry: &Entry = Box::leak(toml::from_str(&entry).unwrap());
            entry.failure(&Message::new(text, 14..19, true))
        };
        let (symbol, other) = (Some(Spelled::new("f@V1")), Some("c.o"));
        let fault = Fault::Stated { cause: Cause::NoRtti, form: "", symbol, other };
        assert_eq!(
            read(3),
            Some(Failure { fault, speaker: Speaker::GnuLinker, file: Some("b.o") })
        );
        assert_eq!(read(2), None);
    }
}
