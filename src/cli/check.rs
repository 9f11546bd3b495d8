//! `symaudit check`

use super::options::SourceArgs;
use super::output::{Output, Status};
use crate::audit::check::check;
use crate::model::Result;
use std::path::PathBuf;

/// Does this set of files provide everything that it refers to?
#[derive(clap::Args)]
#[command(after_help = "Example:\n  symaudit check build/my_ops.so --with venv/lib/torch")]
pub struct Args {
    /// Libraries, archives, objects, programs and folders
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn run(args: Args, output: &Output) -> Result<Status> {
    let (catalog, sources) = args.sources.open()?;
    Ok(output.emit(&check(catalog, &args.paths, &sources).report, &()))
}
