//! `no-rtti`: a class's vtable is defined, and the typeinfo that goes with it is not.

use super::faults::{Faults, Gap, referrers, who_needs};
use super::kin::{Found, Kin};
use super::scene::Scene;
use super::twins::{Paired, Pairing, pair_up};
use crate::model::{Cause, Finding, Fix, agree, list};
use crate::names::{Name, Special};

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let kin = &*kin;
    pair_up(&mut faults.gaps, |gap| pairing(kin, gap)).iter().map(describe).collect()
}

fn pairing<'k, 'a>(kin: &'k Kin<'_, 'a>, gap: &Gap<'_, 'a>) -> Option<Pairing<'k, 'a, ()>> {
    let name = kin.name(gap).filter(|name| name.special == Some(Special::Typeinfo))?;
    let vtable = Name { special: Some(Special::Vtable), ..name.clone() };
    let is_it = |twin: &Found| twin.name == Some(&vtable) && twin.binary.id() != gap.binary().id();
    let twin = kin.definitions_of(gap, &vtable).into_iter().find(is_it)?;
    Some(Pairing { key: (), twin, wanted: "typeinfo".into(), found: "only the vtable".into() })
}

fn describe(group: &Paired<()>) -> Finding {
    let (users, holders) = (list(&referrers(&group.gaps)), group.holder_list());
    let was = agree(group.holders.len(), "was", "were");
    let summary =
        format!("{} typeinfo, but {holders} {was} compiled with -fno-rtti", who_needs(&group.gaps));
    group
        .finding(Cause::NoRtti, summary)
        .why(
            "A compiler emits a class's typeinfo beside its vtable, unless RTTI is off. Deriving \
             from the class needs it, as do dynamic_cast and typeid.",
        )
        .fix(Fix::advice(format!(
            "recompile {users} with -fno-rtti, if it uses neither dynamic_cast nor typeid"
        )))
        .fix(Fix::advice(format!("or rebuild {holders} with -frtti")))
}
