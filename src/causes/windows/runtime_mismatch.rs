//! `runtime-mismatch`: objects of one link were compiled for different runtimes or settings.

use super::Remarked;
use crate::causes::faults::{Faults, finding};
use crate::model::coff::RemarkKind;
use crate::model::{Binary, Cause, Evidence, Finding, Fix, Severity, file_name, list, text};
use crate::resolve::windows::settings::DEFAULT_RUNTIME;
use itertools::Itertools;

/// One setting on which two objects differ. `ours` is the first to have stated it.
struct Clash<'s, 'a> {
    remark: Remarked<'s, 'a>,
    key: &'a [u8],
    ours: (&'s Binary<'a>, &'a [u8]),
    theirs: (&'s Binary<'a>, &'a [u8]),
}

/// The compiler flag that a setting's value stands for.
fn flag(value: &[u8]) -> Option<&'static str> {
    Some(match value {
        b"MT_StaticRelease" | b"libcmt" => "/MT",
        b"MTd_StaticDebug" | b"libcmtd" => "/MTd",
        b"MD_DynamicRelease" | b"msvcrt" => "/MD",
        b"MDd_DynamicDebug" | b"msvcrtd" => "/MDd",
        _ => return None,
    })
}

pub fn find<'s, 'a>(faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let mut clashes = Vec::new();
    faults.remarks.retain(|&remark| {
        let (RemarkKind::Mismatch { key, value, other, other_value }, Some(by)) =
            (&remark.item.kind, remark.referrer)
        else {
            return true;
        };
        let ours = (remark.resolution.binary(*other), *other_value);
        clashes.push(Clash { remark, key, ours, theirs: (by, value) });
        false
    });
    // A debug build differs in several settings at once, which is one fault.
    clashes.sort_by_key(|clash| {
        (clash.remark.severity, clash.key == DEFAULT_RUNTIME, flag(clash.theirs.1).is_none())
    });
    let mut groups: Vec<Vec<Clash>> = Vec::new();
    let (mut by_file, mut by_setting) =
        (foldhash::HashMap::default(), foldhash::HashMap::default());
    for clash in clashes {
        let (file, setting) = (&clash.theirs.0.path, (clash.key, clash.theirs.1));
        let known = by_file.get(file).or(by_setting.get(&setting)).copied();
        let group = known.unwrap_or_else(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        by_file.entry(file).or_insert(group);
        by_setting.entry(setting).or_insert(group);
        groups[group].push(clash);
    }
    groups.iter().map(|group| describe(group)).collect()
}

fn describe(clashes: &[Clash]) -> Finding {
    let Clash { key, ours, theirs, .. } = clashes[0];
    let alike = clashes.iter().filter(|clash| clash.key == key && clash.theirs.1 == theirs.1);
    let odd = list(&alike.map(|clash| file_name(&clash.theirs.0.path)).unique().collect_vec());
    let first = if ours.0.path == theirs.0.path { ours.0.name() } else { file_name(&ours.0.path) };
    let (summary, fix) = match (flag(ours.1), flag(theirs.1)) {
        (Some(wanted), Some(found)) => (
            format!("the C runtimes differ: {found} in {odd}, but {wanted} in {first}"),
            format!(
                "compile {odd} with {wanted}, or {first} with {found} (in CMake, set CMAKE_MSVC_RUNTIME_LIBRARY once for all targets)"
            ),
        ),
        _ => (
            format!(
                "{} is {} in {odd}, but {} in {first}",
                text(key),
                text(theirs.1),
                text(ours.1)
            ),
            format!("compile {odd} and {first} with the same {}", text(key)),
        ),
    };
    let row = |clash: &Clash| {
        let side =
            |(binary, value): (&Binary, &[u8])| format!("{} in {}", text(value), binary.name());
        format!("{}: {}; {}", text(clash.key), side(clash.ours), side(clash.theirs))
    };
    let settings = clashes.iter().unique_by(|clash| (clash.key, clash.theirs.1));
    let items = settings.clone().map(row).collect();
    let why = match clashes[0].remark.severity {
        Severity::Error => "The linker refuses objects that disagree on such a setting (LNK2038).",
        _ if key == DEFAULT_RUNTIME => {
            "Both C runtimes are searched (LNK4098). Names may clash, and memory or files may pass from one runtime to the other."
        }
        _ => "Neither uses the other, but no link can take both (LNK2038).",
    };
    let remarks = clashes.iter().map(|clash| clash.remark).collect_vec();
    let mut finding = finding(Cause::RuntimeMismatch, &remarks, summary)
        .library(file_name(&theirs.0.path))
        .evidence(Evidence::List { title: "settings that differ".into(), items })
        .why(why)
        .fix(Fix::advice(fix));
    finding.facts =
        settings.map(|clash| format!("{}={}", text(clash.key), text(clash.theirs.1))).collect();
    finding
}
