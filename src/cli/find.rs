//! `symaudit find`

use super::options::SourceArgs;
use super::output::{Output, Status};
use crate::audit::find::find;
use crate::model::Result;
use crate::names::Pattern;
use crate::report::queries::Matches;
use std::path::PathBuf;

/// Who defines this name, and who needs it?
#[derive(clap::Args)]
#[command(after_help = "Examples:
  symaudit find 'ncclGroup*' build/ /usr/local/lib
  symaudit find 'phi::*Kernel<*, phi::GPUContext>' libphi_core.so")]
pub struct Args {
    /// A glob over qualified, demangled names, or a mangled name
    pattern: String,
    /// Libraries, archives, objects, programs, folders and wheels
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn run(args: Args, output: &Output) -> Result<Status> {
    let pattern = Pattern::new(&args.pattern)?;
    let (catalog, sources) = args.sources.open()?;
    let (report, matches) = find(catalog, &pattern, &args.paths, &sources);
    Ok(output.emit(&report, &Matches { matches, pattern, files: report.files }))
}
