//! Fuzzes the family of parsers that `PARSER` names. `run.sh` goes through them all.

#![no_main]

use std::sync::LazyLock;
use symaudit::fuzzing;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    fuzzing::stay_on_this_thread();
    let name = std::env::var("PARSER").unwrap_or_default();
    let family = fuzzing::FAMILIES.iter().find(|family| family.0 == name);
    family.expect("PARSER names a family in src/fuzzing.rs").1
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| PARSER(data));
