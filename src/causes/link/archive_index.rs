//! `archive-index`: the index is absent or stale, or leaves out LTO members.

use super::edits::{flags, spell_path, surround};
use super::untaken::Untaken;
use crate::causes::faults::{Gap, claim, symbol_count, symbols, who_needs};
use crate::causes::{Faults, Scene};
use crate::model::{
    Cause, Edit, Finding, Fix, Format, Kind, LtoKind, Severity, Stage, file_name, shell_line,
};
use crate::resolve::link::plan::Linker;
use crate::resolve::link::{Body, Input, Link, Refused};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

pub fn find<'s, 'a>(
    scene: &Scene<'s, 'a>,
    link: &'s Link<'a>,
    untaken: &Untaken<'a>,
    faults: &mut Faults<'s, 'a>,
) -> Vec<Finding> {
    // The others read the members, and pay the index no heed.
    let is_elf = link.output.platform.format == Format::Elf;
    if is_elf && matches!(link.plan.linker, Linker::Lld | Linker::Mold) {
        return Vec::new();
    }

    let mut indexes = HashMap::default();
    let mut groups = claim(&mut faults.gaps, |gap| {
        let member = untaken.get(gap.name())?;
        let Body::Archive(archive) = &link.inputs.list[member.input].body else { return None };
        let index: &HashSet<_> = indexes
            .entry(member.input)
            .or_insert_with(|| archive.index.iter().flatten().copied().collect());
        (!index.contains(&(member.symbol, member.member as u32))).then_some(member.input)
    });
    let unindexed = link.refusals.iter().filter(|refusal| refusal.why == Refused::NoIndex);
    groups.extend(unindexed.filter_map(|refusal| {
        Some((link.inputs.list.iter().position(|input| input.path == refusal.path)?, Vec::new()))
    }));
    let groups = groups.into_iter().unique_by(|group| &link.inputs.list[group.0].path);
    groups.map(|(input, gaps)| describe(scene, link, &link.inputs.list[input], &gaps)).collect()
}

fn describe(scene: &Scene, link: &Link, input: &Input, gaps: &[Gap]) -> Finding {
    let name = file_name(&input.path);
    let (has_index, lto) = match &input.body {
        Body::Archive(archive) => {
            let mut kinds =
                archive.members.iter().flat_map(|member| &member.module).map(|module| module.kind);
            (archive.index.is_some(), kinds.find(|kind| matches!(kind, Kind::Lto(_))))
        }
        Body::Module(_) => (true, None),
    };
    let (summary, tool) = match lto {
        Some(kind) => {
            let tool = if kind == Kind::Lto(LtoKind::Gcc) { "gcc-ranlib" } else { "llvm-ranlib" };
            (format!("the index of {name} leaves out its LTO members"), tool)
        }
        None if has_index => (format!("the index of {name} is out of date"), "ranlib"),
        None => (format!("{name} has no index"), "ranlib"),
    };
    let (severity, stage) = gaps
        .first()
        .map_or((Severity::Error, Stage::Link), |gap| (gap.severity, gap.resolution.stage));
    let mut finding = Finding::new(Cause::ArchiveIndex, severity, stage, summary)
        .library(&name)
        .why(format!("{} finds an archive's members only through its index.", link.plan.linker))
        .fix(
            Fix::advice("write the index again")
                .paste([shell_line(&[tool, &spell_path(scene, link, &input.path)])]),
        );
    finding.files.push(input.path.display().to_string());
    if !gaps.is_empty() {
        finding.symbols = symbols(gaps);
        finding.lead =
            Some(format!("{} {} that its members define", who_needs(gaps), symbol_count(gaps)));
    }
    let edits = |words| match link.plan.linker.is_msvc() {
        true => vec![Edit::Append(flags(&[&format!("/WHOLEARCHIVE:{}", input.spelling)]))],
        false => surround(words, &["--whole-archive"], &["--no-whole-archive"]),
    };
    let whole = |words| Fix::edit("take every member, which needs no index", edits(words));
    finding.fixes.extend(input.words.iter().map(whole));
    finding
}
