//! The names that ELF linkers define themselves.

use crate::model::is_listed;
use crate::resolve::link::plan::Linker;

/// Defined by all four linkers, whatever the script.
const ALWAYS: &str = "_GLOBAL_OFFSET_TABLE_ _DYNAMIC __ehdr_start _TLS_MODULE_BASE_";

/// In GNU ld these come from its own script, and so go when another replaces it.
const TABLES: &str = "__executable_start __init_array_start __init_array_end __fini_array_start \
    __fini_array_end __preinit_array_start __preinit_array_end __rela_iplt_start __rela_iplt_end \
    __rel_iplt_start __rel_iplt_end";

/// The same, and LLD too leaves them to a script.
const BOUNDS: &str = "__bss_start _edata edata _end end _etext etext";

/// Defined on some machines only: ARM, MIPS, PowerPC and RISC-V.
const PER_MACHINE: &str = "__exidx_start __exidx_end __bss_start__ __bss_end__ _bss_end__ __end__ \
    __data_start _gp _gp_disp __gnu_local_gp _fbss _fdata _ftext __RLD_MAP .TOC. _SDA_BASE_ \
    _SDA2_BASE_ __global_pointer$";

/// 64-bit PowerPC's linkers write these routines as they are called.
const ON_DEMAND: &str = "_savegpr* _restgpr* _savefpr* _restfpr* _savevr_* _restvr_*";

pub fn is_defined_by(name: &[u8], linker: Linker, has_own_script: bool) -> bool {
    let lists: &[&str] = match (linker, has_own_script) {
        (Linker::Bfd, true) => &[],
        (Linker::Bfd, false) => &[TABLES, BOUNDS, "__etext __tdata_start"],
        (Linker::Gold, _) => &[TABLES, BOUNDS, "__etext __stack"],
        (Linker::Lld, true) => &[TABLES, "__dso_handle"],
        (Linker::Lld, false) => &[TABLES, BOUNDS, "__dso_handle"],
        _ => &[TABLES, BOUNDS, "__dso_handle __GNU_EH_FRAME_HDR _PROCEDURE_LINKAGE_TABLE_"],
    };
    let mut lists = [ALWAYS, PER_MACHINE, ON_DEMAND].iter().chain(lists);
    // All are short, which rules out most C++ names at once.
    name.len() < 32 && lists.any(|list| is_listed(list, name))
}

/// Whether any of the linkers defines it.
pub fn is_linker_defined(name: &[u8]) -> bool {
    Linker::ELF.iter().any(|&linker| is_defined_by(name, linker, false))
}

/// The section whose bound `__start_NAME` or `__stop_NAME` is.
pub fn bounded_section(name: &[u8]) -> Option<&[u8]> {
    name.strip_prefix(b"__start_").or_else(|| name.strip_prefix(b"__stop_"))
}
