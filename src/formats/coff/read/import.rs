//! The members of import libraries: Microsoft's short form, and MinGW's long one.

use super::machine::platform_of;
use crate::model::coff::{CoffFacts, Stub, pointee, pointer};
use crate::model::{Arena, Kind, Module, Platform, Reason, State, Symbol, SymbolKind};
use crate::read::zeros;
use object::LittleEndian as LE;
use object::read::coff::{ImportFile, ImportName, ImportType};

/// What an export or import with no name goes by.
pub fn ordinal_name(ordinal: impl Into<u32>, arena: &Arena) -> &[u8] {
    arena.keep(format!("#{}", ordinal.into()))
}

/// The member through which `symbol` reaches `export` in `dll`. Data has no `thunk`, and so
/// defines only its pointer.
pub fn stub<'a>(
    arena: &'a Arena,
    platform: Platform,
    symbol: &'a [u8],
    export: &'a [u8],
    dll: &'a [u8],
    thunk: Option<SymbolKind>,
) -> Module<'a> {
    let define = |name, kind| Symbol { kind, ..Symbol::new(name, State::Defined) };
    let mut definitions = vec![define(arena.keep(pointer(symbol)), SymbolKind::Data)];
    definitions.extend(thunk.map(|kind| define(symbol, kind)));
    let stub = Some(Stub { export, delayed: false });
    Module {
        definitions: definitions.into(),
        coff: Some(CoffFacts { stub, dll: Some(dll), ..CoffFacts::default() }.into()),
        ..Module::new(Kind::Object, platform, &[])
    }
}

pub fn read_short<'a>(data: &'a [u8], arena: &'a Arena) -> Result<Module<'a>, Reason> {
    let file = ImportFile::parse(data)?;
    zeros::refuse(file.dll().is_empty() || data.ends_with(&[0; 2]) && !file.dll().contains(&b'.'))?;
    let thunk = match file.import_type() {
        ImportType::Code => Some(SymbolKind::Function),
        ImportType::Const => Some(SymbolKind::Data),
        ImportType::Data => None,
    };
    let export = match file.import() {
        ImportName::Name(name) => name,
        ImportName::Ordinal(ordinal) => ordinal_name(ordinal, arena),
    };
    let platform = platform_of(file.import_header().machine.get(LE));
    Ok(Module { data, ..stub(arena, platform, file.symbol(), export, file.dll(), thunk) })
}

/// The pieces of an import table that a long-form member holds.
#[derive(Default)]
pub struct Pieces<'a> {
    /// `.idata$4`: an ordinal with the top bit set, or a pointer to the name.
    pub lookup: &'a [u8],
    /// `.idata$6`: a hint, then the name.
    pub name: &'a [u8],
    /// `.idata$7`: in the last member, the DLL's name.
    pub dll: &'a [u8],
}

impl<'a> Pieces<'a> {
    pub fn describe(&self, module: &Module<'a>, facts: &mut CoffFacts<'a>, arena: &'a Arena) {
        facts.dll = string(self.dll);
        let defined = module.definitions.all();
        if !defined.iter().any(|symbol| pointee(symbol.name).is_some()) {
            return;
        }
        let export = match *self.lookup {
            [low, high, .., 0x80] => Some(ordinal_name(u16::from_le_bytes([low, high]), arena)),
            _ => self.name.get(2..).and_then(string),
        };
        let delayed = module.imports.iter().any(|s| s.name.starts_with(b"__tailMerge_"));
        facts.stub = export.map(|export| Stub { export, delayed });
    }
}

fn string(bytes: &[u8]) -> Option<&[u8]> {
    bytes.split(|&byte| byte == 0).next().filter(|string| !string.is_empty())
}
