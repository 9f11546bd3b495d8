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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum InstantiationState {
    Defined,
    Missing,
}
