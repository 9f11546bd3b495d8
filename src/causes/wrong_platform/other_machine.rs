//! `wrong-platform` between x86 and the 64-bit machines, which spell one name differently.

use super::mismatch::defined_elsewhere;
use crate::diagnose::prelude::*;
use crate::formats::coff::spelling::plain;
use crate::model::Format;
use crate::names::Outline;

/// What is left of a name without its decoration, its parameters and its pointers' width.
fn identity<'a>(name: &'a [u8], binary: &Binary) -> (&'a [u8], &'a [u8]) {
    let by_outline = Outline::of(name).map(|outline| (outline.stem, outline.owner));
    by_outline.unwrap_or((plain(name, binary.platform.machine), b""))
}

pub fn find<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    let binaries = || cx.set.iter().filter(|binary| binary.platform.format == Format::Coff);
    if !faults.undefs.iter().any(UndefinedSymbol::is_in_coff_object)
        || binaries().map(|binary| binary.platform).all_equal()
    {
        return Vec::new();
    }
    let wanted =
        faults.undefs.iter().map(|undef| (identity(undef.name(), undef.binary()), Vec::new()));
    let mut definers: HashMap<_, Vec<&Binary>> = wanted.collect();
    for binary in binaries() {
        for name in binary.definitions.names() {
            let Some(known) = definers.get_mut(&identity(name, binary)) else { continue };
            if known.iter().all(|other| other.platform != binary.platform) {
                known.push(binary);
            }
        }
    }
    defined_elsewhere(faults, |undef| {
        let all = &definers[&identity(undef.name(), undef.binary())];
        let is_lost =
            undef.is_in_coff_object() && all.iter().all(|b| !b.platform.fits(undef.platform()));
        all.first().copied().filter(|_| is_lost)
    })
}
