//! `cxx-abi`: the two sides were compiled for different C++ standard libraries, or ABIs of one.

use super::at_hand::is_runtime;
use super::faults::{Faults, Gap, claim, gap_finding, referrers, symbol_count, who_needs};
use super::kin::{Found, Kin};
use super::scene::Scene;
use super::twins::{Paired, Pairing, pair_up};
use crate::model::{Binary, Cause, Finding, Fix, Key, agree, file_name, list};
use crate::names::{Outline, demangle};
use itertools::Itertools;
use memchr::memmem;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Abi {
    /// libstdc++, where nothing marks the name.
    Old,
    New,
    Debug,
    Libcxx,
    Ndk,
}

/// How each ABI shows in a mangled name, and in source.
const MARKS: &[(&str, &str, Abi)] = &[
    ("St3__1", "std::__1::", Abi::Libcxx),
    ("St6__ndk1", "std::__ndk1::", Abi::Ndk),
    ("St7__debug", "std::__debug::", Abi::Debug),
    ("7__cxx11", "__cxx11::", Abi::New),
    ("B5cxx11", "[abi:cxx11]", Abi::New),
];

impl Abi {
    fn of(raw: &[u8]) -> Self {
        let mark = MARKS.iter().find(|mark| memmem::find(raw, mark.0.as_bytes()).is_some());
        mark.map_or(Self::Old, |mark| mark.2)
    }

    /// An unmarked name may be libc++'s, where only the return type is the library's.
    fn within(raw: &[u8], binary: &Binary) -> Self {
        let needs_libcxx =
            || binary.dynamic.needed.iter().any(|n| n.name.starts_with(b"libc++.so"));
        let uses_libcxx =
            || binary.imports.iter().take(200).any(|s| Self::of(s.name) == Self::Libcxx);
        match Self::of(raw) {
            Self::Old if needs_libcxx() || uses_libcxx() => Self::Libcxx,
            abi => abi,
        }
    }

    /// Its name, and the flag that selects it, as against `other`.
    fn against(self, other: Self) -> (&'static str, &'static str) {
        match (self, other) {
            (Self::Libcxx, _) => ("libc++", "-stdlib=libc++"),
            (Self::Ndk, _) => ("the Android NDK's libc++", "the NDK's compiler"),
            (Self::Debug, _) => ("libstdc++'s debug mode", "-D_GLIBCXX_DEBUG"),
            (_, Self::Debug) => ("libstdc++'s normal mode", "-U_GLIBCXX_DEBUG"),
            (_, Self::Libcxx | Self::Ndk) => ("libstdc++", "-stdlib=libstdc++"),
            (Self::Old, _) => ("the old std::string ABI", "-D_GLIBCXX_USE_CXX11_ABI=0"),
            (Self::New, _) => ("the C++11 ABI", "-D_GLIBCXX_USE_CXX11_ABI=1"),
        }
    }
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let kin = &*kin;
    let groups = pair_up(&mut faults.gaps, |gap| pairing(kin, gap));
    groups.iter().map(describe).collect()
}

fn pairing<'k, 'a>(kin: &'k Kin<'_, 'a>, gap: &Gap<'_, 'a>) -> Option<Pairing<'k, 'a, (Abi, Abi)>> {
    let name = kin.name(gap).filter(|name| !name.is_standard())?;
    let differs_only_so = |twin: &Found| {
        Abi::of(twin.raw) != Abi::of(gap.name())
            && twin.name.is_some_and(|twin| twin.without_abi() == name.without_abi())
    };
    let twin = kin.twins(gap).find(differs_only_so)?;
    let key = (Abi::within(gap.name(), gap.binary()), Abi::within(twin.raw, twin.binary));
    let (wanted, found) = (marked_part(gap.name(), twin.raw), marked_part(twin.raw, gap.name()));
    Some(Pairing { key, twin, wanted, found })
}

/// The first thing in `raw` that shows its ABI or, if nothing does, the lack of what `other` has.
fn marked_part(raw: &[u8], other: &[u8]) -> String {
    let first_marked = |raw| {
        let text = demangle(raw);
        let (mark, rest) = MARKS.iter().find_map(|m| Some((m.1, text.split_once(m.1)?.1)))?;
        let ty = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next();
        Some((mark, ty.filter(|_| mark.ends_with(':')).map(str::to_owned)))
    };
    match (first_marked(raw), first_marked(other)) {
        (Some((mark, Some(ty))), _) => format!("std::{}{ty}", mark.trim_start_matches("std::")),
        (Some((tag, None)), _) => tag.to_owned(),
        (None, Some((_, Some(ty)))) => format!("std::{ty}"),
        (None, _) => "no ABI tag".to_owned(),
    }
}

fn describe(group: &Paired<(Abi, Abi)>) -> Finding {
    let (wanted, found) = group.key;
    let ((ours, our_flag), (theirs, their_flag)) = (wanted.against(found), found.against(wanted));
    let (users, holders) = (referrers(&group.gaps), group.holder_list());
    let was = agree(users.len(), "was", "were");
    let users = list(&users);
    let summary = format!("{users} {was} compiled for {ours}, and {holders} for {theirs}");
    let finding = group
        .finding(Cause::CxxAbi, summary)
        .lead(format!(
            "{} {} defined only for the other",
            who_needs(&group.gaps),
            symbol_count(&group.gaps)
        ))
        .why("The two lay out strings and containers differently, so the names differ on purpose.");
    let rebuild =
        format!("rebuild {holders} with {our_flag}, or use a build of it that was made so");
    match dissenter(&group.gaps, wanted) {
        Some(other) => finding
            .why(format!(
                "{users} also uses {other}, which is compiled for {ours}. The two libraries \
                 disagree with each other, so no flag for {users} helps."
            ))
            .fix(Fix::advice(rebuild))
            .fix(Fix::advice(format!("or rebuild both {other} and {users} with {their_flag}"))),
        None => finding
            .fix(Fix::advice(format!("recompile {users} with {their_flag}")))
            .fix(Fix::advice(format!("or {rebuild}"))),
    }
}

/// Another library from which the referrer already gets names of its own ABI.
fn dissenter(gaps: &[Gap], abi: Abi) -> Option<String> {
    let shows_abi = |raw: &&[u8]| {
        let is_standard = Outline::of(raw).is_none_or(|outline| outline.root == b"std");
        let has_string =
            || memmem::find(raw, b"Ss").is_some() && demangle(raw).contains("std::string");
        !is_standard && Abi::of(raw) == abi && (abi != Abi::Old || has_string())
    };
    gaps.iter().unique_by(|gap| gap.binary().id()).take(20).find_map(|gap| {
        let used = gap.binary().imports.iter().map(|symbol| symbol.name).filter(shows_abi);
        let keys = used.take(1000).map(Key::new).collect_vec();
        let is_library =
            |b: &&Binary| (b.is_linked() || b.member.is_some()) && b.path != gap.binary().path;
        let mut libraries = gap.resolution.binaries().filter(is_library).filter(|b| !is_runtime(b));
        let other =
            libraries.find(|library| keys.iter().any(|&key| library.definitions.has(key)))?;
        Some(file_name(&other.path))
    })
}

/// libc++'s own names, where only libstdc++ is to be had.
pub fn standard_library<'s, 'a>(
    scene: &Scene<'s, 'a>,
    faults: &mut Faults<'s, 'a>,
) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let has = |library: &str| {
        kin.at_hand.binaries.iter().any(|b| file_name(&b.path).starts_with(library))
    };
    if faults.gaps.is_empty() || has("libc++") || !has("libstdc++") {
        return Vec::new();
    }
    let groups = claim(&mut faults.gaps, |gap| {
        let is_ours = kin.name(gap)?.is_standard() && gap.suspects().next().is_none();
        Some(Abi::of(gap.name())).filter(|abi| is_ours && matches!(abi, Abi::Libcxx | Abi::Ndk))
    });
    let describe = |(abi, gaps): (Abi, Vec<Gap>)| {
        let (ours, flag) = abi.against(Abi::New);
        let summary =
            format!("{} {} from {ours}, but gets libstdc++", who_needs(&gaps), symbol_count(&gaps));
        gap_finding(Cause::CxxAbi, &gaps, summary)
            .fix(Fix::advice(format!("link with {flag}")))
            .fix(Fix::advice(format!(
                "or recompile {} with -stdlib=libstdc++",
                list(&referrers(&gaps))
            )))
    };
    groups.into_iter().map(describe).collect()
}
