//! PE images, COFF objects, import libraries' members and .def files.

pub mod definition;
pub mod directive;
mod image;
mod import;
mod machine;
mod object;

pub use self::object::Section;
pub use import::{ordinal_name, stub};
pub use machine::platform;

use self::object::Object;
use crate::model::{Arena, Kind, LtoKind, Module, Reason, Symbol};
use ::object::read::coff::CoffHeader;
use ::object::{LittleEndian as LE, ReadRef, pe};
use foldhash::HashSet;
use machine::{known, platform_of};

type PlainObject<'a> = Object<'a, pe::ImageFileHeader>;
type BigObject<'a> = Object<'a, pe::AnonObjectHeaderBigobj>;

/// The class of an object compiled with `/GL`.
const LTCG_CLASS: [u8; 16] = *b"\x38\xfe\xb3\x0c\xa5\xd9\xab\x4d\xac\x9b\xd6\xb6\x22\x26\x53\xc2";

#[derive(Clone, Copy)]
enum Form {
    Image,
    Object,
    BigObject,
    ShortImport,
    Ltcg(pe::Machine),
}

pub fn is_coff(data: &[u8]) -> bool {
    form(data).is_some()
}

pub fn read<'a>(data: &'a [u8], arena: &'a Arena) -> Result<Module<'a>, Reason> {
    match form(data).ok_or(Reason::Foreign)? {
        Form::Image => image::read(data, arena),
        Form::Object => PlainObject::parse(data)?.module(arena),
        Form::BigObject => BigObject::parse(data)?.module(arena),
        Form::ShortImport => import::read_short(data, arena),
        Form::Ltcg(machine) => {
            Ok(Module::new(Kind::Lto(LtoKind::Msvc), platform_of(machine), data))
        }
    }
}

/// What a module defines and keeps to itself. An image has such names only if MinGW linked it.
pub fn locals<'a>(module: &Module<'a>) -> Result<Vec<Symbol<'a>>, Reason> {
    match form(module.data) {
        Some(Form::Image) => image::locals(module),
        Some(Form::Object) => PlainObject::parse(module.data)?.locals(),
        Some(Form::BigObject) => BigObject::parse(module.data)?.locals(),
        _ => Ok(Vec::new()),
    }
}

/// The test for whether a relocation uses a name. It takes any, where that cannot be told.
pub fn uses<'a>(module: &Module<'a>) -> impl Fn(&[u8]) -> bool + use<'a> {
    let used: Option<HashSet<_>> =
        sections(module).map(|all| all.into_iter().flat_map(|section| section.names).collect());
    move |name| used.as_ref().is_none_or(|used| used.contains(name))
}

/// An object's sections, or `None` if it holds no machine code to judge by.
pub fn sections<'a>(module: &Module<'a>) -> Option<Vec<Section<'a>>> {
    let data = module.data;
    match form(data).filter(|_| module.kind == Kind::Object)? {
        Form::Object => PlainObject::parse(data).ok()?.graph().ok(),
        Form::BigObject => BigObject::parse(data).ok()?.graph().ok(),
        _ => None,
    }
}

fn form(data: &[u8]) -> Option<Form> {
    if data.starts_with(b"MZ") {
        let header = pe::ImageDosHeader::parse(data).ok()?.nt_headers_offset();
        return data.get(header as usize..)?.starts_with(b"PE\0\0").then_some(Form::Image);
    }
    if !data.starts_with(b"\0\0\xff\xff") {
        return is_object(data).then_some(Form::Object);
    }
    let import = data.read_at::<pe::ImportObjectHeader>(0).ok()?;
    let machine = import.machine.get(LE);
    if import.version.get(LE) == 0 {
        return known(machine).map(|_| Form::ShortImport);
    }
    match ::object::read::coff::anon_object_class_id(data).ok()? {
        pe::ANON_OBJECT_HEADER_BIGOBJ_CLASS_ID => Some(Form::BigObject),
        pe::ClsId(LTCG_CLASS) => Some(Form::Ltcg(machine)),
        _ => None,
    }
}

/// A plain object has no magic number, so its header must make sense. It need not fit the file:
/// one that was cut short is to be reported, not passed over.
fn is_object(data: &[u8]) -> bool {
    let Ok(header) = data.read_at::<pe::ImageFileHeader>(0) else { return false };
    let any = header.machine() == pe::IMAGE_FILE_MACHINE_UNKNOWN;
    let headers = pe::IMAGE_SIZEOF_FILE_HEADER;
    let end = headers + header.number_of_sections() as usize * pe::IMAGE_SIZEOF_SECTION_HEADER;
    let symbols = header.pointer_to_symbol_table() as usize;
    let fits = || header.symbols(data).is_ok_and(|table| !table.is_empty());
    let named = |section: &pe::ImageSectionHeader| {
        let name = section.raw_name();
        !name.is_empty()
            && name.iter().all(u8::is_ascii_graphic)
            && section.name[name.len()..].iter().all(|&byte| byte == 0)
    };
    let first =
        data.read_at::<pe::ImageSectionHeader>(headers as u64).ok().filter(|first| named(first));
    let is_usual = first.is_some_and(|first| matches!(first.raw_name(), [b'.' | b'/', _, ..]));
    let is_sensible = match header.number_of_sections() {
        0 => symbols == end && fits(),
        _ => (is_usual && !any) || (first.is_some() && fits()),
    };
    (any || known(header.machine()).is_some())
        && header.size_of_optional_header.get(LE) == 0
        && symbols >= end
        && is_sensible
}
