//! `dllimport-mismatch`: the reference and the definition disagree on whether a DLL lies between.

use super::{Remarked, at_link};
use crate::causes::Scene;
use crate::causes::faults::{
    Faults, Gap, claim, finding, gap_finding, referrers, symbol_count, who_needs,
};
use crate::causes::link::edits::{flags, replace, spell_path};
use crate::model::coff::{RemarkKind, pointee, pointer};
use crate::model::{
    Addition, Binary, Cause, Edit, Finding, FindingSymbol, Fix, ModuleIndex, count, file_name,
    list, text,
};
use crate::resolve::link::Link;
use crate::resolve::windows::spelling::export_for;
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

    findings.extend(refused(scene, faults));
    let patched = claim(&mut faults.remarks, |remark| {
        matches!(remark.kind, RemarkKind::PatchedCall(_)).then_some(())
    });
    findings.extend(patched.iter().map(|((), remarks)| patched_calls(remarks)));

    // With auto-import, a pointer that was not reached is a matter of order.
    let auto_imports = scene.link.is_some_and(Link::auto_imports);
    let counts = |gap: &Gap| at_link(gap) && (pointee(gap.name()).is_some() || !auto_imports);
    let counterparts = counterparts(scene, faults.gaps.iter().filter(|gap| counts(gap)));
    let groups = claim(&mut faults.gaps, |gap| {
        let definer = counterparts.get(gap.name()).filter(|_| counts(gap))?;
        Some((&definer.path, pointee(gap.name()).is_some()))
    });
    findings.extend(groups.iter().map(|((path, wants_pointer), gaps)| match wants_pointer {
        true => static_definition(scene, path, gaps),
        false => data_in_dll(scene, path, gaps),
    }));
    findings
}

/// A DLL where its import library belongs, and data that cannot be delay-loaded.
fn refused<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let Some(link) = scene.link else { return Vec::new() };
    let dlls = claim(&mut faults.remarks, |remark| {
        remark.by.filter(|_| remark.kind == RemarkKind::DllAsInput)
    });
    let mut findings =
        dlls.iter().map(|(dll, remarks)| dll_as_input(scene, link, *dll, remarks)).collect_vec();
    let data = claim(&mut faults.remarks, |remark| {
        let dll = remark.referrer?.coff.as_ref()?.dll?;
        matches!(remark.kind, RemarkKind::DelayedData(_)).then_some(text(dll))
    });
    findings.extend(data.iter().map(|(dll, remarks)| {
        let symbols = remarked_symbols(remarks);
        let summary = format!("{dll} cannot be delay-loaded, because the link imports data from it");
        Finding { symbols, ..finding(Cause::DllimportMismatch, remarks, summary) }
            .library(&**dll)
            .why("A delay import is bound at the first call, and nothing is called when data is read (LNK1194).")
            .fix(Fix::advice(format!("drop /DELAYLOAD:{dll}, or reach the data through a function")))
    }));
    findings
}

fn dll_as_input(scene: &Scene, link: &Link, dll: ModuleIndex, remarks: &[Remarked]) -> Finding {
    let path = &link.resolution.binary(dll).path;
    let (name, library) = (file_name(path), path.with_extension("lib"));
    let words = link.input_of(dll).and_then(|input| input.words.clone());
    let fix = match words.filter(|_| scene.catalog.exists(&library)) {
        Some(words) => replace([words].into_iter(), &name, spell_path(scene, link, &library)),
        None => Fix::advice(format!("link {} in its place", file_name(&library))),
    };
    let summary =
        format!("{} cannot take {name}: it links with a DLL's import library", link.plan.linker);
    finding(Cause::DllimportMismatch, remarks, summary).library(name).fix(fix)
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

fn static_definition(scene: &Scene, path: &Path, gaps: &[Gap]) -> Finding {
    let name = file_name(path);
    let summary =
        format!("{} {} from a DLL, but {name} is static code", who_needs(gaps), symbol_count(gaps));
    let mut finding = gap_finding(Cause::DllimportMismatch, gaps, summary)
        .library(&name)
        .lead(format!("{} defines them, without the __imp_ pointer", path.display()))
        .why("A name declared __declspec(dllimport) is reached through __imp_NAME, which only an import library defines.")
        .fix(Fix::advice(undo_import(&list(&referrers(gaps)))))
        .fix(Fix::advice(format!("or link the import library of the DLL build, in place of {name}")));
    if scene.link.is_some_and(|link| link.plan.linker.is_msvc()) {
        let names = gaps.iter().filter_map(|gap| pointee(gap.name())).unique();
        let words = names.map(|name| format!("/INCLUDE:{}", text(name))).collect_vec();
        let text = "to link without recompiling, add /INCLUDE for each name; the linker then makes up the pointers, and warns (LNK4217)";
        finding.fixes.push(Fix::edit(text, vec![Edit::Append(Addition::Linker(words))]));
    }
    finding
}

fn data_in_dll(scene: &Scene, path: &Path, gaps: &[Gap]) -> Finding {
    let name = file_name(path);
    let summary = format!(
        "{} {} of data that {name} offers only to __declspec(dllimport)",
        who_needs(gaps),
        symbol_count(gaps)
    );
    let mut finding = gap_finding(Cause::DllimportMismatch, gaps, summary)
        .library(&name)
        .why("An import library has a stub for each function, but for data only the pointer __imp_NAME.")
        .fix(Fix::advice(format!(
            "declare them __declspec(dllimport) when compiling {}; if a macro such as NAME_STATIC is set there, unset it",
            list(&referrers(gaps))
        )));
    if scene.link.is_some_and(|link| !link.plan.linker.is_msvc()) {
        let edit = Edit::Append(flags(&["--enable-auto-import"]));
        finding.fixes.push(Fix::edit("add -Wl,--enable-auto-import", vec![edit]));
    }
    finding
}

fn remarked_symbols(remarks: &[Remarked]) -> Vec<FindingSymbol> {
    let named = remarks.iter().filter_map(|remark| match remark.kind {
        RemarkKind::LocalImport { name, .. }
        | RemarkKind::DelayedData(name)
        | RemarkKind::PatchedCall(name) => Some((name, remark.referrer?.label())),
        _ => None,
    });
    let symbol = |(name, referenced_by): (&[u8], Vec<String>)| FindingSymbol {
        referenced_by,
        ..FindingSymbol::of(name)
    };
    named.into_group_map().into_iter().sorted().map(symbol).collect()
}

fn patched_calls(remarks: &[Remarked]) -> Finding {
    let symbols = remarked_symbols(remarks);
    let summary = format!(
        "{} {} from a DLL, with no stub to call",
        who_needs(remarks),
        count(symbols.len(), "function")
    );
    Finding { symbols, ..finding(Cause::DllimportMismatch, remarks, summary) }
        .why("MinGW patches such calls at start-up, and stops the program if the DLL lies over 2 GB away (\"32 bit pseudo relocation out of range\").")
        .fix(Fix::advice("declare them __declspec(dllimport) everywhere, or link an import library in place of the DLL"))
}

/// The link succeeds, with warning LNK4217.
fn made_up(path: &Path, remarks: &[Remarked]) -> Finding {
    let (name, symbols) = (file_name(path), remarked_symbols(remarks));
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
