//! Makes one finding of those that many links share.

use crate::model::{Evidence, Finding, FindingSymbol, Fix, Severity, Template, count};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

/// A finding about one link.
pub struct Hit {
    pub finding: Finding,
    /// The link would not be reached, since a library that it needs fails first.
    pub blocked: bool,
    /// What to add to the project's build files.
    pub lines: Vec<String>,
}

pub fn merge(mut hits: Vec<Hit>) -> Vec<Finding> {
    // The first of each group lends it its words, so it is the one that bites soonest and widest.
    hits.sort_by_key(|hit| {
        (hit.finding.severity, hit.blocked, usize::MAX - hit.finding.symbols.len())
    });
    let mut groups: Vec<Vec<&Hit>> = Vec::new();
    let mut by_subject = HashMap::default();
    let mut by_name = HashMap::<&str, Vec<usize>>::default();
    let mut names_of: Vec<HashSet<&str>> = Vec::new();
    for hit in &hits {
        let finding = &hit.finding;
        let names = finding.symbols.iter().map(|symbol| symbol.name.as_str()).collect_vec();
        // With neither a library nor symbols, only its own words say what a finding is about.
        let about = finding.library.as_ref().or(names.is_empty().then_some(&finding.summary));
        let subject = about.map(|about| (finding.cause, about));
        let covers = |&group: &usize| {
            let first = groups[group][0];
            let is_echo = (first.finding.severity, first.blocked) < (finding.severity, hit.blocked);
            let is_alike =
                (first.finding.cause, &first.finding.library) == (finding.cause, &finding.library);
            (is_echo || is_alike) && names.iter().all(|name| names_of[group].contains(name))
        };
        let covering = || by_name.get(names.first()?)?.iter().copied().take(64).find(covers);
        let same = subject.and_then(|subject| by_subject.get(&subject).copied());
        let same =
            same.filter(|&group: &usize| groups[group][0].finding.severity == finding.severity);
        let group = same.or_else(covering).unwrap_or(groups.len());
        if group == groups.len() {
            groups.push(Vec::new());
            names_of.push(HashSet::default());
            by_subject.extend(subject.map(|subject| (subject, group)));
        }
        groups[group].push(hit);
        for name in names.into_iter().filter(|name| names_of[group].insert(name)) {
            by_name.entry(name).or_default().push(group);
        }
    }
    groups.iter().map(|group| unite(group)).collect()
}

fn unite(hits: &[&Hit]) -> Finding {
    let first = hits[0];
    // A library that links in spite of its holes is not a target that they break.
    let peers = || {
        hits.iter().filter(|hit| {
            (hit.finding.severity, hit.blocked) == (first.finding.severity, first.blocked)
        })
    };
    let mut finding = first.finding.clone();
    finding.targets = peers().flat_map(|hit| &hit.finding.targets).unique().cloned().collect();
    finding.files = peers().flat_map(|hit| &hit.finding.files).unique().cloned().collect();
    let all = hits.iter().filter(|hit| hit.finding.severity == finding.severity);
    finding.symbols = symbols(all.flat_map(|hit| &hit.finding.symbols));
    if finding.symbols.len() > first.finding.symbols.len() {
        let total = count(finding.symbols.len(), "symbol");
        finding.lead = Some(format!("over all the targets, it concerns {total}"));
        for evidence in &mut finding.evidence {
            if let Evidence::Templates { templates } = evidence {
                *templates = all_templates(hits);
            }
        }
    }
    let lines = hits.iter().flat_map(|hit| &hit.lines).unique().cloned().collect_vec();
    let fix = match &lines[..] {
        [] => None,
        _ if finding.severity == Severity::Note => None,
        [line] => Some(Fix::advice(line)),
        [line, rest @ ..] => {
            Some(Fix::advice(format!("{line}, and likewise:")).paste(rest.to_vec()))
        }
    };
    finding.fixes.splice(..0, fix);
    finding
}

fn symbols<'f>(all: impl Iterator<Item = &'f FindingSymbol>) -> Vec<FindingSymbol> {
    let by_name = all.into_group_map_by(|symbol| (&symbol.demangled, &symbol.name));
    let unite = |(_, same): (_, Vec<&FindingSymbol>)| FindingSymbol {
        referenced_by: same
            .iter()
            .flat_map(|symbol| &symbol.referenced_by)
            .unique()
            .cloned()
            .collect(),
        ..same[0].clone()
    };
    by_name.into_iter().sorted_by_key(|(name, _)| *name).map(unite).collect()
}

fn all_templates(hits: &[&Hit]) -> Vec<Template> {
    let tables =
        hits.iter().flat_map(|hit| &hit.finding.evidence).filter_map(|evidence| match evidence {
            Evidence::Templates { templates } => Some(templates),
            Evidence::List { .. } => None,
        });
    let by_name = tables.flatten().into_group_map_by(|template| &template.name);
    let unite = |(name, same): (&String, Vec<&Template>)| {
        let all = same.iter().flat_map(|template| &template.instantiations);
        let sorted = all.sorted_by_key(|one| (&one.arguments, std::cmp::Reverse(one.state)));
        Template {
            name: name.clone(),
            instantiations: sorted.dedup_by(|a, b| a.arguments == b.arguments).cloned().collect(),
        }
    };
    by_name.into_iter().sorted_by_key(|(name, _)| *name).map(unite).collect()
}
