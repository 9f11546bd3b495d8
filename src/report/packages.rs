//! The verdict on each package of a Python environment.

use super::Section;
use super::page::{PLAIN, Page};
use crate::model::{PackageOutcome, PackageVerdict, agree, count, number};
use itertools::Itertools;
use serde::Serialize;

#[derive(Serialize)]
pub struct PackageList {
    #[serde(skip)]
    pub title: String,
    pub packages: Vec<PackageOutcome>,
}

impl Section for PackageList {
    const ERRORS_OUTRANK_HOLES: bool = true;

    fn text(&self, page: &mut Page) {
        let loads = |package: &PackageOutcome| package.verdict == PackageVerdict::Loads;
        let ending = match self.packages.len() {
            total @ 1.. if self.packages.iter().all(loads) => {
                agree(total, ", which loads", ", and all load")
            }
            _ => "",
        };
        page.heading(&format!(
            "{}: {} with binaries{ending}",
            self.title,
            count(self.packages.len(), "package")
        ));
        let shown = self.packages.iter().filter(|package| page.layout.verbose || !loads(package));
        for (verdict, packages) in
            &shown.sorted_by_key(|package| package.verdict).chunk_by(|package| package.verdict)
        {
            let names = packages.map(|package| package.name.clone()).collect_vec();
            let n = names.len();
            let words = match verdict {
                PackageVerdict::Fails => agree(n, "fails to load", "fail to load"),
                PackageVerdict::Partly => agree(n, "loads in part", "load in part"),
                PackageVerdict::NotJudged => "not judged",
                PackageVerdict::Loads => agree(n, "loads", "load"),
            };
            page.wrapped(
                (&format!("  {} {words}: ", number(n)), PLAIN),
                (&page.list(&names), PLAIN),
                4,
            );
        }
    }
}
