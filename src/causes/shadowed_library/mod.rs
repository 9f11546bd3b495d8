//! `shadowed-library`: the copy that won a search lacks what a copy that lost has.

pub mod at_link;
pub mod at_load;
