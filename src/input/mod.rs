//! Commands, build folders and logs, as plans.

pub mod build;
pub mod link;
pub mod log;
pub mod msvc;
