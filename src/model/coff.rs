//! What only PE and COFF modules have.

#[derive(Default)]
pub struct CoffFacts<'a> {
    /// The words of the `.drectve` section.
    pub directives: Vec<&'a [u8]>,
}
