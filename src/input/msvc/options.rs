//! The options of link.exe and lld-link that change no resolution, and those that do and are not
//! modelled. One that is in neither list, nor read by `linker`, is refused: it might do anything.

use crate::model::is_listed;

const INERT: &str = "align aligncomm allowbind allowisolation appcontainer base brepro build-id \
    call-graph-ordering-file call-graph-profile-sort cetcompat cgthreads debugtype delay delaysign \
    demangle dependentloadflag driver dwodir dynamicbase editandcontinue emitpogophaseinfo \
    errorlimit errorreport fastfail fastgenprofile filealign fixed functionpadmin genprofile guard \
    guardsym heap highentropyva idlout ignoreidl ilk incremental inferasanlibs integritycheck \
    kernel keycontainer keyfile largeaddressaware linkrepro linkreprofullpathrsp linkreprotarget \
    lldltocache lldltocachepolicy lldmap lldsavetemps ltcg ltcgout manifest manifestdependency \
    manifestfile manifestinput manifestuac map mapinfo maxilksize merge midl mllvm natvis \
    nocoffgrpinfo noexp nologo novcfeature nxcompat order osversion pdb pdbaltpath pdbcompress \
    pdbpagesize pdbsourcepath pdbstream pdbstripped pdbtype pgd print-symbol-order profile release \
    reproduce safeseh section sourcelink stack stub summary swaprun threads throwingnew time \
    timestamp tlbid tlbout tsaware useprofile verbose version winmd winmdfile diasdkdir \
    lto-* thinlto-* -color-diagnostics* -no-color-diagnostics* -time-trace* -rsp-quoting=windows \
    experimental*";

const UNMODELLED: &str = "assemblymodule noassembly clrimagetype lldmingw vfsoverlay wrap \
    auto-import defarm64native stdcall-fixup";

pub fn is_inert(name: &str) -> bool {
    is_listed(INERT, name)
}

pub fn is_unmodelled(name: &str) -> bool {
    is_listed(UNMODELLED, name)
}
