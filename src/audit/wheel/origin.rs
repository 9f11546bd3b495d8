//! Where a library that a wheel lacks should come from.

use super::dependencies::Dependencies;
use super::member::{Wheel, is_plug_in};
use crate::audit::policy::is_vendored;
use crate::causes::wheel_policy::Origin;
use crate::diagnose::prelude::Absence;
use crate::knowledge::owner_supplied;
use crate::model::LibraryName;

/// The libraries of one product start alike for at least so long, as Qt6Core and Qt6Pdf do.
const FAMILY: usize = 3;

pub fn origin(wheel: &Wheel, dependencies: &Dependencies, absence: &Absence) -> Origin {
    let (library, load) = (absence.name.as_str(), absence.resolution);
    if is_vendored(library) {
        return Origin::Wheel;
    }
    if let Some(kind) = owner_supplied(library) {
        return Origin::User(&kind.what);
    }
    let packages = dependencies.may_supply(library, load.binary(absence.by.unwrap_or(0)));
    if !packages.is_empty() {
        return Origin::Dependencies(packages);
    }
    let family = |name: &str| LibraryName::new(name).stem().get(..FAMILY).map(str::to_owned);
    let own = family(library);
    let is_optional = is_plug_in(load.binary(0))
        && wheel.members.iter().any(|member| member.is_extension())
        && own.is_some()
        && wheel.members.iter().any(|member| family(&member.name()) == own);
    if is_optional { Origin::Companion } else { Origin::Wheel }
}
