//! The real tools, and what they say.

use crate::common::Dir;
use regex::Regex;
use std::collections::BTreeSet;
use std::sync::Once;

pub const MSVC: &[&str] = &["clang", "clang-cl", "lld-link", "llvm-lib", "llvm-dlltool", "wine"];
pub const MINGW: &[&str] = &["x86_64-w64-mingw32-g++", "i686-w64-mingw32-gcc", "wine"];

pub const WINE_PREFIX: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/wine");

/// The first group of every match.
pub fn captures(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// What wine's loader could not find.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Start {
    pub code: i32,
    pub dlls: BTreeSet<String>,
    /// Wine binds these to a stub that aborts, where Windows refuses to start. Ordinals are `#7`.
    pub names: BTreeSet<String>,
}

impl Start {
    pub fn is_sound(&self) -> bool {
        *self == Self::default()
    }
}

/// Really runs a program. `setup` is shell text to put before the command.
pub fn wine_with(dir: &Dir, setup: &str, program: &str) -> Start {
    // Wine's services outlive the program, and would hold a pipe open.
    let wine = |debug: &str, program: &str| {
        let settings = format!("WINEPREFIX='{WINE_PREFIX}' WINEDLLOVERRIDES=mscoree,mshtml=");
        format!("{settings} WINEDEBUG={debug} wine {program} >wine.log 2>&1")
    };
    static BOOT: Once = Once::new();
    BOOT.call_once(|| drop(Dir::new().sh(&wine("-all", "cmd /c exit"))));
    let code = dir.try_sh(&format!("{setup} {}", wine("warn+module", program))).code;
    let log = String::from_utf8_lossy(&dir.read("wine.log")).into_owned();
    let ordinal =
        |name: String| if name.parse::<u16>().is_ok() { format!("#{name}") } else { name };
    let names = captures(r"No implementation for \S+\.([^.\s]+) imported from L.Z:", &log);
    Start {
        code,
        dlls: captures(r"Library (\S+) \(which is needed by", &log),
        names: names.into_iter().map(ordinal).collect(),
    }
}

pub fn wine(dir: &Dir, program: &str) -> Start {
    wine_with(dir, "", program)
}
