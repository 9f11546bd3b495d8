//! `underlinked`: a shared library uses a member of the set that it does not list as needed.

use super::cover::{by_name, cover};
use super::faults::{Faults, Gap, claim, gap_finding, referrers, symbol_count, who_needs};
use super::nearby::link_flag;
use super::scene::{Job, Scene};
use crate::model::{Binary, Cause, Finding, Fix, Kind, Severity, Stage, agree, file_name, list};
use itertools::Itertools;

/// Why a library that uses a program is only a note.
pub const PLUG_IN: &str = "That is as it should be for a plug-in, which no other program can load.";

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let is_library_gap = |gap: &&Gap| {
        gap.binary().kind == Kind::Shared
            && gap.resolution.stage == Stage::Load
            && gap.symbol.library.is_none()
    };
    let gaps: Vec<Gap> = faults.gaps.iter().filter(is_library_gap).copied().collect();
    if scene.job != Job::Check || gaps.is_empty() {
        return Vec::new();
    }
    let files = scene.set.chunk_by(|a, b| a.path == b.path).map(<[Binary]>::to_vec).collect_vec();
    let providers = cover(&files, &gaps, &[]);
    let provider_of = by_name(&providers);
    let groups = claim(&mut faults.gaps, |gap| {
        let provider = *provider_of.get(gap.name()).filter(|_| is_library_gap(&gap))?;
        Some((provider, gap.resolution.binary(0).kind == Kind::Program))
    });
    let describe = |((provider, stops_program), gaps): ((usize, bool), Vec<Gap>)| {
        describe(&providers[provider].binary, stops_program, &gaps)
    };
    groups.into_iter().map(describe).collect()
}

fn describe(provider: &Binary, stops_program: bool, gaps: &[Gap]) -> Finding {
    let (name, users) = (file_name(&provider.path), referrers(gaps));
    if provider.kind == Kind::Program && !stops_program {
        let summary = format!("{} {} from the program {name}", who_needs(gaps), symbol_count(gaps));
        let note = gap_finding(Cause::Underlinked, gaps, summary).why(PLUG_IN);
        return Finding { severity: Severity::Note, ..note };
    }
    let verb = agree(users.len(), "uses", "use");
    let (fault, what) = match provider.is_linked() {
        true => ("listing it as needed", &*name),
        false => ("being linked with it", "these names"),
    };
    let summary = format!("{} {verb} {name} without {fault}", list(&users));
    let mut finding =
        gap_finding(Cause::Underlinked, gaps, summary).library(&users[0]).lead(format!(
            "{} {} that only {} defines",
            who_needs(gaps),
            symbol_count(gaps),
            provider.path.display()
        ));
    if stops_program {
        let programs =
            gaps.iter().map(|gap| gap.resolution.binary(0).name()).unique().collect_vec();
        finding.why.push(format!(
            "{} will not start: nothing that it loads brings in {name}.",
            list(&programs)
        ));
        finding.targets = programs;
    } else {
        finding.severity = Severity::Warning;
        finding
            .why
            .push(format!("That works only in a process that has {what} for some other reason."));
    }
    let fix = format!(
        "add {} to the link of {}; -Wl,-z,defs makes the linker catch this",
        link_flag(&provider.path),
        list(&users)
    );
    finding.fix(Fix::advice(fix))
}
