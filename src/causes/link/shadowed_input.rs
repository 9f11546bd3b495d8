//! `shadowed-library`, where `-lNAME` finds a copy that lacks what a later copy has.

use super::edits::{replace, spell_path};
use crate::catalog::folder_of;
use crate::causes::cover::by_name;
use crate::causes::faults::{Gap, claim, gap_finding, symbol_count, who_needs};
use crate::causes::{Faults, Scene};
use crate::model::{Cause, Finding, Visibility, file_name};
use crate::resolve::link::{Input, Link};
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

pub fn find<'s, 'a>(
    scene: &Scene<'s, 'a>,
    link: &'s Link<'a>,
    faults: &mut Faults<'s, 'a>,
) -> Vec<Finding> {
    if faults.gaps.is_empty() {
        return Vec::new();
    }
    let catalog = scene.catalog;
    let searched = link.inputs.list.iter().filter(|input| input.words.is_some());
    let searched = searched.filter_map(|input| Some((input.library.as_ref()?, input)));
    let copies = |(name, input): (&'s String, &'s Input<'a>)| {
        let copies = link.inputs.folders.candidates(catalog, name, input.switches.static_only);
        copies.map(move |copy| (copy.1, input))
    };
    let searched = searched.unique_by(|entry| entry.0).collect_vec();
    let groups =
        by_losing_copy(scene, faults, searched.into_par_iter().flat_map_iter(copies).collect());
    groups.iter().map(|(winner, copy, gaps)| describe(scene, link, winner, copy, gaps)).collect()
}

/// Claims the gaps that another copy of an input would fill. `copies` are all that the search for
/// each input could have found.
pub fn by_losing_copy<'s, 'a>(
    scene: &Scene<'s, 'a>,
    faults: &mut Faults<'s, 'a>,
    copies: Vec<(PathBuf, &'s Input<'a>)>,
) -> Vec<(&'s Input<'a>, PathBuf, Vec<Gap<'s, 'a>>)> {
    let copies = copies.into_iter().map(|(copy, input)| (scene.catalog.files.tidy(&copy), input));
    let losers = copies.filter(|(copy, input)| *copy != *input.path).collect_vec();
    let paths = losers.iter().map(|loser| loser.0.clone()).collect_vec();
    let providers = scene.nearby.providers(&paths, &faults.gaps);
    let (provider_of, winners) = (by_name(&providers), HashMap::from_iter(losers));
    let groups = claim(&mut faults.gaps, |gap| {
        let provider = &providers[*provider_of.get(gap.name())?].binary;
        // A library's own static twin holds its hidden names too, which is another story.
        let symbol = provider.definitions.find(gap.key(), |_| true);
        let is_hidden = symbol.is_some_and(|symbol| symbol.visibility != Visibility::Default);
        (!is_hidden && gap.symbol.library.is_none()).then_some(&*provider.path)
    });
    groups.into_iter().map(|(copy, gaps)| (winners[copy], copy.to_owned(), gaps)).collect()
}

fn describe(scene: &Scene, link: &Link, winner: &Input, copy: &Path, gaps: &[Gap]) -> Finding {
    let flag = format!("-l{}", winner.library.as_deref().unwrap_or_default());
    let (wrong, right) = (folder_of(&winner.path), folder_of(copy));
    let reason = match wrong == right {
        true => "a shared library is preferred to an archive".to_owned(),
        false => {
            format!("{} comes before {} on the library path (-L)", wrong.display(), right.display())
        }
    };
    let summary = format!(
        "{flag} finds the wrong copy: {} lacks {}",
        winner.path.display(),
        symbol_count(gaps)
    );
    let finding = gap_finding(Cause::ShadowedLibrary, gaps, summary)
        .library(file_name(&winner.path))
        .lead(format!("{} what only {} has", who_needs(gaps), copy.display()))
        .why(format!("{} wins because {reason}.", winner.path.display()));
    let uses = link
        .inputs
        .list
        .iter()
        .filter(|input| input.library == winner.library)
        .filter_map(|input| input.words.clone());
    finding.fix(replace(uses, &flag, spell_path(scene, link, copy)))
}
