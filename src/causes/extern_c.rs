//! `extern-c`: one side has the C name of a function, the other its C++ name.

use super::at_hand::{c_name, is_runtime};
use super::faults::{Faults, Gap, referrers, symbol_count, who_needs};
use super::kin::{Found, Kin};
use super::scene::Scene;
use super::twins::{Paired, Pairing, pair_up};
use crate::model::{Binary, Cause, Finding, Fix, agree, list, text};
use crate::names::{Name, readable};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    /// The caller lacks `extern "C"`.
    Caller,
    /// The same, unless it has a function of its own that shares a name with the C library's.
    CallerOfRuntime,
    Definition,
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let kin = &*kin;
    pair_up(&mut faults.gaps, |gap| pairing(kin, gap)).iter().map(describe).collect()
}

fn is_same(cxx: &Name, c: &[u8], holder: &Binary) -> bool {
    let c = c_name(c, holder).split(|byte| *byte == b'@').next();
    let is_global = cxx.special.is_none() && cxx.path.len() == 1 && cxx.arguments().is_none();
    is_global && c == Some(cxx.leaf().name.as_bytes())
}

fn pairing<'k, 'a>(kin: &'k Kin<'_, 'a>, gap: &Gap<'_, 'a>) -> Option<Pairing<'k, 'a, Side>> {
    let wanted = kin.name(gap);
    // A C++ overload or wrapper of a C function is no mistake.
    let is_apart = |twin: &Found| twin.is_weak && twin.name.is_some() || kin.also_uses(gap, twin);
    let twin = kin.namesakes(gap).filter(|twin| !is_apart(twin)).find(|twin| {
        match (wanted, twin.name) {
            (Some(cxx), None) => is_same(cxx, twin.raw, twin.binary),
            (None, Some(cxx)) => is_same(cxx, gap.name(), gap.binary()),
            _ => false,
        }
    })?;
    let key = match wanted {
        Some(_) if is_runtime(twin.binary) => Side::CallerOfRuntime,
        Some(_) => Side::Caller,
        None => Side::Definition,
    };
    let show = |name: Option<&Name>, raw| match name {
        Some(name) => format!("the C++ name {}", readable(&(name.plain() + &name.signature()))),
        None => format!("the C name {}", text(raw)),
    };
    let pairing =
        Pairing { key, twin, wanted: show(wanted, gap.name()), found: show(twin.name, twin.raw) };
    (key == Side::Caller || gap.suspects().next().is_none()).then_some(pairing)
}

fn describe(group: &Paired<Side>) -> Finding {
    let (users, holders) = (list(&referrers(&group.gaps)), group.holder_list());
    let (ours, theirs) = if group.key == Side::Definition { ("C", "C++") } else { ("C++", "C") };
    let summary = format!(
        "{} {} as {ours} that {holders} {} as {theirs}",
        who_needs(&group.gaps),
        symbol_count(&group.gaps),
        agree(group.holders.len(), "defines", "define")
    );
    let (why, fix) = match group.key {
        Side::Definition => (
            format!("The definition in {holders} was compiled as C++, and is not extern \"C\"."),
            format!(
                "declare it extern \"C\" where it is defined, or include its header there, and \
                 rebuild {holders}"
            ),
        ),
        _ => (
            format!("The declaration in {users} was compiled as C++, and is not extern \"C\"."),
            format!(
                "put the declaration, or its #include, in extern \"C\" {{ }} and recompile {users}"
            ),
        ),
    };
    let mut finding = group.finding(Cause::ExternC, summary).why(why).fix(Fix::advice(fix));
    if group.key == Side::CallerOfRuntime {
        let own = "or, if it is your own function and only shares the C library's name, define it";
        finding = finding.likely().fix(Fix::advice(own));
    }
    finding
}
