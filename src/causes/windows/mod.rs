//! The causes that only Windows has, and the Windows forms of the others.

mod assumed;
mod dllimport_mismatch;
mod forwarders;
mod link_inputs;
mod mingw;
mod other_compiler;
mod other_machine;
mod runtime_mismatch;
mod unexported;

pub use link_inputs::absent_library;

use super::faults::Gap;
use super::{Fault, Faults, Scene};
use crate::model::coff::Remark;
use crate::model::{Finding, Format, Severity, Stage, ends_in};
use std::path::Path;

type Remarked<'s, 'a> = Fault<'s, 'a, Remark<'a>>;

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let mut findings = Vec::from_iter(assumed::find(faults));
    // The rest of what `--with` files run into is not being audited.
    faults.remarks.retain(|remark| remark.severity != Severity::Note);
    findings.extend(runtime_mismatch::find(faults));
    findings.extend(forwarders::find(faults));
    findings.extend(other_machine::find(scene, faults));
    findings.extend(dllimport_mismatch::find(scene, faults));
    findings.extend(other_compiler::find(scene, faults));
    findings.extend(mingw::find(scene, faults));
    findings.extend(link_inputs::shadowed(scene, faults));
    findings
}

/// These come after the rules that find the very name on the link line or in another copy.
pub fn close_by<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    link_inputs::set_aside(scene, faults);
    let mut findings = unexported::find(scene, faults);
    findings.extend(link_inputs::not_linked(scene, faults));
    findings
}

/// Whether it is a COFF object's reference.
fn at_link(gap: &Gap) -> bool {
    gap.resolution.stage == Stage::Link && gap.binary().platform.format == Format::Coff
}

fn is_dll(path: &Path) -> bool {
    ends_in(path, &["dll"])
}
