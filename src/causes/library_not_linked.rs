//! `library-not-linked`: a file that takes no part defines the name.

use super::cover::{Provider, by_name};
use super::faults::{Faults, Gap, claim, gap_finding, referrers, symbol_count, who_needs};
use super::link::edits::add_input;
use super::nearby::{Reach, link_flag};
use super::scene::Scene;
use crate::model::{Binary, Cause, Finding, Fix, Inclusion, Key, Kind, file_name, is_object, list};
use foldhash::HashSet;
use std::path::PathBuf;

/// The libraries most often forgotten. They are asked first, and alone, which is also quick.
const RUNTIMES: &[&str] = &[
    "libm.so.6",
    "libstdc++.so.6",
    "libatomic.so.1",
    "libpthread.so.0",
    "libdl.so.2",
    "librt.so.1",
    "libgomp.so.1",
    "libgfortran.so.5",
    "libgcc_s.so.1",
];

pub fn close_by<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let Some(platform) = faults.gaps.first().map(|gap| gap.binary().platform) else {
        return Vec::new();
    };
    let runtimes = RUNTIMES.iter().filter_map(|name| scene.loader.system_library(name, platform));
    let runtimes: Vec<_> = runtimes.map(|library| library.path.to_path_buf()).collect();
    let mut findings = among(scene, faults, &runtimes);
    // GNU ld opens the libraries that others need, and still refuses to let an object use one.
    let placed = scene.link.iter().flat_map(|link| link.resolution.modules.iter());
    let indirect = placed.filter(|placed| matches!(placed.inclusion, Inclusion::Needed { .. }));
    let indirect: Vec<_> = indirect.map(|placed| placed.binary.path.to_path_buf()).collect();
    let why = "It is only a dependency of another library, and a link may not use those.";
    findings.extend(among(scene, faults, &indirect).into_iter().map(|finding| finding.why(why)));
    findings.extend(among(scene, faults, &scene.nearby.paths(Reach::Close, platform)));
    findings
}

/// Any of a system's thousand libraries may define a short name by chance, so this comes after
/// the rules that find a twin in the user's own files.
pub fn on_the_system<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let Some(platform) = faults.gaps.first().map(|gap| gap.binary().platform) else {
        return Vec::new();
    };
    let mut paths = scene.nearby.paths(Reach::System, platform);
    // Sanitizers define the functions that they watch.
    let wants_sanitizer =
        faults.gaps.iter().any(|gap| memchr::memmem::find(gap.name(), b"san_").is_some());
    paths.retain(|path| !is_object(path) && (wants_sanitizer || !file_name(path).contains("san.")));
    // A library that is being built is not mended by linking it to an installed copy of itself.
    let output = scene.link.map(|link| &link.output).filter(|output| output.kind == Kind::Shared);
    let own: HashSet<_> =
        scene.built_flags().chain(output.map(|output| link_flag(&output.path))).collect();
    paths.retain(|path| !own.contains(&link_flag(path)));
    among(scene, faults, &paths).into_iter().map(Finding::likely).collect()
}

pub fn among<'s, 'a>(
    scene: &Scene<'s, 'a>,
    faults: &mut Faults<'s, 'a>,
    paths: &[PathBuf],
) -> Vec<Finding> {
    // An import that is bound to one DLL cannot be served by another.
    let is_open = |gap: &Gap| gap.symbol.library.is_none();
    let gaps: Vec<Gap> = faults.gaps.iter().copied().filter(is_open).collect();
    if gaps.is_empty() {
        return Vec::new();
    }
    let mut providers = scene.nearby.providers(paths, &gaps);
    providers.retain(|provider| !is_another_program(provider));
    let provider_of = by_name(&providers);
    let groups = claim(&mut faults.gaps, |gap| {
        provider_of.get(gap.name()).copied().filter(|_| is_open(gap))
    });
    groups.into_iter().map(|(at, gaps)| describe(scene, &providers[at].binary, &gaps)).collect()
}

fn is_another_program(provider: &Provider) -> bool {
    let is_object = !provider.binary.is_linked() && provider.binary.member.is_none();
    is_object
        && provider.binary.definitions.has(Key::new(b"main"))
        && !provider.names.contains(&b"main"[..])
}

fn describe(scene: &Scene, provider: &Binary, gaps: &[Gap]) -> Finding {
    let name = file_name(&provider.path);
    let summary = format!("{} {name}, which is not linked", who_needs(gaps));
    let flag = link_flag(&provider.path);
    let fix = match gaps[0].binary().is_linked() {
        true => format!("add {flag} to the link of {}", list(&referrers(gaps))),
        false => format!("link with {flag}, and give it here with --with"),
    };
    let fixes = match scene.link {
        Some(link) => add_input(scene, link, provider, gaps),
        None => vec![Fix::advice(fix)],
    };
    Finding { fixes, ..gap_finding(Cause::LibraryNotLinked, gaps, summary) }
        .library(&name)
        .lead(format!("{} defines {}", provider.path.display(), symbol_count(gaps)))
}
