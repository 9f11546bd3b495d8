//! The members of import libraries: Microsoft's short form, and MinGW's long one.

use super::{ordinal_name, platform};
use crate::model::coff::{CoffFacts, Stub, pointee, pointer};
use crate::model::{Arena, Kind, Module, Reason, State, Symbol, SymbolKind};
use object::LittleEndian as LE;
use object::read::coff::{ImportFile, ImportName, ImportType};

pub fn read_short<'a>(data: &'a [u8], arena: &'a Arena) -> Result<Module<'a>, Reason> {
    let file = ImportFile::parse(data)?;
    let define = |name, kind| Symbol { kind, ..Symbol::new(name, State::Defined) };
    let mut definitions = vec![define(arena.keep(pointer(file.symbol())), SymbolKind::Data)];
    match file.import_type() {
        ImportType::Code => definitions.push(define(file.symbol(), SymbolKind::Function)),
        ImportType::Const => definitions.push(define(file.symbol(), SymbolKind::Data)),
        ImportType::Data => {}
    }
    let export = match file.import() {
        ImportName::Name(name) => name,
        ImportName::Ordinal(ordinal) => ordinal_name(ordinal, arena),
    };
    let stub = Some(Stub { export, delayed: false });
    let facts = CoffFacts { stub, dll: Some(file.dll()), ..CoffFacts::default() };
    Ok(Module {
        definitions: definitions.into(),
        coff: Some(Box::new(facts)),
        ..Module::new(Kind::Object, platform(file.import_header().machine.get(LE)), data)
    })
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
