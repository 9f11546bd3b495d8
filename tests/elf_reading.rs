//! Holds the ELF reader to two independent ones: goblin and nm.

mod common;

use common::{Dir, have, string};
use goblin::elf::{Elf, section_header::SHN_UNDEF, sym};
use std::collections::BTreeSet;

/// One of each kind of symbol.
const SOURCE: &str = r#"
extern int wanted(void), wanted_data;
extern __attribute__((weak)) int maybe(void);
int plain(void) { return wanted() + wanted_data + (maybe ? maybe() : 0); }
__attribute__((weak)) int weak(void) { return 1; }
__attribute__((visibility("hidden"))) int hidden(void) { return 2; }
__attribute__((visibility("protected"))) int protected_one(void) { return 3; }
static int private(void) { return 4; }
static void* choose(void) { return private; }
int indirect(void) __attribute__((ifunc("choose")));
__thread int per_thread = 5;
int tentative;
"#;

type Symbols = BTreeSet<(String, bool)>;

/// The global names, each with whether it is defined.
fn ours(dir: &Dir, file: &str) -> Symbols {
    let audit = dir.audit(&format!("find '*' {file}"));
    let matches = audit.json["matches"].as_array().unwrap_or_else(|| panic!("{:#}", audit.json));
    let entry = |m: &serde_json::Value| (string(&m["name"]).to_owned(), m["state"] != "undefined");
    matches.iter().filter(|m| m["state"] != "local").map(entry).collect()
}

fn by_goblin(bytes: &[u8]) -> Symbols {
    let elf = Elf::parse(bytes).unwrap();
    let (table, strings) = if elf.dynamic.is_some() {
        (&elf.dynsyms, &elf.dynstrtab)
    } else {
        (&elf.syms, &elf.strtab)
    };
    let globals = table.iter().filter(|symbol| symbol.st_bind() != sym::STB_LOCAL);
    globals.map(|s| (strings[s.st_name].to_owned(), s.st_shndx != SHN_UNDEF as usize)).collect()
}

fn by_nm(dir: &Dir, command: &str) -> Symbols {
    let entry = |line: &str| {
        let mut fields = line.split(' ');
        let (name, kind) = (fields.next()?.split('@').next()?, fields.next()?);
        Some((name.to_owned(), !matches!(kind, "U" | "w" | "v")))
    };
    dir.sh(&format!("{command} -gP")).lines().filter_map(entry).collect()
}

/// `find` calls an object's hidden definition local, which the others do not.
fn without_hidden(mut symbols: Symbols) -> Symbols {
    symbols.retain(|(name, _)| name != "hidden" && !name.starts_with("__x86.get_pc_thunk"));
    symbols
}

#[track_caller]
fn assert_same(ours: Symbols, theirs: Symbols, what: &str) {
    assert!(theirs.len() >= 6, "{what}: {theirs:?}");
    assert_eq!(without_hidden(ours), without_hidden(theirs), "{what}");
}

#[test]
fn every_width_and_byte_order_reads_as_in_goblin_and_nm() {
    let compilers = ["gcc", "i686-linux-gnu-gcc", "aarch64-linux-gnu-gcc", "powerpc-linux-gnu-gcc"];
    for cc in compilers.into_iter().filter(|cc| have(&[cc])) {
        let dir = Dir::new();
        dir.write("a.c", SOURCE).write("a.map", "V1 { plain; }; V2 { weak; } V1;");
        dir.sh(&format!(
            "{cc} -fPIC -fcommon -c a.c
             {cc} -shared -nostdlib a.o -o gnu.so -Wl,--hash-style=gnu,--version-script=a.map
             {cc} -shared -nostdlib a.o -o sysv.so -Wl,--hash-style=sysv -s"
        ));
        let nm = cc.replace("gcc", "nm");
        for (file, flag) in [("a.o", ""), ("gnu.so", "-D"), ("sysv.so", "-D")] {
            assert_same(ours(&dir, file), by_goblin(&dir.read(file)), &format!("{cc} {file}"));
            assert_same(
                ours(&dir, file),
                by_nm(&dir, &format!("{nm} {flag} {file}")),
                &format!("{cc} {file}"),
            );
        }
    }
}

#[test]
fn the_cxx_runtime_reads_as_in_goblin_and_nm() {
    let dir = Dir::new();
    let path = dir.sh("g++ -print-file-name=libstdc++.so");
    let path = path.trim();
    assert_same(ours(&dir, path), by_goblin(&std::fs::read(path).unwrap()), path);
    assert_same(ours(&dir, path), by_nm(&dir, &format!("nm -D {path}")), path);
}

#[test]
fn a_library_needs_no_section_headers() {
    let dir = Dir::new();
    dir.write("a.c", SOURCE).write(
        "empty.c",
        "int wanted(void); static void __attribute__((constructor)) f(void) { wanted(); }",
    );
    dir.sh("gcc -shared -fPIC a.c -o a.so -s; gcc -shared -fPIC empty.c -o empty.so -s");
    for file in ["a.so", "empty.so"] {
        let mut bytes = dir.read(file);
        // e_shoff; e_shentsize, e_shnum and e_shstrndx
        bytes[0x28..0x30].fill(0);
        bytes[0x3a..0x40].fill(0);
        dir.write("bare.so", bytes);
        assert_eq!(ours(&dir, "bare.so"), by_nm(&dir, &format!("nm -D {file}")));
        assert!(dir.audit("load bare.so").failed_names().contains("wanted"));
    }
}

#[test]
fn archives_of_each_kind_read_as_their_members() {
    let dir = Dir::new();
    dir.write("src/a name of some length.c", SOURCE);
    dir.sh(
        "gcc -c src/*.c; mkdir lib; ar rc gnu.a *.o; ar rcS unindexed.a *.o; ar rcT lib/thin.a *.o",
    );
    let mut archives = vec!["gnu.a", "unindexed.a", "lib/thin.a"];
    if have(&["llvm-ar"]) {
        dir.sh("llvm-ar rc --format=bsd bsd.a *.o");
        archives.push("bsd.a");
    }
    for archive in archives {
        assert_same(ours(&dir, archive), by_nm(&dir, "nm *.o"), archive);
    }
}

#[test]
fn lto_objects_read_as_in_the_compilers_own_nm() {
    let dir = Dir::new();
    dir.write("a.c", SOURCE);
    dir.sh("gcc -flto -fcommon -c a.c; gcc-ar rc gcc.a a.o");
    assert_same(ours(&dir, "gcc.a"), by_nm(&dir, "gcc-nm a.o"), "GCC");
    if have(&["clang", "llvm-ar", "llvm-nm"]) {
        for mode in ["full", "thin"] {
            dir.sh(&format!(
                "clang -flto={mode} -fcommon -c a.c -o {mode}.o; llvm-ar rc {mode}.a {mode}.o"
            ));
            assert_same(
                ours(&dir, &format!("{mode}.a")),
                by_nm(&dir, &format!("llvm-nm {mode}.o")),
                mode,
            );
        }
    }
}

#[test]
fn a_script_stands_for_the_libraries_that_it_names() {
    let dir = Dir::new();
    dir.write("a.c", SOURCE).sh("mkdir lib; gcc -shared -fPIC a.c -o 'lib/lib a.so.1'");
    dir.write("lib/liba.so", "\u{feff}/* a stand-in */\r\nOUTPUT_FORMAT(elf)\r\nGROUP ( AS_NEEDED ( \"lib a.so.1\" ) )\r\n");
    assert_same(ours(&dir, "lib/liba.so"), by_nm(&dir, "nm -D lib/*.1"), "the script");
}
