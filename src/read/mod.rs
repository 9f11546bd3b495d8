//! Bytes to facts.

pub mod coff;
pub mod fatbin;
pub mod sites;
