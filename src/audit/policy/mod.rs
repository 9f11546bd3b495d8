//! The release gate: config, allowances and baselines.
