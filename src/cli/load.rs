//! `symaudit load`

use super::options::SourceArgs;
use super::output::{Output, Status};
use crate::audit::load::load;
use crate::model::Result;
use crate::report::tree::Loads;
use std::path::PathBuf;

/// Will the loader start this, and where does each library come from?
#[derive(clap::Args)]
#[command(after_help = "Example:\n  symaudit load rootfs/usr/bin/app --sysroot rootfs")]
pub struct Args {
    /// Programs and shared libraries, each loaded on its own
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn run(args: Args, output: &Output) -> Result<Status> {
    let (catalog, sources) = args.sources.open()?;
    let (audited, loads) = load(catalog, &args.files, &sources);
    Ok(output.emit(&audited.report, &Loads { loads }))
}
