//! `not-exported`: the name is defined, in a file that keeps it to itself.

use super::at_hand::{AtHand, c_name, is_runtime};
use super::faults::{Faults, Gap, claim, gap_finding, symbol_count, who_needs};
use super::kin::outline;
use super::known::Library;
use super::nearby::{Reach, link_flag};
use super::scene::Scene;
use crate::model::{Binary, Cause, Evidence, Finding, Fix, Format, Kind, Symbol, Visibility};
use crate::model::{Binding, file_name, text};
use crate::names::{Name, Presence, templates};
use crate::read;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum How {
    /// Local to a library or a program, whatever made it so.
    Local,
    /// `static`, or in an unnamed namespace.
    Static,
    /// Hidden in an object, so that only the other objects of its link can use it.
    Hidden,
    /// The reference is hidden, so a shared library's definition will not do.
    HiddenReference,
}

/// With more of a well-known library's names than this, a file has linked that library in.
const WHOLE_COPY: usize = 32;

type Holders<'s, 'a> = HashMap<&'a [u8], Vec<(&'s Binary<'a>, Symbol<'a>)>>;

/// What `symbols` lists in each binary, under a gap's name or, for an internal C++ name, its stem.
fn holders<'s, 'a>(
    binaries: Vec<&'s Binary<'a>>,
    gaps: &[Gap<'s, 'a>],
    symbols: impl Fn(&Binary<'a>) -> Vec<Symbol<'a>> + Sync,
) -> Holders<'s, 'a> {
    let names: HashSet<&[u8]> = gaps.iter().map(|gap| c_name(gap.name(), gap.binary())).collect();
    let stems: HashSet<&[u8]> =
        gaps.iter().map(|gap| outline(gap.name(), gap.binary()).stem).collect();
    let within = |binary: &'s Binary<'a>| {
        let keyed = |symbol: Symbol<'a>| {
            let name = c_name(symbol.name, binary);
            let stem = || {
                Some(outline(name, binary).stem).filter(|s| stems.contains(s) && is_internal(name))
            };
            let key = names.get(name).copied().or_else(stem)?;
            Some((key, (binary, symbol)))
        };
        let all = symbols(binary);
        let mut found = all.iter().copied().filter_map(keyed).collect_vec();
        let mut verdicts = HashMap::default();
        let mut is_embedded =
            |known: Library| *verdicts.entry(known).or_insert_with(|| embeds(binary, &all, known));
        found.retain(|(name, _)| !Library::of(name).is_some_and(&mut is_embedded));
        found
    };
    let found: Vec<_> = binaries.into_par_iter().flat_map_iter(within).collect();
    found.into_iter().into_group_map().into_iter().collect()
}

/// Whether a library holds a whole static copy of a well-known one, as nvcc's do of cudart.
fn embeds(binary: &Binary, locals: &[Symbol], known: Library) -> bool {
    let mut own = locals.iter().filter(|symbol| Library::of(symbol.name) == Some(known));
    binary.is_linked()
        && !link_flag(&binary.path).starts_with(known.flag)
        && own.nth(WHOLE_COPY).is_some()
}

/// Whether a C++ name may say that it is `static`, or in an unnamed namespace.
fn is_internal(raw: &[u8]) -> bool {
    let is_marked = |pair: &[u8]| pair[0] == b'L' && pair[1].is_ascii_digit() || pair == b"_N";
    (raw.starts_with(b"_ZL") || raw.starts_with(b"_ZN")) && raw.windows(2).any(is_marked)
}

/// Whether `raw` is the gap's name with internal linkage.
fn is_internal_twin(gap: &Gap, raw: &[u8]) -> bool {
    let Some(mut found) = Name::of(raw) else { return false };
    found.path.retain(|segment| segment.name != "(anonymous namespace)");
    match Name::of(gap.name()) {
        Some(wanted) => wanted == found,
        // A global variable's name is not mangled, but a `const` one's is.
        None => found.parameters.is_none() && found.plain() == text(gap.name()),
    }
}

fn locate<'s, 'a>(
    holders: &Holders<'s, 'a>,
    at_hand: &AtHand,
    gap: &Gap<'s, 'a>,
) -> Option<(&'s Binary<'a>, How)> {
    let within = |key| {
        let all = holders.get(key).into_iter().flatten().take(64);
        all.filter(|(binary, _)| at_hand.concerns(gap, binary) && binary.id() != gap.binary().id())
    };
    let name = c_name(gap.name(), gap.binary());
    let exact = within(name).filter(|(binary, symbol)| c_name(symbol.name, binary) == name);
    let exact = exact.filter_map(|&(binary, symbol)| {
        let how = match symbol.visibility {
            _ if binary.is_linked() => How::Local,
            _ if symbol.binding == Binding::Local => How::Static,
            Visibility::Hidden if gap.binary().is_linked() => How::Hidden,
            _ => return None,
        };
        Some((binary, how))
    });
    let internal = within(outline(gap.name(), gap.binary()).stem);
    let internal = internal.filter(|(_, symbol)| is_internal_twin(gap, symbol.name));
    exact.chain(internal.map(|&(binary, _)| (binary, How::Static))).next()
}

/// This comes before the search close by, which would offer the objects that the library is made of.
pub fn by_a_library<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let at_hand = AtHand::new(scene, &faults.gaps);
    let linked = at_hand.binaries.iter().copied().filter(|b| b.is_linked() && !is_runtime(b));
    let holders = holders(linked.collect(), &faults.gaps, |binary| read::locals(binary));
    let is_hit = |gap: &&Gap<'s, 'a>| {
        locate(&holders, &at_hand, gap).is_some_and(|(_, how)| how == How::Local)
    };
    let hits: Vec<Gap> = faults.gaps.par_iter().filter(is_hit).copied().collect();
    let exported = exported_elsewhere(scene, &hits);
    report(faults, |gap| {
        let found = locate(&holders, &at_hand, gap).filter(|(_, how)| *how == How::Local);
        // Another release of the holder itself does not make its copy a private one.
        let is_private = |holder: &Binary| {
            exported.get(gap.name()).is_some_and(|flag| *flag != link_flag(&holder.path))
        };
        let found = found.filter(|(holder, _)| !is_private(holder) && is_meant(gap));
        found.or_else(|| hidden_reference(&at_hand, gap))
    })
}

fn hidden_reference<'s, 'a>(at_hand: &AtHand<'s, 'a>, gap: &Gap) -> Option<(&'s Binary<'a>, How)> {
    let exports = |library: &&&Binary| {
        library.kind == Kind::Shared
            && library.definitions.has(gap.key())
            && at_hand.concerns(gap, library)
    };
    let is_hidden = gap.symbol.visibility == Visibility::Hidden;
    Some((is_hidden.then(|| at_hand.binaries.iter().find(exports))??, How::HiddenReference))
}

/// An inline function or a helper leaves a local copy in many libraries, so where the one that
/// should export it is absent, a copy shows nothing.
fn is_meant(gap: &Gap) -> bool {
    gap.suspects().next().is_none() && !Library::of(gap.name()).is_some_and(Library::is_private)
}

/// A library with a private copy of zlib is not the one to ask for `inflate`. Gives the `-l` of
/// the library that exports each name.
fn exported_elsewhere<'a>(
    scene: &Scene<'_, 'a>,
    gaps: &[Gap<'_, 'a>],
) -> HashMap<&'a [u8], String> {
    let Some(platform) = gaps.first().map(|gap| gap.binary().platform) else {
        return HashMap::default();
    };
    let mut paths = [Reach::Close, Reach::System].map(|r| scene.nearby.paths(r, platform)).concat();
    paths.retain(|path| file_name(path).contains(".so"));
    let providers = scene.nearby.providers(&paths, gaps);
    let names = providers.iter().flat_map(|provider| {
        provider.names.iter().map(|&name| (name, link_flag(&provider.binary.path)))
    });
    names.collect()
}

/// Any object may have a static function of some short name, so this comes after the libraries.
pub fn by_an_object<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let at_hand = AtHand::new(scene, &faults.gaps);
    let own = at_hand.binaries.iter().copied().filter(|binary| !is_runtime(binary));
    let holders = holders(own.collect(), &faults.gaps, |binary| {
        let defined = binary.definitions.all().iter().copied();
        let hidden = defined.filter(|symbol| symbol.visibility == Visibility::Hidden);
        read::locals(binary).into_iter().chain(hidden).collect()
    });
    report(faults, |gap| locate(&holders, &at_hand, gap).filter(|_| is_meant(gap)))
}

fn report<'s, 'a>(
    faults: &mut Faults<'s, 'a>,
    locate: impl Fn(&Gap<'s, 'a>) -> Option<(&'s Binary<'a>, How)>,
) -> Vec<Finding> {
    let mut files = HashMap::default();
    let groups = claim(&mut faults.gaps, |gap| {
        let (binary, how) = locate(gap)?;
        files.entry(&binary.path).or_insert(binary);
        Some((&binary.path, how))
    });
    groups.into_iter().map(|((path, how), gaps)| describe(files[path], how, &gaps)).collect()
}

fn describe(holder: &Binary, how: How, gaps: &[Gap]) -> Finding {
    let file = file_name(&holder.path);
    let names: Vec<Option<Name>> = gaps.par_iter().map(|gap| Name::of(gap.name())).collect();
    let is_stub =
        |name: &Name| name.plain().contains("__device_stub_") || name.arguments().is_some();
    let has_kernels = holder.imports.iter().any(|symbol| symbol.name == b"__cudaRegisterFunction");
    let (why, fix) = match how {
        How::Static if has_kernels && names.iter().flatten().any(is_stub) => (
            "nvcc 13 makes the stub of a __global__ function template local to its file.",
            format!("recompile {file} with -static-global-template-stub=false, or launch the kernel from the file that defines it"),
        ),
        How::Static => (
            "It is static, const or in an unnamed namespace, so only its own source file can use it.",
            format!("give the definition external linkage, and rebuild {file}"),
        ),
        How::HiddenReference => (
            "The reference is declared hidden, so it must be defined in the same output, not in a shared library.",
            "include the library's header outside `#pragma GCC visibility push(hidden)`, or link it statically".to_owned(),
        ),
        _ if holder.platform.format == Format::Coff => (
            "A DLL exports only what is marked, or listed in its .def file.",
            format!("mark the definition __declspec(dllexport) or add it to the .def file, and rebuild {file}"),
        ),
        How::Local if holder.kind == Kind::Program => (
            "A program exports only what the libraries on its own link line ask for, and nothing that is hidden or static.",
            format!("link {file} with -rdynamic, and leave the definition visible"),
        ),
        How::Hidden => (
            "The definition is hidden, so no shared library can use it.",
            format!("mark it __attribute__((visibility(\"default\"))), and recompile {file}"),
        ),
        How::Local => (
            "It is local there: hidden (-fvisibility=hidden), static, or made local by a version script or --exclude-libs.",
            format!("mark it __attribute__((visibility(\"default\"))) and list it in the version script, if there is one; then rebuild {file}"),
        ),
    };
    let verdict = if how == How::HiddenReference {
        "exports, but it asks for a hidden one"
    } else {
        "defines, but does not export"
    };
    let summary = format!("{} {} that {file} {verdict}", who_needs(gaps), symbol_count(gaps));
    let mut finding = gap_finding(Cause::NotExported, gaps, summary)
        .library(&file)
        .why(why)
        .fix(Fix::advice(fix));
    // Two archives may be different projects, which chose the same plain name by chance.
    let is_stranger = |gap: &Gap| gap.binary().member.is_some() && gap.binary().path != holder.path;
    finding.likely = how == How::Static
        && holder.member.is_some()
        && names.iter().all(Option::is_none)
        && gaps.iter().all(is_stranger);
    if names.iter().all(|name| name.as_ref().is_some_and(|name| name.arguments().is_some())) {
        let templates = templates(names.iter().flatten().map(|name| (name, Presence::Unexported)));
        finding = finding
            .lead("These instantiations exist, and only need exporting")
            .evidence(Evidence::Templates { templates });
    }
    finding
}
