//! Which function refers to a name, and from which line. Read only after a failure, and only to
//! help: a file that does not say gives no sites, and no error.

mod lines;
mod linked;

use crate::model::{Binary, Site};
use crate::names::demangle;
use foldhash::HashMap;
use lines::Lines;
use object::{File, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionIndex, SymbolKind};
use object::{RelocationTarget, SectionKind, Symbol};

/// The most sites given for one name in one file.
const MAX_SITES: usize = 3;

/// The positions in `names`, by name.
type Wanted<'n> = HashMap<&'n [u8], usize>;

/// For each of `names`, the first places in `binary` that refer to it.
pub fn sites(binary: &Binary, names: &[&[u8]]) -> Vec<Vec<Site>> {
    let mut sites = vec![Vec::new(); names.len()];
    let Ok(file) = File::parse(binary.data) else { return sites };
    let layout = Layout::of(&file);
    let wanted: Wanted = names.iter().copied().zip(0..).collect();
    let references = match file.kind() {
        ObjectKind::Relocatable => relocations(&file, &layout, &wanted),
        _ => linked::references(&file, &wanted),
    };
    if references.is_empty() {
        return sites;
    }
    let (owners, object) = (Owners::of(&file, &layout), binary.label());
    let debug = lines::sections(&file, &layout);
    let lines = debug.as_ref().and_then(|sections| Lines::new(sections, file.is_little_endian()));
    for (name, address) in references {
        if sites[name].len() == MAX_SITES {
            continue;
        }
        let function = owners.at(address).map(|name| demangle(name).into_owned());
        let (file, line) = lines.as_ref().and_then(|lines| lines.at(address)).unzip();
        let site = Site { object: object.clone(), function, file, line };
        if (site.function.is_some() || site.file.is_some()) && !sites[name].contains(&site) {
            sites[name].push(site);
        }
    }
    sites
}

/// Addresses for an object's sections, which all start at 0 until they are linked.
struct Layout(HashMap<SectionIndex, u64>);

impl Layout {
    fn of(file: &File) -> Self {
        let mut next = 0x1000u64;
        let place = |section: object::Section| {
            let start = next;
            next = next.wrapping_add(section.size()).wrapping_add(16);
            (section.index(), start)
        };
        let unplaced = file.sections().filter(|_| file.kind() == ObjectKind::Relocatable);
        Self(unplaced.filter(is_loaded).map(place).collect())
    }

    fn start(&self, section: SectionIndex) -> u64 {
        self.0.get(&section).copied().unwrap_or(0)
    }

    fn address(&self, symbol: &Symbol) -> u64 {
        symbol.section_index().map_or(0, |index| self.start(index)).wrapping_add(symbol.address())
    }
}

fn is_loaded(section: &object::Section) -> bool {
    let name = section.name_bytes().unwrap_or_default();
    !name.starts_with(b".debug")
        && !matches!(section.kind(), SectionKind::Metadata | SectionKind::Other)
}

/// The wanted names that relocations refer to, with the address of each reference.
fn relocations(file: &File, layout: &Layout, wanted: &Wanted) -> Vec<(usize, u64)> {
    let position = |symbol: Symbol| Some((symbol.index(), *wanted.get(symbol.name_bytes().ok()?)?));
    let by_index: HashMap<_, _> =
        file.symbols().filter(Symbol::is_undefined).filter_map(position).collect();
    let mut found = Vec::new();
    for section in file.sections().filter(is_loaded) {
        let start = layout.start(section.index());
        for (offset, relocation) in section.relocations() {
            if let RelocationTarget::Symbol(index) = relocation.target() {
                found.extend(by_index.get(&index).map(|&name| (name, start.wrapping_add(offset))));
            }
        }
    }
    found
}

/// Functions and variables, as their start, end and name, in order.
struct Owners<'a>(Vec<(u64, u64, &'a [u8])>);

impl<'a> Owners<'a> {
    fn of(file: &File<'a>, layout: &Layout) -> Self {
        let extent = |symbol: Symbol<'a, '_>| {
            let (start, name) = (layout.address(&symbol), symbol.name_bytes().ok()?);
            let end = match symbol.size() {
                // COFF records no sizes, so there a symbol runs on to the next.
                0 if file.format() == object::BinaryFormat::Coff => {
                    let section = file.section_by_index(symbol.section_index()?).ok()?;
                    layout.start(section.index()).wrapping_add(section.size())
                }
                size => start.wrapping_add(size),
            };
            let named = matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data);
            (named && start < end && !name.starts_with(b".")).then_some((start, end, name))
        };
        let mut all: Vec<_> =
            file.symbols().chain(file.dynamic_symbols()).filter_map(extent).collect();
        all.sort_unstable_by_key(|&(start, ..)| start);
        Self(all)
    }

    fn at(&self, address: u64) -> Option<&'a [u8]> {
        let &(_, end, name) =
            self.0[..self.0.partition_point(|owner| owner.0 <= address)].last()?;
        (address < end).then_some(name)
    }
}
