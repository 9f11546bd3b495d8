//! Allowances: findings that a project accepts, each for a stated reason.

use super::claim::{About, Claim, sift};
use super::files::FileGlob;
use super::setting::Parsed;
use crate::model::{Cause, Finding, FindingSymbol, Fix, Report, Severity, Stage};
use crate::names::{Name, Pattern};
use itertools::Itertools;
use serde::Deserialize;

/// One `[[allow]]` table. Everything that it states must match.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    cause: Option<Parsed<Cause>>,
    symbol: Option<Parsed<Pattern>>,
    file: Option<Parsed<FileGlob>>,
    library: Option<Parsed<FileGlob>>,
    reason: String,
    /// The config file and the line.
    #[serde(skip)]
    pub origin: (String, usize),
}

impl Allowance {
    pub fn cause(&self) -> Option<Cause> {
        self.cause.as_ref().map(|cause| cause.0)
    }

    /// What is wrong with it, if anything.
    pub fn fault(&self) -> Option<&'static str> {
        if self.reason.trim().is_empty() {
            return Some("an allowance needs a `reason` that is not empty");
        }
        let everything = self.terms().is_empty();
        everything.then_some("an allowance needs a `cause`, `symbol`, `file` or `library`")
    }

    fn terms(&self) -> String {
        let terms = [
            self.cause.as_ref().map(|cause| format!("cause '{}'", cause.0)),
            self.symbol.as_ref().map(|symbol| format!("symbol '{}'", symbol.0)),
            self.file.as_ref().map(|file| format!("file '{}'", file.0)),
            self.library.as_ref().map(|library| format!("library '{}'", library.0)),
        ];
        terms.into_iter().flatten().join(", ")
    }

    fn concerns(&self, finding: &Finding) -> bool {
        self.cause().is_none_or(|cause| cause == finding.cause)
    }

    fn excuses(&self, claim: &Claim) -> bool {
        let symbol = |pattern| matches!(claim.about, About::Symbol(s) if is_match(pattern, s));
        let library = |glob: &FileGlob| claim.library().is_some_and(|name| glob.matches(name));
        self.symbol.as_ref().is_none_or(|pattern| symbol(&pattern.0))
            && self.library.as_ref().is_none_or(|glob| library(&glob.0))
            && self.file.as_ref().is_none_or(|glob| glob.0.matches(claim.file))
    }

    /// The warning for an allowance that excused nothing.
    pub fn unused(&self) -> Finding {
        let (config, line) = &self.origin;
        let summary =
            format!("{config}:{line}: nothing matches the allowance for {}", self.terms());
        let mut finding =
            Finding::new(Cause::UnusedAllowance, Severity::Warning, Stage::Policy, summary);
        finding.files = vec![config.clone()];
        finding.facts = vec![self.terms()];
        finding.why(format!("Its reason was: {}", self.reason.trim())).fix(Fix::advice(
            "remove it if the fault is mended, so that it cannot hide a new one; otherwise \
             correct it: `file` is the file that needs something, `library` the one at fault",
        ))
    }
}

fn is_match(pattern: &Pattern, symbol: &FindingSymbol) -> bool {
    // A log may give only the demangled text.
    let as_text = || Name::from_text(&symbol.name).is_some_and(|name| pattern.matches_name(&name));
    pattern.matches(symbol.name.as_bytes()) || (symbol.name.contains([':', '(']) && as_text())
}

/// Takes what is allowed out of `report`, and gives the allowances that matched nothing.
pub fn apply<'p>(allowances: &'p [Allowance], report: &mut Report) -> Vec<&'p Allowance> {
    let mut used = vec![false; allowances.len()];
    for finding in std::mem::take(&mut report.findings) {
        let concerned: Vec<_> = allowances.iter().positions(|a| a.concerns(&finding)).collect();
        if concerned.is_empty() {
            report.findings.push(finding);
            continue;
        }
        let rest = sift(&finding, "not allowed", |claim| {
            let excusing = concerned.iter().filter(|&&index| allowances[index].excuses(claim));
            excusing.inspect(|&&index| used[index] = true).count() > 0
        });
        report.suppressed.allowed += usize::from(rest.is_none());
        report.findings.extend(rest);
    }
    allowances.iter().zip(used).filter(|(_, used)| !used).map(|(allowance, _)| allowance).collect()
}
