//! Demangling, the parts of a name, and patterns over names.
