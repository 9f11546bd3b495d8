//! `templates`
