//! CMake's `WINDOWS_EXPORT_ALL_SYMBOLS`, whose `.def` file is written just before the link.

use crate::catalog::Catalog;
use crate::input::build::Step;
use crate::input::build::files::locate;
use crate::input::build::tool::msvc_option;
use crate::model::{Machine, Result, SymbolKind, is_object, text};
use itertools::Itertools;

/// What CMake leaves out: deleting destructors, constants and the compiler's own helpers.
const LEFT_OUT: &[&str] = &["??_G", "??_E", "??_C", "??_R", "__real", "__xmm", "__imp_", "__t2m"];

/// A link's words, with an `/EXPORT` for each name that the `.def` file will hold in its place.
pub fn spelled_out(catalog: &Catalog, step: &Step, words: &[String]) -> Result<Vec<String>> {
    let Some(generated) = &step.exports_all else { return Ok(words.to_vec()) };
    let is_generated = |word: &&String| {
        msvc_option(word, "def:").is_some_and(|file| locate(&step.folder, file) == *generated)
    };
    let mut exports = Vec::new();
    for file in words.iter().map(|word| locate(&step.folder, word)).filter(|file| is_object(file)) {
        let object = catalog.binary(&file)?;
        for symbol in object.definitions.all() {
            let name = text(symbol.name);
            if name.contains('.') || LEFT_OUT.iter().any(|start| name.starts_with(start)) {
                continue;
            }
            let is_decorated = object.platform.machine == Machine::X86 && !name.contains('@');
            let name = name.strip_prefix('_').filter(|_| is_decorated).unwrap_or(&name);
            let kind = if symbol.kind == SymbolKind::Function { "" } else { ",DATA" };
            exports.push(format!("/EXPORT:{name}{kind}"));
        }
    }
    let own = words.iter().filter(|word| !is_generated(word)).cloned();
    Ok(own.chain(exports.into_iter().unique()).collect())
}
