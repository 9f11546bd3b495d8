//! GCC's `.gnu.lto_.symtab` section.

use crate::model::{Binding, Reason, State, Symbol, Visibility};
use crate::read::string_at;

/// An entry is a name, a COMDAT key, then kind (1 byte), visibility (1), size (8) and slot (4).
pub fn read(mut table: &[u8]) -> Result<Vec<Symbol<'_>>, Reason> {
    let invalid = || Reason::damaged("its LTO symbol table is invalid");
    let mut symbols = Vec::new();
    while !table.is_empty() {
        let name = string_at(table, 0)?;
        let comdat = string_at(table, name.len() + 1)?;
        let fields = table[name.len() + comdat.len() + 2..].split_first_chunk::<14>();
        let (&[kind, visibility, ..], rest) = fields.ok_or_else(invalid)?;
        let (state, binding) = match kind {
            0 if comdat.is_empty() => (State::Defined, Binding::Global),
            0 | 1 => (State::Defined, Binding::Weak),
            2 => (State::Undefined, Binding::Global),
            3 => (State::Undefined, Binding::Weak),
            4 => (State::Common, Binding::Global),
            _ => return Err(invalid()),
        };
        let visibility = match visibility {
            0 => Visibility::Default,
            1 => Visibility::Protected,
            _ => Visibility::Hidden,
        };
        symbols.push(Symbol { binding, visibility, ..Symbol::new(name, state) });
        table = rest;
    }
    Ok(symbols)
}
