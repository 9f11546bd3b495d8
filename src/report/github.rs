//! Workflow commands, which GitHub Actions shows as annotations.

use super::digest::{place, plain};
use super::page::inert;
use crate::model::{Report, Severity};
use std::io::{self, Write};

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    // First, because GitHub shows only a step's first ten errors.
    for hole in &report.holes {
        writeln!(
            out,
            "::error title=symaudit%3A not audited::{}",
            data(&inert(&hole.to_string()))
        )?;
    }
    for finding in &report.findings {
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        write!(out, "::{level} ")?;
        if let Some(place) = place(finding) {
            write!(out, "file={},", property(&inert(&place.path)))?;
            if let Some(line) = place.line {
                write!(out, "line={line},")?;
            }
        }
        writeln!(out, "title=symaudit%3A {}::{}", finding.cause, data(&plain(finding)))?;
    }
    writeln!(out, "{}", report.tally())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
