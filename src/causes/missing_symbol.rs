//! `missing-symbol`: no other cause applies.

use super::faults::{Faults, claim, gap_finding, symbol_count, who_needs};
use super::scene::Scene;
use crate::model::{Cause, Finding, Fix};

pub fn find<'s, 'a>(_: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let groups = claim(&mut faults.gaps, |_| Some(()));
    let findings = groups.into_iter().map(|((), gaps)| {
        let summary = format!("{} {} that nothing provides", who_needs(&gaps), symbol_count(&gaps));
        gap_finding(Cause::MissingSymbol, &gaps, summary).fix(Fix::advice(
            "define them, or link the library that does; --search DIR looks for it",
        ))
    });
    findings.collect()
}
