//! `package-mismatch`: a package was built for another release or variant of one that it uses, or
//! two packages wrote the same file.

mod installed;
mod logged;
mod overwritten;

pub use installed::find;
pub use logged::guess;
pub use overwritten::overwritten_files;
