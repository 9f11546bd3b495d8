//! A finding taken apart into the smallest statements that can be allowed or remembered.

use super::files::stable_name;
use crate::model::{Cause, Detail, Diagnosis, Finding, FindingSymbol, Note, Remainder, label_name};
use itertools::Itertools;
use std::collections::BTreeSet;

/// One thing that a finding says about one file.
#[derive(Clone, Copy)]
pub struct Violation<'f> {
    pub diagnosis: &'f Diagnosis,
    /// Empty if the finding names no file.
    pub file: &'f str,
    pub about: About<'f>,
}

#[derive(Clone, Copy)]
pub enum About<'f> {
    /// The finding's library.
    Library,
    Symbol(&'f FindingSymbol),
    Detail(&'f Detail),
}

/// Whether the fault stands even if none of the finding's symbols is used.
fn is_about_library(cause: Cause) -> bool {
    matches!(
        cause.released(),
        Cause::LibraryNotFound | Cause::LibraryNotReachable | Cause::WrongPlatform
    )
}

/// Whether the finding is about several libraries, which its details name.
fn lists_libraries(diagnosis: &Diagnosis) -> bool {
    diagnosis.cause == Cause::LibraryNotReachable && !diagnosis.details.is_empty()
}

impl<'f> Violation<'f> {
    pub fn library(&self) -> Option<&'f str> {
        match self.about {
            About::Detail(Detail::Name(name)) if lists_libraries(self.diagnosis) => Some(name),
            _ => self.diagnosis.library.as_deref(),
        }
    }
}

/// Never empty.
pub fn violations(diagnosis: &Diagnosis) -> Vec<Violation<'_>> {
    let (whole, details): (Vec<_>, Vec<_>) =
        diagnosis.details.iter().partition(|d| matches!(d, Detail::Whole(_)));
    let bare = diagnosis.symbols.is_empty() && details.is_empty();
    let whole = match &diagnosis.library {
        _ if lists_libraries(diagnosis) => None,
        Some(_) if bare || is_about_library(diagnosis.cause) => Some(About::Library),
        None if bare => Some(whole.first().map_or(About::Library, |whole| About::Detail(whole))),
        _ => None,
    };
    let details = details.into_iter().map(About::Detail);
    let symbols = diagnosis.symbols.iter().map(About::Symbol);
    let mut violations = Vec::new();
    for about in whole.into_iter().chain(details).chain(symbols) {
        let files = match about {
            About::Symbol(symbol) if !symbol.referenced_by.is_empty() => &symbol.referenced_by,
            _ => &diagnosis.files,
        };
        let files = files.iter().map(String::as_str).pad_using(1, |_| "");
        violations.extend(files.map(|file| Violation { diagnosis, file, about }));
    }
    violations
}

/// The library of a diagnosis, as it is named on every machine.
pub fn library_of(diagnosis: &Diagnosis) -> Option<String> {
    library_name(
        diagnosis.cause,
        diagnosis.library.as_deref().filter(|_| !lists_libraries(diagnosis))?,
    )
    .into()
}

fn library_name(cause: Cause, library: &str) -> String {
    // To need libcudart.so.13 in place of libcudart.so.12 is news.
    let exact = matches!(cause.released(), Cause::LibraryNotFound | Cause::NewDependency);
    if exact { label_name(library) } else { stable_name(library) }
}

/// What is left of a finding once the violations that are `excused` are gone; `None` if nothing is.
/// `left` says what the rest is.
pub fn remainder<'f>(
    diagnosis: &'f Diagnosis,
    left: Remainder,
    mut excused: impl FnMut(&Violation<'f>) -> bool,
) -> Option<Diagnosis> {
    let all = violations(diagnosis);
    let kept: Vec<_> = all.iter().filter(|violation| !excused(violation)).collect();
    if kept.is_empty() {
        return None;
    }
    let mut rest = diagnosis.clone();
    if kept.len() == all.len() {
        return Some(rest);
    }
    rest.symbols = kept_symbols(&kept);
    let files: BTreeSet<_> = kept.iter().map(|violation| violation.file).collect();
    rest.files.retain(|file| files.contains(file.as_str()));
    // A table of templates stands in place of the symbols, and would show the excused ones.
    rest.templates = None;
    rest.notes.push(Note::Narrowed(left));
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

/// What a finding is about, in words that outlast a change of folder, of machine, or of the
/// number of symbols.
pub fn fingerprint(finding: &Finding) -> String {
    let files = finding.files.iter().map(|file| stable_name(file)).sorted().dedup();
    let is_listed = finding.cause == Cause::LibraryNotReachable && !finding.facts.is_empty();
    let library = finding.library.iter().filter(|_| !is_listed);
    let mut subject = library.map(|library| library_name(finding.cause, library)).collect_vec();
    if subject.is_empty() {
        subject.extend(files);
    }
    if subject.is_empty() {
        subject.extend(finding.symbols.iter().map(|symbol| symbol.name.clone()).min());
    }
    [finding.cause.id().to_owned()].iter().chain(&subject).chain(&finding.facts).join("\n")
}
