//! What dynamic loaders share. Nothing is run.

mod context;
mod library_set;
mod loader;
mod search;

pub use context::{LoadContext, LoadRules, LoaderSettings};
pub use library_set::{LibrarySet, Precedence};
pub use loader::{DynamicLoader, LoadOptions};
pub use search::{Search, SearchResult};
