//! GPU code as a table: files down, targets across.

use super::Section;
use super::page::{BOLD, DIM, Page, inert};
use crate::audit::gpu::{Counts, GpuFile};
use crate::model::{count, file_name, list, number};
use crate::read::fatbin::Target;
use itertools::Itertools;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

#[derive(Serialize)]
pub struct GpuTable {
    pub gpu: Vec<GpuFile>,
}

struct Row {
    name: String,
    counts: Counts,
}

impl Section for GpuTable {
    fn text(&self, page: &mut Page) {
        let names = self.gpu.iter().map(|file| file_name(&file.path)).counts();
        let name = |file: &GpuFile| match file_name(&file.path) {
            short if names[&short] == 1 && !page.layout.verbose => short,
            _ => file.path.display().to_string(),
        };
        let rows = |counts: fn(&GpuFile) -> Counts| {
            let rows =
                self.gpu.iter().map(|f| Row { name: inert(&name(f)).into(), counts: counts(f) });
            rows.filter(|row| !row.counts.0.is_empty()).collect_vec()
        };
        let (ready, relocatable) = (rows(GpuFile::ready), rows(GpuFile::relocatable));
        let (blank, bare): (Vec<_>, Vec<_>) =
            self.gpu.iter().filter(|file| !file.has_code()).partition(|file| file.has_fatbins());
        let [blank, bare] = [blank, bare].map(|files| files.into_iter().map(name).collect_vec());
        table(page, "cubins (sm) and PTX (compute)", &ready);
        table(page, "relocatable, for a device link", &relocatable);
        page.gap();
        for (what, files) in [("No kernel ready to run in", blank), ("No GPU code in", bare)] {
            let shown = match files.len() {
                0 => continue,
                _ if page.layout.verbose => files.join(", "),
                1..=4 => list(&files),
                many => format!("{} (--verbose)", count(many, "file")),
            };
            page.wrapped(("", DIM), (&format!("{what} {shown}"), DIM), 2);
        }
    }
}

/// Columns that do not fit the width go to another table below.
fn table(page: &mut Page, title: &str, rows: &[Row]) {
    let targets = rows.iter().flat_map(|row| row.counts.0.keys()).copied().sorted().dedup();
    let first =
        rows.iter().map(|row| row.name.width()).max().unwrap_or(0).min(page.layout.width / 2);
    let width = |target: &Target| target.to_string().len() + 2;
    let mut targets = targets.peekable();
    if targets.peek().is_some() {
        page.gap();
        page.wrapped(("", BOLD), (title, BOLD), 2);
    }
    while let Some(target) = targets.next() {
        let mut columns = vec![target];
        let room = |columns: &[Target]| {
            page.layout.width.saturating_sub(first + 2 + columns.iter().map(width).sum::<usize>())
        };
        while let Some(next) = targets.next_if(|next| width(next) <= room(&columns)) {
            columns.push(next);
        }
        let mut line = |name: &str, cell: &dyn Fn(&Target) -> String| {
            let cells = columns.iter().map(|t| format!("{:>1$}", cell(t), width(t))).join("");
            match first.checked_sub(name.width()) {
                Some(pad) => page.unwrapped(2, &format!("{name}{:pad$}{cells}", "")),
                None => {
                    page.unwrapped(2, name);
                    page.unwrapped(2 + first, &cells);
                }
            }
        };
        line("", &Target::to_string);
        for row in rows.iter().filter(|row| columns.iter().any(|t| row.counts.0.contains_key(t))) {
            line(&row.name, &|target| row.counts.0.get(target).map_or("-".into(), |&n| number(n)));
        }
        page.gap();
    }
}
