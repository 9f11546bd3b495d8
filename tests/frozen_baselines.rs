//! Version 1 baselines hold some of the first release's sentences as keys. They must go on matching,
//! however the reports are reworded. That release wrote the samples, which are never rewritten.

mod common;

use common::{Dir, have, testdata};

const LIBRARY: &str = "echo 'int f(void) { return 0; }' > f.c; gcc -shared -fPIC f.c -o libf.so";

#[track_caller]
fn still_matches(sample: &str, dir: &Dir, command: &str) {
    let baseline = testdata("gate/formats/sentences").join(sample).with_extension("json");
    assert!(!dir.audit(command).findings().is_empty(), "{command} finds nothing");
    dir.write("baseline.json", std::fs::read(baseline).unwrap());
    let gated = dir.audit(&format!("{command} --baseline baseline.json"));
    assert!(gated.expect(0, &[]).json["suppressed"]["baselined"] != 0);
}

#[test]
fn the_gates_own_sentences() {
    let dir = Dir::new();
    dir.sh(LIBRARY);
    still_matches("no-gpu-code", &dir, "check libf.so --require-arch sm_90");
    still_matches("misspelt-ceiling", &dir, "check libf.so --ceiling GLIBX_2.17");
}

#[test]
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
fn a_system_with_no_c_library() {
    let dir = Dir::new();
    dir.sh(&format!("{LIBRARY} -nostdlib -Wl,--no-as-needed -lc; mkdir root"));
    still_matches("no-c-library", &dir, "check libf.so --sysroot root");
}

#[test]
fn lost_gpu_targets() {
    if have(&["nvcc"]) {
        let dir = Dir::new();
        dir.write("k.cu", "__global__ void k(int *p) { *p = 1; }").sh("mkdir old new
            nvcc -c k.cu -o old/k.o -arch=sm_80; nvcc -c k.cu -o new/k.o -gencode arch=compute_90,code=sm_90");
        still_matches("lost-gpu-targets", &dir, "diff old new");
    }
}

#[test]
fn what_a_log_states() {
    for (sample, log) in [
        (
            "some-dll",
            "ImportError: DLL load failed while importing _C: The specified module could not be found.",
        ),
        ("some-dll-by-status", "The program exited with code 0xc0000135."),
        (
            "some-function",
            "ImportError: DLL load failed while importing _C: The specified procedure could not be found.",
        ),
        (
            "other-machines",
            "ld: a.o is incompatible with elf64-x86-64\nld: lib/b.o is incompatible with elf64-x86-64",
        ),
        (
            "other-machine-unnamed",
            "ImportError: DLL load failed: %1 is not a valid Win32 application.",
        ),
        ("compiler", "main.c:3:1: error: expected ';' before '}' token"),
        (
            "absent-version",
            "./app: /lib/libc.so.6: version `GLIBC_2.38' not found (required by ./app)",
        ),
        (
            "absent-library",
            "./app: error while loading shared libraries: libz.so.1: cannot open shared object file",
        ),
    ] {
        still_matches(sample, Dir::new().write("log", log), "explain log");
    }
}
