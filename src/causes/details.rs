//! What any finding gains once its symbols are known: where they are used, and a table.

use super::faults::Gap;
use crate::model::{Binary, Cause, Evidence, Finding, FindingSymbol, Severity, Site};
use crate::names::{Name, Presence, templates};
use crate::read::sites::sites;
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

/// Sites cost a read of relocations and DWARF, so they are sought for the first few symbols of a
/// finding, in the first few files that use each.
const MAX_SYMBOLS: usize = 20;
const MAX_REFERRERS: usize = 3;
/// Fewer instantiations read better as a list.
const MIN_TABLE: usize = 4;

pub fn add(findings: &mut [Finding], gaps: &[Gap]) {
    let is_detailed = |finding: &&mut Finding| {
        finding.severity == Severity::Error && finding.cause != Cause::LibraryNotFound
    };
    findings.iter_mut().for_each(add_table);
    let first_few = findings
        .iter_mut()
        .filter(is_detailed)
        .flat_map(|f| f.symbols.iter_mut().take(MAX_SYMBOLS));
    add_sites(first_few.collect(), gaps);
}

fn add_table(finding: &mut Finding) {
    let has_table = finding.evidence.iter().any(|e| matches!(e, Evidence::Templates { .. }));
    let may_be = |symbol: &&FindingSymbol| symbol.twin.is_none() && symbol.demangled.contains('<');
    let least = MIN_TABLE.max(finding.symbols.len() / 2 + 1);
    if has_table
        || finding.cause == Cause::DuplicateSymbol
        || finding.symbols.iter().filter(may_be).count() < least
    {
        return;
    }
    let instantiation = |symbol: &FindingSymbol| {
        Name::from_text(&symbol.demangled).filter(|name| name.arguments().is_some())
    };
    let names: Vec<Name> = finding.symbols.par_iter().filter_map(instantiation).collect();
    if names.iter().filter(|name| !name.is_standard()).count() >= least {
        let templates = templates(names.iter().map(|name| (name, Presence::Missing)));
        finding.evidence.push(Evidence::Templates { templates });
    }
}

fn add_sites(mut symbols: Vec<&mut FindingSymbol>, gaps: &[Gap]) {
    let wanted: foldhash::HashSet<&[u8]> =
        symbols.iter().map(|symbol| symbol.name.as_bytes()).collect();
    let gaps = gaps.iter().filter(|gap| wanted.contains(gap.name()));
    let by_name = gaps.into_group_map_by(|gap| gap.name());
    let chosen = by_name.values().flat_map(|gaps| gaps.iter().take(MAX_REFERRERS));
    let by_file = chosen.into_group_map_by(|gap| gap.binary().id());
    let read = |(_, gaps): (_, Vec<&&Gap>)| {
        let (binary, names): (&Binary, _) =
            (gaps[0].binary(), gaps.iter().map(|gap| gap.name()).collect_vec());
        let found = sites(binary, &names).into_iter().zip(names);
        found.map(|(sites, name)| ((name.to_vec(), binary.label()), sites)).collect_vec()
    };
    let found: HashMap<_, Vec<Site>> = by_file.into_par_iter().flat_map_iter(read).collect();
    for symbol in &mut symbols {
        let of = |label: &String| found.get(&(symbol.name.clone().into_bytes(), label.clone()));
        symbol.sites = symbol.referenced_by.iter().filter_map(of).flatten().cloned().collect();
    }
}
