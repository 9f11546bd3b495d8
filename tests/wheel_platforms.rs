//! A wheel is judged for the platform that its tag promises, whatever this machine has.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod common;

use common::{Audit, Dir, have, names, string};
use std::io::Write;
use zip::write::SimpleFileOptions;

const MANYLINUX: &str = "manylinux_2_36_x86_64";
const MINGW: &str = "x86_64-w64-mingw32-gcc";

/// `lib FILE CODE FLAGS` makes a library, and `ext FILE CODE FLAGS` an extension module.
const PRELUDE: &str = r#"
lib() { f=$1; s=$2; shift 2; mkdir -p $(dirname $f)
  echo "$s" | ${CC:-gcc} -w -fno-builtin -shared -fPIC -xc - -xnone -Wl,-soname,$(basename $f) -o $f "$@"; }
ext() { f=$1; s=$2; shift 2; lib $f "void PyInit_$(basename ${f%.*})(void) { $s }" "$@"; }
rpath() { echo "-Wl,--disable-new-dtags,-rpath,\$ORIGIN/$1"; }
requires() { mkdir -p $1-1.dist-info
  printf 'Name: %s\nVersion: 1\nRequires-Dist: %s\n' $1 "$2" > $1-1.dist-info/METADATA; }
"#;

fn build(script: &str) -> Dir {
    let dir = Dir::new();
    dir.sh(&format!("{PRELUDE}{script}"));
    dir
}

/// Packs the folders `NAME`, `NAME.libs` and `NAME-1.dist-info`.
fn pack(dir: &Dir, name: &str, platform: &str) -> String {
    let wheel = format!("{name}-1-py3-none-{platform}.whl");
    let mut zip = zip::ZipWriter::new(std::fs::File::create(dir.path().join(&wheel)).unwrap());
    for member in dir.sh(&format!("find {name}* -type f ! -name '*.whl'")).lines() {
        zip.start_file(member, SimpleFileOptions::default()).unwrap();
        zip.write_all(&dir.read(member)).unwrap();
    }
    zip.finish().unwrap();
    wheel
}

#[track_caller]
fn check(dir: &Dir, platform: &str) -> Audit {
    dir.audit(&format!("check {}", pack(dir, "a", platform)))
}

/// Whether the real loader takes these files, one after the other.
fn loads(dir: &Dir, files: &str) -> bool {
    let open = "#include <dlfcn.h>\n\
                int main(int n, char **v) { while (*++v) if (!dlopen(*v, RTLD_NOW)) return 1; return 0; }";
    dir.write("open.c", open).sh("gcc open.c -Wl,--no-as-needed -ldl -lm -o open");
    dir.try_sh(&format!("./open {files}")).code == 0
}

fn relabel_as_aarch64(dir: &Dir, file: &str) {
    let mut bytes = dir.read(file);
    bytes[18] = 183;
    dir.write(file, bytes);
}

#[test]
fn a_clean_wheel_prints_a_line_or_two() {
    let dir = build("ext a/m.so 'PyModule_Create2(); puts(0); exp();'");
    let run = dir.symaudit(&format!("check {}", pack(&dir, "a", MANYLINUX)));
    assert!(run.code == 0 && run.stdout.lines().count() <= 2, "{run:?}");
    assert!(run.stdout.contains(&format!("{MANYLINUX}\n")), "{run:?}");
    // This tag promises nothing, so the wheel is loaded as a set of files would be.
    assert_eq!(check(&dir, "linux_x86_64").code, 1);
}

#[test]
fn any_machine_is_judged_alike() {
    for (code, code_of_exit, found) in
        [("puts(0); exp();", 0, &[][..]), ("puts(0); nowhere();", 1, &["error[missing-symbol]"])]
    {
        let dir = build(&format!("ext a/m.so '{code}'"));
        assert_eq!(loads(&dir, "a/m.so"), code_of_exit == 0);
        check(&dir, MANYLINUX).expect(code_of_exit, found);
        check(&dir, "manylinux_2_36_aarch64").expect(1, &["error[wheel-policy]"]);
        relabel_as_aarch64(&dir, "a/m.so");
        check(&dir, "manylinux_2_36_aarch64").expect(code_of_exit, found);
    }
}

#[test]
fn a_file_for_another_machine_is_data_unless_it_is_needed() {
    let dir = build("lib a/helper.so 'void f() {}'; ext a/m.so ''");
    relabel_as_aarch64(&dir, "a/helper.so");
    check(&dir, MANYLINUX).expect(0, &["note[wheel-policy]"]);
    let dir = build("lib a/helper.so 'void f() {}'; ext a/m.so 'f();' a/helper.so $(rpath .)");
    relabel_as_aarch64(&dir, "a/helper.so");
    check(&dir, MANYLINUX).expect(1, &["error[wheel-policy]"]);
}

#[test]
fn each_tag_needs_its_own_c_library() {
    let both = format!("{MANYLINUX}.musllinux_1_2_x86_64");
    check(&build("ext a/m.so 'puts(0);'"), &both).expect(1, &["error[wheel-policy]"]);
    check(&build("ext a/m.so '' -nostdlib"), &both).expect(0, &[]);
    if have(&["musl-gcc"]) {
        let musl = |code| {
            check(&build(&format!("CC=musl-gcc ext a/m.so '{code}'")), "musllinux_1_2_x86_64")
        };
        musl("puts(0); exp();").expect(0, &[]);
        assert_eq!(musl("puts(0); backtrace();").code, 1);
    }
}

#[test]
fn this_machines_libraries_excuse_nothing() {
    let dir =
        build("lib here/libdep.so.1 'void f() {}'; ext a/m.so 'f();' here/* -Wl,-rpath,$PWD/here");
    assert!(loads(&dir, "a/m.so"));
    assert_eq!(names(check(&dir, MANYLINUX).only("wheel-policy")), ["f"]);
    let wheel = pack(&dir, "a", MANYLINUX);
    assert_eq!(dir.try_sh(&format!("LD_LIBRARY_PATH=here $SYMAUDIT check {wheel}")).code, 1);
    check(&dir, "linux_x86_64").expect(0, &[]);
    dir.write("symaudit.toml", "[severity]\nlibrary-not-found = 'warning'");
    check(&dir, MANYLINUX).expect(0, &["warning[wheel-policy]"]);
}

#[test]
fn another_build_of_the_wheel_excuses_nothing() {
    let dir = build(
        "lib a.libs/libdep.so.1 'void f() {}'; ext a/m.so 'f();' a.libs/* $(rpath ../a.libs)",
    );
    let whole = pack(&dir, "a", "manylinux_2_35_x86_64");
    dir.sh("rm -r a.libs");
    let both = format!("check {whole} {}", pack(&dir, "a", MANYLINUX));
    dir.audit(&both).expect(1, &["error[wheel-policy]"]);
}

#[test]
fn a_system_library_is_allowed_by_the_tag_or_left_to_the_user() {
    for (library, name, platform, code, found) in [
        ("libexpat.so.1", "XML_Parse", MANYLINUX, 0, &[][..]),
        ("libexpat.so.1", "XML_Parse", "manylinux1_x86_64", 1, &["error[wheel-policy]"]),
        ("libz.so.1", "inflate", MANYLINUX, 0, &[]),
        ("libz.so.1", "inflate_fast", MANYLINUX, 1, &["error[wheel-policy]"]),
        ("libcuda.so.1", "cuInit", MANYLINUX, 0, &["warning[wheel-policy]"]),
        ("libxcb-12ab34cd.so.1", "xcb_connect", MANYLINUX, 1, &["error[wheel-policy]"]),
    ] {
        let dir = build(&format!(
            "lib stub/{library} 'void {name}() {{}}'; ext a/m.so '{name}();' stub/*"
        ));
        check(&dir, platform).expect(code, found);
    }
}

#[test]
fn a_plug_in_may_need_a_part_that_is_packaged_apart() {
    for (library, code, found) in
        [("libui_pdf.so.6", 0, "warning"), ("libsqlite3.so.0", 1, "error")]
    {
        let dir = build(&format!(
            "lib stub/{library} 'void f() {{}}'; lib a/libui_core.so.6 ''; ext a/m.so ''
             lib a/plugins/libview.so 'void g() {{ f(); }}' stub/*"
        ));
        check(&dir, MANYLINUX).expect(code, &[&format!("{found}[wheel-policy]")]);
    }
}

#[test]
fn every_version_family_is_held_to_the_tag() {
    for (library, version, refused, cause, allowed) in [
        ("libz.so.1", "ZLIB_1.2.9", "2_17", "version-ceiling", Some("2_28")),
        ("libatomic.so.1", "LIBATOMIC_1.0", "2_17", "wheel-policy", Some("2_24")),
        ("libstdc++.so.6", "CXXABI_FLOAT128", "2_17", "wheel-policy", Some("2_24")),
        ("libstdc++.so.6", "CXXABI_TM_1", "2_12", "wheel-policy", Some("2_17")),
        ("libm.so.6", "GLIBC_PRIVATE", "2_39", "wheel-policy", None),
    ] {
        let dir = build(&format!(
            "echo '{version} {{ f; }};' > map; lib stub/{library} 'void f() {{}}' -Wl,--version-script=map
             ext a/m.so 'f();' stub/*"
        ));
        let audit = check(&dir, &format!("manylinux_{refused}_x86_64"));
        assert_eq!(names(audit.expect(1, &[&format!("error[{cause}]")]).only(cause)), ["f"]);
        if let Some(glibc) = allowed {
            check(&dir, &format!("manylinux_{glibc}_x86_64")).expect(0, &[]);
        }
    }
}

const VENDORED: &str = "lib a.libs/libquad.so 'void quad() {}'
    lib a.libs/libsolve.so 'void solve() { quad(); }' a.libs/libquad.so";

#[test]
fn a_vendored_library_inherits_an_rpath_but_no_runpath() {
    for (flags, is_sound) in [
        ("$(rpath ../a.libs)", true),
        ("$(rpath ../a.libs) -Wl,--enable-new-dtags", false),
        ("", false),
    ] {
        let dir = build(&format!("{VENDORED}; ext a/m.so 'solve();' a.libs/libsolve.so {flags}"));
        assert_eq!(loads(&dir, "a/m.so"), is_sound);
        let found = if is_sound { &[][..] } else { &["error[library-not-reachable]"] };
        check(&dir, MANYLINUX).expect(i32::from(!is_sound), found);
    }
}

#[test]
fn what_the_package_loads_first_is_there() {
    let dir = build(&format!(
        "{VENDORED}; ext a/m.so 'solve();' a.libs/libsolve.so
         ext a/first.so 'solve();' a.libs/libsolve.so $(rpath ../a.libs)"
    ));
    assert!(
        loads(&dir, "a/first.so a/m.so")
            && loads(&dir, "a.libs/libquad.so a.libs/libsolve.so a/m.so")
    );
    for (init, code) in [
        ("from . import first, m", 0),
        ("import a.first", 0),
        ("from . import m, first", 1),
        ("def later():\n    from . import first", 1),
        ("for name in 'libquad.so', 'libsolve.so': ctypes.CDLL(libs + name)", 0),
        ("ctypes.CDLL(libs + 'libquad.so')  # and libsolve.so", 1),
    ] {
        assert_eq!(check(dir.write("a/__init__.py", init), MANYLINUX).code, code, "{init}");
    }
    dir.write("a/__init__.py", "").write("a/other.py", "CDLL('first.so')");
    assert_eq!(check(&dir, MANYLINUX).code, 1);
    dir.write("a/wrapper.py", "from . import other, m");
    assert_eq!(check(&dir, MANYLINUX).code, 0);
}

#[test]
fn an_unlisted_library_serves_only_if_it_is_loaded_globally() {
    let dir = build("lib a/libcore.so 'void core() {}'; ext a/m.so 'core();'");
    assert!(!loads(&dir, "a/libcore.so a/m.so"));
    dir.write("a/__init__.py", "CDLL(here + '/libcore.so')");
    check(&dir, MANYLINUX).expect(1, &["error[underlinked]"]);
    dir.write("a/__init__.py", "CDLL(here + '/libcore.so', RTLD_GLOBAL)");
    check(&dir, MANYLINUX).expect(0, &[]);
}

#[test]
fn only_a_declared_dependency_may_supply_a_library() {
    let dir = build("lib engine/libengine.so.2 'void f() {}'; ext a/m.so 'f();' engine/*");
    let engine = pack(&dir, "engine", MANYLINUX);
    let with =
        |given: &str| dir.audit(&format!("check {} --with {given}", pack(&dir, "a", MANYLINUX)));
    let require = |what: &str| dir.sh(&format!("{PRELUDE}requires a \"{what}\""));
    for unrelated in ["numpy", "engine; extra == 'fast'"] {
        require(unrelated);
        check(&dir, MANYLINUX).expect(1, &["error[wheel-policy]"]);
        with(&engine).expect(1, &["error[library-not-reachable]"]);
    }
    require("engine>=2");
    let audit = check(&dir, MANYLINUX);
    let fix = &audit.expect(0, &["warning[library-not-found]"]).findings()[0]["fixes"][0];
    assert!(string(&fix["text"]).contains("engine with --with"), "{fix}");
    with(&engine).expect(0, &[]);
    with("engine").expect(0, &[]);
    dir.write("a-1.dist-info/METADATA", "Name: a");
    assert_eq!(check(&dir, MANYLINUX).code, 2);
}

#[test]
fn a_library_with_no_number_may_be_any_dependencys() {
    let dir = build("lib stub/libc10.so 'void f() {}'; ext a/m.so 'f();' stub/*; requires a pure");
    check(&dir, MANYLINUX).expect(0, &["warning[library-not-found]"]);
    let pure = pack(dir.write("pure/__init__.py", ""), "pure", "any");
    dir.audit(&format!("check {} {pure}", pack(&dir, "a", MANYLINUX)))
        .expect(1, &["error[wheel-policy]"]);
    dir.sh(&format!("{PRELUDE}requires a numpy"));
    check(&dir, MANYLINUX).expect(1, &["error[wheel-policy]"]);
}

#[test]
fn visual_cxxs_runtime_is_assumed_but_for_its_debug_build() {
    if !have(&[MINGW]) {
        return;
    }
    for (dll, code) in [("msvcp140.dll", 0), ("vcruntime140_1.dll", 0), ("vcruntime140_1d.dll", 1)]
    {
        let dir = build(&format!(
            "CC={MINGW}; lib stub/{dll} 'void f() {{}}'; ext a/m.pyd 'f();' stub/*"
        ));
        assert_eq!(check(&dir, "win_amd64").code, code, "{dll}");
    }
}

#[test]
fn a_windows_wheel_reaches_the_folder_that_it_adds() {
    if !have(&[MINGW]) {
        return;
    }
    let dir = build(&format!(
        "CC={MINGW}; lib a.libs/dep.dll 'void f() {{}}'; ext a/m.pyd 'f(); timeGetTime();' a.libs/dep.dll -lwinmm"
    ));
    check(&dir, "win_amd64").expect(1, &["error[library-not-reachable]"]);
    dir.write("a/__init__.py", "os.add_dll_directory(os.path.join(top, 'a.libs'))");
    check(&dir, "win_amd64").expect(0, &[]);
    check(&dir, "win32").expect(1, &["error[wheel-policy]"]);
    dir.sh("rm -r a.libs");
    check(&dir, "win_amd64").expect(1, &["error[wheel-policy]"]);
}
