//! Reports as text and as data.

pub mod github;
pub mod markdown;
pub mod sarif;
pub mod tables;
