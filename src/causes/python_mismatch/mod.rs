//! `python-mismatch`: an extension module is for another Python than the one that it must suit.

mod file;
mod problem;
mod releases;
mod rules;
mod wheel;

pub use file::check_files;
pub use rules::{runtime, stated, undefined_names};
pub use wheel::check_wheels;
