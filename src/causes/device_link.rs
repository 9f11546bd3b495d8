//! `device-link`: relocatable CUDA code, with no device link or a stale one.

use super::at_hand::{AtHand, c_name};
use super::faults::{Faults, Gap, claim, gap_finding, referrers};
use super::scene::Scene;
use crate::model::{Binary, Cause, Finding, Fix, Severity, Stage, agree, list};
use crate::resolve::link::Link;

/// Each `-rdc` object needs one of these, which the device link defines.
const REGISTER: &[u8] = b"__cudaRegisterLinkedBinary_";
/// The device link's output needs one of these from each object that went into it.
const WRAPPER: &[u8] = b"__fatbinwrap_";

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let is = |gap: &Gap, prefix| c_name(gap.name(), gap.binary()).starts_with(prefix);
    let groups =
        claim(&mut faults.gaps, |gap| (is(gap, REGISTER) || is(gap, WRAPPER)).then_some(()));
    let describe = |((), gaps): ((), Vec<Gap<'s, 'a>>)| {
        let at_hand = AtHand::new(scene, &gaps);
        let mut own =
            at_hand.binaries.iter().filter(|b| !b.is_linked() || b.id() == gaps[0].binary().id());
        let linked = own.find(|b| b.definitions.all().iter().any(|s| s.name.starts_with(REGISTER)));
        let orphan = gaps.iter().find(|gap| is(gap, WRAPPER)).map(Gap::binary);
        match orphan.or(linked.copied()) {
            Some(stale) => stale_link(&gaps, &stale.name()),
            None => no_link(&gaps),
        }
    };
    groups.into_iter().map(describe).collect()
}

/// A note for a command that leaves the device link to nvcc.
pub fn unchecked_device_link(link: &Link) -> Option<Finding> {
    let is_relocatable =
        |object: &Binary| object.imports.iter().any(|s| s.name.starts_with(REGISTER));
    let is_left =
        !link.plan.options.generated.is_empty() && link.resolution.binaries().any(is_relocatable);
    is_left.then(|| {
        let summary = "the device link that nvcc runs first is not checked".into();
        Finding::new(Cause::DeviceLink, Severity::Note, Stage::Link, summary)
            .why("Only the host link is predicted. A __device__ function that nothing defines still fails it.")
    })
}

fn no_link(gaps: &[Gap]) -> Finding {
    let users = referrers(gaps);
    let holds = agree(users.len(), "holds", "hold");
    let summary =
        format!("{} {holds} relocatable CUDA code, and there was no device link", list(&users));
    gap_finding(Cause::DeviceLink, gaps, summary)
        .why("Code compiled with -rdc=true or -dc is not complete until nvcc has linked its device side.")
        .fix(Fix::advice(
            "run nvcc -dlink on all the -rdc objects and add its output to the link, or link with \
             nvcc; in CMake, set CUDA_RESOLVE_DEVICE_SYMBOLS on the target",
        ))
        .fix(Fix::advice("or compile without -rdc, if no device code calls across files"))
}

fn stale_link(gaps: &[Gap], output: &str) -> Finding {
    let summary = format!("the device link in {output} does not match the CUDA objects here");
    gap_finding(Cause::DeviceLink, gaps, summary)
        .why(
            "It was made from other objects, or from earlier builds of these: each -rdc object \
             and the device link refer to each other by a name that changes with the source.",
        )
        .fix(Fix::advice(
            "run nvcc -dlink again, on exactly the -rdc objects that are in this link",
        ))
}
