//! ELF files of either width and byte order.

mod dynamic;
mod exports;
pub mod layout;
mod linked;
mod relocatable;
mod versions;

use super::string_at;
use crate::model::{
    Binding, ByteOrder, Format, Machine, Module, Platform, Reason, State, Symbol, SymbolKind,
    Visibility, Width,
};

use foldhash::HashSet;
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{Endianness, elf};

/// The fewest entries of a table that are worth handing to another thread.
const MIN_SHARE: usize = 1 << 14;

/// `object`'s header trait, with the byte order chosen at run time.
trait Header: FileHeader<Endian = Endianness, Sym: Sync, Rel: Sync, Rela: Sync> {}
impl<H: FileHeader<Endian = Endianness, Sym: Sync, Rel: Sync, Rela: Sync>> Header for H {}

/// Evaluates `$body` with `$file` parsed at the width that `$data` has.
macro_rules! at_width {
    ($data:expr, |$file:ident| $body:expr) => {
        if $data.get(4) == Some(&object::elf::ELFCLASS32.0) {
            File::<object::elf::FileHeader32<_>>::parse($data).and_then(|$file| $body)
        } else {
            File::<object::elf::FileHeader64<_>>::parse($data).and_then(|$file| $body)
        }
    };
}
use at_width;

pub fn is_elf(data: &[u8]) -> bool {
    data.starts_with(&elf::ELFMAG)
}

pub fn read(data: &[u8]) -> Result<Module<'_>, Reason> {
    at_width!(data, |file| match file.header.e_type(file.endian) {
        _ if file.is_debug_file() => Err(Reason::DebugFile),
        elf::ET_REL => relocatable::read(&file),
        elf::ET_EXEC | elf::ET_DYN => linked::read(&file),
        _ => Err(Reason::Foreign),
    })
}

/// A program's global definitions are listed too, since it exports few of them.
pub fn locals(data: &[u8], is_program: bool) -> Result<Vec<Symbol<'_>>, Reason> {
    at_width!(data, |file| {
        let table = file.symbol_table()?;
        let named = |raw: &_| !matches!(Sym::st_type(raw), elf::STT_FILE | elf::STT_SECTION);
        let entries = (0..)
            .zip(table.symbols)
            .filter(|(_, raw)| (is_program || raw.is_local()) && named(*raw));
        let symbols = entries.filter_map(|(index, raw)| {
            let name = string_at(table.strings, raw.st_name(file.endian) as usize).ok()?;
            Some(symbol(raw, file.endian, name, index))
        });
        Ok(symbols.filter(|s| s.state != State::Undefined && !s.name.is_empty()).collect())
    })
}

/// Whether a library's variable is in `.bss`, and so may once have been a common symbol.
pub fn is_zeroed(library: &Module, symbol: &Symbol) -> bool {
    let is_zeroed = at_width!(library.data, |file| {
        let table = file
            .section_of_type(elf::SHT_DYNSYM)
            .map(|table| file.symbols_in(table))
            .transpose()?;
        let raw = table.and_then(|table| table.symbols.get(symbol.index as usize));
        let home = raw.and_then(|raw| file.sections.get(usize::from(raw.st_shndx(file.endian).0)));
        Ok(home.is_some_and(|home| home.sh_type(file.endian) == elf::SHT_NOBITS))
    });
    is_zeroed.unwrap_or(false)
}

/// The indexes of the symbols that some relocation uses, where that can be told. Those past the
/// last of `symbols` may be left out, which in a library is nearly all.
pub fn relocated<'s, 'a: 's>(
    module: &Module,
    symbols: impl IntoIterator<Item = &'s Symbol<'a>>,
) -> Option<HashSet<u32>> {
    if module.is_linked() {
        let last = symbols.into_iter().map(|symbol| symbol.index).max()?;
        return at_width!(module.data, |file| linked::relocated(&file, last)).ok().flatten();
    }
    Some(
        layout::layout(module)?
            .sections
            .into_iter()
            .flat_map(|section| section.references)
            .collect(),
    )
}

struct File<'a, H: Header> {
    data: &'a [u8],
    header: &'a H,
    endian: Endianness,
    /// Empty if the section headers were stripped.
    sections: &'a [H::SectionHeader],
}

struct SymbolTable<'a, H: Header> {
    symbols: &'a [H::Sym],
    strings: &'a [u8],
    /// Local symbols come first, and are most of the table.
    first_global: usize,
}

impl<'a, H: Header> File<'a, H> {
    fn parse(data: &'a [u8]) -> Result<Self, Reason> {
        let header = H::parse(data)?;
        let endian = header.endian()?;
        let sections = header.section_headers(endian, data).map_err(|_| {
            Reason::damaged("its section headers are invalid, or lie past the end of the file")
        })?;
        Ok(Self { data, header, endian, sections })
    }

    fn platform(&self) -> Platform {
        Platform {
            format: Format::Elf,
            machine: Machine(self.header.e_machine(self.endian).0),
            width: if self.header.is_type_64() { Width::Bits64 } else { Width::Bits32 },
            order: if self.header.is_big_endian() { ByteOrder::Big } else { ByteOrder::Little },
        }
    }

    fn has_flag(&self, section: &H::SectionHeader, flag: elf::SectionFlags) -> bool {
        section.sh_flags(self.endian).0 & flag.0 != 0
    }

    /// `--only-keep-debug` keeps the headers of code and data, and empties all but the notes.
    fn is_debug_file(&self) -> bool {
        let loaded = || self.sections.iter().filter(|s| self.has_flag(s, elf::SHF_ALLOC));
        let is = |section: &H::SectionHeader, kind| section.sh_type(self.endian) == kind;
        loaded().all(|s| is(s, elf::SHT_NOBITS) || is(s, elf::SHT_NOTE))
            && loaded().any(|s| is(s, elf::SHT_NOBITS) && !self.has_flag(s, elf::SHF_WRITE))
    }

    fn section_of_type(&self, kind: elf::SectionType) -> Option<&'a H::SectionHeader> {
        // Compilers put the tables last, after thousands of function sections.
        self.sections.iter().rfind(|section| section.sh_type(self.endian) == kind)
    }

    fn section_data(&self, index: u32) -> Result<&'a [u8], Reason> {
        let section = self.sections.get(index as usize);
        let section = section.ok_or_else(|| Reason::damaged("a section index is out of range"))?;
        Ok(section.data(self.endian, self.data)?)
    }

    fn section_names(&self) -> Result<impl Iterator<Item = Result<&'a [u8], Reason>>, Reason> {
        let strings = self.section_data(self.header.shstrndx(self.endian, self.data)?)?;
        Ok(self.sections.iter().map(|s| string_at(strings, s.sh_name(self.endian) as usize)))
    }

    fn symbol_table(&self) -> Result<SymbolTable<'a, H>, Reason> {
        let Some(section) = self.section_of_type(elf::SHT_SYMTAB) else {
            return Ok(SymbolTable { symbols: &[], strings: &[], first_global: 0 });
        };
        self.symbols_in(section)
    }

    fn symbols_in(&self, section: &H::SectionHeader) -> Result<SymbolTable<'a, H>, Reason> {
        Ok(SymbolTable {
            symbols: section.data_as_array(self.endian, self.data)?,
            strings: self.section_data(section.sh_link(self.endian))?,
            first_global: section.sh_info(self.endian) as usize,
        })
    }
}

fn symbol<'a, S: Sym>(raw: &S, endian: S::Endian, name: &'a [u8], index: u32) -> Symbol<'a> {
    let state = match raw.st_shndx(endian) {
        elf::SHN_UNDEF => State::Undefined,
        // x86-64's large model has a common section of its own.
        elf::SHN_COMMON | elf::SymbolSection(0xff02) => State::Common,
        _ => State::Defined,
    };
    Symbol {
        binding: match raw.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            elf::STB_GNU_UNIQUE => Binding::Unique,
            _ => Binding::Global,
        },
        kind: match raw.st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_GNU_IFUNC => SymbolKind::Ifunc,
            elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Data,
            elf::STT_TLS => SymbolKind::Tls,
            _ => SymbolKind::Unknown,
        },
        visibility: match raw.st_visibility() {
            elf::STV_DEFAULT => Visibility::Default,
            elf::STV_PROTECTED => Visibility::Protected,
            _ => Visibility::Hidden,
        },
        index,
        ..Symbol::new(name, state)
    }
}
