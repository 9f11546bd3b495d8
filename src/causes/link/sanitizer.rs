//! `library-not-linked`, for sanitized code in a link that has no sanitizer's runtime. Each
//! compiler has its own, and knows where it must stand, so the fix is the compiler's flag.

use crate::causes::faults::{Gap, claim, gap_finding, who_needs};
use crate::causes::{Faults, Library};
use crate::model::{Addition, Cause, Edit, Finding, Fix, Key, Kind, Stage};
use crate::resolve::link::Link;

/// Every sanitizer's runtime defines it.
pub const MARK: &str = "__sanitizer_set_report_path";

pub fn find<'s, 'a>(link: &Link, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    // A library may leave the runtime to the program, unless its link forbids that.
    let is_due =
        |gap: &Gap| gap.resolution.stage == Stage::Link || link.output.kind == Kind::Program;
    let sanitizer =
        |gap: &Gap| Library::of(gap.name()).filter(|known| known.is_sanitizer() && is_due(gap));
    let has_runtime = || {
        link.resolution.binaries().any(|binary| binary.definitions.has(Key::new(MARK.as_bytes())))
    };
    if link.plan.driver.is_none()
        || !faults.gaps.iter().any(|gap| sanitizer(gap).is_some())
        || has_runtime()
    {
        return Vec::new();
    }
    let describe = |(Library { name, flag }, gaps): (Library, Vec<Gap>)| {
        let summary = format!("{} the runtime of {name}, which is not linked", who_needs(&gaps));
        let finding = gap_finding(Cause::LibraryNotLinked, &gaps, summary);
        match link.output.kind {
            Kind::Shared => finding
                .why("A shared library can leave that to the program, and with clang it does.")
                .fix(Fix::advice(
                    "link it without -Wl,-z,defs and -Wl,--no-undefined in a sanitized build",
                )),
            _ => finding.fix(Fix::edit(
                format!("add {flag}"),
                vec![Edit::Append(Addition::Input(flag.into()))],
            )),
        }
    };
    claim(&mut faults.gaps, sanitizer).into_iter().map(describe).collect()
}
