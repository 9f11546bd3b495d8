//! The findings for one file's lost exports: gone, changed, or missing from a template.

use super::changes::Changes;
use super::copies::{ExportKind, is_standard, stem};
use super::exports::Export;
use super::pair::{File, Pair, Release};
use super::replacements::Replacements;
use crate::model::{
    Cause, Evidence, Finding, FindingSymbol, Fix, Key, Severity, Stage, Template, Twin, agree,
    count, list, text,
};
use crate::names::{Name, Presence, templates};
use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Removal {
    Gone,
    Changed,
    Instantiation,
    PerhapsInstantiation,
}

struct Lost<'s, 'a> {
    export: Export<'s, 'a>,
    kind: ExportKind,
    name: Option<Name>,
    twin: Option<Twin>,
}

impl Lost<'_, '_> {
    fn removal(&self) -> Removal {
        let is_template = self.name.as_ref().is_some_and(|name| name.arguments().is_some());
        match self.kind {
            ExportKind::PerhapsExplicit => Removal::PerhapsInstantiation,
            _ if self.twin.is_some() => Removal::Changed,
            _ if is_template => Removal::Instantiation,
            _ => Removal::Gone,
        }
    }
}

pub fn findings(pair: &Pair, changes: &Changes, release: &Release) -> Vec<Finding> {
    let Some(old) = pair.old else { return Vec::new() };
    let Some(new) = pair.new else { return Vec::from_iter(file_gone(old, changes, release)) };
    let replacements = Replacements::new(changes);
    let lose = |&(export, kind): &(_, _)| {
        let name = Name::of(Export::name(&export));
        Lost { twin: replacements.find(export, name.as_ref()), export, kind, name }
    };
    let mut by_removal = BTreeMap::<_, Vec<_>>::new();
    for lost in changes.removed.par_iter().map(lose).collect::<Vec<_>>() {
        by_removal.entry(lost.removal()).or_default().push(lost);
    }
    let lost = by_removal.iter().map(|(removal, lost)| {
        let mut finding = finding(*removal, lost, new, changes);
        finding.evidence.extend(elsewhere(lost.iter().map(|lost| lost.export), new, release));
        finding.why.push(consequence(old, new));
        finding
    });
    lost.chain(moved(new, changes)).collect()
}

fn about(file: &File, severity: Severity, summary: String) -> Finding {
    let mut finding = Finding::new(Cause::RemovedSymbol, severity, Stage::Policy, summary);
    finding.files = vec![file.label()];
    finding.library(file.label())
}

fn described(export: &Export) -> FindingSymbol {
    FindingSymbol {
        version: export.version().map(|version| text(version).into()),
        ..FindingSymbol::of(export.name())
    }
}

fn finding(removal: Removal, lost: &[Lost], new: &File, changes: &Changes) -> Finding {
    let (file, n) = (new.name(), lost.len());
    let instantiations = count(n, "template instantiation");
    let (summary, lead, fix) = match removal {
        Removal::Gone => {
            (format!("no longer exports {}", count(n, "symbol")), "Removed", "restore")
        }
        Removal::Changed => {
            (format!("changed {}", count(n, "export")), "Changed", "go on exporting")
        }
        _ => (format!("no longer exports {instantiations}"), "Removed", "instantiate"),
    };
    let sure = removal != Removal::PerhapsInstantiation;
    let severity = if sure { Severity::Error } else { Severity::Warning };
    let mut finding = about(new, severity, format!("{file} {summary}")).lead(lead);
    let symbol = |lost: &Lost| FindingSymbol { twin: lost.twin.clone(), ..described(&lost.export) };
    finding.symbols = lost.par_iter().map(symbol).collect();
    if removal >= Removal::Instantiation {
        let gone = lost.iter().filter_map(|lost| Some((lost.export.name(), lost.name.as_ref()?)));
        finding.evidence.push(Evidence::Templates { templates: table(gone, changes) });
    }
    if lost.iter().any(|lost| lost.kind != ExportKind::Definition) {
        finding.likely = lost.iter().all(|lost| lost.kind != ExportKind::Definition);
        finding.why.push(
            "The old file never called these templates itself, so they were likely instantiated \
             on purpose, for others to use."
                .into(),
        );
    }
    let them = agree(n, "it", "them");
    finding.fix(Fix::advice(format!(
        "{fix} {them}; if the break is meant, accept it with an allowance or a baseline"
    )))
}

fn consequence(old: &File, new: &File) -> String {
    match (old.first().dynamic.soname, new.first().dynamic.soname) {
        (Some(from), Some(to)) if from != to => format!(
            "The soname changed from {} to {}, so users must link again, and fail then.",
            text(from),
            text(to)
        ),
        _ if new.first().is_linked() => {
            "Whatever uses these fails to load with the new file.".into()
        }
        _ => "Whatever uses these fails to link with the new file.".into(),
    }
}

/// The lost instantiations, beside those of the same templates that the new file has.
fn table<'n>(gone: impl Iterator<Item = (&'n [u8], &'n Name)>, changes: &Changes) -> Vec<Template> {
    let gone = gone.collect_vec();
    let stems: HashSet<_> = gone.iter().map(|(raw, _)| stem(raw)).collect();
    let wanted: HashSet<_> = gone.iter().map(|(_, name)| name.plain()).collect();
    let near = |raw: &&[u8]| stems.contains(stem(raw));
    let near = changes.now.each().map(|export| export.name()).filter(near).collect_vec();
    let parsed = near.par_iter().filter_map(|raw| Name::of(raw));
    let kept: Vec<_> = parsed.filter(|name| wanted.contains(&name.plain())).collect();
    let missing = gone.iter().map(|(_, name)| (*name, Presence::Missing));
    templates(missing.chain(kept.iter().map(|name| (name, Presence::Defined))))
}

/// The removed copies that are not of the standard library's templates.
pub fn own_copies(changes: &Changes) -> Vec<Template> {
    let own = changes.copies_removed.par_iter().map(Export::name).filter(|raw| !is_standard(raw));
    let names: Vec<_> = own.filter_map(|raw| Some((raw, Name::of(raw)?))).collect();
    table(names.iter().map(|(raw, name)| (*raw, name)), changes)
}

fn file_gone(old: &File, changes: &Changes, release: &Release) -> Option<Finding> {
    let exports = changes.removed.iter().map(|(export, _)| *export).collect_vec();
    let summary = format!("{} is gone, with its {}", old.name(), count(exports.len(), "export"));
    let mut finding = about(old, Severity::Error, summary).lead("Removed");
    finding.symbols = exports.par_iter().map(described).collect();
    finding.evidence.extend(elsewhere(exports.iter().copied(), old, release));
    let fix = "restore it; if only the release itself used it, add an allowance for the file";
    (!exports.is_empty()).then(|| finding.fix(Fix::advice(fix)))
}

/// The other libraries of the new release that have some of the lost names.
fn elsewhere<'s, 'a: 's>(
    lost: impl Iterator<Item = Export<'s, 'a>>,
    from: &File,
    release: &Release,
) -> Option<Evidence> {
    let names: HashSet<_> = lost.map(|export| export.name()).collect();
    let keys = names.iter().map(|name| Key::new(name)).collect_vec();
    let holds = |file: &File| {
        let library =
            Some(file.first()).filter(|b| b.is_linked() && b.path != from.first().path)?;
        let n = keys.iter().filter(|key| library.definitions.has(**key)).count();
        (n > 0).then(|| format!("{}: {}", file.name(), count(n, "symbol")))
    };
    let items: Vec<_> = release.files.par_iter().filter_map(holds).collect();
    let title = "now in other files, where users that are already linked do not look".into();
    (!items.is_empty()).then_some(Evidence::List { title, items })
}

fn moved(new: &File, changes: &Changes) -> Option<Finding> {
    let libraries = changes.moved.iter().map(|(_, library)| library.name()).unique().collect_vec();
    let symbols = count(changes.moved.len(), "export");
    let summary = format!("{} moved {symbols} to {}, which it needs", new.name(), list(&libraries));
    let mut finding = about(new, Severity::Note, summary).lead("Moved");
    finding.symbols = changes.moved.par_iter().map(|(export, _)| described(export)).collect();
    let why = "What is already linked still loads. A new link must name the other library too.";
    (!libraries.is_empty()).then(|| finding.why(why))
}
