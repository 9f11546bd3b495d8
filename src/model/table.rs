//! Templates and their instantiations, as findings and `symaudit templates` show them.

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
