//! `symbol-version`, where `.symver` names a version that no version script declares.

use crate::causes::Faults;
use crate::causes::faults::{claim, finding, referrers};
use crate::model::{Cause, Finding, Fix, Stage, agree, list, text};
use crate::resolve::link::Link;
use itertools::Itertools;

pub fn find(link: &Link, faults: &mut Faults) -> Vec<Finding> {
    let groups = claim(&mut faults.versions, |m| (m.resolution.stage == Stage::Link).then_some(()));
    let findings = groups.into_iter().map(|((), missing)| {
        let versions = missing.iter().map(|m| text(m.version).into_owned()).unique().collect_vec();
        let (objects, scripts) = (referrers(&missing), &link.plan.options.version_scripts);
        let summary = format!(
            "{} {} names at {}, which no version script declares",
            list(&objects),
            agree(objects.len(), "defines", "define"),
            list(&versions)
        );
        let fix = match &scripts[..] {
            [] => "give the project's script with -Wl,--version-script=FILE; it needs".into(),
            _ => format!("add to {}:", list(scripts)),
        };
        let nodes = versions.iter().map(|version| format!("{version} {{ }};")).collect_vec();
        Finding { facts: versions, ..finding(Cause::SymbolVersion, &missing, summary) }
            .why("A shared library has only the versions that its script lists, whatever .symver says.")
            .fix(Fix::advice(fix).paste(nodes))
    });
    findings.collect()
}
