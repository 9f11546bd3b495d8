//! Commands, build folders and logs, as plans.

pub mod build;
pub mod log;
pub mod msvc;
