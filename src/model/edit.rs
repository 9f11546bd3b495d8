//! Changes to a link command.

/// A change to a link command, in terms of what the linker is to see. The command's own dialect
/// spells it. Positions are those of the command's words, with response files expanded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// Add an input or a flag after the last word.
    Append(Addition),
    InsertBefore(Words, Addition),
    InsertAfter(Words, Addition),
    Remove(Words),
    MoveToEnd(Words),
}

/// The words that spell one argument: one for `-lz`, two for `-l z`.
pub type Words = std::ops::Range<usize>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Addition {
    /// A word as it stands: a path, `-lNAME` or `-LDIR`, or a driver's own flag.
    Input(String),
    /// Words for the linker itself, which a compiler driver needs wrapped in `-Wl,`.
    Linker(Vec<String>),
}
