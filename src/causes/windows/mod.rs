//! The causes that only Windows has, and the Windows forms of the others.

mod assumed;
mod dllimport_mismatch;
mod forwarders;
mod other_compiler;
mod runtime_mismatch;

use super::{Fault, Faults, Scene};
use crate::model::coff::Remark;
use crate::model::{Finding, Severity};

type Remarked<'s, 'a> = Fault<'s, 'a, Remark<'a>>;

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let mut findings = Vec::from_iter(assumed::find(faults));
    // The rest of what `--with` files run into is not being audited.
    faults.remarks.retain(|remark| remark.severity != Severity::Note);
    findings.extend(runtime_mismatch::find(faults));
    findings.extend(forwarders::find(faults));
    findings.extend(dllimport_mismatch::find(scene, faults));
    findings.extend(other_compiler::find(scene, faults));
    findings
}
