//! From failures to findings. Each rule claims the faults that it can explain, so that every
//! symbol gets one cause: the first in the registry that holds.

mod faults;
mod host_names;
mod library_not_found;
mod library_not_linked;
mod library_not_reachable;
mod link;
mod missing_symbol;
mod nearby;
mod provider_gaps;
mod scene;
mod shadowed_library;
mod symbol_version;
mod underlinked;
mod windows;
mod wrong_platform;

pub use faults::{Fault, Faults};
pub use scene::{Job, Scene};

use crate::model::Finding;

type Rule = for<'s, 'a> fn(&Scene<'s, 'a>, &mut Faults<'s, 'a>) -> Vec<Finding>;

/// Best proved first.
const REGISTRY: &[Rule] = &[
    provider_gaps::find,
    wrong_platform::find,
    windows::find,
    link::find,
    library_not_reachable::find,
    shadowed_library::find,
    symbol_version::find,
    library_not_found::set_aside,
    underlinked::find,
    host_names::find,
    library_not_linked::close_by,
    library_not_linked::on_the_system,
    library_not_found::find,
    missing_symbol::find,
];

pub fn diagnose<'s, 'a>(scene: &Scene<'s, 'a>, mut faults: Faults<'s, 'a>) -> Vec<Finding> {
    REGISTRY.iter().flat_map(|rule| rule(scene, &mut faults)).collect()
}
