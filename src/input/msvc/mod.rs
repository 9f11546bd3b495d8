//! The command lines of link.exe and lld-link.
