//! Findings for a person to read.

use super::page::{BOLD, DIM, Page};
use super::tables;
use crate::model::{
    Cause, Evidence, Finding, FindingSymbol, Fix, Report, Severity, Site, Template, count,
    label_name, list, shell_line,
};
use crate::names::{Name, Special, readable};
use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use rayon::prelude::*;

/// Where the text after `why` and `fix` starts.
const TEXT: usize = 7;

pub fn report(page: &mut Page, report: &Report) {
    for finding in &report.findings {
        page.gap();
        self::finding(page, finding);
    }
    page.gap();
    page.wrapped(("", BOLD), (&report.tally(), BOLD), 2);
}

pub fn style(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    };
    colour.on_default().bold()
}

fn finding(page: &mut Page, finding: &Finding) {
    let head = format!("{}[{}]: ", finding.severity, finding.cause);
    let is_unsaid = finding.likely && !finding.summary.contains("likely");
    let summary = format!("{}{}", finding.summary, if is_unsaid { " (likely)" } else { "" });
    page.wrapped((&head, style(finding.severity)), (&summary, BOLD), 2);
    symbols(page, finding);
    for evidence in &finding.evidence {
        if let Evidence::List { title, items } = evidence {
            page.gap();
            page.line(2, &format!("{title}:"));
            page.some(4, 5, items, |page, item| page.line(4, item));
        }
    }
    page.gap();
    let targets =
        if page.layout.verbose { finding.targets.join(", ") } else { list(&finding.targets) };
    if !targets.is_empty() {
        labelled(page, "in", &targets);
    }
    for (at, why) in finding.why.iter().enumerate() {
        labelled(page, if at == 0 { "why" } else { "" }, why);
    }
    page.some(TEXT, 3, &finding.fixes, fix);
}

fn labelled(page: &mut Page, label: &str, text: &str) {
    page.wrapped((&format!("  {label:<5}"), BOLD), (text, Style::new()), TEXT);
}

fn symbols(page: &mut Page, finding: &Finding) {
    let table = finding.evidence.iter().find_map(|evidence| match evidence {
        Evidence::Templates { templates } => Some(templates),
        Evidence::List { .. } => None,
    });
    if finding.symbols.is_empty() && table.is_none() {
        return;
    }
    page.gap();
    if let Some(lead) = &finding.lead {
        page.line(2, &format!("{lead}:"));
    }
    let mut listed = finding.symbols.iter().collect_vec();
    if let Some(templates) = table {
        self::table(page, templates);
        if !page.layout.verbose {
            listed = untabled(finding);
        }
        if listed.is_empty() {
            let first = finding.symbols.iter().flat_map(|symbol| &symbol.sites).take(1);
            first.for_each(|first| page.wrapped(("    ", DIM), (&site(first, false), DIM), 6));
        }
    }
    // The summary names the referrer, if there is only one.
    let referrers = finding.symbols.iter().flat_map(|symbol| &symbol.referenced_by);
    let name_referrers =
        !referrers.clone().all_equal() || referrers.take(1).any(|r| r.ends_with(')'));
    let sides =
        if finding.cause == Cause::RemovedSymbol { ["was", "now"] } else { ["wanted", "found"] };
    let few = if finding.severity == Severity::Note { 3 } else { 5 };
    page.some(4, few, &listed, |page, item| symbol(page, item, name_referrers, sides));
}

fn table(page: &mut Page, templates: &[Template]) {
    let table =
        tables::templates(templates, page.layout.width.saturating_sub(4), page.layout.verbose);
    for block in table.split("\n\n") {
        page.gap();
        block.lines().for_each(|row| page.unwrapped(4, row));
    }
    page.gap();
}

/// The symbols that are no instantiations, and so are not in a finding's table.
fn untabled(finding: &Finding) -> Vec<&FindingSymbol> {
    let is_tabled = |symbol: &FindingSymbol| {
        finding.cause == Cause::MissingInstantiation
            || Name::from_text(&symbol.demangled).is_some_and(|name| name.arguments().is_some())
    };
    finding.symbols.par_iter().filter(|symbol| !is_tabled(symbol)).collect()
}

fn symbol(page: &mut Page, symbol: &FindingSymbol, name_referrers: bool, sides: [&str; 2]) {
    let mut name = readable(&symbol.demangled);
    let room = 2 * page.layout.width.saturating_sub(12);
    if let Some((cut, _)) = name.char_indices().nth(room).filter(|_| !page.layout.verbose) {
        name.replace_range(cut.., "...");
    }
    name.extend(symbol.version.iter().map(|version| format!("@{version}")));
    let referrers = told_apart(&symbol.referenced_by);
    let from = format!("  from {}", list(&referrers));
    let name_referrers = name_referrers && symbol.sites.is_empty() && !referrers.is_empty();
    let fits = 4 + name.len() + from.len() <= page.layout.width;
    page.line(4, &if name_referrers && fits { name + &from } else { name });
    let detail = |page: &mut Page, text: &str| page.wrapped(("        ", DIM), (text, DIM), 10);
    if name_referrers && !fits {
        detail(page, from.trim_start());
    }
    if let Some(twin) = &symbol.twin {
        for (side, part) in sides.into_iter().zip([&twin.wanted, &twin.found]) {
            page.wrapped((&format!("        {side:8}"), Style::new()), (part, Style::new()), 18);
        }
    }
    let verbose = page.layout.verbose;
    let sites = symbol.sites.iter().take(if verbose { usize::MAX } else { 1 }).collect_vec();
    sites.iter().for_each(|one| detail(page, &site(one, verbose)));
    let others = symbol.referenced_by.iter().zip(&referrers);
    let others = others.filter(|(path, _)| sites.iter().all(|site| site.object != **path));
    match others.map(|(_, name)| name).collect_vec() {
        others if sites.is_empty() || others.is_empty() => {}
        others => detail(
            page,
            &format!(
                "and from {}",
                if verbose || others.len() == 1 {
                    others.iter().join(", ")
                } else {
                    count(others.len(), "other file")
                }
            ),
        ),
    }
}

/// The files' names, with the whole path wherever two have the same name.
fn told_apart(labels: &[String]) -> Vec<String> {
    let names = labels.iter().map(|label| label_name(label)).collect_vec();
    let counts = names.iter().counts();
    let distinct = |(name, label): (&String, &String)| {
        if counts[name] == 1 { name.clone() } else { label.clone() }
    };
    names.iter().zip(labels).map(distinct).collect()
}

fn site(site: &Site, verbose: bool) -> String {
    // A C name, such as `work.constprop.0`, has no parts to drop.
    let is_long = |full: &str| !verbose && full.contains(['(', ':', '<']);
    let function = |full: &String| match Name::from_text(full).filter(|_| is_long(full)) {
        Some(name) => name.special.map_or("", Special::title).to_owned() + &readable(&name.plain()),
        None => readable(full),
    };
    let mut text = format!("from {}", label_name(&site.object));
    text.extend(site.function.iter().map(|full| format!(", in {}", function(full))));
    text.extend(site.file.iter().map(|file| format!(", at {file}")));
    text.extend(site.line.map(|line| format!(":{line}")));
    text
}

fn fix(page: &mut Page, fix: &Fix) {
    labelled(page, "fix", &fix.text);
    page.some(TEXT + 2, 6, &fix.paste, |page, line| page.unwrapped(TEXT + 2, line));
    if let Some(command) = fix.command.as_deref().map(shell_line) {
        if page.layout.verbose || command.len() <= 8 * page.layout.width {
            page.unwrapped(TEXT + 2, &command);
        } else {
            page.wrapped(
                (&" ".repeat(TEXT), DIM),
                ("(--verbose shows the whole command)", DIM),
                TEXT,
            );
        }
    }
    if let Some(outcome) = &fix.outcome {
        let head = format!("{:TEXT$}{}", "", if fix.verified { "verified: " } else { "" });
        page.wrapped((&head, AnsiColor::Green.on_default()), (outcome, Style::new()), TEXT);
    }
}
