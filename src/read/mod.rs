//! Bytes to facts. The `object` crate's types stay inside this folder.

mod archive;
mod budget;
pub mod coff;
mod elf;
pub mod fatbin;
pub mod ld_cache;
mod lto;
pub mod script;
pub mod sites;

pub use archive::OpenMember;
pub use elf::is_zeroed;
pub use elf::layout::{Layout, Section, layout};
pub use elf::relocated;

use crate::model::{Archive, Arena, Binding, Format, Key, Kind, Module, Reason, Symbol};
use foldhash::HashSet;
use script::Script;
use std::sync::Arc;

/// What a file turned out to be.
#[derive(Clone)]
pub enum Contents<'a> {
    Module(Arc<Module<'a>>),
    Archive(Arc<Archive<'a>>),
    Script(Arc<Script>),
}

impl From<object::Error> for Reason {
    fn from(error: object::Error) -> Self {
        let mut what = error.to_string();
        what[..1].make_ascii_lowercase();
        Self::Damaged(what)
    }
}

/// Reads any file, given what reads one object, library or program.
#[derive(Clone, Copy)]
pub struct Reader {
    pub is_module: fn(&[u8]) -> bool,
    pub module: for<'a> fn(&'a [u8], &'a Arena) -> Result<Module<'a>, Reason>,
}

impl Reader {
    /// Whether these bytes start as a binary or an archive does.
    pub fn is_binary(self, data: &[u8]) -> bool {
        archive::is_archive(data) || (self.is_module)(data)
    }

    pub fn contents<'a>(
        self,
        data: &'a [u8],
        arena: &'a Arena,
        open_member: OpenMember<'_, 'a>,
    ) -> Result<Contents<'a>, Reason> {
        Ok(if archive::is_archive(data) {
            let module = |data| (self.module)(data, arena);
            Contents::Archive(archive::read(data, open_member, module)?.into())
        } else if (self.is_module)(data) {
            Contents::Module((self.module)(data, arena)?.into())
        } else if data.starts_with(b"version https://git-lfs.") {
            return Err(Reason::LfsPointer);
        } else {
            Contents::Script(script::read(data)?.into())
        })
    }
}

pub const READER: Reader = Reader {
    is_module: |data| elf::is_elf(data) || lto::is_bitcode(data) || coff::is_coff(data),
    module,
};

// SHIM: `catalog.reader.is_binary`
pub fn is_binary(data: &[u8]) -> bool {
    READER.is_binary(data)
}

/// A quick test that rules out most archives without reading their members.
pub fn may_define(data: &[u8], names: &HashSet<&[u8]>) -> bool {
    archive::index_has_any(data, names).unwrap_or(true)
}

// SHIM: `catalog.reader.contents`
pub fn contents<'a>(
    data: &'a [u8],
    arena: &'a Arena,
    open_member: OpenMember<'_, 'a>,
) -> Result<Contents<'a>, Reason> {
    READER.contents(data, arena, open_member)
}

fn module<'a>(data: &'a [u8], arena: &'a Arena) -> Result<Module<'a>, Reason> {
    match data {
        _ if elf::is_elf(data) => elf::read(data),
        _ if lto::is_bitcode(data) => lto::read_bitcode(data, arena),
        _ if coff::is_coff(data) => coff::read(data, arena),

        _ => Err(Reason::Foreign),
    }
}

/// The definitions that a module keeps to itself, as far as stripping has left their names.
pub fn locals<'a>(module: &Module<'a>) -> Vec<Symbol<'a>> {
    if !module.parts.is_empty() {
        let globals = module.parts.iter().flat_map(|part| part.definitions.all());
        let unexported = globals.filter(|symbol| !module.definitions.has(Key::new(symbol.name)));
        let unexported = unexported.map(|symbol| Symbol { binding: Binding::Local, ..*symbol });
        return unexported.chain(module.parts.iter().flat_map(|part| locals(part))).collect();
    }
    match module.platform.format {
        Format::Elf => {
            let mut all =
                elf::locals(module.data, module.kind == Kind::Program).unwrap_or_default();
            // A global with a version is a copy of some library's variable.
            let is_shared =
                |name: &[u8]| name.contains(&b'@') || module.definitions.has(Key::new(name));
            all.retain(|symbol| symbol.binding == Binding::Local || !is_shared(symbol.name));
            all
        }
        Format::Coff => coff::locals(module),
    }
}

/// Tells whether an import is really used: linkers and loaders pass over one that is in no
/// relocation. It reads the relocations, so it is asked only after a failure.
pub struct Uses<'a>(Option<HashSet<&'a [u8]>>);

impl<'a> Uses<'a> {
    pub fn of(module: &Module<'a>) -> Self {
        let by_index = |used: HashSet<u32>| {
            module.imports.iter().filter(|s| used.contains(&s.index)).map(|s| s.name).collect()
        };
        Self(match (module.platform.format, module.kind) {
            _ if module.data.is_empty() => None,
            (_, Kind::Lto(_)) => None,
            (Format::Elf, _) => elf::relocated(module, &module.imports).map(by_index),
            (Format::Coff, Kind::Object) => Some(coff::relocated(module)),
            (Format::Coff, _) => None,
        })
    }

    /// True also where the relocations cannot be known.
    pub fn includes(&self, name: &[u8]) -> bool {
        self.0.as_ref().is_none_or(|used| used.contains(name))
    }
}

/// The NUL-terminated string at `offset`.
fn string_at(strings: &[u8], offset: usize) -> Result<&[u8], Reason> {
    let rest = strings.get(offset..).unwrap_or_default();
    let end = memchr::memchr(0, rest);
    end.map(|end| &rest[..end]).ok_or_else(|| Reason::damaged("a name lies outside its table"))
}
