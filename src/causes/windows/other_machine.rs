//! `wrong-platform` between x86 and the 64-bit machines, which spell one name differently.

use super::at_link;
use crate::causes::Scene;
use crate::causes::faults::{Faults, claim};
use crate::causes::wrong_platform::defined_elsewhere;
use crate::model::{Binary, Finding, Format};
use crate::names::Outline;
use crate::resolve::windows::spelling::plain;
use foldhash::HashMap;
use itertools::Itertools;

/// What is left of a name without its decoration, its parameters and its pointers' width.
fn identity<'a>(name: &'a [u8], binary: &Binary) -> (&'a [u8], &'a [u8]) {
    let by_outline = Outline::of(name).map(|outline| (outline.stem, outline.owner));
    by_outline.unwrap_or((plain(name, binary.platform.machine), b""))
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let binaries = || scene.set.iter().filter(|binary| binary.platform.format == Format::Coff);
    if !faults.gaps.iter().any(at_link) || binaries().map(|binary| binary.platform).all_equal() {
        return Vec::new();
    }
    let wanted = faults.gaps.iter().map(|gap| (identity(gap.name(), gap.binary()), Vec::new()));
    let mut definers: HashMap<_, Vec<&Binary>> = wanted.collect();
    for binary in binaries() {
        for symbol in binary.definitions.all() {
            let known = definers.get_mut(&identity(symbol.name, binary));
            if let Some(known) =
                known.filter(|all| all.iter().all(|b| b.platform != binary.platform))
            {
                known.push(binary);
            }
        }
    }
    let groups = claim(&mut faults.gaps, |gap| {
        let (wanted, all) = (gap.binary().platform, &definers[&identity(gap.name(), gap.binary())]);
        let is_lost = at_link(gap) && all.iter().all(|binary| !binary.platform.fits(wanted));
        all.first().filter(|_| is_lost).map(|binary| (&binary.path, binary.platform, wanted))
    });
    let findings = groups
        .into_iter()
        .map(|((path, platform, wanted), gaps)| defined_elsewhere(&gaps, path, platform, wanted));
    findings.collect()
}
