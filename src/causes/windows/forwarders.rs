//! A DLL exports the name, but only as a forwarder that leads nowhere.

use crate::causes::faults::{Faults, Gap, claim, gap_finding, symbol_count, who_needs};
use crate::causes::library_not_found::bound_library;
use crate::model::coff::{DeadEnd, End};
use crate::model::{Cause, Evidence, Finding, Fix, text};
use itertools::Itertools;

fn dead_end<'s>(gap: &Gap<'s, '_>) -> Option<&'s DeadEnd> {
    gap.resolution.dead_ends.get(&(gap.by, gap.name()))
}

pub fn find(faults: &mut Faults) -> Vec<Finding> {
    // An absent DLL's own finding takes the names that were forwarded to it.
    let absent =
        |gap: &Gap<'_, '_>| matches!(dead_end(gap), Some(DeadEnd { end: End::NoLibrary(_), .. }));
    for gap in faults.gaps.extract_if(.., |gap| absent(gap)).collect_vec() {
        if let Some(DeadEnd { end: End::NoLibrary(name), .. }) = dead_end(&gap) {
            faults.lost.entry(name).or_default().push(gap);
        }
    }
    // The forwarding DLL's own audit finds the same fault, as a warning.
    let failing: foldhash::HashSet<_> = faults
        .gaps
        .iter()
        .filter(|gap| gap.symbol.library.is_some())
        .filter_map(dead_end)
        .map(|end| &end.chain)
        .collect();
    faults.gaps.retain(|gap| {
        gap.symbol.library.is_some()
            || dead_end(gap).is_none_or(|end| !failing.contains(&end.chain))
    });
    let last = |gap: &Gap| match dead_end(gap)?.end {
        End::NoExport(place) => Some(Some(gap.resolution.binary(place).name())),
        _ => Some(None),
    };
    claim(&mut faults.gaps, last).into_iter().map(|(last, gaps)| describe(last, &gaps)).collect()
}

fn describe(last: Option<String>, gaps: &[Gap]) -> Finding {
    let chain = |gap: &Gap| {
        let first = bound_library(gap).map_or(gap.binary().name(), |name| text(name).into());
        let rest = dead_end(gap).map(|end| end.chain.join(" -> ")).unwrap_or_default();
        format!("{first}!{} -> {rest}", text(gap.name()))
    };
    let (fate, fix) = match &last {
        Some(dll) => (
            format!("forwarded to {dll}, and not exported there"),
            format!("use the {dll} that the forwarding DLL was built for"),
        ),
        None => ("forwarded in a circle".into(), "make one of the DLLs define it".into()),
    };
    let summary = format!("{} {} {fate}", who_needs(gaps), symbol_count(gaps));
    let items = gaps.iter().map(chain).unique().collect();
    Finding { library: last, ..gap_finding(Cause::MissingSymbol, gaps, summary) }
        .evidence(Evidence::List { title: "forwarders".into(), items })
        .fix(Fix::advice(fix))
}
