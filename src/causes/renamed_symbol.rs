//! `renamed-symbol`: one well-known rewrite turns the missing name into a defined one.

use super::at_hand::{c_name, is_runtime};
use super::faults::{Faults, Gap, referrers, symbol_count, who_needs};
use super::kin::{Found, Kin};
use super::scene::Scene;
use super::twins::{Paired, Pairing, pair_up};
use crate::model::{Binary, Cause, Finding, Fix, Format, agree, list, text};
use crate::names::Aspect;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rewrite {
    /// `dgemm_`, `DGEMM`
    Fortran,
    /// `dgemm_64_`
    WideIntegers,
    /// `cuMemAlloc_v2`
    Revision,
    /// `u_strlen_72`
    Release,
    /// `GetObjectW`
    Charset,
    /// `f@12`
    Convention,
    /// `_start_timer`
    Underscore,
}

fn without_digits(name: &[u8]) -> &[u8] {
    &name[..name.len() - name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count()]
}

fn without_underscores(name: &[u8]) -> &[u8] {
    &name[..name.len() - name.iter().rev().take_while(|byte| **byte == b'_').count()]
}

impl Rewrite {
    /// In the order in which a name's affixes come off.
    const ALL: [Self; 7] = [
        Self::Convention,
        Self::Underscore,
        Self::Fortran,
        Self::WideIntegers,
        Self::Revision,
        Self::Release,
        Self::Charset,
    ];

    /// `name` without this rewrite's affix.
    fn strip(self, name: &[u8]) -> &[u8] {
        let numbered = |mark: &[u8]| {
            let head = without_digits(name);
            head.strip_suffix(mark).filter(|_| head.len() < name.len())
        };
        let stripped = match (self, name) {
            (Self::Convention, _) => numbered(b"@").map(|n| n.strip_prefix(b"@").unwrap_or(n)),
            (Self::Underscore, _) => name.strip_prefix(b"_"),
            (Self::Fortran, _) => Some(without_underscores(name)),
            (Self::WideIntegers, _) => {
                // `open64` is another function.
                let head = without_underscores(name).strip_suffix(b"64");
                head.filter(|head| head.ends_with(b"_") || name.ends_with(b"_"))
                    .map(without_underscores)
            }
            (Self::Revision, _) => numbered(b"_v"),
            (Self::Release, [head @ .., b'_', b'1'..=b'9', b'0'..=b'9']) => Some(head),
            (Self::Charset, [.., b'a'..=b'z' | b'0'..=b'9', b'A' | b'W']) => {
                name.get(..name.len() - 1)
            }
            _ => None,
        };
        stripped.unwrap_or(name)
    }

    fn between(wanted: &[u8], found: &[u8], format: Format) -> Option<Self> {
        let is_one_case = |name: &[u8]| {
            !name.iter().any(u8::is_ascii_lowercase) || !name.iter().any(u8::is_ascii_uppercase)
        };
        Self::ALL.into_iter().find(|rewrite| {
            let (a, b) = (rewrite.strip(wanted), rewrite.strip(found));
            match rewrite {
                Self::Charset | Self::Convention => a == b && format == Format::Coff,
                Self::Fortran => {
                    a == b || (a.eq_ignore_ascii_case(b) && is_one_case(a) && is_one_case(b))
                }
                Self::WideIntegers => without_underscores(a) == without_underscores(b),
                _ => a == b,
            }
        })
    }
}

/// An identifier without any affix that a rewrite could have added.
pub fn core(identifier: &[u8]) -> &[u8] {
    let core = Rewrite::ALL.iter().fold(identifier, |name, rewrite| rewrite.strip(name));
    core.strip_suffix(b"64").unwrap_or(core)
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let kin = &*kin;
    pair_up(&mut faults.gaps, |gap| pairing(kin, gap)).iter().map(describe).collect()
}

fn pairing<'k, 'a>(kin: &'k Kin<'_, 'a>, gap: &Gap<'_, 'a>) -> Option<Pairing<'k, 'a, Rewrite>> {
    let format = gap.binary().platform.format;
    let pair = |twin: Found<'k, 'a>| {
        let (wanted, found) = match (kin.name(gap), twin.name) {
            (None, None) => (c_name(gap.name(), gap.binary()), c_name(twin.raw, twin.binary)),
            (Some(wanted), Some(found))
                if wanted.differences(found).iter().all(|d| d.aspect == Aspect::Scope) =>
            {
                (wanted.leaf().name.as_bytes(), found.leaf().name.as_bytes())
            }
            _ => return None,
        };
        let key = Rewrite::between(wanted, found, format).filter(|_| wanted != found)?;
        let holds = match key {
            Rewrite::Charset => true,
            _ if twin.name.is_some() => false,
            Rewrite::Release => is_release_of(twin.binary, wanted, found),
            Rewrite::Convention => true,
            _ => !is_runtime(twin.binary) && gap.suspects().next().is_none(),
        };
        holds.then(|| Pairing { key, twin, wanted: text(wanted).into(), found: text(found).into() })
    };
    // A file that has the other name itself is a wrapper, or knows of both.
    let is_apart = |twin: &Found| twin.binary.id() == gap.binary().id() || kin.also_uses(gap, twin);
    kin.namesakes(gap).filter(|twin| !is_apart(twin)).find_map(pair)
}

/// A number names a release only if the library puts the same one on most of its names.
fn is_release_of(library: &Binary, wanted: &[u8], found: &[u8]) -> bool {
    let all = library.definitions.all();
    let sample = all.iter().filter(|symbol| !symbol.name.starts_with(b"_")).take(200);
    let suffix = &found[Rewrite::Release.strip(found).len()..];
    let is_plain = suffix.is_empty() && Rewrite::Release.strip(wanted) != wanted;
    let marked = sample.clone().filter(|symbol| symbol.name.ends_with(suffix)).count();
    !is_plain && marked > 1 && 2 * marked > sample.count()
}

fn describe(group: &Paired<Rewrite>) -> Finding {
    let (users, holders) = (list(&referrers(&group.gaps)), group.holder_list());
    let same_headers = format!("recompile {users} against the headers that came with {holders}");
    let (how, why, fix) = match group.key {
        Rewrite::Fortran => (
            "by another Fortran convention",
            "Fortran compilers differ in the underscores and the case that they give a name.",
            "give the routine bind(C, name=\"...\"), or use the defined spelling in the C \
             declaration; compile all Fortran with the same -funderscoring flags"
                .to_owned(),
        ),
        Rewrite::WideIntegers => (
            "for another integer size",
            "A 64 in the name marks the interface with 64-bit integers (ILP64). The two cannot \
             stand in for each other.",
            format!("use the build of {holders} with the other integer size, or rebuild {users} for this one"),
        ),
        Rewrite::Revision => (
            "at another revision",
            "A header maps a function's name to its current revision. Either that header was \
             not used, or it is from another release.",
            same_headers,
        ),
        Rewrite::Release => (
            "with another release's suffix",
            "The library puts its release in every name, and its headers add the same suffix.",
            same_headers,
        ),
        Rewrite::Charset => (
            "with another final A or W",
            "windows.h defines such names as macros, which add A or W as UNICODE says. One side \
             saw the macro, and the other did not or saw it set the other way.",
            "#undef the name after including windows.h, or rename it; set UNICODE alike on both sides"
                .to_owned(),
        ),
        Rewrite::Convention => (
            "with another calling convention or other arguments",
            "@N marks __stdcall or __fastcall, and is the size of the arguments in bytes.",
            format!("declare it in {users} exactly as {holders} defines it"),
        ),
        Rewrite::Underscore => (
            "with another leading underscore",
            "Some platforms put an underscore before every C name, and assembly written for one \
             keeps that spelling on the next.",
            "spell the name alike on both sides; in assembly, use __USER_LABEL_PREFIX__".to_owned(),
        ),
    };
    let names = agree(group.holders.len(), "names", "name");
    let summary = format!(
        "{} {} that {holders} {names} {how}",
        who_needs(&group.gaps),
        symbol_count(&group.gaps)
    );
    let finding = group.finding(Cause::RenamedSymbol, summary).why(why).fix(Fix::advice(fix));
    Finding { likely: group.key == Rewrite::Underscore, ..finding }
}
