//! `shadowed-library`: the copy that won the search lacks what a copy that lost has.

use super::faults::{Fault, Faults, claim, finding, symbol_count, symbols, who_needs};
use super::host_names::absent_host;
use super::library_not_found::bound_library;
use super::link::edits::{Priority, reach};
use super::scene::Scene;
use crate::catalog::folder_of;
use crate::model::{
    Binary, Cause, Finding, Fix, Inclusion, ModuleId, ModuleIndex, Resolution, Stage, Via,
    file_name, list, text,
};
use crate::resolve::load::provides;
use foldhash::HashMap;
use itertools::Itertools;
use std::rc::Rc;

/// A copy of a loaded library that the loader did not take.
struct Loser<'a> {
    winner: ModuleIndex,
    copy: Binary<'a>,
    /// How the loader would have come to it, had it gone on.
    via: Option<Via>,
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let mut by_resolution = HashMap::default();
    let mut by_pair = HashMap::<(ModuleId, ModuleId), (&Resolution, Rc<Loser>)>::default();
    let mut pick = |resolution: &'s Resolution<'a>, has_it: &dyn Fn(&Loser) -> bool| {
        let losers = by_resolution.entry(std::ptr::from_ref(resolution));
        let losers: &Vec<_> = losers.or_insert_with(|| losers_in(scene, resolution));
        let loser = losers.iter().find(|loser| has_it(loser))?;
        let pair = (resolution.binary(loser.winner).id(), loser.copy.id());
        by_pair.entry(pair).or_insert_with(|| (resolution, loser.clone()));
        Some(pair)
    };
    let mut gaps = claim(&mut faults.gaps, |gap| {
        // Seeking other copies is slow, and none will hold what the host is to supply.
        if absent_host(scene, gap).is_some() {
            return None;
        }
        pick(gap.resolution, &|loser| match bound_library(gap)
            .filter(|_| gap.symbol.library.is_some())
        {
            Some(dll) => {
                gap.resolution.dependency(gap.by, dll) == Some(loser.winner)
                    && loser.copy.export(gap.name()).is_some()
            }
            None => loser.winner != gap.by && provides(&loser.copy, gap.key(), gap.version()),
        })
    });
    let versions = claim(&mut faults.versions, |missing| {
        let has_it = |loser: &Loser| loser.copy.defined_versions().any(|v| v == missing.version);
        pick(missing.resolution, &|loser| loser.winner == missing.library && has_it(loser))
    });
    let mut findings = Vec::new();
    for (pair, versions) in versions {
        let names: Vec<_> = versions.iter().map(|missing| text(missing.version)).unique().collect();
        let gaps: Vec<_> =
            gaps.extract_if(.., |group| group.0 == pair).flat_map(|group| group.1).collect();
        let finding = describe(scene, &versions, &by_pair[&pair], &list(&names));
        findings.push(Finding { symbols: symbols(&gaps), ..finding });
    }
    for (pair, gaps) in gaps {
        let finding = describe(scene, &gaps, &by_pair[&pair], &symbol_count(&gaps));
        findings.push(Finding { symbols: symbols(&gaps), ..finding });
    }
    findings
}

fn losers_in<'a>(scene: &Scene<'_, 'a>, resolution: &Resolution<'a>) -> Vec<Rc<Loser<'a>>> {
    let mut losers = Vec::new();
    for (winner, placed) in resolution.modules.iter().enumerate() {
        let (Inclusion::Needed { by, name, via }, Stage::Load) =
            (&placed.inclusion, resolution.stage)
        else {
            continue;
        };
        // A copy that the user put in the set won by their choice, and by no accident of search.
        if *via == Via::Set {
            continue;
        }
        let platform = placed.binary.platform;
        let on_path = scene
            .loader
            .copies(resolution, *by, name)
            .into_iter()
            .map(|(copy, via)| (copy, Some(via)));
        let off_path = scene.nearby.copies(name, platform).into_iter().map(|copy| (copy, None));
        let copies = on_path.chain(off_path).unique_by(|(copy, _)| copy.id());
        let copies = copies
            .filter(|(copy, _)| copy.id() != placed.binary.id() && copy.platform.fits(platform));
        losers.extend(copies.map(|(copy, via)| Rc::new(Loser { winner, copy, via })));
    }
    losers
}

fn describe<T>(
    scene: &Scene,
    faults: &[Fault<T>],
    contest: &(&Resolution, Rc<Loser>),
    lacking: &str,
) -> Finding {
    let (resolution, Loser { winner, copy, via: losing_via }) = (contest.0, &*contest.1);
    let placed = &resolution.modules[*winner];
    let Inclusion::Needed { name, via, by } = &placed.inclusion else {
        unreachable!("only needed libraries have losers")
    };
    let (winner, loser) = (placed.binary.label(), copy.label());
    let (wrong, right) =
        (folder_of(&placed.binary.path).display(), folder_of(&copy.path).display());
    let is_misnamed = losing_via.is_none()
        && !file_name(&copy.path).eq_ignore_ascii_case(name)
        && !scene.catalog.exists(&copy.path.with_file_name(name));
    let (reason, fix) = match losing_via {
        _ if *via == Via::Beside => (
            format!("the folder of {} is searched first", resolution.binary(0).name()),
            format!("copy {loser} over it"),
        ),
        Some(other) if other == via => (
            format!("{wrong} comes before {right} in {via}"),
            format!("put {right} first in {via}"),
        ),
        Some(other) if matches!(via, Via::LibraryPath | Via::SearchPath | Via::Rpath) => {
            (format!("{via} is searched before {other}"), format!("take {wrong} out of {via}"))
        }
        Some(other) => (
            format!("{via} is searched before {other}"),
            format!("put {right} on the search path ahead of {wrong}"),
        ),
        None if is_misnamed => (
            format!("{right} has no link named {name}"),
            format!("link {name} to {loser}, and search {right} first"),
        ),
        None => (
            format!("it is found through {via}, and {right} is not searched"),
            format!("put {right} on the search path ahead of {wrong}"),
        ),
    };
    // Much else depends on the system's own copy.
    let is_systems = matches!(via, Via::Cache | Via::Default | Via::System);
    let fix = if is_systems { fix } else { format!("{fix}, or remove {winner}") };
    let summary = format!("the wrong copy of {name} is loaded: it lacks {lacking}");
    let edits = scene
        .link
        .filter(|_| !is_misnamed && *via != Via::Beside)
        .map(|link| reach(scene, link, copy, resolution.binary(*by), Priority::First));
    Finding { fixes: edits.unwrap_or_default(), ..finding(Cause::ShadowedLibrary, faults, summary) }
        .library(name)
        .lead(format!("{} what only {loser} has", who_needs(faults)))
        .why(format!("{winner} wins over {loser}, because {reason}."))
        .fix(Fix::advice(fix))
}
