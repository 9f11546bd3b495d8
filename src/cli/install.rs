//! `symaudit completions` and `symaudit man`

use super::output::Status;
use crate::model::{Reason, Result};
use std::io::{self, Write};
use std::path::PathBuf;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  symaudit completions bash > ~/.local/share/bash-completion/completions/symaudit"
)]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Print the man page, or write one for every command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  symaudit man ~/.local/share/man/man1")]
pub struct Man {
    /// The folder to write the pages to
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn completions(args: Completions, mut command: clap::Command) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "symaudit", &mut script);
    printed(io::stdout().write_all(&script))
}

pub fn man(args: Man, command: clap::Command) -> Result<Status> {
    let Some(folder) = args.folder else {
        return printed(clap_mangen::Man::new(command).render(&mut io::stdout()));
    };
    let written =
        std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(command, &folder));
    written.map_err(|error| Reason::Usage(format!("cannot be written: {error}")).at(&folder))?;
    Ok(Status::Clean)
}

fn printed(outcome: io::Result<()>) -> Result<Status> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Reason::Usage(error.to_string()).about("standard output"))
        }
        _ => Ok(Status::Clean),
    }
}
