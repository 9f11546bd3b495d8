//! `symaudit gpu`, against cuobjdump and on fat binaries made here.

mod common;

use common::{Dir, have, string};
use itertools::Itertools;
use serde_json::{Value, json};

const ERROR: &str = "error[gpu-arch]";

/// Assembly for one fat binary with these targets.
fn fatbin(section: &str, targets: &str) -> String {
    let entry = |target: &str| {
        let (kind, number) = target.split_once('_').unwrap();
        let (kind, sm) = (if kind == "sm" { 2 } else { 1 }, number.trim_end_matches('a'));
        let flags = if number.ends_with('a') { 0x10_0011 } else { 0x11 };
        format!(
            ".short {kind}, 0x101\n.long 64\n.quad 8\n.long 0, 0, 0, {sm}, 0, 0\n.quad {flags}, 0, 0, 1\n"
        )
    };
    let entries = targets.split(' ').map(entry).collect_vec();
    let header = format!(".long 0xBA55ED50\n.short 1, 16\n.quad {}", 72 * entries.len());
    format!(".section {section},\"a\"\n.balign 64\n{header}\n{}", entries.concat())
}

fn object(dir: &Dir, name: &str, targets: &str) {
    dir.write("code.s", fatbin(".nv_fatbin", targets))
        .sh(&format!("gcc -c -Wa,--noexecstack code.s -o {name}"));
}

#[test]
fn each_fat_binary_is_judged_not_the_file() {
    let dir = Dir::new();
    object(&dir, "good.o", "sm_80 sm_90");
    object(&dir, "stale.o", "sm_80");
    object(&dir, "jit.o", "sm_70 compute_70");
    object(&dir, "tuned.o", "sm_100a");
    dir.sh("gcc -shared good.o stale.o jit.o tuned.o -o lib.so; ar rc lib.a good.o stale.o jit.o tuned.o");
    for file in ["lib.so", "lib.a"] {
        let audit = dir.audit(&format!("gpu {file} --require-arch sm_90"));
        audit.expect(1, &[ERROR, "warning[gpu-arch]", "note[gpu-arch]"]);
        assert!(string(&audit.findings()[0]["summary"]).starts_with("1 of 4 fat binaries"));
        let cubins = json!({"sm_70": 1, "sm_80": 2, "sm_90": 1, "sm_100a": 1});
        assert_eq!(
            audit.json["gpu"],
            json!([{"file": file, "cubins": cubins, "ptx": {"compute_70": 1}}])
        );
        dir.audit(&format!("gpu {file}")).expect(0, &[]);
    }
    assert!(
        dir.symaudit("gpu lib.a --require-arch 9.0").stdout.contains("1 in lib.a(stale.o): sm_80")
    );
    assert!(dir.audit("check lib.so --require-arch sm_90").headlines().contains(&ERROR.into()));
    assert_eq!(dir.symaudit("gpu lib.so --require-arch hopper").code, 2);
}

#[test]
fn an_input_with_no_gpu_code_fails_even_with_cudart() {
    let dir = Dir::new();
    object(&dir, "code.o", "sm_90");
    dir.write("rt.c", "int cudaMalloc() { return 0; }")
        .write("cpu.c", "int cudaMalloc(); int f() { return cudaMalloc(); }")
        .sh("mkdir out; gcc -shared -fPIC rt.c -Wl,-soname,libcudart.so.12 -o rt.so
         gcc -shared -fPIC cpu.c rt.so -o out/libcpu.so; gcc -shared code.o -o out/libgpu.so");
    let audit = dir.audit("gpu out/libgpu.so out/libcpu.so --require-arch sm_90");
    assert!(string(&audit.expect(1, &[ERROR]).findings()[0]["why"][0]).contains("libcudart.so.12"));
    dir.audit("gpu out ./out/libgpu.so --require-arch sm_90").expect(0, &[]);
    dir.audit("gpu out/libcpu.so").expect(0, &[]);
    dir.write("symaudit.toml", "inputs = 'out/*.so'\nrequire-arch = 'sm_90'")
        .audit("gpu")
        .expect(0, &[]);
    dir.write("symaudit.toml", "[[rule]]\nfile = 'lib*.so'\nrequire-arch = 'sm_90'")
        .audit("gpu out")
        .expect(1, &[ERROR]);
}

#[test]
fn relocatable_code_counts_only_until_it_is_linked() {
    let dir = Dir::new();
    dir.write("code.s", fatbin("__nv_relfatbin", "sm_90"));
    dir.sh("gcc -c -Wa,--noexecstack code.s; gcc -shared code.o -o lib.so");
    let audit = dir.audit("gpu code.o --require-arch sm_90");
    let listed = json!({"file": "code.o", "cubins": {}, "ptx": {}, "relocatable": {"sm_90": 1}});
    assert_eq!(audit.expect(0, &[]).json["gpu"][0], listed);
    dir.audit("gpu lib.so --require-arch sm_90").expect(1, &[ERROR]);
}

#[test]
fn damage_is_a_hole_and_stripped_headers_are_not() {
    let dir = Dir::new();
    object(&dir, "code.o", "sm_90");
    dir.write("cut.s", fatbin(".nv_fatbin", "sm_90").replace(".quad 72", ".quad 7200"));
    dir.sh("gcc -c cut.s; gcc -shared code.o -o lib.so");
    let run = dir.symaudit("gpu cut.o --require-arch sm_90");
    assert!(run.code == 2 && run.stderr.contains("cut.o: is damaged"), "{run:?}");
    assert!(!run.stdout.contains("no GPU code at all"), "{run:?}");
    let mut bare = dir.read("lib.so");
    bare[0x28..0x30].fill(0);
    bare[0x3c..0x40].fill(0);
    assert_eq!(
        dir.write("bare.so", bare).audit("gpu bare.so").json["gpu"][0]["cubins"]["sm_90"],
        1
    );
}

#[test]
fn windows_objects_and_dlls_are_read() {
    if !have(&["x86_64-w64-mingw32-gcc"]) {
        return;
    }
    let dir = Dir::new();
    dir.write("code.s", fatbin(".nv_fatbin", "sm_86 compute_86"));
    dir.sh("x86_64-w64-mingw32-gcc -c code.s -o code.obj; x86_64-w64-mingw32-gcc -shared -s code.obj -o code.dll");
    for file in ["code.obj", "code.dll"] {
        let audit = dir.audit(&format!("gpu {file} --require-arch sm_80"));
        assert_eq!(audit.expect(1, &[ERROR]).json["gpu"][0]["cubins"], json!({"sm_86": 1}));
    }
}

#[test]
fn a_lost_card_shows_in_a_diff() {
    let dir = Dir::new();
    object(&dir, "old.o", "sm_70 sm_80 sm_86 compute_86");
    for (targets, headline, says) in [
        ("sm_80 sm_86 compute_86", "warning", "no longer runs on sm_70"),
        ("sm_70 sm_80 sm_86", "warning", "no longer runs on later cards"),
        ("sm_70 sm_80 compute_86", "note", "lost sm_86, but runs on the same cards"),
        ("sm_70 compute_70", "note", "now runs on sm_80 and sm_86 only through PTX"),
    ] {
        object(&dir, "new.o", targets);
        let audit = dir.audit("diff old.o new.o");
        let finding = &audit.expect(0, &[&format!("{headline}[gpu-arch]")]).findings()[0];
        assert_eq!(finding["summary"], format!("new.o {says}"));
    }
    dir.write("none.c", "").sh("gcc -c none.c");
    dir.audit("diff old.o none.o").expect(1, &[ERROR]);
    dir.audit("diff none.o old.o").expect(0, &[]);
}

#[test]
fn the_counts_are_cuobjdumps() {
    if !have(&["nvcc", "cuobjdump"]) {
        return;
    }
    let dir = Dir::new();
    dir.write("a.cu", "__global__ void fill(int *p) { *p = 1; }").sh(
        "nvcc -shared -Xcompiler -fPIC -cudart none a.cu -o lib.so -Xfatbin -compress-all \
         -gencode arch=compute_80,code=[sm_80,sm_86,compute_80] -gencode arch=compute_90a,code=sm_90a",
    );
    let listed = |flag: &str, prefix: &str| -> Value {
        let listing = dir.sh(&format!("cuobjdump {flag} lib.so"));
        let targets =
            listing.lines().map(|line| line.rsplit('.').nth(1).unwrap().replace("sm", prefix));
        json!(targets.counts())
    };
    let file = &dir.audit("gpu lib.so").json["gpu"][0];
    assert_eq!(
        (&file["cubins"], &file["ptx"]),
        (&listed("-lelf", "sm"), &listed("-lptx", "compute"))
    );
}

#[test]
fn host_code_that_nvcc_compiled_is_no_gpu_code() {
    if !have(&["nvcc"]) {
        return;
    }
    let dir = Dir::new();
    dir.write("host.cu", "int f() { return 1; }");
    for mode in ["speed", "size"] {
        dir.sh(&format!(
            "nvcc -c -arch=sm_90 -Xfatbin -compress-all --compress-mode={mode} host.cu"
        ));
        let audit = dir.audit("gpu host.o --require-arch sm_90");
        assert_eq!(audit.expect(1, &[ERROR]).json["gpu"][0]["cubins"]["sm_90"], 1);
    }
}
