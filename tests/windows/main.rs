//! Windows binaries, held to lld-link, MinGW and wine.

#[path = "../common/mod.rs"]
mod common;
mod load;
mod tools;
