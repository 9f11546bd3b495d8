//! `explain`: what is this log's wall of errors telling me?
//!
//! Each failed link or load is audited if its files are at hand and still fail as the log says.
//! The rest is diagnosed from the log's text.

mod again;
mod at_hand;
mod describe;
mod guess;
mod line;
mod runtimes;
mod search;
mod stated;
mod wanted;

use super::Sources;
use crate::catalog::Catalog;
use crate::input::log;
use crate::model::{Reason, Report, Result};
use crate::read::is_binary;
use search::Found;
use std::path::Path;

/// `folder` is where the build ran; empty for here.
pub fn explain(
    catalog: &Catalog,
    bytes: Vec<u8>,
    folder: &Path,
    sources: &Sources,
) -> Result<Report, Reason> {
    if is_binary(&bytes) {
        return Err(Reason::Usage("is a binary, not a log; `symaudit check` audits those".into()));
    }
    let text = log::clean(&bytes);
    drop(bytes);
    let mut attempts = log::parse(&text);
    if attempts.is_empty() {
        let none = "holds no failure of a linker, loader or compiler that symaudit knows";
        return Err(Reason::Usage(none.into()));
    }
    let at_hand::Audits { mut report, remark } =
        at_hand::audit(catalog, &mut attempts, folder, sources);

    let sorted = stated::sort(&attempts);
    let names = wanted::collect(sorted.open.iter().copied());
    let found = Found::search(catalog, &sources.search, &sorted.undeclared(), &names);
    report.findings.extend(sorted.findings(&found));
    for mut finding in describe::findings(&names, &found) {
        finding.why.extend(remark.clone());
        report.findings.push(finding);
    }
    report.holes.extend(sources.absent_searches(catalog));
    report.sort();
    Ok(report)
}
