//! Fuzzes the family of parsers that `PARSER` names. `run.sh` goes through them all.

#![no_main]

use std::sync::LazyLock;
use symaudit::fuzzing;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("binary") => fuzzing::binary,
    Ok("script") => fuzzing::script,
    Ok("name") => fuzzing::name,
    Ok("arguments") => fuzzing::arguments,
    Ok("log") => fuzzing::log,
    Ok("project") => fuzzing::project,
    _ => panic!("set PARSER to binary, script, name, arguments, log or project"),
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| PARSER(data));
