//! The link and archive steps of a build folder.
