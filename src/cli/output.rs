//! Writes a report in the format asked for, and gives the exit status.

use crate::model::{Report, Results, Severity, number};
use crate::report::document::Document;
use crate::report::page::{Layout, Page, inert};
use crate::report::{Section, github, json, markdown, sarif, text};
use std::io::{self, BufWriter, Write};

const FEW_HOLES: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// Everything, for programs
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// For a job summary or a comment
    Markdown,
    /// GitHub Actions annotations
    Github,
}

#[derive(clap::Args)]
pub struct Output {
    /// How to write the report
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// Show every symbol, not just the first few
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Clean = 0,
    Errors = 1,
    NotAudited = 2,
}

impl Output {
    pub fn emit<S: Section>(&self, results: &Results, section: &S) -> Status {
        let report = &results.report();
        if !S::JUDGES && !matches!(self.format, Format::Text | Format::Json) {
            let _ = writeln!(io::stderr(), "symaudit: --format: this command takes text or json");
            return Status::NotAudited;
        }
        let written = self.write(report, section);
        let mut stderr = io::stderr().lock();
        let shown = if self.verbose { usize::MAX } else { FEW_HOLES };
        for hole in report.holes.iter().take(shown) {
            let _ = writeln!(stderr, "symaudit: {}", inert(&hole.to_string()));
        }
        if let more @ 1.. = report.holes.len().saturating_sub(shown) {
            let _ = writeln!(stderr, "symaudit: ... {} more not audited (--verbose)", number(more));
        }
        let has_errors = report.count(Severity::Error) > 0;
        match written {
            // A reader that has seen enough, such as `head`, changes nothing about the verdict.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                let _ = writeln!(stderr, "symaudit: cannot write the report: {error}");
                Status::NotAudited
            }
            _ if has_errors && S::ERRORS_OUTRANK_HOLES => Status::Errors,
            _ if !report.holes.is_empty() => Status::NotAudited,
            _ if has_errors => Status::Errors,
            _ => Status::Clean,
        }
    }

    fn write<S: Section>(&self, report: &Report, section: &S) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        match self.format {
            Format::Text => anstream::stdout().write_all(self.text(report, section).as_bytes())?,
            Format::Json => json::write(report, section, &mut out)?,
            Format::Sarif => sarif::write(&Document::of(report), &mut out)?,
            Format::Github => github::write(&Document::of(report), &mut out)?,
            Format::Markdown => {
                let mut page = Page::new(Layout { width: 100, verbose: self.verbose });
                section.text(&mut page);
                let overview = anstream::adapter::strip_str(&page.finish()).to_string();
                markdown::write(&Document::of(report), &overview, &mut out)?;
            }
        }
        out.flush()
    }

    fn text<S: Section>(&self, report: &Report, section: &S) -> String {
        let mut page = Page::new(Layout { width: width(), verbose: self.verbose });
        section.text(&mut page);
        let got_nowhere = report.files == 0 && !report.holes.is_empty();
        if !report.findings.is_empty() || (S::TALLIED && !got_nowhere) {
            text::write(&mut page, &Document::of(report));
        }
        page.finish()
    }
}

/// `COLUMNS`, the terminal's width, or 100.
fn width() -> usize {
    let columns = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let terminal =
        || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    columns.or_else(terminal).unwrap_or(100).clamp(40, 400)
}
