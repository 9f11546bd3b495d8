//! Addresses for an object's sections, which all start at 0 until they are linked.

use foldhash::HashMap;
use object::{
    File, Object, ObjectKind, ObjectSection, ObjectSymbol, SectionIndex, SectionKind, Symbol,
};

pub struct Layout(HashMap<SectionIndex, u64>);

impl Layout {
    pub fn of(file: &File) -> Self {
        let mut next = 0x1000u64;
        let place = |section: object::Section| {
            let start = next;
            next = next.wrapping_add(section.size()).wrapping_add(16);
            (section.index(), start)
        };
        let unplaced = file.sections().filter(|_| file.kind() == ObjectKind::Relocatable);
        Self(unplaced.filter(is_loaded).map(place).collect())
    }

    pub fn start(&self, section: SectionIndex) -> u64 {
        self.0.get(&section).copied().unwrap_or(0)
    }

    pub fn address(&self, symbol: &Symbol) -> u64 {
        symbol.section_index().map_or(0, |index| self.start(index)).wrapping_add(symbol.address())
    }
}

pub fn is_loaded(section: &object::Section) -> bool {
    let name = section.name_bytes().unwrap_or_default();
    !name.starts_with(b".debug")
        && !matches!(section.kind(), SectionKind::Metadata | SectionKind::Other)
}
