//! `missing-instantiation`: nothing instantiates the template with these arguments.

use super::faults::{Faults, Gap, claim, gap_finding, who_needs};
use super::kin::{Found, Kin, outline};
use super::scene::Scene;
use super::twins::commonest_first;
use crate::model::{Cause, Evidence, Finding, Fix, Format, agree, count, file_name, list};
use crate::names::{Name, Presence, readable, templates};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use memchr::memmem;
use rayon::prelude::*;

const DEVICES: &[&str] = &[
    "cpu", "gpu", "cuda", "xpu", "npu", "hip", "rocm", "sycl", "metal", "vulkan", "opencl",
    "device",
];

/// What exists of one template.
struct Existing<'k, 'a> {
    found: Vec<Found<'k, 'a>>,
    /// The values of each argument.
    values: Vec<HashSet<&'k str>>,
}

impl<'k, 'a> Existing<'k, 'a> {
    fn of(kin: &'k Kin<'_, 'a>, gap: &Gap<'_, 'a>) -> Self {
        let found = kin.instantiations(gap).collect_vec();
        let mut values = Vec::<HashSet<&str>>::new();
        for arguments in found.iter().filter_map(|found| found.name?.arguments()) {
            values.resize_with(values.len().max(arguments.len()), HashSet::default);
            for (seen, value) in values.iter_mut().zip(arguments) {
                seen.insert(value);
            }
        }
        Self { found, values }
    }

    /// The argument of `name` that is a backend which this template lacks, and one that it has.
    fn backend(&self, name: &'k Name) -> Option<(&'k str, &'k str)> {
        name.arguments()?.into_iter().zip(&self.values).find_map(|(wanted, others)| {
            let is_backend = |ty: &str| {
                let word = last_word(ty).to_ascii_lowercase();
                DEVICES.iter().any(|device| word.starts_with(device) || word.ends_with(device))
            };
            let is_lacking =
                others.len() <= DEVICES.len() && is_backend(wanted) && !others.contains(wanted);
            Some((wanted, *others.iter().filter(|_| is_lacking).filter(|ty| is_backend(ty)).min()?))
        })
    }
}

fn last_word(ty: &str) -> &str {
    ty.split('<').next().and_then(|name| name.rsplit([':', ' ']).next()).unwrap_or(ty)
}

fn instantiation<'k>(kin: &'k Kin, gap: &Gap) -> Option<&'k Name> {
    let is_open = |name: &&Name| name.arguments().is_some() && !name.is_standard();
    kin.name(gap).filter(is_open).filter(|_| gap.suspects().next().is_none())
}

/// The template is instantiated, with other arguments.
pub fn beside_others<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let kin = &*kin;
    let mut existing = HashMap::default();
    let mut is_absent = HashMap::default();
    let groups = claim(&mut faults.gaps, |gap| {
        let name = instantiation(kin, gap)?;
        let existing =
            existing.entry(template_of(gap, name)).or_insert_with(|| Existing::of(kin, gap));
        let backend = existing.backend(name).filter(|&(lacking, present)| {
            let root = outline(gap.name(), gap.binary()).root;
            *is_absent
                .entry((root, lacking))
                .or_insert_with(|| is_rare(kin, root, lacking, present))
        });
        (!existing.found.is_empty()).then_some(backend.map(|(lacking, _)| lacking))
    });
    let describe = |(backend, gaps): (Option<&str>, Vec<Gap>)| {
        let keys = gaps.iter().filter_map(|gap| Some(template_of(gap, kin.name(gap)?))).unique();
        let others = keys.flat_map(|key| &existing[&key].found).collect_vec();
        describe(kin, &gaps, &others, backend)
    };
    groups.into_iter().map(describe).collect()
}

/// What exists depends on what the gap was resolved against.
fn template_of(gap: &Gap, name: &Name) -> (usize, String) {
    (std::ptr::from_ref(gap.resolution).addr(), name.plain())
}

/// Whether next to nothing in a namespace is instantiated for one backend, as against another.
fn is_rare(kin: &Kin, root: &[u8], lacking: &str, present: &str) -> bool {
    let users = |backend: &str| -> usize {
        let word = memmem::Finder::new(last_word(backend));
        let within = |binary: &&crate::model::Binary| {
            let mentions = binary.definitions.all().iter().filter(|s| word.find(s.name).is_some());
            let outlines = mentions.map(|symbol| outline(symbol.name, binary));
            outlines
                .filter(|o| o.root == root && ![o.stem, o.owner].contains(&word.needle()))
                .count()
        };
        kin.at_hand.binaries.par_iter().map(within).sum()
    };
    10 * users(lacking) < users(present)
}

/// The template is instantiated nowhere. That is the fault, unless more of its namespace is
/// missing than templates: then a library is.
pub fn alone<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let root = |gap: &Gap<'s, 'a>| outline(gap.name(), gap.binary()).root;
    let others = faults.gaps.iter().filter(|gap| instantiation(&kin, gap).is_none());
    let lost: HashSet<&[u8]> = others.map(root).filter(|root| !root.is_empty()).collect();
    let groups = claim(&mut faults.gaps, |gap| {
        let is_unbound = gap.symbol.library.is_none() && gap.version().is_none();
        instantiation(&kin, gap).filter(|_| is_unbound && !lost.contains(root(gap))).map(|_| ())
    });
    groups.iter().map(|((), gaps)| describe(&kin, gaps, &[], None)).collect()
}

fn describe(kin: &Kin, gaps: &[Gap], others: &[&Found], backend: Option<&str>) -> Finding {
    let missing =
        gaps.iter().unique_by(|gap| gap.name()).filter_map(|gap| kin.name(gap)).collect_vec();
    let defined = others.iter().filter_map(|found| Some((found.name?, Presence::Defined)));
    let templates = templates(missing.iter().map(|&name| (name, Presence::Missing)).chain(defined));
    let holders = commonest_first(others.iter().map(|found| file_name(&found.binary.path)));
    let of = match &templates[..] {
        [only] => readable(&only.name),
        all => count(all.len(), "template"),
    };
    let amount = count(missing.len(), "instantiation");
    let summary = match backend.map(readable) {
        Some(backend) => {
            format!("{} {amount} for {backend}, a backend that is not here", who_needs(gaps))
        }
        None => format!("{} {amount} of {of} that nothing defines", who_needs(gaps)),
    };
    let mut finding = gap_finding(Cause::MissingInstantiation, gaps, summary)
        .evidence(Evidence::Templates { templates });
    finding.library = holders.first().cloned();
    let has = format!("{} {}", list(&holders), agree(holders.len(), "instantiates", "instantiate"));
    let (why, advice) = match backend.map(readable) {
        Some(backend) => {
            finding.fixes.push(Fix::advice(format!(
                "add the library that holds the {backend} code, or build with that backend on; \
                 --search DIR looks for it"
            )));
            let why = format!(
                "{has} {of} for another backend only. None of this is for {backend}, so a whole library is absent, rather than a few types."
            );
            (why, "or, if that code is meant to be built here, add to its source".to_owned())
        }
        None if holders.is_empty() => (
            "The caller saw the template's declaration but not its definition, and no other \
             file instantiates it."
                .to_owned(),
            "move the definition into the header; or add to the source that holds it".to_owned(),
        ),
        None => (
            format!("{has} {of} only with other arguments, and callers cannot see the definition."),
            format!("add to the source of {} that holds the definition", list(&holders)),
        ),
    };
    finding.why(why).fix(instantiate(&missing, advice, gaps[0].binary().platform.format))
}

fn instantiate(missing: &[&Name], advice: String, format: Format) -> Fix {
    let mut lines: Vec<String> =
        missing.par_iter().filter_map(|name| name.explicit_instantiation()).collect();
    lines.sort_unstable();
    lines.dedup();
    if lines.is_empty() {
        return Fix::advice("move the template's definition into its header");
    }
    let export =
        if format == Format::Coff { " (in a DLL, with __declspec(dllexport))" } else { "" };
    Fix::advice(format!("{advice}, outside any namespace{export}:")).paste(lines)
}
