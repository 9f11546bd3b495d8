//! A report as every format shows it. A format only lays this out, within its own limits of size.

use super::location::Location;
use super::symbols::Symbols;
use crate::audit::policy::fingerprint;
use crate::model::{Cause, Evidence, Finding, Fix, Report, Severity, Stage, shell_line};

pub struct Document<'r> {
    pub verdict: &'static str,
    pub tally: String,
    pub not_audited: Vec<String>,
    pub entries: Vec<Entry<'r>>,
}

/// One finding.
pub struct Entry<'r> {
    pub severity: Severity,
    pub cause: Cause,
    pub stage: Stage,
    pub headline: String,
    pub symbols: Symbols<'r>,
    /// Each with its title.
    pub lists: Vec<(&'r str, &'r [String])>,
    pub targets: &'r [String],
    pub reasons: &'r [String],
    pub fixes: Vec<Advice<'r>>,
    pub location: Option<Location>,
    /// The same for the same fault in another run.
    pub fingerprint: String,
}

pub struct Advice<'r> {
    pub text: &'r str,
    /// To copy, so never wrapped or cut. The same holds for `command`.
    pub lines: &'r [String],
    pub command: Option<String>,
    pub verified: bool,
    pub outcome: Option<&'r str>,
}

impl<'r> Document<'r> {
    pub fn of(report: &'r Report) -> Self {
        let verdict = match (report.holes.is_empty(), report.is_clean()) {
            (false, _) => "incomplete",
            (_, false) => "failed",
            (_, true) => "passed",
        };
        let not_audited = report.holes.iter().map(ToString::to_string).collect();
        let entries = report.findings.iter().map(entry).collect();
        Self { verdict, tally: report.tally(), not_audited, entries }
    }
}

fn entry(finding: &Finding) -> Entry<'_> {
    let lists = finding.evidence.iter().filter_map(|evidence| match evidence {
        Evidence::List { title, items } => Some((&title[..], &items[..])),
        Evidence::Templates { .. } => None,
    });
    Entry {
        severity: finding.severity,
        cause: finding.cause,
        stage: finding.stage,
        headline: finding.summary.clone() + if finding.likely { " (likely)" } else { "" },
        symbols: Symbols::of(finding),
        lists: lists.collect(),
        targets: &finding.targets,
        reasons: &finding.why,
        fixes: finding.fixes.iter().map(advice).collect(),
        location: Location::of(finding),
        fingerprint: fingerprint(finding),
    }
}

fn advice(fix: &Fix) -> Advice<'_> {
    let (command, outcome) = (fix.command.as_deref().map(shell_line), fix.outcome.as_deref());
    Advice { text: &fix.text, lines: &fix.paste, command, verified: fix.verified, outcome }
}
