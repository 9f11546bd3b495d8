//! `not-exported`, where a program defines what a library needs, and the linker did not know.

use super::edits::flags;
use crate::causes::Faults;
use crate::causes::faults::{claim, gap_finding, referrers, symbol_count, who_needs};
use crate::model::{Cause, Edit, Finding, Fix, Format, Kind, Stage, Visibility, list};
use crate::resolve::link::Link;
use foldhash::HashSet;

pub fn find<'s, 'a>(link: &'s Link<'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let options = &link.plan.options;
    let is_restricted = options.export_dynamic
        || !options.version_scripts.is_empty()
        || !options.exclude_libs.is_empty();
    if link.output.kind != Kind::Program
        || link.output.platform.format == Format::Coff
        || is_restricted
        || !faults.gaps.iter().any(|gap| gap.resolution.stage == Stage::Load)
    {
        return Vec::new();
    }
    let objects = link.resolution.binaries().filter(|binary| !binary.is_linked());
    let symbols = objects.flat_map(|object| object.definitions.all());
    let defined: HashSet<_> =
        symbols.filter(|s| s.visibility != Visibility::Hidden).map(|s| s.name).collect();
    let groups = claim(&mut faults.gaps, |gap| {
        (gap.resolution.stage == Stage::Load && defined.contains(gap.name())).then_some(())
    });
    let findings = groups.into_iter().map(|((), gaps)| {
        let program = link.output.name();
        let summary = format!("{} {} that {program} defines but does not export", who_needs(&gaps), symbol_count(&gaps));
        let why = format!(
            "A program exports only what the libraries on its link line use, and {} does not see {} there.",
            link.plan.linker,
            list(&referrers(&gaps))
        );
        let fix = Fix::edit("add -Wl,--export-dynamic", vec![Edit::Append(flags(&["--export-dynamic"]))]);
        gap_finding(Cause::NotExported, &gaps, summary).library(program).why(why).fix(fix)
    });
    findings.collect()
}
