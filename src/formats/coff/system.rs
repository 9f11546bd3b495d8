//! The DLLs and libraries that come with Windows, Visual C++, MinGW or Python, known by name so
//! that a host without them does not call them missing.

use crate::model::coff::Supplier;
use crate::model::is_listed;
use regex::Regex;
use std::sync::LazyLock;

/// Windows takes these from its system folder, whatever lies beside the program.
const KNOWN_DLLS: &str = "advapi32 bcrypt clbcatq combase comdlg32 coml2 crypt32 difxapi gdi32 \
    gdiplus imagehlp imm32 kernel32 kernelbase msctf msvcrt normaliz nsi ntdll ole32 oleaut32 \
    psapi rpcrt4 sechost setupapi shcore shell32 shlwapi user32 wldap32 ws2_32";

const OTHER_SYSTEM_DLLS: &str = "aclui activeds advpack amsi apphelp audioses authz avicap32 \
    avifil32 avrt bcryptprimitives bluetoothapis bthprops cabinet cfgmgr32 cldapi clusapi \
    comctl32 compstui comsvcs coremessaging credui cryptbase cryptdll cryptnet cryptsp cryptui \
    cryptxml d2d1 d3d10 d3d10_1 d3d11 d3d12 d3d8 d3d9 d3dcompiler_47 davclnt dbgcore dbgeng \
    dbghelp dciman32 dcomp ddraw devobj dhcpcsvc dhcpcsvc6 dinput dinput8 directml dnsapi dpapi \
    dsound dsrole dsuiext dwmapi dwrite dxcore dxgi dxva2 esent evr faultrep fltlib fltmgr \
    fontsub fwpuclnt glu32 hal hhctrl hid hlink httpapi icm32 icmp icu icuin icuuc ieframe \
    iertutil iphlpapi irprops ksecdd ksuser ktmw32 loadperf logoncli lz32 magnification mapi32 \
    mf mfplat mfplay mfreadwrite mfsensorgroup mgmtapi mmdevapi mpr mprapi msacm32 msasn1 mscms \
    mscoree msdelta msdmo mshtml msi msimg32 mspatcha msvcp_win msvfw32 mswsock ncrypt ndis \
    netapi32 netio netutils newdev ninput ntdsapi ntoskrnl odbc32 odbccp32 oleacc oledlg \
    olepro32 opengl32 pdh powrprof prntvpt profapi propsys quartz qwave rasapi32 rasdlg resutils \
    rstrtmgr rtutils rtworkq samcli secur32 security sensapi sfc shdocvw shfolder slc snmpapi \
    srvcli sspicli sti sxs t2embed tapi32 tbs tdh traffic twinapi ucrtbase uiautomationcore \
    urlmon userenv usp10 uxtheme version virtdisk vssapi webauthn webservices websocket wer \
    wevtapi win32u winbio windowscodecs winhttp winhvplatform wininet winmm winscard winspool \
    winsqlite3 winsta wintrust winusb wkscli wlanapi wmvcore wsdapi wsock32 wtsapi32 xaudio2_8 \
    xaudio2_9 xinput1_4 xinput9_1_0 xmllite xolehlp xpsprint";

/// Libraries of the Windows SDK that no DLL is named after.
const SDK_LIBRARIES: &str = "comsupp comsuppw comsuppwd d3dcompiler delayimp dmoguids dxguid \
    htmlhelp mfuuid mincore onecore onecoreuap pathcch runtimeobject strmiids synchronization \
    taskschd uuid vfw32 wbemuuid windowsapp wmcodecdspuuid xinput";

const VISUAL_DLLS: &str = r"^((vcruntime|msvc[prm]|concrt|vccorlib|vcomp|vcamp|atl|mfcm?)\d+u?d?(_\w+)?|libomp140d?\.\w+|ucrtbased)\.dll$";
const VISUAL_LIBRARIES: &str = r"^(libcmt|libcpmt|msvcrt|msvcprt|oldnames|(lib)?(ucrt|vcruntime|concrt)|vcomp|legacy_stdio_\w+|atls)d?\d?$";
const PYTHON_DLLS: &str = r"^(lib)?(python|pypy)[23][\d.]*t?(_d|-c)?\.dll$";
const MINGW_DLLS: &str = r"^lib(stdc\+\+|gcc_s_\w+|winpthread|gomp|gfortran|quadmath|atomic|ssp|c\+\+|unwind)(-\d+)?\.dll$";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

/// A name that the loader maps to a system DLL. It is not a file. Names here are in lower case.
pub fn is_api_set(dll: &str) -> bool {
    dll.starts_with("api-ms-") || dll.starts_with("ext-ms-")
}

pub fn is_known_dll(dll: &str) -> bool {
    dll.strip_suffix(".dll").is_some_and(|stem| is_listed(KNOWN_DLLS, stem))
}

pub fn is_mingw_runtime(dll: &str) -> bool {
    static MINGW: LazyLock<Regex> = LazyLock::new(|| pattern(MINGW_DLLS));
    MINGW.is_match(dll)
}

fn is_system(stem: &str) -> bool {
    is_listed(KNOWN_DLLS, stem) || is_listed(OTHER_SYSTEM_DLLS, stem)
}

pub fn dll_supplier(dll: &str) -> Option<Supplier> {
    static VISUAL: LazyLock<Regex> = LazyLock::new(|| pattern(VISUAL_DLLS));
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| pattern(PYTHON_DLLS));
    let stem = dll.rsplit_once('.').map_or(dll, |(stem, _)| stem);
    match dll {
        _ if is_api_set(dll) || is_system(stem) => Some(Supplier::Windows),
        _ if VISUAL.is_match(dll) => Some(Supplier::Compiler),
        _ if PYTHON.is_match(dll) => Some(Supplier::Python),
        _ => None,
    }
}

/// For a static or import library, named without `.lib`.
pub fn library_supplier(stem: &str) -> Option<Supplier> {
    static VISUAL: LazyLock<Regex> = LazyLock::new(|| pattern(VISUAL_LIBRARIES));
    match stem {
        _ if VISUAL.is_match(stem) => Some(Supplier::Compiler),
        _ if is_listed(SDK_LIBRARIES, stem) => Some(Supplier::Windows),
        _ => dll_supplier(&format!("{stem}.dll")),
    }
}
