//! The readers, held to llvm-nm and goblin, and given damaged files.

use crate::common::{Dir, have, string};
use crate::tools::{MINGW, MSVC};
use std::collections::BTreeSet;

const SOURCE: &str = "#pragma comment(lib, \"other\")
    __declspec(dllimport) int imported(int); int __stdcall plain(int);
    __declspec(selectany) int repeated = 1; int common; static int own(void) { return 0; }
    __declspec(dllexport) int data = 1;
    __declspec(dllexport) int __fastcall exported(int a) { return imported(a) + plain(a) + own(); }";

/// What symaudit lists for a file: the defined names, and the undefined ones.
fn ours(dir: &Dir, file: &str) -> [BTreeSet<String>; 2] {
    let audit = dir.audit(&format!("find '*' {file}"));
    let matches = audit.json["matches"].as_array().unwrap();
    ["defined", "undefined"].map(|state| {
        matches.iter().filter(|m| m["state"] == state).map(|m| string(&m["name"]).into()).collect()
    })
}

fn samples() -> Dir {
    let dir = Dir::new();
    dir.write("a.c", SOURCE);
    dir.write("b.def", "LIBRARY b.dll\nEXPORTS\nimported @4 NONAME\nplain\nvalue DATA\n");
    dir.sh("for arch in i686 aarch64 x86_64; do
            clang --target=$arch-pc-windows-msvc -w -fcommon -c a.c -o $arch.obj
        done
        x86_64-w64-mingw32-gcc -w -c -Wa,-mbig-obj a.c -o big.o
        llvm-dlltool -m i386:x86-64 -d b.def -l short.lib
        x86_64-w64-mingw32-dlltool -d b.def -l long.a
        llvm-lib x86_64.obj /out:static.lib
        lld-link /dll /noentry /nodefaultlib x86_64.obj short.lib /out:a.dll /export:away=b.plain
        x86_64-w64-mingw32-gcc -shared big.o long.a -o gnu.dll");
    dir
}

#[test]
fn objects_and_libraries_list_what_llvm_nm_lists() {
    if !have(MSVC) || !have(MINGW) {
        return;
    }
    let dir = samples();
    for file in
        ["i686.obj", "x86_64.obj", "aarch64.obj", "big.o", "short.lib", "long.a", "static.lib"]
    {
        let theirs = ["--defined-only", "--undefined-only"].map(|which| {
            let listing = dir.sh(&format!("llvm-nm -g -j {which} {file}"));
            listing
                .lines()
                .filter(|l| !l.is_empty() && !l.ends_with(':'))
                .map(String::from)
                .collect()
        });
        assert_eq!(ours(&dir, file), theirs, "{file}");
    }
}

#[test]
fn images_list_what_goblin_lists() {
    if !have(MSVC) || !have(MINGW) {
        return;
    }
    let dir = samples();
    for file in ["a.dll", "gnu.dll"] {
        let bytes = dir.read(file);
        let image = goblin::pe::PE::parse(&bytes).unwrap();
        let exports = image.exports.iter().map(|export| export.name.unwrap().to_owned()).collect();
        let imports =
            image.imports.iter().map(|import| import.name.replace("ORDINAL ", "#")).collect();
        assert_eq!(ours(&dir, file), [exports, imports], "{file}");
    }
}

#[test]
fn data_files_are_not_taken_for_objects() {
    let dir = Dir::new();
    let mut rng = fastrand::Rng::with_seed(1);
    let starts: [&[u8]; 6] =
        [b"\x64\x86", b"\x4c\x01", b"\x64\xaa", b"\0\0", b"MZ", b"\0\0\xff\xff"];
    for n in 0..600 {
        // Zeros and small numbers, as in tables of integers.
        let byte =
            |rng: &mut fastrand::Rng| if n % 4 > 0 && rng.u8(..4) > 0 { 0 } else { rng.u8(..) };
        let rest: Vec<u8> = (0..rng.usize(..400)).map(|_| byte(&mut rng)).collect();
        dir.write(&format!("data/{n}"), [starts[n % 6], &rest].concat());
    }
    let audit = dir.audit("check data");
    assert_eq!(audit.json["not_audited"].as_array().unwrap().len(), 1, "{:#}", audit.json);
    assert_eq!(audit.json["not_audited"][0]["reason"], "holds no binary");
}

#[test]
fn a_file_that_is_cut_short_is_a_hole_even_in_a_folder() {
    if !have(MSVC) || !have(MINGW) {
        return;
    }
    let dir = samples();
    for file in ["a.dll", "x86_64.obj", "big.o"] {
        let bytes = dir.read(file);
        dir.write("cut/file", &bytes[..bytes.len() / 2]);
        let audit = dir.audit("check cut");
        assert!(
            string(&audit.expect(2, &[]).json["not_audited"][0]["reason"]).contains("cut short")
        );
    }
}

#[test]
fn damaged_files_never_crash() {
    if !have(MSVC) || !have(MINGW) {
        return;
    }
    let dir = samples();
    let mut rng = fastrand::Rng::with_seed(2);
    dir.write(
        "a.rsp",
        "/dll /noentry \"/def:b.def\" /export:a=b,@3,NONAME /alternatename:x=y x86_64.obj",
    );
    let mut damage = |file: &str, name: &str| {
        let mut bytes = dir.read(file);
        for _ in 0..rng.usize(1..6) {
            let at = rng.usize(..bytes.len());
            bytes[at] = *rng
                .choice(&[0, 0xff, 0x80, b'"', b'=', b'@', bytes[at] ^ 1, bytes[at] ^ 0x40])
                .unwrap();
        }
        dir.write(name, bytes);
    };
    let survives = |command: &str| {
        let run = dir.symaudit(command);
        assert!(
            (0..=2).contains(&run.code) && !run.stderr.contains("panicked"),
            "{command}: {run:?}"
        );
    };
    for file in ["a.dll", "i686.obj", "x86_64.obj", "big.o", "short.lib", "long.a"] {
        (0..300).for_each(|n| damage(file, &format!("damaged/{n}")));
        survives("check damaged");
        survives("find '*' damaged");
    }
    for _ in 0..25 {
        for file in ["x86_64.obj", "short.lib", "b.def", "a.rsp"] {
            damage(file, &format!("bad-{file}"));
        }
        survives(
            "link -- lld-link /dll /noentry /nodefaultlib /force bad-x86_64.obj bad-short.lib",
        );
        survives("link -- link.exe /dll x86_64.obj /def:bad-b.def");
        survives("link -- link.exe @bad-a.rsp");
    }
}

/// Only MSVC writes a `/GL` object, so this one is just its header, in a real library's index.
#[test]
fn what_a_gl_object_needs_is_said_to_be_unknown() {
    if !have(MSVC) {
        return;
    }
    let dir = Dir::new();
    dir.write("main.c", "int add(int, int); int main(void) { return add(1, -1); }");
    dir.write("calc.c", "int add(int a, int b) { return a + b; }");
    dir.sh("clang-cl /c /Zl *.c; llvm-lib calc.obj");
    let (object, mut library) = (dir.read("calc.obj"), dir.read("calc.lib"));
    let header = b"\0\0\xff\xff\x01\0\x64\x86\0\0\0\0\x38\xfe\xb3\x0c\xa5\xd9\xab\x4d\xac\x9b\xd6\xb6\x22\x26\x53\xc2";
    let at = library.windows(object.len()).position(|window| window == object).unwrap();
    library[at..at + header.len()].copy_from_slice(header);
    dir.write("calc.lib", &library).write("calc.obj", &library[at..]);

    dir.audit("check main.obj --with calc.lib").expect(0, &[]);
    for command in [
        "check main.obj calc.lib",
        "check main.obj calc.obj",
        "link -- link.exe /entry:main main.obj calc.lib",
    ] {
        let audit = dir.audit(command);
        assert!(string(&audit.expect(2, &[]).json["not_audited"][0]["reason"]).contains("/GL"));
    }
    let command = "lld-link /entry:main main.obj calc.lib";
    assert!(dir.try_sh(command).stderr.contains("/GL"));
    assert_eq!(dir.audit(&format!("link -- {command}")).headlines(), ["error[wrong-platform]"]);
}
