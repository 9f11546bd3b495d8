//! Objects that hold compiler IR, and keep a symbol table for the linker beside it.

mod bitcode;
mod gcc;

pub use bitcode::{is_bitcode, read as read_bitcode};
pub use gcc::read as read_gcc_table;

use crate::model::{Kind, LtoKind, Module, Platform, State, Symbol};

pub fn module<'a>(
    kind: LtoKind,
    platform: Platform,
    data: &'a [u8],
    symbols: Vec<Symbol<'a>>,
) -> Module<'a> {
    let (imports, definitions): (_, Vec<_>) =
        symbols.into_iter().partition(|symbol| symbol.state == State::Undefined);
    Module {
        imports,
        definitions: definitions.into(),
        ..Module::new(Kind::Lto(kind), platform, data)
    }
}
