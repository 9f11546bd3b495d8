//! A report as every format shows it. A format only lays this out, within its own limits of size.

use super::location::Location;
use super::symbols::Symbols;
use crate::audit::policy::fingerprint;
use crate::model::{Cause, Evidence, Finding, Fix, Report, Severity, Stage};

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
    pub fixes: &'r [Fix],
    pub location: Option<Location>,
    /// The same for the same fault in another run.
    pub fingerprint: String,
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
        fixes: &finding.fixes,
        location: Location::of(finding),
        fingerprint: fingerprint(finding),
    }
}
