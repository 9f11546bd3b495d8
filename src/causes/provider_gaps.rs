//! What `--with` files themselves lack. They are not being audited, so it is one note.

use super::faults::{Faults, claim, finding, referrers, symbol_count};
use super::scene::Scene;
use crate::model::{Cause, Evidence, Finding, Severity, count, list};
use itertools::Itertools;

pub fn find<'s, 'a>(_: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    fn notes<'s, 'a, T>(faults: &mut Vec<super::Fault<'s, 'a, T>>) -> Vec<super::Fault<'s, 'a, T>> {
        let groups = claim(faults, |fault| (fault.severity == Severity::Note).then_some(()));
        groups.into_iter().flat_map(|group| group.1).collect()
    }
    let (gaps, absences) = (notes(&mut faults.gaps), notes(&mut faults.absences));
    let versions = notes(&mut faults.versions);
    notes(&mut faults.unreachable);
    let names: Vec<String> = absences.iter().map(|absence| absence.name.clone()).unique().collect();
    let note = if !absences.is_empty() {
        let summary =
            format!("the --with files need {} that cannot be found", count(names.len(), "library"));
        finding(Cause::LibraryNotFound, &absences, summary).evidence(Evidence::List {
            title: format!("needed by {}", list(&referrers(&absences))),
            items: names,
        })
    } else if !gaps.is_empty() {
        let summary = format!("the --with files lack {} of their own", symbol_count(&gaps));
        finding(Cause::MissingSymbol, &gaps, summary)
    } else if !versions.is_empty() {
        finding(
            Cause::SymbolVersion,
            &versions,
            "the --with files need versions that are not here".into(),
        )
    } else {
        return Vec::new();
    };
    vec![note.why(
        "They only provide, and are not audited. To audit them too, name them without --with.",
    )]
}
