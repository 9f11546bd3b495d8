//! A report for a job summary or a merge request's comment.

use super::digest::{Listing, fix, listings};
use super::page::inert;
use crate::model::{Finding, Report, count};
use std::io::{self, Write};

/// Bytes of detail. GitHub refuses a comment of more than 65,536 characters.
const MAX_DETAIL: usize = 40_000;
const MAX_OVERVIEW: usize = 100;

/// `overview` is what the command shows besides findings, as plain text.
pub fn write(report: &Report, overview: &str, out: &mut impl Write) -> io::Result<()> {
    let verdict = match (report.holes.is_empty(), report.is_clean()) {
        (false, _) => "incomplete",
        (_, false) => "failed",
        (_, true) => "passed",
    };
    writeln!(out, "## symaudit: {verdict}\n\n{}", escape(&report.tally()))?;
    if !report.holes.is_empty() {
        writeln!(out, "\n### Not audited\n")?;
    }
    for hole in &report.holes {
        writeln!(out, "- {}", escape(&hole.to_string()))?;
    }
    let mut lines: Vec<_> = overview.trim_end().lines().map(str::to_owned).collect();
    if lines.len() > MAX_OVERVIEW {
        let more = lines.split_off(MAX_OVERVIEW).len();
        lines.push(format!("... {}", count(more, "more line")));
    }
    write_code(&lines, out)?;
    let mut room = MAX_DETAIL;
    let mut rest = &report.findings[..];
    while let [finding, later @ ..] = rest {
        let mut section = Vec::new();
        write_finding(finding, &mut section)?;
        let Some(left) = room.checked_sub(section.len()) else { break };
        out.write_all(&section)?;
        (room, rest) = (left, later);
    }
    if !rest.is_empty() {
        writeln!(out, "\n### {} in brief\n", count(rest.len(), "more finding"))?;
    }
    rest.iter().try_for_each(|finding| writeln!(out, "- {}", headline(finding)))
}

fn headline(finding: &Finding) -> String {
    format!("{} `{}`: {}", finding.severity, finding.cause, escape(&finding.summary))
}

fn write_finding(finding: &Finding, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\n### {}", headline(finding))?;
    for Listing { title, lines } in listings(finding) {
        writeln!(out, "\n{}:", escape(&title))?;
        write_code(&lines, out)?;
    }
    for why in &finding.why {
        writeln!(out, "\n**Why:** {}", escape(why))?;
    }
    for Listing { title, lines } in finding.fixes.iter().map(fix) {
        writeln!(out, "\n**Fix:** {}", escape(&title))?;
        write_code(&lines, out)?;
    }
    Ok(())
}

/// The fence is longer than any run of backticks within.
fn write_code(lines: &[String], out: &mut impl Write) -> io::Result<()> {
    let runs = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len);
    let Some(longest) = runs.max() else { return Ok(()) };
    let fence = "`".repeat(longest.max(2) + 1);
    writeln!(out, "\n{fence}text\n{}\n{fence}", lines.join("\n"))
}

/// Keeps text from becoming markup, a link or a mention.
fn escape(text: &str) -> String {
    let chars: Vec<char> = inert(text).trim_start().chars().collect();
    let is_word =
        |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let within_word = is_word(at.checked_sub(1)) && is_word(Some(at + 1));
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // GitHub finds mentions after unescaping, so only a word joiner stops one.
            '@' if !within_word => escaped += "@&#8288;",
            '_' if within_word => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            '-' | '+' if at == 0 => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
