//! The options that GNU ld and LLD take only for Windows.

use crate::model::{Machine, is_listed};
use crate::resolve::link::coff::options::{ImportLibrary, WindowsOptions};

const INERT: &str = "add-indirect appcontainer auto-image-base bind compat-implib dynamicbase \
    extra-pe-debug extra-pep-debug forceinteg guard-cf guard-longjmp high-entropy-va \
    insert-timestamp isolation large-address-aware long-section-names nxcompat reloc-section \
    runtime-pseudo-reloc runtime-pseudo-reloc-v1 runtime-pseudo-reloc-v2 seh support-old-code \
    tsaware wdmdriver";
const INERT_WITH_VALUE: &str = "base-file base_file file-alignment heap major-image-version \
    major-os-version major-subsystem-version minor-image-version minor-os-version \
    minor-subsystem-version output-def pdb section-alignment stack subsystem";

/// The machine of an emulation for Windows, as `-m` names it.
pub fn machine(emulation: &str) -> Option<Machine> {
    Some(match emulation {
        "i386pe" => Machine::X86,
        "i386pep" => Machine::X86_64,
        "arm64pe" => Machine::AARCH64,
        "thumb2pe" => Machine::ARM,
        _ => return None,
    })
}

pub fn takes_value(name: &str) -> bool {
    matches!(name, "out-implib" | "exclude-symbols" | "dll-search-prefix" | "delayload")
        || is_listed(INERT_WITH_VALUE, name)
}

/// False if there is no option of that name.
pub fn apply(options: &mut WindowsOptions, name: &str, value: String) -> bool {
    let (mingw, off) = (&mut options.mingw, name.starts_with("disable-"));
    match name {
        "out-implib" => options.import_library = ImportLibrary::At(value),
        "exclude-symbols" => options.directives.push(format!("-exclude-symbols:{value}")),
        "dll-search-prefix" => mingw.dll_prefix = Some(value),
        "delayload" => options.delay_loads.push(value.to_lowercase()),
        "enable-auto-import" | "disable-auto-import" => mingw.no_auto_import = off,
        "enable-stdcall-fixup" | "disable-stdcall-fixup" => mingw.no_stdcall_fixup = off,
        "export-all-symbols" => mingw.export_all = mingw.export_all.or(Some(true)),
        "exclude-all-symbols" => mingw.export_all = Some(false),
        "kill-at" => mingw.kill_at = true,
        "add-stdcall-alias" => mingw.stdcall_aliases = true,
        _ => {
            let bare = name.trim_start_matches("enable-").trim_start_matches("disable-");
            let bare = bare.trim_start_matches("no-");
            return takes_value(name) || is_listed(INERT, bare);
        }
    }
    true
}
