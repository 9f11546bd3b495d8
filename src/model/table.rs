//! Templates with their instantiations, and the names that a pattern matches.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Template {
    /// Qualified, without arguments: `phi::AddKernel`.
    pub name: String,
    pub instantiations: Vec<Instantiation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Instantiation {
    pub arguments: Vec<String>,
    pub state: InstantiationState,
    /// Its only definitions are hidden or local.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub local: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InstantiationState {
    Defined,
    Missing,
}

/// One entry of a symbol table, as `symaudit find` shows it.
#[derive(Clone, Debug, Serialize)]
pub struct Match {
    pub name: String,
    pub demangled: String,
    /// A path, or `archive(member)`.
    pub file: String,
    pub state: MatchState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub weak: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hidden: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MatchState {
    Defined,
    Local,
    Undefined,
}
