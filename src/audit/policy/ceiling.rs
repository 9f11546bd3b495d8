//! Version ceilings: the oldest runtimes that a release must still load with.

use super::manylinux::Tag;
use crate::catalog::Catalog;
use crate::model::{
    Binary, Cause, Evidence, Finding, FindingSymbol, Fix, Format, Key, RuntimeVersion, Severity,
    Stage, Symbol, agree, file_name, list, text,
};
use crate::names::demangle;
use crate::resolve::load::{Environment, Loader};
use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

const RUNTIMES: [&str; 4] = ["libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1"];
/// Older glibcs have these too, in the libc_nonshared.a that every link takes.
const ONCE_STATIC: &[&str] = &[
    "stat",
    "fstat",
    "lstat",
    "fstatat",
    "stat64",
    "fstat64",
    "lstat64",
    "fstatat64",
    "mknod",
    "mknodat",
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ceiling {
    version: RuntimeVersion,
    source: Source,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    User,
    Wheel(Tag),
    /// It is the newest that the release before this one needed.
    OldRelease,
}

/// The ceilings that bind `binary`. The first of `stated` in each family wins, over its wheel's too.
pub fn ceilings<'v>(
    binary: &Binary,
    stated: impl Iterator<Item = &'v RuntimeVersion>,
) -> Vec<Ceiling> {
    let stated = stated.map(|version| Ceiling { version: version.clone(), source: Source::User });
    let promised = Tag::of(&binary.path).into_iter().flat_map(|tag| {
        tag.ceilings()
            .into_iter()
            .map(move |version| Ceiling { version, source: Source::Wheel(tag.clone()) })
    });
    stated.chain(promised).unique_by(|ceiling| ceiling.version.family.clone()).collect()
}

/// One need that is past a ceiling.
struct Excess<'s, 'a> {
    by: &'s Binary<'a>,
    needs: RuntimeVersion,
    /// The version as the file spells it. None for a name that betrays it.
    spelled: Option<&'a [u8]>,
    /// None for a version that no symbol uses, which stops the loader all the same.
    symbol: Option<&'a [u8]>,
}

/// What stands beside the audited files.
pub struct Surroundings<'s, 'a> {
    pub audited: &'s [Binary<'a>],
    /// This system's C and C++ runtimes, which date the names that the built-in table lacks.
    pub runtimes: &'s [Binary<'a>],
}

/// The system's own runtimes for the platforms of these binaries, as far as it has them.
pub fn runtimes<'s, 'a: 's>(
    catalog: &Catalog<'a>,
    binaries: impl Iterator<Item = &'s Binary<'a>>,
) -> Vec<Binary<'a>> {
    let loader = Loader::new(catalog, Environment::current());
    let platforms = binaries.map(|b| b.platform).filter(|p| p.format == Format::Elf).unique();
    let wanted = platforms.cartesian_product(RUNTIMES);
    wanted.filter_map(|(platform, name)| loader.system_library(name, platform)).collect()
}

/// One finding for each ceiling that is passed.
pub fn judge<'a>(
    bound: &[(&Binary<'a>, Vec<Ceiling>)],
    around: &Surroundings<'_, 'a>,
) -> Vec<Finding> {
    let shipped = sonames(around.audited);
    let found: Vec<_> = bound
        .par_iter()
        .flat_map_iter(|(binary, ceilings)| {
            let needs =
                versioned(binary, &shipped).into_iter().chain(betrayed(binary, around.runtimes));
            needs.filter_map(move |excess| {
                Some((ceilings.iter().find(|c| excess.needs.exceeds(&c.version))?, excess))
            })
        })
        .collect();
    let own = own_definitions(found.iter().map(|(_, excess)| excess), around.audited);
    let mut by_ceiling = BTreeMap::<_, Vec<_>>::new();
    for (ceiling, excess) in found {
        if excess.spelled.is_some() || !excess.symbol.is_some_and(|name| own.contains(name)) {
            by_ceiling.entry(ceiling).or_default().push(excess);
        }
    }
    by_ceiling.into_iter().map(|(ceiling, excesses)| finding(ceiling, excesses)).collect()
}

/// The newest version of each family that `binaries` need from other libraries.
pub fn newest_needs(binaries: &[Binary]) -> Vec<RuntimeVersion> {
    let shipped = sonames(binaries);
    let needs = binaries.iter().flat_map(|binary| versioned(binary, &shipped)).map(|e| e.needs);
    let newest_first = needs.collect::<BTreeSet<_>>().into_iter().rev();
    newest_first.unique_by(|version| version.family.clone()).sorted().collect()
}

/// One finding for each family of which `new` needs a later version than any file of `old` did.
pub fn raised(old: &[Binary], new: &[Binary]) -> Vec<Finding> {
    let ceiling = |version| Ceiling { version, source: Source::OldRelease };
    let ceilings = newest_needs(old).into_iter().map(ceiling).collect_vec();
    let linked = new.iter().filter(|binary| binary.is_linked());
    let bound = linked.map(|binary| (binary, ceilings.clone())).collect_vec();
    judge(&bound, &Surroundings { audited: new, runtimes: &[] })
}

fn sonames<'a>(binaries: &[Binary<'a>]) -> HashSet<&'a [u8]> {
    binaries.iter().filter_map(|binary| binary.dynamic.soname).collect()
}

/// The needs of libraries that the release does not ship itself.
fn versioned<'s, 'a>(by: &'s Binary<'a>, shipped: &HashSet<&[u8]>) -> Vec<Excess<'s, 'a>> {
    let users = by.imports.iter().filter_map(|symbol| Some((by.version_of(symbol)?, symbol.name)));
    let mut users = users.into_group_map();
    let mut needs = Vec::new();
    for (library, version) in by.needed_versions() {
        let release = RuntimeVersion::of_need(version.name);
        let Some(release) = release.filter(|_| !version.weak && !shipped.contains(library)) else {
            continue;
        };
        let symbols = users.remove(&version).unwrap_or_default().into_iter().map(Some);
        needs.extend(symbols.pad_using(1, |_| None).map(|symbol| Excess {
            by,
            needs: release.clone(),
            spelled: Some(version.name),
            symbol,
        }));
    }
    needs
}

/// References with no version, to names that only a newer runtime has.
fn betrayed<'s, 'a>(by: &'s Binary<'a>, runtimes: &[Binary<'a>]) -> Vec<Excess<'s, 'a>> {
    if by.platform.format != Format::Elf {
        return Vec::new();
    }
    let bare = by.imports.iter().filter(|s| !s.is_weak() && by.version_of(s).is_none());
    let dated = |symbol: &Symbol<'a>| {
        let runtimes = runtimes.iter().filter(|runtime| runtime.platform == by.platform);
        let needs =
            oldest(symbol.name, runtimes).or_else(|| RuntimeVersion::introducing(symbol.name))?;
        Some(Excess { by, needs, spelled: None, symbol: Some(symbol.name) })
    };
    bare.filter_map(dated).collect()
}

/// The first version at which one of `runtimes` offers `name`.
fn oldest<'s, 'a: 's>(
    name: &[u8],
    runtimes: impl Iterator<Item = &'s Binary<'a>>,
) -> Option<RuntimeVersion> {
    let (key, mut versions) = (Key::new(name), Vec::new());
    for runtime in runtimes {
        runtime.definitions.find(key, |symbol| {
            versions
                .extend(runtime.version_of(symbol).and_then(|v| RuntimeVersion::of_need(v.name)));
            false
        });
    }
    versions.into_iter().min().filter(|_| !ONCE_STATIC.iter().any(|known| known.as_bytes() == name))
}

/// The betraying names that the release defines for itself, as a compatibility shim does.
fn own_definitions<'s, 'a: 's>(
    found: impl Iterator<Item = &'s Excess<'s, 'a>>,
    audited: &[Binary<'a>],
) -> HashSet<&'a [u8]> {
    let names: HashSet<_> =
        found.filter(|e| e.spelled.is_none()).filter_map(|e| e.symbol).collect();
    if names.is_empty() {
        return names;
    }
    let defined = audited.iter().flat_map(|binary| binary.definitions.all());
    defined.map(|symbol| symbol.name).filter(|name| names.contains(name)).collect()
}

fn finding(ceiling: &Ceiling, mut excesses: Vec<Excess>) -> Finding {
    excesses.sort_by(|a, b| (&b.needs, a.symbol).cmp(&(&a.needs, b.symbol)));
    let (newest, limit) = (&excesses[0].needs, &ceiling.version);
    let by_file = excesses.iter().unique_by(|excess| &excess.by.path).collect_vec();
    let names = by_file.iter().map(|excess| file_name(&excess.by.path)).collect_vec();
    let nominal = matches!(&ceiling.source, Source::Wheel(tag) if tag.is_nominal());
    let (source, is_error) = match &ceiling.source {
        Source::User => ("the ceiling is".into(), true),
        Source::Wheel(tag) => (format!("the tag {} promises", tag.name), !nominal),
        Source::OldRelease => ("the old release needed only".into(), false),
    };
    let needs = agree(names.len(), "needs", "need up to");
    let summary = format!("{} {needs} {newest}, but {source} {limit}", list(&names));
    let severity = if is_error { Severity::Error } else { Severity::Warning };
    let mut finding = Finding::new(Cause::VersionCeiling, severity, Stage::Policy, summary)
        .lead(format!("What is newer than {limit}, newest first"));
    finding.files = excesses.iter().map(|excess| excess.by.label()).unique().collect();
    finding.symbols = symbols(&excesses);
    if by_file.len() > 1 {
        let line = |e: &&Excess| format!("{}: {}", file_name(&e.by.path), e.needs);
        let items = by_file.iter().map(line).collect();
        finding.evidence.push(Evidence::List { title: "The newest that each needs".into(), items });
    }
    finding.why.push(format!("On a system with only {limit} this fails to link or load."));
    if let Some(Excess { symbol: Some(name), needs, .. }) =
        excesses.iter().find(|e| e.spelled.is_none())
    {
        let name = demangle(name);
        finding.why.push(format!("{name} is asked for with no version, but came with {needs}."));
    }
    if nominal {
        finding.why.push("Only a warning, since many wheels use this tag for any Linux.".into());
    }
    finding.fixes = fixes(ceiling, newest);
    finding
}

/// A version that no symbol uses stands in the list under its own name.
fn symbols(excesses: &[Excess]) -> Vec<FindingSymbol> {
    let name = |excess: &Excess| excess.symbol.or(excess.spelled).unwrap_or_default().to_vec();
    let runs = excesses.chunk_by(|a, b| (a.symbol, a.spelled) == (b.symbol, b.spelled));
    let symbol = |run: &[Excess]| FindingSymbol {
        name: text(&name(&run[0])).into(),
        demangled: demangle(&name(&run[0])).into(),
        referenced_by: run
            .iter()
            .map(|e| e.by.label())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        version: run[0].symbol.and(run[0].spelled).map(|version| text(version).into()),
        ..FindingSymbol::default()
    };
    runs.map(symbol).collect()
}

fn fixes(ceiling: &Ceiling, newest: &RuntimeVersion) -> Vec<Fix> {
    let limit = &ceiling.version;
    let mut fixes = vec![Fix::advice(format!(
        "Compile and link on a system, or against a sysroot, that has {limit} and nothing newer."
    ))];
    match (limit.family.as_str(), &newest.numbers[..]) {
        ("GLIBCXX" | "CXXABI", _) => fixes.push(Fix::advice(
            "Or link with -static-libstdc++, if no C++ object crosses the library's boundary.",
        )),
        ("GLIBC", [major, minor, ..]) if matches!(ceiling.source, Source::Wheel(_)) => {
            fixes
                .push(Fix::advice(format!("Or tag the wheel manylinux_{major}_{minor} or later.")));
        }
        _ => {}
    }
    fixes
}
