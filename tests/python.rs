//! `python-mismatch`: wheels against their tags, environments, and what a failed import prints.

mod common;

use common::{Audit, Dir, have, string};
use serde_json::Value;

const LINUX: &str = "manylinux_2_36_x86_64";

/// An extension module `_C` in the package `addon`, which calls each of `uses`.
fn module(dir: &Dir, compiler: &str, file: &str, uses: &[&str], flags: &str) {
    let calls: String = uses.iter().map(|name| format!("void {name}(void); {name}();")).collect();
    dir.write("module.c", format!("void PyInit__C(void) {{ {calls} }}"));
    dir.sh(&format!("mkdir -p addon; {compiler} -shared -fPIC module.c {flags} -o addon/{file}"));
}

fn mismatches(audit: &Audit) -> Vec<&Value> {
    audit.findings().iter().filter(|finding| finding["cause"] == "python-mismatch").collect()
}

/// Each mismatch in the package as a wheel with these tags, with its severity.
fn judged(dir: &Dir, tags: &str) -> String {
    dir.sh(&format!("rm -f *.whl; zip -qr addon-1-{tags}.whl addon"));
    let audit = dir.audit(&format!("check addon-1-{tags}.whl"));
    let line = |f: &&Value| format!("{}: {}", string(&f["severity"]), string(&f["summary"]));
    mismatches(&audit).iter().map(line).collect()
}

fn can_pack() -> bool {
    cfg!(target_arch = "x86_64") && have(&["zip"])
}

#[test]
fn a_modules_tag_must_be_its_wheels() {
    if !can_pack() {
        return;
    }
    for (tag, wheel, says) in [
        ("cpython-311-x86_64-linux-gnu", "cp311-cp311", ""),
        ("cpython-37m-x86_64-linux-gnu", "cp37-cp37m", ""),
        ("cpython-39-x86_64-linux-gnu", "py3-none", ""),
        ("abi3", "cp311-cp311", ""),
        ("pypy310-pp73-x86_64-linux-gnu", "pp310-pypy310_pp73", ""),
        (
            "cpython-39-x86_64-linux-gnu",
            "cp311-cp311",
            "Python 3.9, and the wheel is for Python 3.11",
        ),
        ("cpython-313-x86_64-linux-gnu", "cp313-cp313t", "is for free-threaded Python 3.13"),
        ("abi3", "cp313-cp313t", "built for the stable ABI"),
        ("cpython-311-x86_64-linux-gnu", "cp311-abi3", "every Python from 3.11 on"),
        ("cpython-310-x86_64-linux-gnu", "pp310-pypy310_pp73", "is for PyPy 3.10"),
        ("cpython-311-x86_64-linux-musl", "cp311-cp311", "where x86_64-linux-gnu is wanted"),
        ("cpython-311-aarch64-linux-gnu", "cp311-cp311", "tagged for aarch64-linux-gnu"),
    ] {
        let dir = Dir::new();
        module(&dir, "gcc", &format!("_C.{tag}.so"), &[], "");
        let found = judged(&dir, &format!("{wheel}-{LINUX}"));
        assert!(found.contains(says) && found.is_empty() == says.is_empty(), "{tag}: {found}");
    }
}

#[test]
fn a_module_with_its_source_beside_it_is_a_warning() {
    if !can_pack() {
        return;
    }
    let dir = Dir::new();
    module(&dir, "gcc", "_C.cpython-39-x86_64-linux-gnu.so", &[], "");
    dir.write("addon/_C.py", "");
    assert!(judged(&dir, &format!("cp311-cp311-{LINUX}")).starts_with("warning"));
}

#[test]
fn names_are_held_to_the_release_or_the_stable_abi() {
    if !can_pack() {
        return;
    }
    for (name, wheel, fails) in [
        ("PyErr_GetRaisedException", "cp311-cp311", true),
        ("PyErr_GetRaisedException", "cp312-cp312", false),
        ("PyErr_GetRaisedException", "cp38-abi3", true),
        ("PyErr_GetRaisedException", "cp312-abi3", false),
        ("_PyGen_Send", "cp39-cp39", false),
        ("_PyGen_Send", "cp310-cp310", true),
        ("_Py_DecRefShared", "cp313-cp313t", false),
        ("_Py_DecRefShared", "cp313-cp313", true),
        ("PyFrame_New", "cp311-abi3", true),
        // Not Python's, only in a debug build, only on Windows, and a release that is not known.
        ("PyAcme_New", "cp311-abi3", false),
        ("_Py_NegativeRefcount", "cp311-cp311", false),
        ("PyErr_SetFromWindowsErr", "cp311-cp311", false),
        ("_PyGen_Send", "cp399-cp399", false),
    ] {
        let dir = Dir::new();
        module(&dir, "gcc", "_C.so", &[name], "");
        let found = judged(&dir, &format!("{wheel}-{LINUX}"));
        assert_eq!(found.starts_with("error"), fails, "{name} in {wheel}: {found}");
    }
}

#[test]
fn a_library_may_stand_in_for_a_name_and_is_judged_too() {
    if !can_pack() {
        return;
    }
    let (dir, tags) = (Dir::new(), format!("cp310-abi3-{LINUX}"));
    let shim = |body: &str| {
        dir.write("shim.c", format!("void PyMethod_New(void) {{ {body} }}"));
        dir.sh("mkdir -p addon; gcc -shared -fPIC shim.c -o addon/libshim.so");
    };
    shim("");
    module(&dir, "gcc", "_C.abi3.so", &["PyMethod_New"], "-Laddon -lshim -Wl,-rpath,'$ORIGIN'");
    assert_eq!(judged(&dir, &tags), "");
    shim("void PyFrame_New(void); PyFrame_New();");
    assert!(judged(&dir, &tags).contains("libshim.so needs 1 symbol outside the stable ABI"));
    dir.sh("rm addon/libshim.so");
    assert_eq!(judged(&dir, &tags), "");
}

#[test]
fn a_package_may_be_an_extension_and_a_name_need_not_be_ascii() {
    if !can_pack() {
        return;
    }
    let (dir, tags) = (Dir::new(), format!("cp311-cp311-{LINUX}"));
    for (file, init, says) in [
        ("__init__.so", "PyInit_addon", ""),
        ("__init__.so", "PyInit___init__", "does not define PyInit_addon"),
        ("café.so", "PyInitU_caf_dma", ""),
        ("libcore.so", "PyInit__C", ""),
    ] {
        dir.sh("rm -rf addon");
        module(&dir, "gcc", file, &["PyModule_Create2"], &format!("-DPyInit__C={init}"));
        let found = judged(&dir, &tags);
        assert!(found.contains(says) && found.is_empty() == says.is_empty(), "{file}: {found}");
    }
}

#[test]
fn a_windows_module_needs_its_own_pythons_dll() {
    let gcc = "x86_64-w64-mingw32-gcc";
    if !have(&["zip", gcc]) {
        return;
    }
    for (dll, name, wheel, says) in [
        ("python311", "PyFrame_New", "cp311-cp311", ""),
        ("python3", "PyList_New", "cp39-abi3", ""),
        ("python39", "PyList_New", "cp311-cp311", "built for Python 3.9"),
        ("python39", "PyList_New", "cp39-abi3", "built for Python 3.9"),
        ("python3", "PyType_GetName", "cp39-abi3", "outside the stable ABI of Python 3.9"),
    ] {
        let dir = Dir::new();
        dir.write("python.c", format!("void {name}(void) {{}}"));
        dir.sh(&format!("{gcc} -shared python.c -o {dll}.dll"));
        module(&dir, gcc, "_C.pyd", &[name], &format!("{dll}.dll"));
        let found = judged(&dir, &format!("{wheel}-win_amd64"));
        assert!(found.contains(says) && found.is_empty() == says.is_empty(), "{dll}: {found}");
    }
}

#[test]
fn an_environment_is_judged_as_its_python_imports() {
    if !have(&["python3"]) {
        return;
    }
    let dir = Dir::new();
    dir.sh("python3 -m venv --without-pip venv");
    dir.write("old.c", "").sh("gcc -shared old.c -Wl,-soname,libpython3.4m.so.1.0 -o old.so");
    for (file, uses, flags, says) in [
        ("_C.cpython-34m.so", "PyList_New", "", "built for Python 3.4"),
        ("_C.so", "PyList_New", "-DPyInit__C=PyInit__core", "does not define PyInit__C"),
        ("_C.so", "PyString_FromString", "", "is in Python 2.7"),
        ("_C.so", "PyList_New", "-Wl,--no-as-needed old.so", "needs libpython3.4m.so.1.0"),
    ] {
        module(&dir, "gcc", file, &[uses], flags);
        dir.sh("cd venv/lib/python3*/site-packages; rm -rf addon; mv $OLDPWD/addon .");
        let real = dir.try_sh("venv/bin/python -c 'import addon._C'");
        assert_eq!(real.code, 1, "{real:#?}");
        let audit = dir.audit("env venv");
        let found = audit.expect(1, &["error[python-mismatch]"]).findings()[0].to_string();
        assert!(found.contains(says) && found.contains("reinstall"), "{found}");
    }
}

#[test]
fn a_failed_import_is_read_from_its_log() {
    let site = "ImportError: /v/lib/python3.11/site-packages/a/_C.so: undefined symbol:";
    for (log, says) in [
        (format!("{site} PyErr_GetRaisedException"), "is in Python 3.12 and later"),
        (format!("{site} _PyGen_Send"), "is in Python 3.6 to 3.9"),
        ("ImportError: /a/_C.so: undefined symbol: _PyGen_Send".into(), r#""likely":true"#),
        (
            "ImportError: dlopen(/a/_C.so, 2): Symbol not found: __PyGen_Send\n  Referenced from: /v/lib/python3.11/_C.so".into(),
            "is in Python 3.6 to 3.9",
        ),
        (
            "ImportError: dynamic module does not define module export function (PyInit_x)".into(),
            "does not define PyInit_x",
        ),
        (
            "ImportError: Python version mismatch: module was compiled for Python 3.9, but the interpreter version is incompatible: 3.11.7 (main).".into(),
            "built for Python 3.9, and this is Python 3.11",
        ),
        (
            "ImportError: Module use of python39.dll conflicts with this version of Python.".into(),
            "needs python39.dll",
        ),
        // This Python has these, so they are missing for another reason.
        (format!("{site} PyType_GetName"), ""),
        ("ImportError: /a/_C.so: undefined symbol: PyExc_ValueError".into(), ""),
        ("main.c:(.text+0x5): undefined reference to `PyType_GetName'".into(), ""),
    ] {
        let dir = Dir::new();
        let audit = dir.write("log", &log).audit("explain log");
        let found: String = mismatches(&audit).iter().map(ToString::to_string).collect();
        assert!(found.contains(says) && found.is_empty() == says.is_empty(), "{log}: {found}");
        assert!(audit.findings().len() == 1 && !found.contains("recompile"), "{:#}", audit.json);
    }
}
