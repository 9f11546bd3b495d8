//! `wrong-platform`: another machine, word size or C library. It explains every other miss.

use super::faults::{Absence, Fault, Faults, Gap, claim, finding, referrers, symbols, who_needs};
use super::scene::Scene;
use crate::model::{
    Binary, Cause, Finding, Fix, Format, ModuleId, Platform, Resolution, Stage, agree, file_name,
    group, list,
};
use crate::resolve::load::is_musl;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let mut findings = mixed_c_libraries(faults);
    findings.extend(no_runtime(faults));
    findings.extend(unfit_libraries(scene, faults));
    findings.extend(unfit_definitions(scene, faults));
    findings
}

/// Takes the gaps that `hit` accepts, as the symbols of a finding that accounts for them.
fn with_gaps(finding: Finding, gaps: &mut Vec<Gap>, hit: impl Fn(&Gap) -> bool) -> Finding {
    let taken: Vec<_> = gaps.extract_if(.., |gap| hit(gap)).collect();
    Finding { symbols: symbols(&taken), ..finding }
}

fn c_library(binary: &Binary) -> Option<&'static str> {
    let needs_glibc = || binary.dynamic.needed.iter().any(|need| need.name == b"libc.so.6");
    if is_musl(binary) { Some("musl") } else { needs_glibc().then_some("glibc") }
}

/// A library for glibc in a program for musl, or the other way round.
fn mixed_c_libraries(faults: &mut Faults) -> Vec<Finding> {
    fn clash<T>(fault: &Fault<T>) -> Option<(ModuleId, Finding)> {
        let (library, root) = (fault.referrer?, fault.resolution.binaries().next()?);
        let (theirs, ours) = (c_library(library)?, c_library(root)?);
        (fault.resolution.stage == Stage::Load && theirs != ours).then(|| {
            let name = library.name();
            let summary = format!("{name} is built for {theirs}, but {} uses {ours}", root.name());
            let finding = finding(Cause::WrongPlatform, &[*fault], summary)
                .library(&name)
                .why("A process has one C library, and the two are not interchangeable.")
                .fix(Fix::advice(format!("use a build of {name} for {ours}")));
            (library.id(), finding)
        })
    }
    // musl runs much that was built for glibc, so only a failure of the C library's own counts.
    let absences = faults
        .absences
        .iter()
        .filter(|absence| absence.name.starts_with("libc.") || absence.name.starts_with("ld-"));
    let gaps =
        faults.gaps.iter().filter(|gap| gap.version().is_some_and(|v| v.starts_with(b"GLIBC_")));
    let clashes =
        absences.filter_map(clash).chain(gaps.filter_map(clash)).unique_by(|clash| clash.0);
    let findings = clashes.collect_vec().into_iter().map(|(library, finding)| {
        faults.absences.retain(|absence| absence.referrer.map(Binary::id) != Some(library));
        with_gaps(finding, &mut faults.gaps, |gap| gap.binary().id() == library)
    });
    findings.collect()
}

/// The system has no C library for a file at all, so nothing that it needs can be found.
fn no_runtime(faults: &mut Faults) -> Vec<Finding> {
    let stranded = |resolution: &Resolution| {
        let root = &resolution.modules.first()?.binary;
        let is_libc =
            |name: &str| name == "libc.so.6" || name == "libc.so" || name.starts_with("libc.musl-");
        let lacks = resolution.missing_libraries.iter().any(|missing| is_libc(&missing.name));
        (resolution.stage == Stage::Load && lacks).then(|| (root.platform, is_musl(root)))
    };
    let groups = claim(&mut faults.absences, |absence| stranded(absence.resolution));
    let describe = |(key, absences): ((Platform, bool), Vec<Absence>)| {
        let platform = format!("{} with {}", key.0, if key.1 { "musl" } else { "glibc" });
        let files = referrers(&absences);
        let verb = agree(files.len(), "is", "are");
        let summary =
            format!("{} {verb} built for {platform}, which this system lacks", list(&files));
        let finding = finding(Cause::WrongPlatform, &absences, summary)
            .why("No C library for that platform is installed, so nothing else can be judged.")
            .fix(Fix::advice("give the target system's root folder with --sysroot"));
        with_gaps(finding, &mut faults.gaps, |gap| stranded(gap.resolution) == Some(key))
    };
    groups.into_iter().map(describe).collect()
}

/// The only files of a needed name are for another machine.
fn unfit_libraries<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let unfit = |absence: &Absence<'s, 'a>| {
        let wanted = absence.referrer.or(absence.resolution.binaries().next())?.platform;
        let copies = scene.nearby.copies(&absence.name, wanted);
        if copies.iter().any(|copy| copy.platform.fits(wanted)) {
            return None;
        }
        let in_set = copies.first().map(|copy| (copy.path.to_path_buf(), copy.platform));
        Some((absence.item.name.as_str(), absence.unfit.first().cloned().or(in_set)?, wanted))
    };
    let groups = claim(&mut faults.absences, unfit);
    let describe = |(key, absences): (_, Vec<Absence>)| {
        let (name, (path, platform), wanted): (&str, (PathBuf, _), _) = key;
        let hit: HashSet<_> =
            absences.iter().map(|absence| absence.referrer.map(Binary::id)).collect();
        let why = format!(
            "{} {name} for {wanted}. {} was passed over.",
            who_needs(&absences),
            path.display()
        );
        let finding = mismatch(&absences, &file_name(&path), platform, wanted).why(why);
        with_gaps(finding, &mut faults.gaps, |gap| {
            let is_asker = hit.contains(&None) || hit.contains(&Some(gap.binary().id()));
            let is_bound = super::library_not_found::bound_library(gap) == Some(name.as_bytes());
            is_asker && (is_bound || gap.suspects().any(|missing| missing.name == name))
        })
    };
    groups.into_iter().map(describe).collect()
}

/// A file in the set defines the name, but for another machine.
fn unfit_definitions<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let mut rivals = HashMap::default();
    for (wanted, gaps) in group(faults.gaps.iter().map(|gap| (gap.binary().platform, gap))) {
        let found = only_unfit(scene.set, wanted, gaps.into_iter().map(Gap::name).collect());
        rivals.insert(wanted, found);
    }
    let groups = claim(&mut faults.gaps, |gap| {
        let wanted = gap.binary().platform;
        rivals[&wanted].get(gap.name()).map(|binary| (&binary.path, binary.platform, wanted))
    });
    let findings = groups
        .into_iter()
        .map(|((path, platform, wanted), gaps)| defined_elsewhere(&gaps, path, platform, wanted));
    findings.collect()
}

/// Those of `names` that only files unfit for `wanted` define, each with the first such file.
fn only_unfit<'s, 'a>(
    set: &'s [Binary<'a>],
    wanted: Platform,
    names: HashSet<&[u8]>,
) -> HashMap<&'a [u8], &'s Binary<'a>> {
    let definers = |among: &(dyn Fn(&Binary) -> bool + Sync)| -> Vec<_> {
        let defined = |binary: &'s Binary<'a>| {
            let all = binary.definitions.all().iter();
            all.filter(|symbol| names.contains(symbol.name) && !binary.is_copied(symbol))
                .map(move |symbol| (symbol.name, binary))
        };
        set.par_iter().filter(|binary| among(binary)).flat_map_iter(defined).collect()
    };
    // A C name in a file for another system is more likely a port than a mistake.
    let is_rival = |b: &Binary| {
        !b.platform.fits(wanted)
            && (b.platform.format == wanted.format
                || wanted.format == Format::Elf && !b.is_linked())
    };
    let mut rivals: HashMap<_, _> = definers(&is_rival).into_iter().rev().collect();
    if !rivals.is_empty() {
        for (name, _) in definers(&|binary| binary.platform.fits(wanted)) {
            rivals.remove(name);
        }
    }
    rivals
}

pub fn defined_elsewhere(
    gaps: &[Gap],
    path: &Path,
    platform: Platform,
    wanted: Platform,
) -> Finding {
    let why = format!(
        "{} code for {wanted}. Only {} defines these names.",
        who_needs(gaps),
        path.display()
    );
    Finding { symbols: symbols(gaps), ..mismatch(gaps, &file_name(path), platform, wanted) }
        .why(why)
}

fn mismatch<T>(faults: &[Fault<T>], file: &str, platform: Platform, wanted: Platform) -> Finding {
    finding(Cause::WrongPlatform, faults, format!("{file} is built for {platform}, not {wanted}"))
        .library(file)
        .fix(Fix::advice(format!("use a build of {file} for {wanted}")))
}
