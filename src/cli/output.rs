//! Writes a report in the format asked for, and gives the exit status.

use crate::model::{Report, Severity};
use crate::report::page::{Layout, Page, inert};
use crate::report::{Section, json, text};
use std::io::{self, BufWriter, Write};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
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
    pub fn emit<S: Section>(&self, report: &Report, section: &S) -> Status {
        let written = self.write(report, section);
        let mut stderr = io::stderr().lock();
        for hole in &report.holes {
            let _ = writeln!(stderr, "symaudit: {}", inert(&hole.to_string()));
        }
        match written {
            // A reader that has seen enough, such as `head`, changes nothing about the verdict.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                let _ = writeln!(stderr, "symaudit: cannot write the report: {error}");
                Status::NotAudited
            }
            _ if !report.holes.is_empty() => Status::NotAudited,
            _ if report.count(Severity::Error) > 0 => Status::Errors,
            _ => Status::Clean,
        }
    }

    fn write<S: Section>(&self, report: &Report, section: &S) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        match self.format {
            Format::Text => anstream::stdout().write_all(self.text(report, section).as_bytes())?,
            Format::Json => json::write(report, section, &mut out)?,
        }
        out.flush()
    }

    fn text<S: Section>(&self, report: &Report, section: &S) -> String {
        let mut page = Page::new(Layout { width: width(), verbose: self.verbose });
        section.text(&mut page);
        let got_nowhere = report.files == 0 && !report.holes.is_empty();
        if !report.findings.is_empty() || (S::TALLIED && !got_nowhere) {
            text::report(&mut page, report);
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
