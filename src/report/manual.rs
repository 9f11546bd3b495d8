//! The pages of `docs/causes`, for a terminal.

use super::Section;
use super::page::{BOLD, PLAIN, Page};
use crate::causes;
use crate::diagnose::Needs;
use crate::model::Cause;
use regex::Regex;
use serde::Serialize;
use std::sync::LazyLock;

#[derive(Serialize)]
pub struct Manual {
    causes: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    id: Cause,
    meaning: String,
    /// The whole page, in Markdown.
    #[serde(skip_serializing_if = "Option::is_none")]
    docs: Option<&'static str>,
}

impl Manual {
    pub fn index() -> Self {
        let entry = |&id: &Cause| Entry { id, meaning: id.meaning(), docs: None };
        Self { causes: Cause::ALL.iter().map(entry).collect() }
    }

    pub fn page(id: Cause) -> Self {
        Self { causes: vec![Entry { id, meaning: id.meaning(), docs: Some(id.docs()) }] }
    }
}

impl Section for Manual {
    const TALLIED: bool = false;

    fn text(&self, page: &mut Page) {
        if let [Entry { id, docs: Some(docs), .. }] = self.causes[..] {
            markdown(page, docs);
            return evidence(page, id);
        }
        let margin = 2 + self.causes.iter().map(|entry| entry.id.id().len()).max().unwrap_or(0);
        for Entry { id, meaning, .. } in &self.causes {
            page.wrapped((&format!("{id:margin$}"), BOLD), (&unlinked(meaning), PLAIN), margin);
        }
        page.gap();
        page.line(0, "`symaudit causes ID` says more about one, and how it is fixed.");
    }
}

/// The gate's causes have no rule.
fn evidence(page: &mut Page, cause: Cause) {
    let sources = causes::evidence(cause).into_iter().map(|needs| match needs {
        Needs::Names | Needs::Files => "symbol tables",
        Needs::Link => "a link line with its files",
        Needs::Log => "a log alone",
    });
    let sources = sources.collect::<Vec<_>>().join("; ");
    if !sources.is_empty() {
        page.gap();
        page.wrapped(("", PLAIN), (&format!("symaudit finds this from: {sources}."), PLAIN), 0);
    }
}

/// Paragraphs and list items are wrapped again; code and tables stay as they are.
fn markdown(page: &mut Page, docs: &str) {
    let mut lines = docs.lines().peekable();
    while let Some(line) = lines.next() {
        if line.starts_with("```") {
            let code = lines.by_ref().take_while(|line| !line.starts_with("```"));
            code.for_each(|line| page.unwrapped(if line.is_empty() { 0 } else { 4 }, line));
        } else if line.is_empty() {
            page.gap();
        } else if line.starts_with('#') {
            page.wrapped(("", BOLD), (line.trim_start_matches(['#', ' ']), BOLD), 0);
        } else if line.starts_with('|') || line.starts_with("    ") {
            page.unwrapped(0, &unlinked(line));
        } else {
            let mut text = line.to_owned();
            while let Some(next) = lines.next_if(|next| !starts_block(next)) {
                text.extend([" ", next.trim_start()]);
            }
            let hang = if line.starts_with("- ") { 2 } else { 0 };
            page.wrapped(("", PLAIN), (&unlinked(&text), PLAIN), hang);
        }
    }
}

fn starts_block(line: &str) -> bool {
    let numbered = line.trim_start_matches(char::is_numeric).starts_with(". ");
    line.is_empty() || numbered || ["- ", "#", "|", "```"].iter().any(|mark| line.starts_with(mark))
}

/// `[text](page.md)` as `text`.
fn unlinked(text: &str) -> String {
    static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[([^\[]*?)\]\([^)]*\)").unwrap());
    LINK.replace_all(text, "$1").into_owned()
}
