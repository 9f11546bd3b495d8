//! How one name is spelled in an object, an import library and a DLL's export table.

use crate::model::coff::unimported;
use crate::model::{Machine, Module, Symbol, last_part};

/// Without the underscore that x86 puts before C names.
pub fn unprefixed(name: &[u8], machine: Machine) -> &[u8] {
    name.strip_prefix(b"_").filter(|_| machine == Machine::X86).unwrap_or(name)
}

/// With it.
pub fn prefixed(name: &[u8], machine: Machine) -> Vec<u8> {
    let is_bare = machine != Machine::X86 || matches!(name, [b'?' | b'@', ..]);
    [if is_bare { &b""[..] } else { b"_" }, name].concat()
}

/// Without `@12`, or the `@` before a `__fastcall` name.
pub fn without_size(name: &[u8]) -> &[u8] {
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    match &name[..name.len() - digits] {
        [b'?', ..] => name,
        [b'@', bare @ .., b'@'] | [bare @ .., b'@', b'@'] | [bare @ .., b'@'] if digits > 0 => bare,
        _ => name,
    }
}

/// For `_f@8`, or the global C++ function `?f@@Y...`, the symbol of a plain C function `f`.
pub fn undecorated(name: &[u8], machine: Machine) -> Option<Vec<u8>> {
    match name {
        [b'?', rest @ ..] => {
            let (bare, rest) = rest.split_at(memchr::memchr(b'@', rest)?);
            rest.starts_with(b"@@Y").then(|| prefixed(bare, machine))
        }
        _ if without_size(name) == name => None,
        _ => Some(prefixed(plain(name, machine), machine)),
    }
}

/// A symbol as C source spells it.
pub fn plain(name: &[u8], machine: Machine) -> &[u8] {
    without_size(unprefixed(unimported(name), machine))
}

/// The export that an import library for `dll` would bind an object's `symbol` to.
pub fn export_for<'a>(dll: &Module<'a>, symbol: &[u8]) -> Option<Symbol<'a>> {
    let name = unimported(symbol);
    let bare = unprefixed(name, dll.platform.machine);
    match dll.platform.machine {
        Machine::X86 => [bare, name, without_size(bare)].into_iter().find_map(|n| dll.export(n)),
        _ => dll.export(name),
    }
}

/// `kernel32` for `C:\sdk\Kernel32.Lib`.
pub fn library_stem(name: &str) -> String {
    let file = last_part(name).to_lowercase();
    file.strip_suffix(".lib").unwrap_or(&file).to_owned()
}

/// A library's file name: `.lib` is added to a name with no extension.
pub fn library_file(name: &str) -> String {
    if last_part(name).contains('.') { name.into() } else { format!("{name}.lib") }
}
