//! The definitions that resemble missing names. Candidates are picked by their mangled text, so
//! that of hundreds of thousands only a few are ever demangled.

use super::at_hand::{AtHand, SHARE, c_name};
use super::faults::Gap;
use super::renamed_symbol::core;
use super::scene::Scene;
use crate::model::coff::unimported;
use crate::model::{Binary, ModuleId, Symbol};
use crate::names::{Name, Outline, unversioned};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

/// The most overloads that are weighed for one name.
const MAX_TWINS: usize = 128;

/// A definition in a file that concerns the gap.
#[derive(Clone, Copy)]
pub struct Found<'k, 'a> {
    pub raw: &'a [u8],
    /// `None` for a C name.
    pub name: Option<&'k Name>,
    pub binary: &'k Binary<'a>,
    pub is_weak: bool,
}

struct Definition<'s, 'a> {
    raw: &'a [u8],
    name: Option<Name>,
    holders: Vec<(&'s Binary<'a>, bool)>,
}

/// A missing C++ name, with its [`Name::likeness`].
struct Wanted(Name, String);

type Index<K> = HashMap<K, Vec<usize>>;

pub struct Kin<'s, 'a> {
    pub at_hand: AtHand<'s, 'a>,
    wanted: HashMap<&'a [u8], Wanted>,
    definitions: Vec<Definition<'s, 'a>>,
    by_likeness: Index<String>,
    by_template: Index<String>,
    /// By owner, and the identifier's [`core`] in lower case.
    by_core: Index<(&'a [u8], Vec<u8>)>,
    /// The candidates that each referrer itself refers to.
    imported: HashSet<(ModuleId, &'a [u8])>,
    /// The referrers and namespaces whose names are better explained by an absent library.
    doubtful: HashSet<(ModuleId, &'a [u8])>,
}

/// A C name is its own stem.
pub fn outline<'a>(raw: &'a [u8], binary: &Binary) -> Outline<'a> {
    Outline::of(raw).unwrap_or_else(|| Outline { stem: c_name(raw, binary), ..Outline::default() })
}

/// The text that a candidate shares with a missing name.
fn clue<'a>(raw: &'a [u8], binary: &Binary) -> (&'a [u8], &'a [u8]) {
    let Outline { stem, root, .. } = outline(raw, binary);
    (core(stem), str::from_utf8(root).map_or(root, |root| unversioned(root).as_bytes()))
}

impl<'s, 'a> Kin<'s, 'a> {
    pub fn new(scene: &Scene<'s, 'a>, gaps: &[Gap<'s, 'a>]) -> Self {
        let at_hand = AtHand::new(scene, gaps);
        let names = gaps.iter().map(Gap::name).unique().collect_vec();
        let want = |raw| Name::of(raw).map(|name| (raw, Wanted::new(name)));
        let mut kin = Self {
            wanted: names.into_par_iter().filter_map(want).collect(),
            definitions: candidates(&at_hand.binaries, gaps),
            at_hand,
            by_likeness: Index::default(),
            by_template: Index::default(),
            by_core: Index::default(),
            imported: HashSet::default(),
            doubtful: HashSet::default(),
        };
        kin.index();
        let candidates: HashSet<&[u8]> =
            kin.definitions.iter().map(|d| unimported(d.raw)).collect();
        for referrer in gaps.iter().map(Gap::binary).unique_by(|binary| binary.id()) {
            let imports = referrer.imports.iter().map(|symbol| unimported(symbol.name));
            kin.imported
                .extend(imports.filter(|n| candidates.contains(n)).map(|n| (referrer.id(), n)));
        }
        kin.doubtful = kin.find_doubtful(gaps);
        kin
    }

    fn index(&mut self) {
        let keys = |definition: &Definition| {
            let name = definition.name.as_ref()?;
            Some((name.likeness(), name.arguments().map(|_| name.template())))
        };
        let keys: Vec<_> = self.definitions.par_iter().map(keys).collect();
        for (at, (definition, keys)) in self.definitions.iter().zip(keys).enumerate() {
            let (likeness, template) = keys.unzip();
            likeness.into_iter().for_each(|key| self.by_likeness.entry(key).or_default().push(at));
            match template.flatten() {
                Some(key) => self.by_template.entry(key).or_default().push(at),
                None => {
                    let key = core_key(definition.raw, definition.holders[0].0);
                    self.by_core.entry(key).or_default().push(at);
                }
            }
        }
    }

    /// Where a library is absent and most of a namespace's missing names have no twin, the few
    /// that do are only overloads of what that library holds.
    fn find_doubtful(&self, gaps: &[Gap<'s, 'a>]) -> HashSet<(ModuleId, &'a [u8])> {
        let exposed = gaps.iter().filter(|gap| gap.suspects().next().is_some());
        let groups = exposed.into_group_map_by(|gap| namespace_of(gap));
        let is_doubtful = |gaps: &Vec<&Gap<'s, 'a>>| {
            3 * gaps.iter().filter(|gap| self.twins(gap).next().is_some()).count() < gaps.len()
        };
        groups.into_iter().filter(|(_, gaps)| is_doubtful(gaps)).map(|(key, _)| key).collect()
    }

    pub fn is_doubtful(&self, gap: &Gap<'_, 'a>) -> bool {
        self.doubtful.contains(&namespace_of(gap))
    }

    /// The gap's name in parts; `None` for a C name.
    pub fn name(&self, gap: &Gap) -> Option<&Name> {
        self.wanted.get(gap.name()).map(|wanted| &wanted.0)
    }

    /// Whether the referrer knows of this definition, as a thing apart from the one that it lacks.
    pub fn also_uses(&self, gap: &Gap, found: &Found) -> bool {
        self.imported.contains(&(gap.binary().id(), unimported(found.raw)))
    }

    /// Definitions of the same qualified name, with the same template arguments.
    pub fn twins(&self, gap: &Gap<'_, 'a>) -> impl Iterator<Item = Found<'_, 'a>> {
        let bucket = self.wanted.get(gap.name()).and_then(|wanted| self.by_likeness.get(&wanted.1));
        self.found(gap, bucket).take(MAX_TWINS)
    }

    /// Definitions of the name that `like` is, which must share the gap's outline.
    pub fn definitions_of(&self, gap: &Gap<'_, 'a>, like: &Name) -> Vec<Found<'_, 'a>> {
        self.found(gap, self.by_likeness.get(&like.likeness())).take(MAX_TWINS).collect()
    }

    /// Every instantiation of the gap's template.
    pub fn instantiations(&self, gap: &Gap<'_, 'a>) -> impl Iterator<Item = Found<'_, 'a>> {
        self.found(gap, self.name(gap).and_then(|name| self.by_template.get(&name.template())))
    }

    /// Definitions in the same scope whose identifier differs at most in case and affixes.
    pub fn namesakes(&self, gap: &Gap<'_, 'a>) -> impl Iterator<Item = Found<'_, 'a>> {
        self.found(gap, self.by_core.get(&core_key(gap.name(), gap.binary()))).take(MAX_TWINS)
    }

    fn found<'k>(
        &'k self,
        gap: &Gap<'_, 'a>,
        bucket: Option<&'k Vec<usize>>,
    ) -> impl Iterator<Item = Found<'k, 'a>> {
        bucket.into_iter().flatten().filter_map(move |&at| {
            let Definition { raw, name, holders } = &self.definitions[at];
            let &(binary, is_weak) = holders.iter().find(|(b, _)| self.at_hand.concerns(gap, b))?;
            let found = Found { raw, name: name.as_ref(), binary, is_weak };
            (unimported(raw) != unimported(gap.name())).then_some(found)
        })
    }
}

impl Wanted {
    fn new(name: Name) -> Self {
        let likeness = name.likeness();
        Self(name, likeness)
    }
}

fn namespace_of<'a>(gap: &Gap<'_, 'a>) -> (ModuleId, &'a [u8]) {
    (gap.binary().id(), outline(gap.name(), gap.binary()).root)
}

fn core_key<'a>(raw: &'a [u8], binary: &Binary) -> (&'a [u8], Vec<u8>) {
    let Outline { stem, owner, .. } = outline(raw, binary);
    (owner, core(stem).to_ascii_lowercase())
}

fn candidates<'s, 'a>(
    binaries: &[&'s Binary<'a>],
    gaps: &[Gap<'s, 'a>],
) -> Vec<Definition<'s, 'a>> {
    let mut clues = HashMap::<Vec<u8>, HashSet<&[u8]>>::default();
    for (stem, root) in gaps.iter().map(|gap| clue(gap.name(), gap.binary())).unique() {
        // Fortran compilers differ in the case that they give a name.
        for stem in [stem.to_vec(), stem.to_ascii_lowercase(), stem.to_ascii_uppercase()] {
            clues.entry(stem).or_default().insert(root);
        }
    }
    let within = |&binary: &&'s Binary<'a>| {
        let is_candidate = |symbol: &&Symbol| {
            let (stem, root) = clue(symbol.name, binary);
            // What is local to a function is nobody's twin.
            clues.get(stem).is_some_and(|roots| roots.contains(root))
                && !symbol.name.starts_with(b"_ZZ")
        };
        let found = binary.definitions.all().iter().filter(is_candidate);
        found.map(|symbol| (unimported(symbol.name), (binary, symbol.is_weak()))).collect_vec()
    };
    let mut found: Vec<_> = binaries.par_iter().with_max_len(SHARE).flat_map_iter(within).collect();
    found.par_sort_by_key(|(raw, _)| *raw);
    let define = |same: &[(&'a [u8], (&'s Binary<'a>, bool))]| Definition {
        raw: same[0].0,
        name: Name::of(same[0].0),
        holders: same.iter().map(|(_, holder)| *holder).collect(),
    };
    found.par_chunk_by(|a, b| a.0 == b.0).map(define).collect()
}
