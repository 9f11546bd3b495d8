//! The causes that only a link line has. Their fixes are edits, for `audit::link` to verify.

mod archive_index;
mod as_needed_dropped;
mod duplicate_symbol;
pub mod edits;
mod link_order;
mod refused_input;
mod run_path;
pub mod sanitizer;
pub mod shadowed_input;
mod undeclared_version;
mod unexported;
mod untaken;

use super::{Faults, Scene};
use crate::model::Finding;

/// Best proved first.
pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let Some(link) = scene.link else { return Vec::new() };
    let untaken = untaken::untaken(link, &faults.gaps);
    let findings = [
        refused_input::find(link),
        undeclared_version::find(link, faults),
        archive_index::find(scene, link, &untaken, faults),
        duplicate_symbol::find(link, faults),
        as_needed_dropped::find(link, faults),
        unexported::find(link, faults),
        link_order::find(link, &untaken, faults),
        shadowed_input::find(scene, link, faults),
        run_path::find(scene, link, faults),
        sanitizer::find(link, faults),
    ];
    findings.into_iter().flatten().collect()
}
