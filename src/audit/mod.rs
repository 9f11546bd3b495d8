//! The use cases.

pub mod policy;
