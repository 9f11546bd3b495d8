//! The names that ELF linkers define themselves.

/// Defined by all four linkers.
const COMMON: &str = "_GLOBAL_OFFSET_TABLE_ _DYNAMIC __ehdr_start __executable_start __bss_start \
    _edata edata _end end _etext etext __init_array_start __init_array_end __fini_array_start \
    __fini_array_end __preinit_array_start __preinit_array_end __rela_iplt_start __rela_iplt_end \
    __rel_iplt_start __rel_iplt_end _TLS_MODULE_BASE_ __etext __GNU_EH_FRAME_HDR \
    _PROCEDURE_LINKAGE_TABLE_ __tdata_start";

/// Defined on some machines only: ARM, MIPS, PowerPC and RISC-V.
const PER_MACHINE: &str = "__exidx_start __exidx_end __bss_start__ __bss_end__ _bss_end__ __end__ \
    __data_start _gp _gp_disp __gnu_local_gp _fbss _fdata _ftext __RLD_MAP .TOC. _SDA_BASE_ \
    _SDA2_BASE_ __global_pointer$";

/// 64-bit PowerPC's linkers write these routines as they are called.
const PREFIXES: &[&str] = &["_savegpr", "_restgpr", "_savefpr", "_restfpr", "_savevr_", "_restvr_"];

pub fn is_linker_defined(name: &[u8]) -> bool {
    let listed = |list: &str| list.split(' ').any(|known| known.as_bytes() == name);
    name.len() < 32
        && (listed(COMMON)
            || listed(PER_MACHINE)
            || PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes())))
}

/// The section whose bound `__start_NAME` or `__stop_NAME` is.
pub fn bounded_section(name: &[u8]) -> Option<&[u8]> {
    name.strip_prefix(b"__start_").or_else(|| name.strip_prefix(b"__stop_"))
}
