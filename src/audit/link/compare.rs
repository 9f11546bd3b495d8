//! How the other linkers fare with a command.

use super::{Attempt, Linking};
use crate::input::link::Command;
use crate::model::{Cause, Finding, Report, Verdict, agree, list};
use crate::resolve::link::plan::Linker;
use itertools::Itertools;
use rayon::prelude::*;

pub fn depends_on_linker(finding: &Finding) -> bool {
    matches!(finding.cause, Cause::AsNeededDropped | Cause::LinkOrder | Cause::ArchiveIndex)
}

pub fn comparison<'a>(
    linking: &Linking<'_, 'a>,
    command: &Command,
    own: &Attempt<'a>,
) -> Option<String> {
    let verdict = |linker: Linker| match linker == own.link.plan.linker {
        true => Some(own.verdict()),
        false => Some(linking.attempt(command, Some(linker)).ok()?.verdict()),
    };
    sentences(&own.peers().into_par_iter().filter_map(verdict).collect::<Vec<_>>())
}

/// Adds what only another linker finds.
pub fn merge(report: &mut Report, other: Report, linker: Linker) {
    for finding in other.findings {
        if !report
            .findings
            .iter()
            .any(|known| (known.cause, &known.library) == (finding.cause, &finding.library))
        {
            report.findings.push(finding.why(format!("This shows with {linker}.")));
        }
    }
    report.holes.extend(other.holes);
    report.sort();
}

/// `GNU ld fails here. gold, LLD and mold link, and the output then fails to load.`
fn sentences(verdicts: &[Verdict]) -> Option<String> {
    let sentence = |test: fn(&Verdict) -> bool, verbs: [&str; 2], rest: &str| {
        let names = verdicts
            .iter()
            .filter(|verdict| test(verdict))
            .map(|verdict| verdict.name.as_str())
            .collect_vec();
        (!names.is_empty())
            .then(|| format!("{} {}{rest}.", list(&names), agree(names.len(), verbs[0], verbs[1])))
    };
    let sentences = [
        sentence(|v| !v.links, ["fails", "fail"], " here"),
        sentence(
            |v| v.loads == Some(false),
            ["links", "link"],
            ", and the output then fails to load",
        ),
        sentence(|v| v.links && v.loads != Some(false), ["accepts", "accept"], " this line"),
    ];
    (verdicts.len() > 1).then(|| sentences.into_iter().flatten().join(" "))
}
