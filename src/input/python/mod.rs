//! Python installations and their packages, from the files alone.

mod metadata;

pub use metadata::Metadata;
