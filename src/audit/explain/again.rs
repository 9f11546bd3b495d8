//! Which of a log's failures an audit of the files finds again.

use super::{line, wanted};
use crate::input::log::{Attempt, Failure, Fault, base_name};
use crate::model::{Cause, Finding, Severity, Stage};
use crate::names::demangle;
use foldhash::HashSet;
use std::cell::LazyCell;

/// The findings that account for some of an attempt's failures, which it then loses.
pub fn found_again(attempt: &mut Attempt, findings: &[Finding]) -> Vec<Finding> {
    let target = wanted::target(attempt).map(str::to_owned);
    let is_load = attempt.failures[0].speaker.stage() == Stage::Load;
    let mut found = Vec::new();
    let mut others = Vec::new();
    for finding in findings {
        let keys: HashSet<String> =
            finding.symbols.iter().map(|symbol| key(&symbol.name)).collect();
        let finding = Finding { targets: target.iter().cloned().collect(), ..finding.clone() };
        let before = attempt.failures.len();
        attempt.failures.retain(|failure| !accounts_for(&finding, &keys, failure));
        if attempt.failures.len() < before {
            // The log is proof that it fails, whatever else might have filled the gap.
            found.push(Finding { severity: Severity::Error, ..finding });
        } else if !is_load
            && finding.severity == Severity::Error
            && finding.cause != Cause::LibraryNotFound
        {
            others.push(finding);
        }
    }
    // A linker stops early, or a log is cut short. A library's host, though, is not known here.
    if !found.is_empty() {
        found.extend(others);
    }
    found
}

/// A parallel make mixes its jobs' lines, which leaves some with no command or output. Their names
/// are dropped if the audit of another link has explained them.
pub fn drop_strays(attempts: &mut [Attempt], findings: &[Finding]) {
    let strays =
        attempts.iter_mut().filter(|attempt| attempt.command.is_none() && attempt.output.is_none());
    let symbols = findings.iter().flat_map(|finding| &finding.symbols);
    let keys = LazyCell::new(|| symbols.map(|symbol| key(&symbol.name)).collect::<HashSet<_>>());
    for attempt in strays.filter(|_| !findings.is_empty()) {
        attempt.failures.retain(|failure| {
            !wanted::spelled(failure.fault).is_some_and(|name| keys.contains(&key(name.text)))
        });
    }
}

fn key(name: &str) -> String {
    let demangled = demangle(name.as_bytes());
    wanted::key(&demangled, wanted::parts(&demangled).as_ref())
}

fn accounts_for(finding: &Finding, keys: &HashSet<String>, failure: &Failure) -> bool {
    let is_about = |library: &str| {
        let stem = line::stem(library);
        finding.library.as_deref().is_some_and(|own| line::stem(own) == stem)
            || finding.summary.contains(base_name(library))
    };
    let is_error = finding.severity == Severity::Error;
    match failure.fault {
        Fault::NoLibrary(library) | Fault::NoVersion { library, .. } => is_about(library),
        Fault::SomeLibrary => {
            is_error && matches!(finding.cause, Cause::LibraryNotFound | Cause::LibraryNotReachable)
        }
        Fault::SomeName => is_error && finding.cause != Cause::LibraryNotFound,
        Fault::WrongPlatform => finding.cause == Cause::WrongPlatform,
        Fault::NoIndex => finding.cause == Cause::ArchiveIndex,
        Fault::Mismatch(..) => finding.cause == Cause::RuntimeMismatch,
        fault => wanted::spelled(fault).is_some_and(|name| {
            let starts_so = || {
                finding
                    .symbols
                    .iter()
                    .any(|s| s.demangled.starts_with(name.text) || s.name.starts_with(name.text))
            };
            keys.contains(&key(name.text)) || (name.cut && starts_so())
        }),
    }
}
