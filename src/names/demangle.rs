//! Mangled names as text, in bounded time, stack and memory.

use crate::model::text;
use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use std::borrow::Cow;
use std::fmt::{self, Write};

/// How link.exe and lld-link show an `__imp_` prefix.
pub(super) const IMPORTED: &str = "__declspec(dllimport) ";

/// A name of 200 bytes can expand to megabytes.
const MAX_TEXT: usize = 1 << 16;
const MAX_DEPTH: u32 = 256;
/// MSVC replaces any longer name with a hash.
const MAX_MSVC: usize = 4096;

/// The name as source code spells it. One that cannot be read comes back as it is.
pub fn demangle(raw: &[u8]) -> Cow<'_, str> {
    match raw.strip_prefix(b"__imp_") {
        Some(name) if !name.is_empty() => {
            format!("{IMPORTED}{}", decode(name).map_or_else(|| text(name), Cow::Owned)).into()
        }
        _ => decode(raw).map_or_else(|| text(raw), Cow::Owned),
    }
}

/// The text of a C++ or Rust name; `None` for any other.
pub(super) fn decode(raw: &[u8]) -> Option<String> {
    if raw.starts_with(b"?") {
        return msvc(str::from_utf8(raw).ok()?);
    }
    // 32-bit MinGW and Apple put an underscore before every name.
    let raw = if raw.starts_with(b"__Z") { &raw[1..] } else { raw };
    if !raw.starts_with(b"_Z") && !raw.starts_with(b"_R") {
        return None;
    }
    let name = str::from_utf8(raw).ok()?.split('@').next()?;
    if is_rust(name) { rust(name) } else { itanium(name) }
}

/// Rust's older scheme is valid Itanium, told apart by the hash that ends it.
fn is_rust(name: &str) -> bool {
    let hashed = |(_, tail): (&str, &str)| {
        tail.as_bytes().get(16) == Some(&b'E')
            && tail.bytes().take(16).all(|b| b.is_ascii_hexdigit())
    };
    name.starts_with("_R") || name.rsplit_once("17h").is_some_and(hashed)
}

fn rust(name: &str) -> Option<String> {
    let mut out = Capped::default();
    write!(out, "{:#}", rustc_demangle::try_demangle(name).ok()?).ok()?;
    Some(out.0)
}

fn msvc(name: &str) -> Option<String> {
    if name.len() > MAX_MSVC {
        return None;
    }
    undname::demangle(name, undname::Flags::empty()).ok().filter(|text| text.len() <= MAX_TEXT)
}

fn itanium(name: &str) -> Option<String> {
    if name.len() > MAX_TEXT || backtracks(name) {
        return None;
    }
    let parsing = ParseOptions::default().recursion_limit(MAX_DEPTH);
    let symbol = Symbol::new_with_options(name, &parsing).ok()?;
    let mut out = Capped::default();
    symbol
        .structured_demangle(&mut out, &DemangleOptions::new().recursion_limit(MAX_DEPTH))
        .ok()?;
    Some(as_linkers_print(name, out.0))
}

/// Within a conversion operator, cpp_demangle parses the arguments of each `T_<...>` twice.
fn backtracks(name: &str) -> bool {
    name.split_once("cv").is_some_and(|(_, rest)| {
        let applied = |before: &&str| before.trim_end_matches(char::is_numeric).ends_with('T');
        rest.split("_I").filter(applied).count() > 8
    })
}

/// cpp_demangle has a notation of its own for vtables and thunks.
fn as_linkers_print(name: &str, text: String) -> String {
    let inner = |open: &str| text.strip_prefix(open)?.strip_suffix(")}");
    let target = || Some(text.strip_suffix(")}")?.rsplit_once("{offset(")?.1.split_once("}, ")?.1);
    let virtual_target = || Some(text.strip_suffix(")}")?.split_once("}, ")?.1);
    let (title, subject) = match name.get(..4) {
        Some("_ZTV") => ("vtable for", inner("{vtable(")),
        Some("_ZTT") => ("VTT for", inner("{vtt(")),
        Some("_ZTh") => ("non-virtual thunk to", target()),
        Some("_ZTv") => ("virtual thunk to", virtual_target()),
        Some("_ZTc") => ("covariant return thunk to", target().or_else(virtual_target)),
        _ => return text,
    };
    subject.map(|subject| format!("{title} {subject}")).unwrap_or(text)
}

#[derive(Default)]
struct Capped(String);

impl Write for Capped {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        if self.0.len() + piece.len() > MAX_TEXT {
            return Err(fmt::Error);
        }
        self.0.push_str(piece);
        Ok(())
    }
}
