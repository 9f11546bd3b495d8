//! The files in which a rule may look for what resembles a missing name.

use super::faults::Gap;
use super::library_not_found::bound_library;
use super::scene::{Job, Scene};
use crate::model::coff::unimported;
use crate::model::{
    Binary, Format, Kind, Machine, ModuleId, Platform, Stage, file_name, is_listed,
};
use foldhash::HashSet;
use itertools::Itertools;

/// The most binaries that a thread takes at once. A few large libraries hold most of the names.
pub const SHARE: usize = 8;

/// Past this many files, a set is a collection rather than one product, and a likeness between
/// two of its members that never meet is chance.
const MAX_PRODUCT: usize = 64;

pub struct AtHand<'s, 'a> {
    /// What the gaps were resolved against, then the rest of the set.
    pub binaries: Vec<&'s Binary<'a>>,
    /// The set is small enough to be one product, or is one link.
    pub is_product: bool,
    /// The members of the set that count even for a resolution in which they took no part.
    bystanders: HashSet<ModuleId>,
}

impl<'s, 'a> AtHand<'s, 'a> {
    pub fn new(scene: &Scene<'s, 'a>, gaps: &[Gap<'s, 'a>]) -> Self {
        // A library that supplies nothing, since every name is amiss, is dropped from the link.
        let files = scene.set.iter().map(|binary| &binary.path).dedup();
        let is_product = scene.job == Job::Link || files.count() <= MAX_PRODUCT;
        let set = scene.set.iter().filter(|_| is_product && !gaps.is_empty());
        let resolutions =
            gaps.iter().map(|gap| gap.resolution).unique_by(|r| std::ptr::from_ref(*r));
        let binaries = resolutions.flat_map(|r| r.binaries()).chain(set.clone());
        Self {
            binaries: binaries.unique_by(|binary| binary.id()).collect(),
            is_product,
            bystanders: set.map(Binary::id).collect(),
        }
    }

    /// Equal for the gaps that the same files concern.
    pub fn standpoint(gap: &Gap) -> (usize, Option<ModuleId>, Platform) {
        let resolution = std::ptr::from_ref(gap.resolution).addr();
        (resolution, bound_to(gap).map(Binary::id), gap.binary().platform)
    }

    /// Whether a definition in `binary` has any bearing on `gap`.
    pub fn concerns(&self, gap: &Gap, binary: &Binary) -> bool {
        if let Some(library) = bound_to(gap) {
            return library.id() == binary.id();
        }
        let took_part = gap.resolution.index_of(binary).is_some();
        let is_rival = binary.kind == Kind::Program && gap.resolution.stage == Stage::Link;
        binary.platform.fits(gap.binary().platform)
            && (took_part || (self.bystanders.contains(&binary.id()) && !is_rival))
    }
}

/// The library that an import table or a version need sends a reference to, if it was found.
pub fn bound_to<'s, 'a>(gap: &Gap<'s, 'a>) -> Option<&'s Binary<'a>> {
    Some(gap.resolution.binary(gap.resolution.dependency(gap.by, bound_library(gap)?)?))
}

/// The C and C++ runtimes, which hold a name for every purpose.
pub fn is_runtime(binary: &Binary) -> bool {
    let name = file_name(&binary.path).to_ascii_lowercase();
    let stem = name.split(['.', '-', '_']).next().unwrap_or_default();
    let runtimes = "libc libm libmvec libpthread libdl librt ld libstdc++ libgcc libc++ libc++abi \
        libmsvcrt libmingwex libmingw32 libucrt msvcrt ucrt ucrtbase libcmt";
    is_listed(runtimes, stem)
}

/// A C name as its source spells it, but for a calling convention's `@12`.
pub fn c_name<'n>(raw: &'n [u8], binary: &Binary) -> &'n [u8] {
    let name = unimported(raw);
    let platform = binary.platform;
    let is_prefixed =
        platform.format == Format::Coff && platform.machine == Machine::X86 && !binary.is_linked();
    name.strip_prefix(b"_").filter(|_| is_prefixed).unwrap_or(name)
}
