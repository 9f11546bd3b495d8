//! Exports that a release must have, and must not.

use crate::model::{
    Binary, Cause, Evidence, Finding, FindingSymbol, Fix, Format, Severity, Stage, State, Symbol,
    Visibility, agree, count, file_name, is_listed, list,
};
use crate::names::{Name, Pattern, demangle, readable};
use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

/// What linkers export of their own accord.
const LINKER_MADE: &str = "_init _fini _end _edata _etext __bss_start __bss_start__ __bss_end__ \
    _bss_end__ __end__ _DYNAMIC _GLOBAL_OFFSET_TABLE_ __data_start data_start";

/// What other files can link to. For an object that includes its hidden definitions.
pub fn exports<'s, 'a>(binary: &'s Binary<'a>) -> impl Iterator<Item = &'s Symbol<'a>> {
    // GNU linkers define a symbol for each version, named after it.
    let versions: HashSet<_> = binary.defined_versions().collect();
    binary.definitions.all().iter().filter(move |symbol| {
        let is_marker = || binary.version_of(symbol).is_some_and(|v| v.name == symbol.name);
        let made = || is_listed(LINKER_MADE, symbol.name);
        symbol.state != State::Copied
            && !(versions.contains(symbol.name) && is_marker())
            && !(binary.is_linked() && made())
    })
}

fn matching<'s, 'a>(
    pattern: &Pattern,
    binaries: &[&'s Binary<'a>],
) -> impl ParallelIterator<Item = (&'s Binary<'a>, &'s Symbol<'a>)> {
    let candidates = binaries.par_iter().flat_map(|&binary| {
        let likely = exports(binary).filter(|symbol| pattern.may_match(symbol.name));
        likely.map(|symbol| (binary, symbol)).collect_vec()
    });
    candidates.filter(|(_, symbol)| pattern.matches(symbol.name))
}

fn file_names(binaries: &[&Binary]) -> Vec<String> {
    binaries.iter().map(|binary| &binary.path).dedup().map(|path| file_name(path)).collect()
}

/// The finding, if none of `binaries` exports a match.
pub fn require(pattern: &Pattern, binaries: &[&Binary]) -> Option<Finding> {
    // A hidden version serves only programs that were linked long ago.
    if matching(pattern, binaries).any(|(_, symbol)| !symbol.version.hidden) {
        return None;
    }
    let summary = match &file_names(binaries)[..] {
        [one] => format!("{one} exports nothing that matches {pattern}"),
        many => format!("none of {} exports a match for {pattern}", count(many.len(), "file")),
    };
    let mut finding = Finding::new(Cause::RequiredSymbol, Severity::Error, Stage::Policy, summary)
        .lead("Required");
    let name = pattern.to_string();
    finding.symbols = vec![FindingSymbol { demangled: name.clone(), name, ..Default::default() }];
    finding.evidence.extend(relatives(pattern, binaries));
    let needs = |binary: &&&Binary| binary.imports.iter().any(|s| pattern.matches(s.name));
    let users = binaries.iter().filter(needs).map(|binary| binary.name()).collect_vec();
    if !users.is_empty() {
        let refers = agree(users.len(), "refers", "refer");
        finding.why.push(format!("{} only {refers} to it.", list(&users)));
    }
    Some(finding.fix(Fix::advice(
        "check that the code which defines it was compiled, reached the link, and is not hidden \
         by -fvisibility, a version script or a missing dllexport",
    )))
}

/// The exports of the same name, with other template arguments or parameters.
fn relatives(pattern: &Pattern, binaries: &[&Binary]) -> Option<Evidence> {
    let whole = pattern.to_string();
    let stem = &whole[..whole.find(['<', '('])?];
    let stem_pattern = Pattern::new(stem).ok()?;
    let shown = |symbol: &Symbol| match Name::of(symbol.name) {
        Some(name) if !whole.contains('(') => readable(&name.qualified()),
        _ => readable(&demangle(symbol.name)),
    };
    let found = matching(&stem_pattern, binaries).map(|(_, symbol)| shown(symbol));
    let items = found.collect::<Vec<_>>().into_iter().sorted().dedup().collect_vec();
    (!items.is_empty())
        .then(|| Evidence::List { title: format!("what is exported of {stem}"), items })
}

/// One finding for each file that exports a match.
pub fn forbid(pattern: &Pattern, binaries: &[&Binary]) -> Vec<Finding> {
    let visible = matching(pattern, binaries).filter(|(_, s)| s.visibility != Visibility::Hidden);
    let found: Vec<_> = visible.collect();
    let finding = |found: &[(&Binary, &Symbol)]| {
        let binary = found[0].0;
        let names = found.iter().map(|(_, symbol)| symbol.name).sorted().dedup().collect_vec();
        let (file, symbols) = (file_name(&binary.path), count(names.len(), "symbol"));
        let summary = format!("{file} exports {symbols} that the pattern {pattern} forbids");
        let mut finding =
            Finding::new(Cause::ForbiddenSymbol, Severity::Error, Stage::Policy, summary)
                .library(binary.path.display().to_string())
                .lead("Exported");
        finding.files = vec![binary.path.display().to_string()];
        finding.symbols = names.par_iter().map(|name| FindingSymbol::of(name)).collect();
        finding.fix(Fix::advice(hiding(binary)))
    };
    found.chunk_by(|a, b| a.0.path == b.0.path).map(finding).collect()
}

fn hiding(binary: &Binary) -> &'static str {
    match (binary.platform.format, binary.is_linked()) {
        (Format::Coff, true) => "take away their dllexport, or their lines in the .def file",
        (Format::Coff, false) => "make them static, or leave their objects out",
        (Format::Elf, true) => {
            "list them under `local:` in a version script, or compile them with \
             -fvisibility=hidden; if they come from a static library, link with \
             -Wl,--exclude-libs,ALL"
        }
        (Format::Elf, false) => "compile them with -fvisibility=hidden, or make them static",
    }
}
