//! What linkers and loaders do, replayed over the catalog's modules.

pub mod link;
pub mod linker_names;
pub mod load;
pub mod set;
pub mod windows;
