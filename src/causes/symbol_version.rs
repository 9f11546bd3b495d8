//! `symbol-version`: the library or the name is there, the version asked for is not.

use super::faults::{
    Fault, Faults, Gap, claim, finding, gap_finding, symbol_count, symbols, who_needs,
};
use super::scene::Scene;
use crate::model::{Binary, Cause, Finding, Fix, MissingVersion, list, text};
use foldhash::HashSet;
use itertools::Itertools;

pub fn find<'s, 'a>(_: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let by_library = claim(&mut faults.versions, |m| Some(m.resolution.binary(m.library).id()));
    let mut findings: Vec<_> =
        by_library.iter().map(|(_, missing)| absent_versions(missing, &mut faults.gaps)).collect();
    let by_library = claim(&mut faults.gaps, |gap| other_version(gap).map(|found| found.0.id()));
    findings.extend(by_library.iter().filter_map(|(_, gaps)| moved_names(gaps)));
    findings
}

/// Orders `GLIBC_2.9` before `GLIBC_2.10`.
fn numbers(version: &[u8]) -> Vec<u64> {
    let runs = version.split(|byte| !byte.is_ascii_digit());
    runs.filter_map(|run| text(run).parse().ok()).collect()
}

fn family(version: &[u8]) -> &[u8] {
    version.split(u8::is_ascii_digit).next().unwrap_or(version)
}

fn absent_versions(missing: &[Fault<MissingVersion>], gaps: &mut Vec<Gap>) -> Finding {
    let library = missing[0].resolution.binary(missing[0].library);
    let name = library.name();
    let wanted = missing.iter().map(|missing| missing.version).unique();
    let wanted = wanted.sorted_by_key(|version| (family(version), numbers(version))).collect_vec();
    let asked: HashSet<_> =
        missing.iter().map(|m| (m.resolution.binary(m.by).id(), m.version)).collect();
    let is_hit =
        |gap: &mut Gap| gap.version().is_some_and(|v| asked.contains(&(gap.binary().id(), v)));
    let gaps: Vec<_> = gaps.extract_if(.., is_hit).collect();
    let newest = |wanted| {
        library.defined_versions().filter(|v| family(v) == wanted).max_by_key(|v| numbers(v))
    };
    let newest =
        wanted.iter().map(|v| family(v)).unique().filter_map(newest).map(text).collect_vec();
    let wanted = wanted.into_iter().map(|version| text(version).into_owned()).collect_vec();
    let why = match (newest.is_empty(), missing[0].fatal) {
        (false, _) => format!("The newest that {} offers is {}.", library.label(), list(&newest)),
        (true, true) => format!("{} defines no such version.", library.label()),
        (true, false) => format!(
            "{} has no versions. The loader goes on, with a warning at every start.",
            library.label()
        ),
    };
    let summary = format!("{} {}, which {name} lacks", who_needs(missing), list(&wanted));
    let mut finding = Finding {
        symbols: symbols(&gaps),
        facts: wanted,
        ..finding(Cause::SymbolVersion, missing, summary)
    };
    finding.severity = gaps.iter().map(|gap| gap.severity).fold(finding.severity, Ord::min);
    finding
        .library(&name)
        .why(why)
        .fix(Fix::advice(format!("use the {name} that the link was made against, or a newer one")))
        .fix(Fix::advice(format!("or build again against this {name}")))
}

/// A library that has the name, though only at a version that this reference cannot use.
fn other_version<'s, 'a>(gap: &Gap<'s, 'a>) -> Option<(&'s Binary<'a>, &'a [u8])> {
    let key = gap.key();
    gap.resolution.linked().filter(|binary| binary.id() != gap.binary().id()).find_map(|binary| {
        let symbol = binary.definitions.find(key, |_| true)?;
        let is_usable = |s: &_| match gap.version() {
            Some(wanted) => binary.version_of(s).is_some_and(|version| version.name == wanted),
            None => !s.version.hidden,
        };
        let version = binary.version_of(&symbol)?.name;
        binary.definitions.find(key, is_usable).is_none().then_some((binary, version))
    })
}

fn moved_names(gaps: &[Gap]) -> Option<Finding> {
    let library = other_version(&gaps[0])?.0;
    let name = library.name();
    let offered =
        gaps.iter().filter_map(|gap| Some(text(other_version(gap)?.1))).unique().collect_vec();
    let summary = format!(
        "{} {} that {name} has only at another version",
        who_needs(gaps),
        symbol_count(gaps)
    );
    let mut why = format!("{} offers {}.", library.label(), list(&offered));
    if gaps[0].version().is_none() {
        why += " That is kept for old binaries only, and a new link cannot use it.";
    }
    let fix = format!("build against the same release of {name} that is used here");
    Some(
        gap_finding(Cause::SymbolVersion, gaps, summary)
            .library(name)
            .why(why)
            .fix(Fix::advice(fix)),
    )
}
