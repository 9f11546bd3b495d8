//! The one note for what comes with Windows, the compiler or Python, and is not on this host.

use crate::causes::faults::{Faults, finding};
use crate::model::coff::{RemarkKind, Supplier};
use crate::model::{Cause, Evidence, Finding, Severity, Stage, agree, count, list};
use crate::names::demangle;
use crate::resolve::windows::system::is_api_set;
use itertools::Itertools;

pub fn find(faults: &mut Faults) -> Option<Finding> {
    let is_assumed = |kind: &RemarkKind| {
        matches!(kind, RemarkKind::AssumedLibrary(..) | RemarkKind::AssumedName(_))
    };
    let remarks = faults.remarks.extract_if(.., |remark| is_assumed(&remark.kind)).collect_vec();
    let (mut libraries, mut names) = (Vec::new(), Vec::new());
    for remark in &remarks {
        match &remark.item.kind {
            RemarkKind::AssumedLibrary(name, supplier) => {
                libraries.push((*supplier, name.as_str()))
            }
            RemarkKind::AssumedName(name) => names.push(*name),
            _ => {}
        }
    }
    let libraries = libraries.into_iter().sorted().dedup().collect_vec();
    let names =
        names.into_iter().unique().map(|name| demangle(name).into_owned()).sorted().collect_vec();
    let parts = [(libraries.len(), "system library"), (names.len(), "runtime name")];
    let parts =
        parts.iter().filter(|part| part.0 > 0).map(|&(n, noun)| count(n, noun)).collect_vec();
    let verb = agree(libraries.len() + names.len(), "is", "are");
    let summary = format!("{} {verb} taken to be on the target, and not checked", list(&parts));
    let at = |stage| remarks.iter().any(|remark| remark.resolution.stage == stage);
    let ways = [
        (Stage::Load, "give a Windows drive or a folder of its DLLs with --sysroot or --with"),
        (Stage::Link, "set LIB to the folders of the compiler's and the SDK's libraries"),
    ];
    let ways = ways.iter().filter(|way| at(way.0)).map(|way| way.1).join(", and ");
    let mut note = finding(Cause::LibraryNotFound, remarks.get(..1)?, summary)
        .why(format!("To have them checked, {ways}."));
    note.severity = Severity::Note;
    note.files.clear();
    let by_supplier = libraries.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let (sets, files): (Vec<_>, Vec<_>) =
            group.iter().map(|l| l.1).partition(|name| is_api_set(name));
        let sets = (!sets.is_empty()).then(|| count(sets.len(), "API set"));
        let supplier = match group[0].0 {
            Supplier::Windows => "Windows",
            Supplier::Compiler => "Visual C++",
            Supplier::Python => "Python",
        };
        format!("{supplier}: {}", files.into_iter().chain(sets.as_deref()).join(", "))
    });
    for (title, items) in [("libraries", by_supplier.collect_vec()), ("names", names)] {
        note.evidence
            .extend((!items.is_empty()).then(|| Evidence::List { title: title.into(), items }));
    }
    Some(note)
}
