//! From failures to findings. Each rule claims the faults that it can explain, so that every
//! symbol gets one cause: the first in the registry that holds.

mod at_hand;
mod cover;
mod cxx_abi;
mod details;
mod device_link;
mod extern_c;
mod family;
mod faults;
mod host_names;
mod kin;
mod known;
mod library_not_found;
mod library_not_linked;
mod library_not_reachable;
mod link;
mod mangling_mismatch;
mod missing_definition;
mod missing_instantiation;
mod missing_symbol;
mod near;
mod nearby;
mod newer_toolchain;
mod no_rtti;
mod not_exported;
mod provider_gaps;
mod renamed_symbol;
mod scene;
mod shadowed_library;
mod signature_mismatch;
mod symbol_version;
mod twins;
mod underlinked;
mod version_skew;
mod windows;
mod wrong_platform;

pub use device_link::unchecked_device_link;
pub use faults::{Fault, Faults};
pub use known::{Library, introduced_in};
pub use near::is_near;
pub use scene::{Job, Scene};
pub use underlinked::PLUG_IN;

use crate::model::{Finding, group};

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
    windows::close_by,
    library_not_found::set_aside,
    host_names::find,
    missing_symbol::in_rust,
    |scene, faults| by_platform(scene, faults, version_skew::second_copy),
    |scene, faults| by_platform(scene, faults, underlinked::find),
    |scene, faults| by_platform(scene, faults, not_exported::by_a_library),
    |scene, faults| by_platform(scene, faults, library_not_linked::close_by),
    device_link::find,
    newer_toolchain::known_names,
    cxx_abi::find,
    mangling_mismatch::find,
    no_rtti::find,
    signature_mismatch::find,
    extern_c::find,
    renamed_symbol::find,
    missing_instantiation::beside_others,
    |scene, faults| by_platform(scene, faults, library_not_linked::on_the_system),
    not_exported::by_an_object,
    cxx_abi::standard_library,
    newer_toolchain::standard_library,
    missing_instantiation::alone,
    missing_definition::find,
    |scene, faults| by_platform(scene, faults, version_skew::find),
    library_not_found::find,
    missing_symbol::find,
];

pub fn diagnose<'s, 'a>(scene: &Scene<'s, 'a>, mut faults: Faults<'s, 'a>) -> Vec<Finding> {
    let gaps = faults.gaps.clone();
    let mut findings: Vec<_> = REGISTRY.iter().flat_map(|rule| rule(scene, &mut faults)).collect();
    details::add(&mut findings, &gaps);
    findings
}

/// A rule that searches for libraries does so for one platform at a time.
fn by_platform<'s, 'a>(
    scene: &Scene<'s, 'a>,
    faults: &mut Faults<'s, 'a>,
    rule: Rule,
) -> Vec<Finding> {
    let platforms =
        group(faults.gaps.drain(..).map(|gap| (gap.resolution.binary(0).platform, gap)));
    let (mut findings, mut left) = (Vec::new(), Vec::new());
    for (_, gaps) in platforms {
        faults.gaps = gaps;
        findings.extend(rule(scene, faults));
        left.append(&mut faults.gaps);
    }
    faults.gaps = left;
    findings
}
