//! References in a linked ELF file, whose relocations name only slots in its tables.

use crate::read::sites::Wanted;
use foldhash::HashMap;
use object::{Architecture, File, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable};
use object::{RelocationTarget, SectionKind};

/// A file with more code than this is not searched: that would take longer than the audit.
const MAX_CODE: u64 = 16 << 20;
const ENDBR64: &[u8] = b"\xf3\x0f\x1e\xfa";

/// The wanted names that data refers to and, on x86-64, that code does, with each address.
pub fn references(file: &File, wanted: &Wanted) -> Vec<(usize, u64)> {
    let code = || file.sections().filter(|section| section.kind() == SectionKind::Text);
    let mut found = Vec::new();
    if code().fold(0, |sum: u64, section| sum.saturating_add(section.size())) > MAX_CODE {
        return found;
    }
    let slots = slots(file, wanted).unwrap_or_default();
    if !slots.is_empty() && file.architecture() == Architecture::X86_64 {
        let (stubs, bodies): (Vec<_>, Vec<_>) =
            code().partition(|section| section.name().is_ok_and(|name| name.starts_with(".plt")));
        let mut targets: HashMap<u64, usize> = slots.iter().map(|&(name, at)| (at, name)).collect();
        for section in stubs {
            let data = section.data().unwrap_or_default();
            for (name, at) in operands(data, section.address(), &targets) {
                targets.insert(section.address().wrapping_add(stub_start(data, at) as u64), name);
            }
        }
        for section in bodies {
            let uses = operands(section.data().unwrap_or_default(), section.address(), &targets);
            found.extend(
                uses.iter().map(|&(name, at)| (name, section.address().wrapping_add(at as u64))),
            );
        }
    }
    found.extend(slots);
    found
}

fn slots(file: &File, wanted: &Wanted) -> Option<Vec<(usize, u64)>> {
    let symbols = file.dynamic_symbol_table()?;
    let position = |s: object::Symbol| Some((s.index(), *wanted.get(s.name_bytes().ok()?)?));
    let by_index: HashMap<_, _> = symbols.symbols().filter_map(position).collect();
    let slot = |(address, relocation): (u64, object::Relocation)| match relocation.target() {
        RelocationTarget::Symbol(index) => Some((*by_index.get(&index)?, address)),
        _ => None,
    };
    Some(file.dynamic_relocations()?.filter_map(slot).collect())
}

/// Where a stub starts, given where the operand of its `jmp` does.
fn stub_start(code: &[u8], operand: usize) -> usize {
    let before = &code[..operand.saturating_sub(2)];
    let before = before.strip_suffix(b"\xf2").unwrap_or(before);
    // mold puts `mov $index, %r11d` before the jump.
    let before = match before {
        [head @ .., 0x41, 0xbb, _, _, _, _] => head,
        _ => before,
    };
    before.strip_suffix(ENDBR64).unwrap_or(before).len()
}

/// The offsets of the 32-bit operands, of calls, jumps and loads, that lead to one of `targets`.
/// Nothing is disassembled: other bytes are most unlikely to spell exactly such a distance.
fn operands(code: &[u8], address: u64, targets: &HashMap<u64, usize>) -> Vec<(usize, usize)> {
    let operand = |(at, bytes): (usize, &[u8])| {
        let &[opcode @ (0xe8 | 0xe9 | 0x05..=0x3d), a, b, c, d] = bytes else { return None };
        let relative = opcode >= 0xe8 || opcode & 7 == 5;
        let next = address.wrapping_add(at as u64 + 5);
        let target = next.wrapping_add_signed(i32::from_le_bytes([a, b, c, d]).into());
        relative.then(|| Some((*targets.get(&target)?, at + 1)))?
    };
    code.windows(5).enumerate().filter_map(operand).collect()
}
