//! A finding taken apart into the smallest statements that can be allowed or remembered.

use super::files::stable_name;
use crate::model::{Cause, Evidence, Finding, FindingSymbol, count, label_name, list};
use itertools::Itertools;
use std::collections::BTreeSet;

/// One thing that a finding says about one file.
#[derive(Clone, Copy)]
pub struct Violation<'f> {
    pub finding: &'f Finding,
    /// Empty if the finding names no file.
    pub file: &'f str,
    pub about: About<'f>,
}

#[derive(Clone, Copy)]
pub enum About<'f> {
    /// The finding's library.
    Library,
    Symbol(&'f FindingSymbol),
    Fact(&'f str),
}

/// Whether the fault stands even if none of the finding's symbols is used.
fn is_about_library(cause: Cause) -> bool {
    matches!(cause, Cause::LibraryNotFound | Cause::LibraryNotReachable | Cause::WrongPlatform)
}

/// Whether the finding is about several libraries, which its facts name.
fn lists_libraries(finding: &Finding) -> bool {
    finding.cause == Cause::LibraryNotReachable && !finding.facts.is_empty()
}

impl<'f> Violation<'f> {
    pub fn library(&self) -> Option<&'f str> {
        match self.about {
            About::Fact(name) if lists_libraries(self.finding) => Some(name),
            _ => self.finding.library.as_deref(),
        }
    }
}

/// Never empty.
pub fn violations(finding: &Finding) -> Vec<Violation<'_>> {
    let bare = finding.symbols.is_empty() && finding.facts.is_empty();
    let whole = match &finding.library {
        _ if lists_libraries(finding) => None,
        Some(_) if bare || is_about_library(finding.cause) => Some(About::Library),
        None if bare => Some(About::Fact(&finding.summary)),
        _ => None,
    };
    let facts = finding.facts.iter().map(|fact| About::Fact(fact));
    let symbols = finding.symbols.iter().map(About::Symbol);
    let mut violations = Vec::new();
    for about in whole.into_iter().chain(facts).chain(symbols) {
        let files = match about {
            About::Symbol(symbol) if !symbol.referenced_by.is_empty() => &symbol.referenced_by,
            _ => &finding.files,
        };
        let files = files.iter().map(String::as_str).pad_using(1, |_| "");
        violations.extend(files.map(|file| Violation { finding, file, about }));
    }
    violations
}

/// The library of a finding, as it is named on every machine.
pub fn library_name(finding: &Finding) -> Option<String> {
    let library = finding.library.as_deref().filter(|_| !lists_libraries(finding))?;
    // To need libcudart.so.13 in place of libcudart.so.12 is news.
    let exact = matches!(finding.cause, Cause::LibraryNotFound | Cause::NewDependency);
    Some(if exact { label_name(library) } else { stable_name(library) })
}

/// What a finding is about, in words that outlast a change of folder, of machine, or of the
/// number of symbols.
pub fn fingerprint(finding: &Finding) -> String {
    let files = finding.files.iter().map(|file| stable_name(file)).sorted().dedup();
    let mut subject: Vec<_> = library_name(finding).into_iter().collect();
    if subject.is_empty() {
        subject.extend(files);
    }
    if subject.is_empty() {
        subject.extend(finding.symbols.iter().map(|symbol| symbol.name.clone()).min());
    }
    [finding.cause.id().to_owned()].iter().chain(&subject).chain(&finding.facts).join("\n")
}

/// What is left of a finding once the violations that are `excused` are gone; `None` if nothing is.
/// `left` says in a word or two what the rest is.
pub fn remainder<'f>(
    finding: &'f Finding,
    left: &str,
    mut excused: impl FnMut(&Violation<'f>) -> bool,
) -> Option<Finding> {
    let all = violations(finding);
    let kept: Vec<_> = all.iter().filter(|violation| !excused(violation)).collect();
    if kept.is_empty() {
        return None;
    }
    let mut rest = finding.clone();
    if kept.len() == all.len() {
        return Some(rest);
    }
    rest.symbols = kept_symbols(&kept);
    let files: BTreeSet<_> = kept.iter().map(|violation| violation.file).collect();
    rest.files.retain(|file| files.contains(file.as_str()));
    // A table of templates stands in place of the symbols, and would show the excused ones.
    rest.evidence.retain(|evidence| !matches!(evidence, Evidence::Templates { .. }));
    let names: Vec<_> = files.iter().filter(|f| !f.is_empty()).map(|f| label_name(f)).collect();
    let symbols = (!rest.symbols.is_empty()).then(|| count(rest.symbols.len(), "symbol"));
    let place = (!names.is_empty()).then(|| list(&names));
    let extent = symbols.into_iter().chain(place).join(" in ");
    rest.summary = format!("{} ({left}: {extent})", finding.summary);
    rest.lead = (!rest.symbols.is_empty()).then(|| format!("Only what is {left}"));
    Some(rest)
}

fn kept_symbols(kept: &[&Violation]) -> Vec<FindingSymbol> {
    let uses = kept.iter().filter_map(|violation| match violation.about {
        About::Symbol(symbol) => Some((symbol, violation.file)),
        _ => None,
    });
    let uses: Vec<_> = uses.collect();
    let narrow = |uses: &[(&FindingSymbol, &str)]| {
        let files: BTreeSet<_> = uses.iter().map(|(_, file)| *file).collect();
        let mut symbol = uses[0].0.clone();
        if files.len() < symbol.referenced_by.len() {
            symbol.referenced_by.retain(|file| files.contains(file.as_str()));
            symbol.sites.retain(|site| files.contains(site.object.as_str()));
        }
        symbol
    };
    uses.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).map(narrow).collect()
}
