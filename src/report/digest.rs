//! A finding in brief, for the formats that CI systems show. They all limit a message's size.

use super::page::inert;
use crate::model::{
    Evidence, Finding, FindingSymbol, Fix, InstantiationState, Template, number, shell_line,
    split_member,
};
use crate::names::readable;
use itertools::Itertools;
use std::path::Path;

const MAX_LINES: usize = 20;
const MAX_CHARACTERS: usize = 400;

/// Lines of code or names, under a title.
pub struct Listing {
    pub title: String,
    pub lines: Vec<String>,
}

/// The place in the project that a finding is best shown at.
pub struct Place {
    /// With `/`, and relative to the working folder if it lies below it.
    pub path: String,
    pub line: Option<u32>,
}

fn visible(text: &str) -> String {
    inert(text).into_owned()
}

fn listing(title: &str, lines: impl ExactSizeIterator<Item = String>) -> Listing {
    let more = lines.len().saturating_sub(MAX_LINES);
    let short = |line: String| match line.char_indices().nth(MAX_CHARACTERS) {
        Some((end, _)) => visible(&line[..end]) + "...",
        None => visible(&line),
    };
    let mut lines = lines.take(MAX_LINES).map(short).collect_vec();
    lines.extend((more > 0).then(|| format!("... {} more", number(more))));
    Listing { title: visible(title), lines }
}

pub fn listings(finding: &Finding) -> Vec<Listing> {
    let title = finding.lead.as_deref().unwrap_or("Symbols");
    let symbols = listing(title, finding.symbols.iter().map(symbol));
    let evidence = finding.evidence.iter().map(|evidence| match evidence {
        Evidence::List { title, items } => listing(title, items.iter().cloned()),
        Evidence::Templates { templates } => listing("Templates", templates.iter().map(template)),
    });
    let targets = listing("Targets", finding.targets.iter().cloned());
    let all = [symbols].into_iter().chain(evidence).chain([targets]);
    all.filter(|listing| !listing.lines.is_empty()).collect()
}

fn symbol(symbol: &FindingSymbol) -> String {
    let version = symbol.version.as_ref().map(|version| format!("@{version}"));
    let twin = symbol.twin.as_ref().map(|t| format!("  (wanted {}, found {})", t.wanted, t.found));
    [Some(readable(&symbol.demangled)), version, twin].into_iter().flatten().collect()
}

fn template(template: &Template) -> String {
    let with = |state| {
        let chosen = template.instantiations.iter().filter(move |one| one.state == state);
        readable(&chosen.map(|one| format!("<{}>", one.arguments.join(", "))).join(" "))
    };
    let (missing, defined) = (with(InstantiationState::Missing), with(InstantiationState::Defined));
    let parts = [("missing", missing), ("defined", defined)];
    let parts = parts.iter().filter(|part| !part.1.is_empty());
    format!("{}: {}", template.name, parts.map(|(state, all)| format!("{state} {all}")).join("; "))
}

/// A fix in words, and the lines to copy. Those are never cut, since they must work when pasted.
pub fn fix(fix: &Fix) -> Listing {
    let mut title = visible(&fix.text);
    match (&fix.outcome, fix.verified) {
        (Some(outcome), true) => title += &format!(" (verified: {})", visible(outcome)),
        (Some(outcome), false) => title += &format!(" ({})", visible(outcome)),
        (None, true) => title += " (verified)",
        (None, false) => {}
    }
    let command =
        fix.command.as_deref().map(shell_line).filter(|line| line.len() <= MAX_CHARACTERS);
    let more = fix.paste.len().saturating_sub(MAX_LINES);
    if more > 0 {
        title += &format!(" (the JSON report has {} more lines)", number(more));
    }
    let lines = fix.paste.iter().take(MAX_LINES).chain(&command);
    Listing { title, lines: lines.map(|line| visible(line)).collect() }
}

/// The summary, then the rest, as plain text.
pub fn plain(finding: &Finding) -> String {
    let block = |head: String, lines: Vec<String>| {
        [head].into_iter().chain(lines.iter().map(|line| format!("    {line}"))).join("\n")
    };
    let lists = listings(finding).into_iter().map(|l| block(format!("{}:", l.title), l.lines));
    let why = finding.why.iter().map(|why| format!("Why: {}", visible(why)));
    let fixes = finding.fixes.iter().map(fix).map(|f| block(format!("Fix: {}", f.title), f.lines));
    [visible(&finding.summary)].into_iter().chain(lists).chain(why).chain(fixes).join("\n\n")
}

/// A line of source if one is known, or else the file that the finding is about.
pub fn place(finding: &Finding) -> Option<Place> {
    let mut sites = finding.symbols.iter().flat_map(|symbol| &symbol.sites);
    let source = sites.find_map(|site| Some((site.file.as_deref()?, site.line)));
    let binary = || {
        let label = finding.files.first().or(finding.library.as_ref())?;
        Some((split_member(label).0, None))
    };
    let (path, line) = source.or_else(binary)?;
    let here = std::env::current_dir().unwrap_or_default();
    let path = Path::new(path);
    let path = path.strip_prefix(&here).or_else(|_| path.strip_prefix(".")).unwrap_or(path);
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Some(Place { path, line: line.filter(|&line| line > 0) })
}
