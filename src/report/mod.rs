//! Reports as text and as data. They word the layout, never the diagnosis.

pub mod github;
pub mod json;
pub mod markdown;
pub mod page;
pub mod sarif;
pub mod tables;
pub mod text;
pub mod tree;

use page::Page;
use serde::Serialize;

/// What a command shows besides findings. Its fields are keys beside `findings` in JSON.
pub trait Section: Serialize {
    /// Whether text ends with the count of errors and warnings even when there are no findings.
    const TALLIED: bool = true;

    /// Comes before the findings.
    fn text(&self, page: &mut Page);
}

/// For a command that shows only findings.
impl Section for () {
    fn text(&self, _: &mut Page) {}
}
