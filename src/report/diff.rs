//! What changed between two releases, file by file.

use super::page::{PLAIN, Page};
use super::{Section, tables};
use crate::audit::diff::{FileDiff, Step};
use crate::model::{count, file_name, number};
use crate::names::{demangle, readable};
use itertools::Itertools;
use serde::Serialize;
use std::path::Path;

/// Where the text after a label starts.
const TEXT: usize = 12;

#[derive(Serialize)]
pub struct Overview {
    pub diff: Vec<FileDiff>,
}

impl Section for Overview {
    fn text(&self, page: &mut Page) {
        page.some(0, 20, &self.diff, file);
    }
}

fn file(page: &mut Page, diff: &FileDiff) {
    let verbose = page.layout.verbose;
    let name = |path: &String| if verbose { path.clone() } else { file_name(Path::new(path)) };
    let title = match (diff.old.as_ref().map(name), diff.new.as_ref().map(name)) {
        (Some(old), Some(new)) if old == new => new,
        (Some(old), Some(new)) => format!("{old} -> {new}"),
        (Some(old), None) => format!("{old} (removed)"),
        (None, new) => format!("{} (added)", new.unwrap_or_default()),
    };
    page.heading(&title);
    let counted = |names: &[String], what| {
        (!names.is_empty()).then(|| format!("{} {what}", number(names.len())))
    };
    let signed = |sign: char, names: &[String]| {
        names.iter().map(|name| format!("{sign}{name}")).collect_vec()
    };
    let exports = [(&diff.removed, "removed"), (&diff.moved, "moved"), (&diff.added, "added")];
    let copies = [(&diff.copies_removed, "went"), (&diff.copies_added, "came")];
    let copies = copies.iter().filter_map(|(names, what)| counted(names, what)).join(", ");
    row(page, "soname", diff.soname.iter().map(step).collect());
    row(page, "exports", exports.iter().filter_map(|(names, what)| counted(names, what)).collect());
    if verbose {
        let added = diff.added.iter().map(|raw| readable(&demangled(raw)));
        added.for_each(|name| page.line(TEXT, &format!("+ {name}")));
    }
    let needs = [signed('+', &diff.needed_added), signed('-', &diff.needed_removed)];
    row(page, "needs", needs.concat());
    row(page, "versions", diff.versions_raised.iter().map(step).collect());
    row(page, "GPU", [signed('+', &diff.gpu_gained), signed('-', &diff.gpu_lost)].concat());
    if !copies.is_empty() {
        let mut text = format!("{copies} (inline and template code, which users compile too)");
        if !verbose && !diff.templates.is_empty() {
            text += &format!("; --verbose shows {}", count(diff.templates.len(), "template"));
        }
        row(page, "copies", vec![text]);
    }
    if verbose && !diff.templates.is_empty() {
        page.gap();
        tables::draw(page, 4, &diff.templates, true);
    }
}

/// `name@VERSION`, with the name demangled. MSVC's names hold `@` and have no version.
fn demangled(raw: &str) -> String {
    let (name, version) =
        raw.split_at(raw.find('@').filter(|_| raw.starts_with("_Z")).unwrap_or(raw.len()));
    format!("{}{version}", demangle(name.as_bytes()))
}

fn step(step: &Step) -> String {
    [&step.from, &step.to].map(|end| end.as_deref().unwrap_or("none")).join(" -> ")
}

fn row(page: &mut Page, label: &str, items: Vec<String>) {
    if !items.is_empty() {
        let label = format!("  {label:<0$}", TEXT - 2);
        page.wrapped((&label, PLAIN), (&items.join(", "), PLAIN), TEXT);
    }
}
