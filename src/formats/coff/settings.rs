//! The settings that objects must agree on to share a link.

use super::spelling::library_stem;
use crate::model::coff::Directive;
use crate::model::{Diagnostic, DiagnosticKind, Module, ModuleIndex, text};
use foldhash::HashMap;

/// The key under which a choice of C runtime through `/DEFAULTLIB` is compared.
pub const DEFAULT_RUNTIME: &[u8] = b"/DEFAULTLIB";
const RUNTIMES: [&str; 4] = ["libcmt", "libcmtd", "msvcrt", "msvcrtd"];

pub fn of<'m, 'a>(module: &'m Module<'a>) -> impl Iterator<Item = (&'a [u8], &'a [u8])> + 'm {
    module.directives().iter().filter_map(|directive| match *directive {
        Directive::FailIfMismatch { key, value } => Some((key, value)),
        Directive::DefaultLib(name) => {
            let stem = library_stem(&text(name));
            let runtime = RUNTIMES.iter().find(|&&runtime| runtime == stem)?;
            Some((DEFAULT_RUNTIME, runtime.as_bytes()))
        }
        _ => None,
    })
}

/// Each setting that differs from the first object's to state it. `ignores` tells a default
/// library that the link leaves out.
pub fn mismatches<'m, 'a: 'm>(
    modules: impl Iterator<Item = (ModuleIndex, &'m Module<'a>)>,
    ignores: impl Fn(&str) -> bool,
) -> Vec<Diagnostic<'a>> {
    let mut first = HashMap::default();
    let mut diagnostics = Vec::new();
    for (by, module) in modules {
        for (key, value) in of(module) {
            if key == DEFAULT_RUNTIME && ignores(&text(value)) {
                continue;
            }
            let (other, other_value) = *first.entry(key).or_insert((by, value));
            if other_value != value {
                let kind = DiagnosticKind::Mismatch { key, value, other, other_value };
                diagnostics.push(kind.about(by, key != DEFAULT_RUNTIME));
            }
        }
    }
    diagnostics
}
