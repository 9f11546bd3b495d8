//! The causes that only a link line has. Their fixes are edits, for `audit::link` to verify.

mod archive_index;
mod as_needed_dropped;
mod duplicate_symbol;
pub mod edits;
mod link_order;
mod refused_input;
mod run_path;
mod shadowed_input;
mod unexported;

use super::{Faults, Scene};
use crate::model::Finding;
use crate::resolve::link::Link;

type Rule = for<'s, 'a> fn(&Scene<'s, 'a>, &'s Link<'a>, &mut Faults<'s, 'a>) -> Vec<Finding>;

const RULES: &[Rule] = &[
    refused_input::find,
    archive_index::find,
    duplicate_symbol::find,
    as_needed_dropped::find,
    unexported::find,
    link_order::find,
    shadowed_input::find,
    run_path::find,
];

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let Some(link) = scene.link else { return Vec::new() };
    RULES.iter().flat_map(|rule| rule(scene, link, faults)).collect()
}
