//! CUDA fat binaries: which cubins and PTX a host file carries. Only headers are walked.

use crate::model::{Arena, Reason};
use object::{CompressedData, CompressionFormat, Object, ObjectSection};
use std::borrow::Cow;
use std::fmt;

const MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();
const CONTAINER_HEADER: usize = 16;
const MIN_ENTRY_HEADER: usize = 48;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_ARCH: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;
/// An image with no kernel is about 2 kB, and 30 kB with debug information. No larger one is opened.
const MAX_BLANK: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Code {
    Cubin,
    Ptx,
    /// Compiler IR, which a device link turns into a cubin.
    Lto,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Suffix {
    None,
    /// `a`: uses features of exactly one architecture.
    Arch,
    /// `f`: uses features of one family.
    Family,
}

/// What one image was compiled for: `sm_90a`, `compute_80`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub code: Code,
    /// The compute capability times ten.
    pub sm: u32,
    pub suffix: Suffix,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.code {
            Code::Cubin => "sm",
            Code::Ptx => "compute",
            Code::Lto => "lto",
        };
        let suffix = match self.suffix {
            Suffix::None => "",
            Suffix::Arch => "a",
            Suffix::Family => "f",
        };
        write!(f, "{prefix}_{}{suffix}", self.sm)
    }
}

/// The device code of one source file, or of one device link, for each of its targets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fatbin {
    pub targets: Vec<Target>,
    /// From `-rdc`: it still awaits a device link.
    pub relocatable: bool,
    /// It has no kernel and no variable. nvcc adds such a one to whatever it links, and to a
    /// source file with only host code.
    pub blank: bool,
}

/// The fat binaries of an ELF or PE/COFF file. Other files have none.
pub fn fatbins(data: &[u8], arena: &Arena) -> Result<Vec<Fatbin>, Reason> {
    use object::FileKind::{Coff, CoffBig, Elf32, Elf64, Pe32, Pe64};
    let file = match object::FileKind::parse(data) {
        Ok(Elf32 | Elf64 | Coff | CoffBig | Pe32 | Pe64) => object::File::parse(data).ok(),
        _ => return Ok(Vec::new()),
    };
    // A loader needs no section headers, so a file without usable ones can still hold GPU code.
    let Some(file) = file.filter(|file| file.sections().next().is_some()) else {
        return Ok(search(data));
    };
    let mut found = Vec::new();
    for section in file.sections() {
        // A PE image keeps eight characters of a section's name.
        let relocatable = match section.name_bytes() {
            Ok(b".nv_fatbin" | b".nv_fatb") => false,
            Ok(b"__nv_relfatbin" | b"__nv_rel") => true,
            _ => continue,
        };
        let damaged = |what| Reason::damaged(format!("its CUDA fat binaries: {what}"));
        let bytes = section.data().map_err(|_| damaged("the section runs past the file's end"))?;
        walk(bytes, relocatable, &mut found, arena).map_err(damaged)?;
    }
    Ok(found)
}

/// How much of a section a walk passes before it lets those pages go.
const MAX_HELD: usize = 32 << 20;

type Walked<T> = Result<T, &'static str>;

fn walk(
    mut section: &[u8],
    relocatable: bool,
    found: &mut Vec<Fatbin>,
    arena: &Arena,
) -> Walked<()> {
    let mut held = section;
    // Linkers pad between the containers of different objects.
    while let Some(start) = section.iter().position(|&byte| byte != 0) {
        let (body, rest) = container(&section[start..])?;
        found.extend(fatbin(body, relocatable)?);
        section = rest;
        let passed = held.len() - rest.len();
        if passed > MAX_HELD {
            arena.release(&held[..passed]);
            held = rest;
        }
    }
    Ok(())
}

/// Finds containers by their magic number, where no section says where they are.
fn search(mut data: &[u8]) -> Vec<Fatbin> {
    let mut found = Vec::new();
    while let Some(start) = memchr::memmem::find(data, &MAGIC) {
        let Ok((body, rest)) = container(&data[start..]) else {
            data = &data[start + MAGIC.len()..];
            continue;
        };
        found.extend(fatbin(body, false).ok().flatten());
        data = rest;
    }
    found
}

/// A container's entries, and what follows it.
fn container(bytes: &[u8]) -> Walked<(&[u8], &[u8])> {
    if !bytes.starts_with(&MAGIC) || number::<2>(bytes, 4) != Some(1) {
        return Err("a container has an unknown magic number or version");
    }
    let (_, body, rest) = split(bytes, number::<2>(bytes, 6), CONTAINER_HEADER)
        .ok_or("a container runs past its section")?;
    Ok((body, rest))
}

fn fatbin(mut body: &[u8], relocatable: bool) -> Walked<Option<Fatbin>> {
    let mut fatbin = Fatbin { targets: Vec::new(), relocatable, blank: true };
    while !body.is_empty() {
        let (header, payload, rest) = split(body, number::<4>(body, 4), MIN_ENTRY_HEADER)
            .ok_or("an image runs past its container")?;
        let image = Image { header, payload };
        if let Some(target) = image.target() {
            fatbin.blank = fatbin.blank && image.is_blank(target.code);
            fatbin.targets.push(target);
        }
        body = rest;
    }
    Ok((!fatbin.targets.is_empty()).then_some(fatbin))
}

/// Header, payload and the rest. Containers and entries both keep their payload's size at +8.
fn split(bytes: &[u8], header: Option<usize>, least: usize) -> Option<(&[u8], &[u8], &[u8])> {
    let (header, rest) = bytes.split_at_checked(header.filter(|&size| size >= least)?)?;
    let (payload, rest) = rest.split_at_checked(number::<8>(header, 8)?)?;
    Some((header, payload, rest))
}

fn number<const BYTES: usize>(bytes: &[u8], at: usize) -> Option<usize> {
    let mut wide = [0; 8];
    wide[..BYTES].copy_from_slice(bytes.get(at..at + BYTES)?);
    u64::from_le_bytes(wide).try_into().ok()
}

struct Image<'a> {
    header: &'a [u8],
    payload: &'a [u8],
}

impl Image<'_> {
    fn has(&self, flag: u64) -> bool {
        number::<4>(self.header, 40).is_some_and(|flags| flags as u64 & flag != 0)
    }

    /// `None` for an entry that holds no code for a card, such as an index.
    fn target(&self) -> Option<Target> {
        let code = match number::<2>(self.header, 0)? {
            1 => Code::Ptx,
            2 => Code::Cubin,
            8 => Code::Lto,
            _ => return None,
        };
        let suffix = match (self.has(FLAG_ARCH), self.has(FLAG_FAMILY)) {
            (true, _) => Suffix::Arch,
            (_, true) => Suffix::Family,
            _ => Suffix::None,
        };
        Some(Target { code, sm: number::<4>(self.header, 28)?.try_into().ok()?, suffix })
    }

    /// True only on proof: an image that cannot be opened is taken to hold code.
    fn is_blank(&self, code: Code) -> bool {
        self.small_content().is_some_and(|content| match code {
            Code::Cubin => is_blank_cubin(&content),
            Code::Ptx => is_blank_ptx(&content),
            Code::Lto => false,
        })
    }

    fn small_content(&self) -> Option<Cow<'_, [u8]>> {
        if !self.has(FLAG_LZ4 | FLAG_ZSTD) {
            return (self.payload.len() <= MAX_BLANK).then_some(self.payload.into());
        }
        let size = number::<8>(self.header, 56).filter(|&size| size <= MAX_BLANK)?;
        let data = self.payload.get(..number::<4>(self.header, 16)?)?;
        if self.has(FLAG_LZ4) {
            let mut content = vec![0; size];
            let filled = lz4_flex::block::decompress_into(data, &mut content).ok()?;
            return (filled == size).then_some(content.into());
        }
        let format = CompressionFormat::Zstandard;
        CompressedData { format, data, uncompressed_size: size as u64 }.decompress().ok()
    }
}

fn is_blank_cubin(cubin: &[u8]) -> bool {
    let holds_something = |name: &[u8]| {
        [&b".text"[..], b".nv.global", b".nv.constant"].iter().any(|start| name.starts_with(start))
    };
    object::File::parse(cubin).is_ok_and(|cubin| {
        let mut names = cubin.sections().map(|section| section.name_bytes()).peekable();
        names.peek().is_some() && names.all(|name| name.is_ok_and(|name| !holds_something(name)))
    })
}

fn is_blank_ptx(ptx: &[u8]) -> bool {
    let has = |directive: &str| memchr::memmem::find(ptx, directive.as_bytes()).is_some();
    has(".address_size") && ![".entry", ".func", ".global", ".const"].into_iter().any(has)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(kind: u16, sm: u32, flags: u64, payload: &[u8]) -> Vec<u8> {
        let mut header = vec![0; 64];
        header[..2].copy_from_slice(&kind.to_le_bytes());
        header[4] = 64;
        header[8..16].copy_from_slice(&(payload.len() as u64).to_le_bytes());
        header[28..32].copy_from_slice(&sm.to_le_bytes());
        header[40..48].copy_from_slice(&flags.to_le_bytes());
        [&header, payload].concat()
    }

    fn wrap(entries: &[Vec<u8>]) -> Vec<u8> {
        let body = entries.concat();
        [&MAGIC[..], &[1, 0, 16, 0], &(body.len() as u64).to_le_bytes(), &body].concat()
    }

    fn sample() -> Vec<u8> {
        let first = wrap(&[entry(2, 90, FLAG_ARCH, b"code"), entry(1, 100, FLAG_FAMILY, b"text")]);
        let blank = wrap(&[entry(1, 52, 0, b".target sm_52\n.address_size 64\n")]);
        [first, vec![0; 24], wrap(&[]), blank, vec![0; 3]].concat()
    }

    fn walked(section: &[u8]) -> Walked<Vec<Fatbin>> {
        let mut found = Vec::new();
        walk(section, false, &mut found, &Arena::default()).map(|()| found)
    }

    #[test]
    fn padding_and_empty_containers_are_passed_over() {
        let found = walked(&sample()).unwrap();
        let names = |f: &Fatbin| f.targets.iter().map(Target::to_string).collect::<Vec<_>>();
        assert_eq!(found.len(), 2);
        assert_eq!(names(&found[0]), ["sm_90a", "compute_100f"]);
        assert_eq!((found[0].blank, found[1].blank), (false, true));
        assert_eq!(search(&[b"junk", &MAGIC[..], b"junk", &sample()].concat()), found);
    }

    #[test]
    fn a_cut_container_is_an_error() {
        let whole = wrap(&[entry(2, 80, 0, b"code")]);
        assert!((1..whole.len()).all(|end| walked(&whole[..end]).is_err()));
    }

    #[test]
    fn mutated_sections_never_panic() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut refused = 0;
        for _ in 0..20_000 {
            let mut bytes = sample();
            for _ in 0..random.usize(1..5) {
                let at = random.usize(..bytes.len());
                bytes[at] = [0, 0xff, 0x20, 0x80, random.u8(..)][random.usize(..5)];
            }
            refused += usize::from(walked(&bytes).is_err());
            search(&bytes);
        }
        assert!((1..20_000).contains(&refused));
    }
}
