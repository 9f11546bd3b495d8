//! What `cargo fuzz` drives: one function for each family of parsers.

use crate::audit::link::{Choice, Linking};
use crate::audit::policy::{Baseline, Config};
use crate::audit::{Sources, check};
use crate::catalog::Catalog;
use crate::input::link::{Command, Trust};
use crate::model::{Arena, text};
use crate::names::{self, Name, Pattern};
use crate::{input, read};
use std::path::PathBuf;
use std::sync::LazyLock;

/// Empty but for what `written` puts there. As a sysroot, it keeps this machine's files out.
static SCRATCH: LazyLock<PathBuf> =
    LazyLock::new(|| tempfile::tempdir().expect("a scratch folder").keep());

fn written(name: &str, data: &[u8]) -> PathBuf {
    let path = SCRATCH.join(name);
    std::fs::write(&path, data).expect("the scratch folder is writable");
    path
}

fn link(catalog: &Catalog, line: &str) {
    let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
    let linking = Linking::new(catalog, &Sources::default(), Trust::Log);
    let _ = Command::new(&words, &SCRATCH)
        .and_then(|command| linking.audit(&command, Choice::Own, &[]));
}

/// ELF, PE, COFF, archives, LTO tables, fat binaries and zips, through to a diagnosis.
pub fn binary(data: &[u8]) {
    let arena = Arena::default();
    let _ = (read::fatbin::fatbins(data, &arena), read::ld_cache::read(data));
    let catalog = Catalog::new(&arena, Some(&SCRATCH)).expect("a catalog");
    let name = if data.starts_with(b"PK") { "input.zip" } else { "input" };
    for binary in check::check(&catalog, &[written(name, data)], &Sources::default()).binaries {
        read::locals(&binary);
    }
    let lines = [
        "ld.bfd -nostdlib -u main input input --gc-sections",
        "ld.lld -shared -z defs input",
        "lld-link /entry:main input",
    ];
    link(&catalog, lines[data.len() % lines.len()]);
}

/// Linker scripts, version scripts, .def files and directives.
pub fn script(data: &[u8]) {
    let arena = Arena::default();
    let _ = (read::script::read(data), read::script::read_versions(data));
    let _ =
        (read::coff::definition::read(data, &arena), read::coff::directive::section(data, &arena));
}

/// Demangling, a name's parts, and patterns.
pub fn name(data: &[u8]) {
    names::readable(&names::demangle(data));
    let _ = (Name::of(data), Name::from_text(&text(data)).map(|name| name.signature()));
    let _ = Pattern::new(&text(data))
        .map(|pattern| pattern.matches(b"_ZN3phi9AddKernelIfNS_10GPUContextEEEvv"));
}

/// The arguments of both families of linkers.
pub fn arguments(data: &[u8]) {
    // Arguments name files, which must stay inside the scratch folder.
    let line = text(data).replace("..", "").replace(['/', '\\'], "-");
    let arena = Arena::default();
    let catalog = Catalog::new(&arena, Some(&SCRATCH)).expect("a catalog");
    ["ld.bfd", "lld-link"].iter().for_each(|linker| link(&catalog, &format!("{linker} {line}")));
}

/// A build's log.
pub fn log(data: &[u8]) {
    input::log::parse(&input::log::clean(data));
}

/// Ninja files, the config and the baseline.
pub fn project(data: &[u8]) {
    let path = written("build.ninja", data);
    let _ = (input::build::read(&SCRATCH), Config::read(&path), Baseline::read(&path));
}
