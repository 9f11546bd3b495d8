//! `version-skew`: one file has the rest of the family and lacks these, so the headers and the
//! library are from different releases.

use super::at_hand::{AtHand, bound_to, c_name};
use super::cover::MAX_PROBES;
use super::family::{Family, Holder, Lack, is_loose, lacks};
use super::faults::{Faults, Gap, claim, gap_finding, referrers, symbol_count, who_needs};
use super::known::Library;
use super::missing_definition;
use super::nearby::{Reach, link_flag};
use super::scene::Scene;
use crate::model::{Binary, Cause, Evidence, Finding, Fix, Key, agree, count, file_name, list};
use crate::names::{Outline, demangle, readable};
use crate::read;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::path::Path;
use std::sync::Arc;

/// A file nearby has the missing names, but is another copy of a library that is already here.
/// Linking it too would mix two releases, so this comes before any rule that would advise that.
pub fn second_copy<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let is_open = |gap: &&Gap| Outline::of(gap.name()).is_none() && bound_to(gap).is_none();
    let mut gaps = faults.gaps.iter().filter(is_open).copied().collect_vec();
    // Probing for the names is cheap, and usually spares the census of their families.
    let copies = other_copies(scene, &gaps);
    gaps.retain(|gap| copies.by_name.contains_key(gap.name()));
    let mut lacks = lacks(&AtHand::new(scene, &gaps), &gaps);
    lacks.retain(|lack| lack.holder.as_ref().is_some_and(|holder| !is_loose(holder.binary)));
    let (mut proved, mut is_copy, mut locals) =
        (Vec::new(), HashMap::default(), HashMap::default());
    for mut lack in lacks {
        let Some(holder) = &lack.holder else { continue };
        if scene.is_built_here(holder.binary) {
            // What the build's own library holds and keeps to itself is for `not-exported`.
            let locals = locals.entry(holder.binary.id()).or_insert_with(|| {
                read::locals(holder.binary).iter().map(|symbol| symbol.name).collect::<HashSet<_>>()
            });
            lack.gaps.retain(|gap| !locals.contains(gap.name()));
        }

        let mut overlaps = |at: usize| {
            *is_copy
                .entry((at, holder.binary.id(), lack.family))
                .or_insert_with(|| overlaps(&copies.files[at], holder))
        };
        // A file that has the name and none of the rest is a companion, which is simply not linked.
        lack.gaps.retain(|gap| {
            copies.by_name.get(gap.name()).is_some_and(|all| all.iter().all(|&at| overlaps(at)))
        });
        if let Some(first) = lack.gaps.first() {
            let newer = copies.files[copies.by_name[first.name()][0]][0].path.clone();
            proved.push((lack, Some(newer)));
        }
    }
    report(scene, faults, &proved)
}

struct Copies<'a> {
    files: Vec<Vec<Binary<'a>>>,
    /// The files that define each missing name.
    by_name: HashMap<&'a [u8], Vec<usize>>,
}

fn other_copies<'a>(scene: &Scene<'_, 'a>, gaps: &[Gap<'_, 'a>]) -> Copies<'a> {
    let names: HashSet<&[u8]> = gaps.iter().map(Gap::name).collect();
    let mut copies = Copies { files: Vec::new(), by_name: HashMap::default() };
    let Some(platform) = gaps.first().map(|gap| gap.binary().platform) else { return copies };
    let families = gaps.iter().flat_map(|gap| Family::of(gap.name(), gap.binary()));
    let families = families.unique().take(20).collect_vec();
    let mut paths = scene.nearby.paths(Reach::System, platform);
    paths.retain(|path| families.iter().any(|family| family.gives_name_to(path)));
    paths.splice(..0, scene.nearby.paths(Reach::Close, platform));
    paths.splice(..0, scene.set.iter().map(|binary| binary.path.to_path_buf()).dedup());
    let paths = paths.into_iter().unique().collect_vec();
    copies.files = scene.nearby.open(&paths, |data| read::may_define(data, &names));
    let keys = names.iter().map(|name| Key::new(name)).collect_vec();
    let offered = |binary: &Binary<'a>| match binary.is_linked() && keys.len() <= MAX_PROBES {
        true => keys
            .iter()
            .filter(|key| binary.definitions.has(**key))
            .map(|key| key.name)
            .collect_vec(),
        false => {
            binary.definitions.all().iter().map(|s| s.name).filter(|n| names.contains(n)).collect()
        }
    };
    for (at, file) in copies.files.iter().enumerate() {
        for name in file.iter().filter(|binary| binary.platform.fits(platform)).flat_map(offered) {
            copies.by_name.entry(name).or_default().push(at);
        }
    }
    copies
}

fn overlaps(file: &[Binary], holder: &Holder) -> bool {
    let held: HashSet<&[u8]> = holder.names().collect();
    let shared =
        file.iter().flat_map(|binary| binary.definitions.all()).filter(|s| held.contains(s.name));
    file[0].path != holder.binary.path && 2 * shared.count() > held.len()
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let bound = claim(&mut faults.gaps, |gap| bound_to(gap).map(Binary::id));
    let mut findings = bound.iter().filter_map(|(_, gaps)| describe_bound(gaps)).collect_vec();
    let at_hand = AtHand::new(scene, &faults.gaps);
    let skewed = lacks(&at_hand, &faults.gaps).into_iter().filter(|lack| is_skewed(&at_hand, lack));
    let skewed = skewed.map(|lack| (lack, None)).collect_vec();
    findings.extend(report(scene, faults, &skewed));
    findings
}

/// Whether the holder is the family's one home, and what it lacks is too little to be a library.
fn is_skewed(at_hand: &AtHand, lack: &Lack) -> bool {
    let Some(holder) = lack.holder.as_ref().filter(|holder| !is_loose(holder.binary)) else {
        return false;
    };
    let (gap, held, missing) = (&lack.gaps[0], holder.held, lack.missing);
    let is_named = lack.family.gives_name_to(&holder.binary.path);
    let known = Library::of(c_name(gap.name(), gap.binary()));
    let is_known = known.is_some();
    let is_own = holder.binary.path == gap.binary().path;
    let is_stranger = !(is_own || lack.used > 0 || at_hand.is_product);
    if is_stranger || known.is_some_and(Library::is_private) || held < 4 * holder.elsewhere {
        return false;
    }
    if gap.suspects().next().is_some() {
        let is_c = matches!(lack.family, Family::Prefix(_));
        return (is_c && (is_named && held >= missing || is_known && held >= 4 * missing))
            || lack.is_class();
    }
    match lack.family {
        _ if is_own && is_known => missing <= 2 * held,
        // An archive member that defines some of the family is part of it, not a user of a copy.
        _ if is_own && gap.binary().member.is_some() && defines_some(gap.binary(), lack.family) => {
            false
        }
        // A family that is nearly all of a file is no copy of something else.
        Family::Prefix(_) if is_own => {
            let file = at_hand.binaries.iter().filter(|binary| binary.path == holder.binary.path);
            let all: usize = file.map(|binary| binary.definitions.all().len()).sum();
            held >= 3 && missing <= held && 10 * held < 9 * all
        }
        _ if is_own => false,
        Family::Root(_) => missing <= lack.used.max(2) && (is_named || lack.used > 0),
        _ if is_named || is_known || lack.is_class() => missing <= (2 * held).max(8),
        Family::Scope { .. } => missing <= 2 * held,
        Family::Prefix(_) => held >= 2 && missing <= 2 * lack.used,
    }
}

fn defines_some<'a>(object: &Binary<'a>, family: Family<'a>) -> bool {
    object
        .definitions
        .all()
        .iter()
        .any(|symbol| Family::of(symbol.name, object).any(|f| f == family))
}

/// One finding for each holder. Beside each lack is the path of a newer copy, if one was seen.
fn report<'s, 'a>(
    scene: &Scene,
    faults: &mut Faults<'s, 'a>,
    lacks: &[(Lack<'s, 'a>, Option<Arc<Path>>)],
) -> Vec<Finding> {
    let places = lacks.iter().enumerate();
    let place_of: HashMap<_, _> = places
        .flat_map(|(at, (lack, _))| lack.gaps.iter().map(move |gap| (gap.identity(), at)))
        .collect();
    let groups = claim(&mut faults.gaps, |gap| {
        let path = &lacks[*place_of.get(&gap.identity())?].0.holder.as_ref()?.binary.path;
        Some((path, *path == gap.binary().path))
    });
    let describe = |((path, is_inside), gaps): ((&Arc<Path>, bool), Vec<Gap>)| {
        let own = gaps
            .iter()
            .map(|gap| place_of[&gap.identity()])
            .unique()
            .map(|at| &lacks[at])
            .collect_vec();
        let newer = own.iter().find_map(|(_, newer)| newer.as_deref());
        let own = own.iter().map(|(lack, _)| lack).unique_by(|lack| lack.family).collect_vec();
        let is_home = !is_inside || own.iter().all(|lack| lack.family.gives_name_to(path));
        let is_built =
            own[0].holder.as_ref().is_some_and(|holder| scene.is_built_here(holder.binary));
        let finding = match is_inside {
            _ if is_home && is_built => missing_definition::in_own_library(path, &gaps),
            true => describe_inside(path, &gaps, &own, newer),
            false => describe_library(path, &gaps, &own, newer),
        };
        Finding { likely: newer.is_none(), ..finding }
            .library(file_name(path))
            .evidence(relatives(path, &own))
    };
    groups.into_iter().map(describe).collect()
}

/// The part of the families that is there, with the names most like a missing one first.
fn relatives(path: &Path, lacks: &[&Lack]) -> Evidence {
    let held =
        || lacks.iter().filter_map(|lack| lack.holder.as_ref()).flat_map(|h| h.names()).unique();
    let missing = lacks[0].gaps[0].name();
    let shared = |name: &[u8]| name.iter().zip(missing).take_while(|(a, b)| a == b).count();
    let nearest = held().k_smallest_by_key(3, |name| (std::cmp::Reverse(shared(name)), *name));
    let families = lacks.iter().map(|lack| lack.family.to_string()).unique().collect_vec();
    Evidence::List {
        title: format!(
            "{} has {} of {}, such as",
            path.display(),
            count(held().count(), "other name"),
            list(&families)
        ),
        items: nearest.map(|name| readable(&demangle(name))).dedup().collect(),
    }
}

fn describe_inside(path: &Path, gaps: &[Gap], lacks: &[&Lack], newer: Option<&Path>) -> Finding {
    let file = file_name(path);
    let known = Library::of(c_name(gaps[0].name(), gaps[0].binary())).filter(|_| lacks.len() == 1);
    let library = known
        .map_or_else(|| format!("the {} library", lacks[0].family), |known| known.name.to_owned());
    let summary =
        format!("{file} holds a copy of {library} that lacks {} it needs", symbol_count(gaps));
    let at = newer.map(|path| format!(", such as {}", path.display())).unwrap_or_default();
    let mut finding = gap_finding(Cause::VersionSkew, gaps, summary)
        .why(format!(
            "{file} was compiled against the headers of one release, and linked with the static \
             library of another. Linking a second copy as well would split the calls between the two."
        ))
        .fix(Fix::advice(format!("link {file} again with the release that its headers came from{at}, in place of the old one")))
        .fix(Fix::advice("or recompile it against the headers of the copy that it holds"));
    if known.is_none() && newer.is_none() {
        finding
            .fixes
            .push(Fix::advice("or, if these are its own functions, add their source to the build"));
    }
    finding
}

fn describe_library(path: &Path, gaps: &[Gap], lacks: &[&Lack], newer: Option<&Path>) -> Finding {
    let why = "It has the rest of the family, so it is the right library in the wrong release";
    let mut finding =
        mismatch(path, gaps).why(format!("{why}: the headers declare more than it defines."));
    if let Some(newer) = newer {
        let fix = format!(
            "use {} in its place; adding {} beside it would mix two releases",
            newer.display(),
            link_flag(newer)
        );
        finding.fixes[0] = Fix::advice(fix);
    } else if lacks.iter().all(|lack| matches!(lack.family, Family::Root(_))) {
        finding.fixes.push(Fix::advice(
            "or they are in another library of the same project; --search DIR looks for it",
        ));
    } else {
        finding
            .fixes
            .push(Fix::advice("or, if that library is yours, define and export them in it"));
    }
    finding
}

/// The reference itself names the library, which therefore had the name when the link was made.
fn describe_bound(gaps: &[Gap]) -> Option<Finding> {
    let library = bound_to(&gaps[0])?;
    let why = format!(
        "The link was made against a {} that had them, and {} is another release.",
        library.name(),
        library.label()
    );
    Some(mismatch(&library.path, gaps).library(library.name()).why(why))
}

fn mismatch(path: &Path, gaps: &[Gap]) -> Finding {
    let users = referrers(gaps);
    let (file, was, users) = (file_name(path), agree(users.len(), "was", "were"), list(&users));
    let summary =
        format!("{} {} that this release of {file} lacks", who_needs(gaps), symbol_count(gaps));
    gap_finding(Cause::VersionSkew, gaps, summary)
        .fix(Fix::advice(format!("use the release of {file} that {users} {was} built for")))
        .fix(Fix::advice(format!("or rebuild {users} against the headers that came with this one")))
}
