//! Telling the runtimes' names from a project's own, where the runtimes are not here to ask.

use super::spelling::plain;
use super::vocabulary::{C_LIBRARY, WINDOWS_API};
use crate::knowledge::c_library::is_mathematics;
use crate::model::coff::{Remark, RemarkKind, Supplier, pointee};
use crate::model::{Machine, Reason, Resolution, Unresolved, count, is_listed, list, text};
use crate::names::{Name, demangle};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Guess {
    From(Supplier),
    /// Shaped like that supplier's names, and not known to be one.
    Maybe(Supplier),
    Own,
}

/// Reserved names that belong to libraries which a build must link for itself.
const FOREIGN: &[&str] =
    &["__cuda", "__nv", "__fatbin", "__hip", "__kmpc", "__device_stub", "_gfortran"];
const NAMESPACES: &[&str] = &["std", "Concurrency", "type_info", "__cxxabiv1", "__gnu_cxx"];
const PREFIXES: &[&str] = &[
    "omp_",
    "_vcomp",
    "_aligned_",
    "_invalid_parameter",
    "_invoke_watson",
    "_purecall",
    "_fltused",
    "_tls_",
    "_errno",
    "_assert",
    "_wassert",
    "_alloca",
    "_chkstk",
    "_all",
    "_aull",
    "_ftol",
    "_except_handler",
    "_libm_",
    "_dclass",
    "_fdclass",
    "_ldclass",
    "_dtest",
    "_fdtest",
    "_dsign",
    "_fdsign",
    "_beginthread",
    "_endthread",
    "_initterm",
    "_onexit",
    "_load_config_used",
];

fn knows(list: &'static LazyLock<HashSet<&'static str>>, name: &str, endings: &[&[&str]]) -> bool {
    let mut stem = name;
    list.contains(name)
        || endings.iter().any(|choices| {
            stem = choices.iter().find_map(|ending| stem.strip_suffix(ending)).unwrap_or(stem);
            list.contains(stem)
        })
}

fn is_c_library(name: &str) -> bool {
    static C: LazyLock<HashSet<&str>> = LazyLock::new(|| C_LIBRARY.split(' ').collect());

    let standard = |name: &str| knows(&C, name, &[&["_s"]]) || is_mathematics(name.as_bytes());
    // Microsoft's own variants: `_wfopen_s`, `_stat64i32`, `_strtod_l`.
    let endings: &[&[&str]] = &[&["_l"], &["_s", "_nolock"], &["64i32", "i64", "64", "32"]];
    let variant = |name: &str| knows(&C, name, endings) || standard(name);
    match name.strip_prefix('_') {
        Some(name) => variant(name) || name.strip_prefix('w').is_some_and(variant),
        None => standard(name),
    }
}

fn is_windows_api(name: &str) -> bool {
    static API: LazyLock<HashSet<&str>> = LazyLock::new(|| WINDOWS_API.split(' ').collect());
    knows(&API, name, &[&["A", "W"], &["Ex"]])
}

fn guess(symbol: &[u8], machine: Machine) -> Guess {
    let imported = pointee(symbol).is_some();
    let bytes = plain(symbol, machine);
    let name = &*text(bytes);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match bytes {
        _ if starts(FOREIGN) => Guess::Own,
        [b'?', ..] | [b'_', b'Z', ..] if is_standard_cxx(bytes) => Guess::From(Supplier::Compiler),
        [b'?', ..] | [b'_', b'Z', ..] => Guess::Own,
        [b'P', b'y', b'A'..=b'Z' | b'_', ..] | [b'_', b'P', b'y', ..] => {
            Guess::From(Supplier::Python)
        }
        [b'_', b'_' | b'A'..=b'Z', ..] => Guess::From(Supplier::Compiler),
        _ if name.ends_with("CRTStartup") => Guess::From(Supplier::Compiler),
        _ if is_c_library(name) || starts(PREFIXES) => Guess::From(Supplier::Compiler),
        _ if is_windows_api(name) => Guess::From(Supplier::Windows),
        [b'_', ..] if imported => Guess::From(Supplier::Compiler),
        [b'_', ..] => Guess::Maybe(Supplier::Compiler),
        [b'A'..=b'Z', ..] if imported && !name.contains('_') => Guess::Maybe(Supplier::Windows),
        _ if starts(&["IID_", "CLSID_", "GUID_", "FOLDERID_"]) => Guess::Maybe(Supplier::Windows),
        _ => Guess::Own,
    }
}

fn is_standard_cxx(raw: &[u8]) -> bool {
    // `??_L` and its like are the compiler's helpers for arrays, and have no scope.
    let is_helper = matches!(
        raw,
        [b'?', b'?', b'_', _, b'@', b'Y', ..] | [b'?', b'?', b'_', b'_', _, b'@', b'Y', ..]
    );
    is_helper
        || Name::of(raw).is_some_and(|name| {
            let plain = name.plain();
            let first = plain.split("::").next().unwrap_or_default();
            NAMESPACES.contains(&first)
                || ["__", "operator new", "operator delete"].iter().any(|p| first.starts_with(p))
                || raw.starts_with(b"_ZTI") && raw.len() <= 7
        })
}

/// Sets aside the unresolved names that the `absent` suppliers' libraries would define. Those that
/// they only might define are a hole. `is_near` tells a name that the user's own files account for.
pub fn assume<'a>(
    resolution: &mut Resolution<'a>,
    absent: impl Fn(Supplier) -> bool,
    is_near: impl Fn(&[u8]) -> bool,
) {
    let mut guesses = HashMap::default();
    let mut doubts = Vec::new();
    for gap in std::mem::take(&mut resolution.unresolved) {
        let Unresolved { by, symbol } = gap;
        let machine = resolution.binary(by).platform.machine;
        match *guesses.entry(symbol.name).or_insert_with(|| guess(symbol.name, machine)) {
            Guess::From(supplier) if absent(supplier) => {
                let kind = RemarkKind::AssumedName(symbol.name);
                resolution.remarks.push(Remark { by: Some(by), kind, fatal: false });
            }
            Guess::Maybe(supplier) if absent(supplier) && !is_near(symbol.name) => doubts.push(gap),
            _ => resolution.unresolved.push(gap),
        }
    }
    let by_file = doubts.iter().chunk_by(|gap| resolution.binary(gap.by).path.clone());
    let holes = by_file.into_iter().map(|(path, gaps)| {
        let names = gaps.map(|gap| gap.symbol.name).unique().map(demangle).collect_vec();
        let what = format!(
            "needs {} that may be in the Windows SDK or the C runtime ({}), and those libraries \
             are not here; set LIB to their folders",
            count(names.len(), "name"),
            list(&names)
        );
        Reason::Unjudged(what).at(&path)
    });
    let holes = holes.collect_vec();
    drop(by_file);
    resolution.holes.extend(holes);
}

/// The names that link.exe and lld-link define themselves, without x86's underscore.
pub fn is_linker_defined(name: &[u8]) -> bool {
    const NAMES: &str = "__ImageBase __guard_fids_count __guard_fids_table __guard_flags \
        __guard_iat_count __guard_iat_table __guard_longjmp_count __guard_longjmp_table \
        __guard_eh_cont_count __guard_eh_cont_table __enclave_config __safe_se_handler_table \
        __safe_se_handler_count __volatile_metadata __AbsoluteZero";
    name.starts_with(b"__") && is_listed(NAMES, name)
}

/// The names that MinGW's linkers define, whatever number of underscores a machine puts first.
pub fn is_script_defined(name: &[u8]) -> bool {
    const NAMES: &str = "ImageBase image_base CTOR_LIST DTOR_LIST IAT_start IAT_end end etext \
        RUNTIME_PSEUDO_RELOC_LIST RUNTIME_PSEUDO_RELOC_LIST_END rt_psrelocs_start rt_psrelocs_end \
        rt_psrelocs_size bss_start bss_end data_start data_end tls_start tls_end dll \
        dll_characteristics file_alignment section_alignment loader_flags subsystem";
    let bare = text(name);
    let bare = bare.trim_matches('_');
    let starts = ["crt_x", "major_", "minor_", "size_of_"];
    is_linker_defined(
        name.strip_prefix(b"_").filter(|rest| rest.starts_with(b"__")).unwrap_or(name),
    ) || is_listed(NAMES, bare) && (name.starts_with(b"__") || matches!(bare, "end" | "etext"))
        || name.starts_with(b"__") && starts.iter().any(|start| bare.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runtime_names_are_told_from_a_projects_own() {
        let of = |name: &str| guess(name.as_bytes(), Machine::X86_64);
        for name in [
            "memcpy",
            "__imp_fopen_s",
            "cbrtf",
            "__imp_ccoshl",
            "_wstat64i32",
            "__CxxFrameHandler4",
            "??2@YAPEAX_K@Z",
            "??_7type_info@@6B@",
            "??_L@YAXPEAX_K1P6AX0@Z2@Z",
            "__imp_?_Xlength_error@std@@YAXPEBD@Z",
            "_ZNSt8ios_base4InitC1Ev",
            "_ZTVN10__cxxabiv117__class_type_infoE",
            "_ZTIi",
        ] {
            assert_eq!(of(name), Guess::From(Supplier::Compiler), "{name}");
        }
        assert_eq!(of("__imp_LoadLibraryExW"), Guess::From(Supplier::Windows));
        assert_eq!(guess(b"__imp__Sleep@4", Machine::X86), Guess::From(Supplier::Windows));
        assert_eq!(of("__imp_GetAnswer"), Guess::Maybe(Supplier::Windows));
        for name in ["helper", "__imp_deflate", "__cudaRegisterVar", "?f@a@@YAXVlocale@std@@@Z"] {
            assert_eq!(of(name), Guess::Own, "{name}");
        }
        assert_eq!(guess(b"_helper", Machine::X86), Guess::Own);
    }
}
