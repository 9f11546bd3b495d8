//! `symaudit causes`

use super::output::{Output, Status};
use crate::model::{Reason, Result};

#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn run(_: Args, _: &Output) -> Result<Status> {
    Err(Reason::Usage("is not in this release".into()).about("causes"))
}
