//! `dllimport-mismatch`: the reference and the definition disagree on whether a DLL lies between.

use super::Remarked;
use crate::causes::Scene;
use crate::causes::faults::{
    Faults, Gap, claim, finding, gap_finding, referrers, symbol_count, who_needs,
};
use crate::model::coff::RemarkKind;
use crate::model::{
    Binary, Cause, Finding, FindingSymbol, Fix, Format, Stage, count, file_name, list, text,
};
use crate::names::demangle;
use crate::resolve::windows::spelling::{export_for, pointee, pointer};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::path::Path;

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let definer = |remark: &Remarked<'s, 'a>| match remark.kind {
        RemarkKind::LocalImport { definer, .. } => Some(&remark.resolution.binary(definer).path),
        _ => None,
    };
    let local = claim(&mut faults.remarks, definer);
    let mut findings = local.iter().map(|(path, remarks)| made_up(path, remarks)).collect_vec();

    let is_link = |gap: &Gap| {
        gap.resolution.stage == Stage::Link && gap.binary().platform.format == Format::Coff
    };
    let counterparts = counterparts(scene, faults.gaps.iter().filter(|gap| is_link(gap)));
    let groups = claim(&mut faults.gaps, |gap| {
        let definer = counterparts.get(gap.name()).filter(|_| is_link(gap))?;
        Some((&definer.path, pointee(gap.name()).is_some()))
    });
    findings.extend(groups.iter().map(|((path, wants_pointer), gaps)| match wants_pointer {
        true => static_definition(path, gaps),
        false => data_in_dll(path, gaps),
    }));
    findings
}

/// For each missing name, a file in the set that has it with `__imp_` added or taken away.
fn counterparts<'g, 's: 'g, 'a: 's>(
    scene: &Scene<'s, 'a>,
    gaps: impl Iterator<Item = &'g Gap<'s, 'a>>,
) -> HashMap<&'a [u8], &'s Binary<'a>> {
    let other = |name: &[u8]| pointee(name).map_or_else(|| pointer(name), <[u8]>::to_vec);
    let wanted: HashMap<Vec<u8>, &Gap> = gaps.map(|gap| (other(gap.name()), gap)).collect();
    let (mut found, mut exact) = (HashMap::default(), HashSet::<&[u8]>::default());
    let names: HashSet<&[u8]> = wanted.values().map(|gap| gap.name()).collect();
    for binary in scene.set.iter().filter(|_| !wanted.is_empty()) {
        let fits = |gap: &&&Gap| binary.platform.fits(gap.binary().platform);
        if binary.is_linked() {
            let plain = wanted.values().filter(fits).filter(|gap| pointee(gap.name()).is_none());
            for gap in plain.filter(|gap| export_for(binary, gap.name()).is_some()) {
                found.entry(gap.name()).or_insert(binary);
            }
            continue;
        }
        for symbol in binary.definitions.all() {
            if let Some(gap) = wanted.get(symbol.name).filter(fits) {
                found.entry(gap.name()).or_insert(binary);
            }
            exact.extend(names.get(symbol.name).copied());
        }
    }
    // The very name is there and was not reached, which is another cause.
    found.retain(|name, _| !exact.contains(name));
    found
}

fn undo_import(users: &str) -> String {
    format!(
        "compile {users} without __declspec(dllimport) on these names; a library's headers usually have a macro for that, such as NAME_STATIC"
    )
}

fn static_definition(path: &Path, gaps: &[Gap]) -> Finding {
    let name = file_name(path);
    let summary =
        format!("{} {} from a DLL, but {name} is static code", who_needs(gaps), symbol_count(gaps));
    gap_finding(Cause::DllimportMismatch, gaps, summary)
        .library(&name)
        .lead(format!("{} defines them, without the __imp_ pointer", path.display()))
        .why("A name declared __declspec(dllimport) is reached through __imp_NAME, which only an import library defines.")
        .fix(Fix::advice(undo_import(&list(&referrers(gaps)))))
        .fix(Fix::advice(format!("or link the import library of the DLL build, in place of {name}")))
}

fn data_in_dll(path: &Path, gaps: &[Gap]) -> Finding {
    let name = file_name(path);
    let summary = format!(
        "{} {} of data that {name} offers only to __declspec(dllimport)",
        who_needs(gaps),
        symbol_count(gaps)
    );
    gap_finding(Cause::DllimportMismatch, gaps, summary)
        .library(&name)
        .why("An import library has a stub for each function, but for data only the pointer __imp_NAME.")
        .fix(Fix::advice(format!(
            "declare them __declspec(dllimport) when compiling {}; if a macro such as NAME_STATIC or NAME_EXPORTS is set there, unset it",
            list(&referrers(gaps))
        )))
}

/// The link succeeds, with warning LNK4217.
fn made_up(path: &Path, remarks: &[Remarked]) -> Finding {
    let named = remarks.iter().filter_map(|remark| match remark.kind {
        RemarkKind::LocalImport { name, .. } => Some((name, remark.referrer?.label())),
        _ => None,
    });
    let symbol = |(name, referenced_by): (&[u8], Vec<String>)| FindingSymbol {
        name: text(name).into(),
        demangled: demangle(name).into(),
        referenced_by,
        ..FindingSymbol::default()
    };
    let symbols = named.into_group_map().into_iter().sorted().map(symbol).collect_vec();
    let name = file_name(path);
    let summary = format!(
        "{} {} from a DLL, but {name} is in the same link",
        who_needs(remarks),
        count(symbols.len(), "symbol")
    );
    Finding { symbols, ..finding(Cause::DllimportMismatch, remarks, summary) }
        .library(name)
        .why("The linker makes up the pointers and warns (LNK4217). It would fail if nothing else brought the definitions in.")
        .fix(Fix::advice(undo_import(&list(&referrers(remarks)))))
}
