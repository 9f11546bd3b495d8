//! The options of GNU ld, gold, LLD and mold that change no resolution, and those that do and are
//! not modelled. One that is in neither list, nor read by `gnu`, is refused: it might do anything.

use crate::model::is_listed;

pub enum Unread {
    Inert,
    /// Inert, with its value in the next word unless it is attached.
    InertWithValue,
    Unmodelled,
}

const UNMODELLED: &str = "just-symbols undefined-glob remap-inputs remap-inputs-file mri-script c \
    auxiliary f filter F default-symver default-imported-symver retain-symbols-file chroot in-implib \
    weak-unresolved-symbols fortran-common task-link version-exports-section default-script dT \
    incremental incremental-update Y";

const INERT_WITH_VALUE: &str = "A G Map O P Tbss Tdata Tldata-segment Trodata-segment Ttext Ttext-segment a y \
    android-memtag-mode architecture assert audit call-graph-ordering-file compress-debug-sections \
    compress-sections ctf-share-types depaudit dependency-file error-handling-script error-limit gpsize \
    hash-bucket-empty-fraction hash-size hash-style icf icf-iterations image-base keep-unique load-pass-plugin \
    max-cache-size mllvm oformat optimize plugin-opt reproduce rosegment-gap \
    rsp-quoting section-ordering-file section-start spare-dynamic-tags spare-program-headers \
    split-stack-adjust-size stub-group-size symbol-ordering-file target2 thread-count thread-count-final \
    thread-count-initial thread-count-middle trace-symbol why-extract fuse-ld filler physical-image-base";

const INERT: &str = "Bgroup Bno-symbolic EB EL M N Qy S V X d dc dp g n q s t v w x accept-unknown-input-arch \
    apply-dynamic-relocs be8 check-sections color-diagnostics cref ctf-variables ctors-in-init-array \
    debug-names define-common demangle dependent-libraries detach detect-odr-violations dynamic-list-data \
    dynamic-list-cpp-new dynamic-list-cpp-typeinfo eh-frame-hdr embedded-relocs emit-relocs emit-stub-syms \
    enable-linker-version execute-only fat-lto-objects force-group-allocation fork gdb-index \
    gnu-unique keep-files-mapped keep-memory ld-generated-unwind-info long-plt map-whole-files \
    merge-exidx-entries mmap-output-file nmagic omagic optimize-bb-jumps orphan-handling package-metadata \
    pcrel-optimize perf pic-executable pic-veneer pie posix-fallocate power10-stubs preread-archive-symbols \
    quick-exit reduce-memory-overheads relax relax-gp repro reverse-sections rosegment save-temps secure-plt \
    separate-debug-file shuffle-sections sort-common sort-section split-by-file split-by-reloc stats \
    target1-abs target1-rel text-reorder threads tls-get-addr-optimize tls-optimize toc-optimize toc-sort \
    trace traditional-format unique use-android-relr-tags verbose vs-diagnostics warnings dynamic-linker \
    enum-size-warning wchar-size-warning error-execstack error-rwx-segments zero-to-bss \
    Bsymbolic* android-memtag* build-id* call-graph* discard-* fix-* flto* fno-lto ignore-data-* ignore-function-* lto-* \
    opt-remarks* plt-* print-* strip-* thinlto-* time-trace* warn-*";

/// `name` is without its dashes and its `=value`.
pub fn classify(name: &str) -> Option<Unread> {
    match name.strip_prefix("no-") {
        Some(name) => {
            let is_known =
                [INERT, INERT_WITH_VALUE, UNMODELLED].iter().any(|list| is_listed(list, name));
            is_known.then_some(Unread::Inert)
        }
        None if is_listed(UNMODELLED, name) => Some(Unread::Unmodelled),
        None if is_listed(INERT_WITH_VALUE, name) => Some(Unread::InertWithValue),
        None => is_listed(INERT, name).then_some(Unread::Inert),
    }
}
