//! The JSON report.

use crate::model::Report;
use serde::Serialize;
use std::io::{self, Write};

/// Fields are added without changing this; it changes only if one changes its meaning.
const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<'r, S> {
    schema_version: u32,
    #[serde(flatten)]
    report: &'r Report,
    #[serde(flatten)]
    section: &'r S,
}

pub fn write(report: &Report, section: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    let versioned = Versioned { schema_version: SCHEMA_VERSION, report, section };
    serde_json::to_writer_pretty(&mut *out, &versioned)?;
    writeln!(out)
}
