//! Where in an object a reference stands.
