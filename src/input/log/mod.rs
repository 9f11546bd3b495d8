//! The failures in a build log.
