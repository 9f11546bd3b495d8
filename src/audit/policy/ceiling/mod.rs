//! Version ceilings: the oldest runtimes that a release must still load with.

mod manylinux;
mod needs;

use super::Subject;
use crate::model::{
    Binary, Cause, Evidence, Finding, FindingSymbol, Fix, RuntimeVersion, Severity, Stage, agree,
    file_name, list, text,
};
use crate::names::demangle;
use foldhash::HashSet;
use itertools::Itertools;
use manylinux::Tag;
use needs::{Libraries, Need};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ceiling {
    version: RuntimeVersion,
    source: Source,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    User,
    Wheel(Tag),
    /// It is the newest that the release before this one needed.
    OldRelease,
}

/// The ceilings that bind `binary`. The first of `stated` in each family wins, over its wheel's too.
pub fn ceilings<'v>(
    binary: &Binary,
    stated: impl Iterator<Item = &'v RuntimeVersion>,
) -> Vec<Ceiling> {
    let stated = stated.map(|version| Ceiling { version: version.clone(), source: Source::User });
    let promised = Tag::of(&binary.path).into_iter().flat_map(|tag| {
        tag.ceilings()
            .into_iter()
            .map(move |version| Ceiling { version, source: Source::Wheel(tag.clone()) })
    });
    stated.chain(promised).unique_by(|ceiling| ceiling.version.family.clone()).collect()
}

type Bound<'s, 'a> = (&'s Binary<'a>, Vec<Ceiling>);

/// Whether a need is known to fall to the runtime, rather than to a library that was not seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Sure,
    Likely,
}

/// One finding for each ceiling that is passed.
pub fn judge<'a>(bound: &[Bound<'_, 'a>], subject: &Subject<'_, 'a>) -> Vec<Finding> {
    if bound.is_empty() {
        return Vec::new();
    }
    let runtimes = needs::runtimes(subject.catalog, bound.iter().map(|(binary, _)| *binary));
    let mut providers = subject.catalog.gather(subject.providers).binaries;
    providers.retain(|provider| !provider.dynamic.soname.is_some_and(needs::is_runtime));
    findings(bound, subject.binaries, &providers, &runtimes)
}

/// A ceiling that is one slip from a runtime's, and that binds nothing, would pass every release.
pub fn misspelt(ceiling: &RuntimeVersion, binaries: &[Binary]) -> Option<Finding> {
    let family = ceiling.family.as_str();
    let is_near = |known: &&str| strsim::osa_distance(known, &family.to_uppercase()) <= 1;
    let meant = needs::RUNTIMES.families.iter().map(String::as_str).filter(is_near).collect_vec();
    if meant.is_empty()
        || meant.contains(&family)
        || newest_needs(binaries).iter().any(|need| need.family == family)
    {
        return None;
    }
    let summary =
        format!("the ceiling {ceiling} binds nothing: no file needs a version of {family}");
    let finding = Finding::new(Cause::VersionCeiling, Severity::Warning, Stage::Policy, summary);
    Some(finding.fix(Fix::advice(format!("write {} in place of {family}", meant.join(" or ")))))
}

/// One finding for each family of which `new` needs a later version than any file of `old` did.
pub fn raised(old: &[Binary], new: &[Binary]) -> Vec<Finding> {
    let ceiling = |version| Ceiling { version, source: Source::OldRelease };
    let ceilings = newest_needs(old).into_iter().map(ceiling).collect_vec();
    let linked = new.iter().filter(|binary| binary.is_linked());
    let bound = linked.map(|binary| (binary, ceilings.clone())).collect_vec();
    findings(&bound, new, &[], &[]).into_iter().filter(|finding| !finding.likely).collect()
}

/// The newest version of each family that `binaries` need from other libraries.
pub fn newest_needs(binaries: &[Binary]) -> Vec<RuntimeVersion> {
    let shipped = Libraries::of(binaries);
    let needs = binaries.iter().flat_map(|binary| needs::stated(binary, &shipped));
    let newest_first = needs.map(|need| need.version).collect::<BTreeSet<_>>().into_iter().rev();
    newest_first.unique_by(|version| version.family.clone()).sorted().collect()
}

fn findings<'a>(
    bound: &[Bound<'_, 'a>],
    audited: &[Binary<'a>],
    providers: &[Binary<'a>],
    runtimes: &[Binary<'a>],
) -> Vec<Finding> {
    let shipped = Libraries::of(audited);
    let past = bound.par_iter().flat_map_iter(|(binary, ceilings)| {
        let needs =
            needs::stated(binary, &shipped).into_iter().chain(needs::implied(binary, runtimes));
        needs.filter_map(move |need| {
            Some((ceilings.iter().find(|c| need.version.exceeds(&c.version))?, need))
        })
    });
    let past: Vec<_> = past.collect();
    // Toolchains for old systems put copies of the newer functions into the libraries they build.
    let mut open: HashSet<_> =
        past.iter().filter(|(_, n)| n.spelled.is_none()).filter_map(|(_, n)| n.symbol).collect();
    for binary in audited.iter().chain(providers) {
        if !open.is_empty() {
            binary.definitions.all().iter().for_each(|symbol| _ = open.remove(symbol.name));
        }
    }
    let seen = Libraries::of(audited.iter().chain(providers));
    let mut grouped = BTreeMap::<_, Vec<_>>::new();
    for (ceiling, need) in past {
        let certainty = match (need.spelled, need.symbol) {
            (None, Some(name)) if !open.contains(name) => continue,
            (None, _) if seen.lack_a_need_of(need.by) => Certainty::Likely,
            _ => Certainty::Sure,
        };
        grouped.entry((ceiling, certainty)).or_default().push(need);
    }
    grouped
        .into_iter()
        .map(|((ceiling, certainty), needs)| finding(ceiling, certainty, needs))
        .collect()
}

fn finding(ceiling: &Ceiling, certainty: Certainty, mut needs: Vec<Need>) -> Finding {
    needs.sort_by(|a, b| (&b.version, a.symbol).cmp(&(&a.version, b.symbol)));
    let (newest, limit) = (&needs[0].version, &ceiling.version);
    let by_file = needs.iter().unique_by(|need| &need.by.path).collect_vec();
    let names = by_file.iter().map(|need| file_name(&need.by.path)).collect_vec();
    let (source, is_binding) = match &ceiling.source {
        Source::User => ("the ceiling is".into(), true),
        Source::Wheel(tag) => (format!("the tag {} promises", tag.name), !tag.is_nominal()),
        Source::OldRelease => ("the old release needed only".into(), false),
    };
    let verb = agree(names.len(), "needs", "need up to");
    let summary = format!("{} {verb} {newest}, but {source} {limit}", list(&names));
    let severity = if is_binding && certainty == Certainty::Sure {
        Severity::Error
    } else {
        Severity::Warning
    };
    let mut finding = Finding::new(Cause::VersionCeiling, severity, Stage::Policy, summary)
        .lead(format!("Newer than {limit}, newest first"));
    finding.likely = certainty == Certainty::Likely;
    finding.files = needs.iter().map(|need| need.by.label()).unique().collect();
    finding.symbols = symbols(&needs);
    if by_file.len() > 1 {
        let items =
            names.iter().zip(by_file).map(|(name, n)| format!("{name}: {}", n.version)).collect();
        finding.evidence.push(Evidence::List { title: "the newest that each needs".into(), items });
    }
    finding.why = reasons(ceiling, certainty, &needs);
    finding.fixes = fixes(ceiling, newest);
    finding
}

fn reasons(ceiling: &Ceiling, certainty: Certainty, needs: &[Need]) -> Vec<String> {
    let mut why = vec![match certainty {
        Certainty::Sure => {
            format!("On a system with only {} this fails to link or load.", ceiling.version)
        }
        Certainty::Likely => {
            "Another needed library may hold a copy; give it with --with to be sure.".into()
        }
    }];
    if let Some(Need { symbol: Some(name), version, .. }) =
        needs.iter().find(|n| n.spelled.is_none())
    {
        why.insert(
            0,
            format!("{} is asked for with no version, but came with {version}.", demangle(name)),
        );
    }
    if matches!(&ceiling.source, Source::Wheel(tag) if tag.is_nominal()) {
        why.push("Only a warning, since many wheels use this tag for any Linux.".into());
    }
    why
}

/// A version that no symbol uses stands in the list under its own name.
fn symbols(needs: &[Need]) -> Vec<FindingSymbol> {
    let name = |need: &Need| need.symbol.or(need.spelled).unwrap_or_default().to_vec();
    let runs = needs.chunk_by(|a, b| (a.symbol, a.spelled) == (b.symbol, b.spelled));
    let symbol = |run: &[Need]| FindingSymbol {
        referenced_by: run
            .iter()
            .map(|e| e.by.label())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        version: run[0].symbol.and(run[0].spelled).map(|version| text(version).into()),
        ..FindingSymbol::of(&name(&run[0]))
    };
    runs.map(symbol).collect()
}

fn fixes(ceiling: &Ceiling, newest: &RuntimeVersion) -> Vec<Fix> {
    let limit = &ceiling.version;
    let mut fixes = vec![Fix::advice(format!(
        "compile and link on a system, or against a sysroot, that has {limit} and nothing newer"
    ))];
    match (limit.family.as_str(), &newest.numbers[..]) {
        ("GLIBCXX" | "CXXABI", _) => fixes.push(Fix::advice(
            "or link with -static-libstdc++, if no C++ object crosses the library's boundary",
        )),
        ("GLIBC", [major, minor, ..]) if matches!(ceiling.source, Source::Wheel(_)) => {
            fixes.push(Fix::advice(format!("or tag the wheel manylinux_{major}_{minor} or later")));
        }
        _ => {}
    }
    fixes
}
