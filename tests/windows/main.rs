//! Windows binaries, held to lld-link, MinGW and wine.

#[path = "../common/mod.rs"]
mod common;
mod graph;
mod graphs;
mod link;
mod load;
mod read;
mod tools;
