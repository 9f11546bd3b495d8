//! Where GNU/Linux systems keep their libraries.

use crate::model::Platform;
use crate::resolve::link::plan::{Linker, Plan};
use itertools::Itertools;
use std::path::PathBuf;

/// The folders that a linker has built in.
pub fn linker_folders(plan: &Plan, platform: Platform) -> Vec<PathBuf> {
    let roots: &[&str] = match plan.linker {
        _ if plan.options.no_default_folders => &[],
        Linker::Bfd => &["/usr/local", "", "/usr"],
        Linker::Gold => &["", "/usr"],
        _ => &[],
    };
    let names = platform.library_folders();
    let folders = names.cartesian_product(roots).map(|(name, root)| format!("{root}/{name}"));
    let cross =
        platform.triples().filter(|_| !roots.is_empty()).map(|triple| format!("/usr/{triple}/lib"));
    folders.chain(cross).map(|folder| plan.in_sysroot(&folder)).collect()
}
