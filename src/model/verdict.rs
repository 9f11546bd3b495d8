//! What `link` tells besides its findings.

use serde::Serialize;

/// How a command fares with one linker.
#[derive(Clone, Serialize)]
pub struct Verdict {
    /// As `--linker` spells it.
    pub linker: &'static str,
    #[serde(skip)]
    pub name: String,
    pub links: bool,
    /// None if there is nothing to load, or the load cannot be judged.
    pub loads: Option<bool>,
    /// The names that the link, or else the load, fails on.
    pub undefined: Vec<String>,
}

/// How something comes into a link, from a file on the line down.
#[derive(Serialize)]
pub struct Chain {
    pub subject: String,
    /// Empty for an input of which nothing is used.
    pub hops: Vec<Hop>,
}

#[derive(Serialize)]
pub struct Hop {
    pub file: String,
    /// What the hop before needs from it.
    pub symbol: Option<String>,
}
