//! The answers of `find` and `templates`.

use super::page::{BOLD, PLAIN, Page};
use super::{Section, tables};
use crate::model::{InstantiationState, Match, MatchState, Template, agree, count, number};
use crate::names::{Pattern, readable};
use itertools::Itertools;
use serde::Serialize;

#[derive(Serialize)]
pub struct Matches {
    pub matches: Vec<Match>,
    #[serde(skip)]
    pub pattern: Pattern,
    #[serde(skip)]
    pub files: usize,
}

impl Section for Matches {
    const TALLIED: bool = false;

    fn text(&self, page: &mut Page) {
        let names: Vec<&[Match]> =
            self.matches.chunk_by(|a, b| a.demangled == b.demangled).collect();
        if names.is_empty() {
            return nothing(page, "name", &self.pattern, self.files);
        }
        let shown = names.iter().map(|same| (readable(&same[0].demangled), *same)).collect_vec();
        let alike: foldhash::HashSet<_> = shown.iter().map(|name| &name.0).duplicates().collect();
        page.some(0, 200, &shown, |page, (short, same)| {
            // What was left out is then just what the reader is looking for.
            let name = if alike.contains(short) { &same[0].demangled } else { short };
            page.wrapped(("", BOLD), (name, BOLD), 4);
            if page.layout.verbose {
                let raw = same.iter().map(|entry| &entry.name).filter(|raw| *raw != name).unique();
                raw.for_each(|raw| page.unwrapped(2, raw));
            }
            for state in same.chunk_by(|a, b| a.state == b.state) {
                page.some(2, 8, &state.iter().map(describe).dedup().collect_vec(), |page, line| {
                    page.unwrapped(2, line);
                });
            }
        });
        let undefined = names.iter().filter(|same| same[0].state == MatchState::Undefined).count();
        let mut tally = format!("{} in {}", count(names.len(), "name"), count(self.files, "file"));
        if undefined > 0 {
            let is = agree(undefined, "is", "are");
            tally += &format!("; {} {is} needed, and not defined here", number(undefined));
        }
        page.heading(&tally);
    }
}

fn describe(entry: &Match) -> String {
    let state = match entry.state {
        MatchState::Defined => "defined",
        MatchState::Local => "local",
        MatchState::Undefined => "needed",
    };
    let notes =
        [entry.version.as_deref(), entry.weak.then_some("weak"), entry.hidden.then_some("hidden")];
    match notes.into_iter().flatten().join(", ") {
        notes if notes.is_empty() => format!("{state:8} {}", entry.file),
        notes => format!("{state:8} {} ({notes})", entry.file),
    }
}

#[derive(Serialize)]
pub struct Templates {
    pub templates: Vec<Template>,
    #[serde(skip)]
    pub pattern: Pattern,
    #[serde(skip)]
    pub files: usize,
}

impl Section for Templates {
    const TALLIED: bool = false;

    fn text(&self, page: &mut Page) {
        if self.templates.is_empty() {
            return nothing(page, "template", &self.pattern, self.files);
        }
        tables::draw(page, 0, &self.templates, true);
        let all = || self.templates.iter().flat_map(|template| &template.instantiations);
        let missing = all().filter(|one| one.state == InstantiationState::Missing).count();
        let local = all().filter(|one| one.local).count();
        let mut tally = format!(
            "{}, {}: {} defined, {} missing",
            count(self.templates.len(), "template"),
            count(all().count(), "instantiation"),
            number(all().count() - missing),
            number(missing)
        );
        tally.extend((local > 0).then(|| format!("; {} only local or hidden", number(local))));
        page.heading(&tally);
        if missing > 0 {
            let hint = "`symaudit check` on the same files says why, and gives the lines to add.";
            page.aside(0, hint, 2);
        }
    }
}

fn nothing(page: &mut Page, what: &str, pattern: &Pattern, files: usize) {
    if files == 0 {
        return;
    }
    let mut text = format!("No {what} in {} matches '{pattern}'.", count(files, "file"));
    if !pattern.to_string().starts_with(['*', '_', '?']) {
        text += &format!(" A pattern covers the whole qualified name: try '*{pattern}'.");
    }
    page.wrapped(("", PLAIN), (&text, PLAIN), 0);
}
