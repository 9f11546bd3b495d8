//! The verdict on each target of a build.

use super::Section;
use super::page::{PLAIN, Page};
use crate::model::{TargetOutcome, TargetVerdict, agree, count, label_name, number};
use itertools::Itertools;
use serde::Serialize;

#[derive(Serialize)]
pub struct Targets {
    pub targets: Vec<TargetOutcome>,
}

impl Section for Targets {
    const ERRORS_OUTRANK_HOLES: bool = true;

    fn text(&self, page: &mut Page) {
        page.heading(&count(self.targets.len(), "target"));
        // Meson gives a program and both of its libraries one name.
        let counts = self.targets.iter().counts_by(|target| &target.name);
        let name = |target: &TargetOutcome| match counts[&target.name] {
            1 => target.name.clone(),
            _ => format!("{} ({})", target.name, label_name(&target.output)),
        };
        let sorted = self.targets.iter().sorted_by_key(|target| target.verdict);
        for (verdict, targets) in &sorted.chunk_by(|target| target.verdict) {
            let names = targets.map(name).collect_vec();
            let n = names.len();
            let words = match verdict {
                TargetVerdict::FailsToLink => "will not link",
                TargetVerdict::FailsToLoad => "will link and not start",
                TargetVerdict::Blocked => {
                    agree(n, "waits for one that will not link", "wait for one that will not link")
                }
                TargetVerdict::NotJudged => "not judged",
                TargetVerdict::Links => "will link",
            };
            let head = format!("  {} {words}: ", number(n));
            page.wrapped((&head, PLAIN), (&page.list(&names), PLAIN), 4);
        }
    }
}
