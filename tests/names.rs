//! `find`, `templates` and `causes`, and where a finding says that a name is used.

mod common;

use common::{Dir, have, string};
use serde_json::{Value, json};

fn kernels() -> Dir {
    let dir = Dir::copy_of("names");
    dir.sh("g++ -shared -fPIC kernels.cpp -o libk.so && g++ -c -fPIC user.cpp && ar rc libuser.a user.o");
    dir
}

/// Each match as `state file demangled`.
fn find(dir: &Dir, arguments: &str) -> Vec<String> {
    let audit = dir.audit(&format!("find {arguments}"));
    assert_eq!(audit.code, 0);
    let show = |m: &Value| ["state", "file", "demangled"].map(|key| string(&m[key])).join(" ");
    audit.json["matches"].as_array().unwrap().iter().map(show).collect()
}

#[test]
fn find_says_who_defines_a_name_and_who_needs_it() {
    let dir = kernels();
    assert_eq!(
        find(&dir, "phi::PowKernel libk.so libuser.a"),
        [
            "undefined libuser.a(user.o) void phi::PowKernel<double, phi::CPUContext>(double)",
            "defined libk.so void phi::PowKernel<float, phi::CPUContext>(float)",
            "undefined libuser.a(user.o) void phi::PowKernel<float, phi::CPUContext>(float)",
            "defined libk.so void phi::PowKernel<int, phi::CPUContext>(int)",
        ]
    );
    assert_eq!(
        find(&dir, "'phi::*Kernel<int, *>' ."),
        find(&dir, "_ZN3phi9PowKernelIiNS_10CPUContextEEEvT_ .")
    );
    assert_eq!(find(&dir, "Tucked libk.so"), ["local libk.so void Tucked<char>(char)"]);
    let text = dir.symaudit("find phi::PowKernel libk.so user.o").stdout;
    assert!(text.ends_with("3 names in 2 files; 1 is needed, and not defined here\n"), "{text}");
    assert!(dir.symaudit("find PowKernel libk.so").stdout.contains("try '*PowKernel'"));
}

#[test]
fn find_lists_what_nm_lists() {
    let dir = Dir::new();
    let library = dir.sh("g++ -print-file-name=libstdc++.so.6");
    let listed = dir.sh(&format!("nm -D --defined-only {} | grep -v ' A '", library.trim()));
    let raw = listed.lines().filter_map(|line| line.rsplit(' ').next()?.split('@').next());
    let mut expected: Vec<&str> = raw.collect();
    let audit = dir.audit(&format!("find '*' {library}"));
    let defined =
        audit.json["matches"].as_array().unwrap().iter().filter(|m| m["state"] == "defined");
    let defined = defined.filter(|m| m["name"] != m["version"]);
    let mut found: Vec<&str> = defined.clone().map(|m| string(&m["name"])).collect();
    expected.sort_unstable();
    found.sort_unstable();
    assert!(found == expected && found.len() > 1000, "{} against {}", found.len(), expected.len());
    let unread = defined.filter(|m| string(&m["demangled"]).starts_with("_Z"));
    assert_eq!(unread.map(|m| &m["name"]).collect::<Vec<_>>(), Vec::<&Value>::new());
}

#[test]
fn a_query_refuses_what_it_cannot_read() {
    let dir = kernels();
    for (command, message) in [
        ("find 'a[' libk.so", "pattern 'a[': is not a valid glob"),
        ("find f absent.so libk.so", "absent.so: no such file"),
        ("templates f kernels.h", "kernels.h: is not an ELF"),
        ("causes cxx-api", "did you mean cxx-abi?"),
    ] {
        let run = dir.symaudit(command);
        assert!(run.code == 2 && run.stderr.contains(message), "{run:#?}");
    }
}

#[test]
fn templates_lists_instantiations_and_not_what_mentions_them() {
    let dir = kernels();
    let one = |ty: &str, state: &str| json!({"arguments": [ty, "phi::CPUContext"], "state": state});
    let instantiations = [one("double", "missing"), one("float", "defined"), one("int", "defined")];
    let expected = json!([{"name": "phi::PowKernel", "instantiations": instantiations}]);
    for arguments in ["'phi::*Kernel' libk.so user.o", "phi::PowKernel user.o --with libk.so"] {
        assert_eq!(dir.audit(&format!("templates {arguments}")).json["templates"], expected);
    }
    let text = dir.symaudit("templates phi::Buffer libk.so user.o").stdout;
    assert!(
        text.starts_with("phi::Buffer<T>   int     long\nBuffer            ok   MISSING\n"),
        "{text}"
    );
    assert_eq!(
        dir.audit("templates Tucked libk.so user.o").json["templates"][0]["instantiations"],
        json!([{"arguments": ["char"], "state": "missing", "local": true}])
    );
}

#[test]
fn what_a_needed_library_instantiates_is_not_missing() {
    let dir = kernels();
    dir.sh("g++ -shared user.o -L. -lk -Wl,-rpath,'$ORIGIN' -o libuser.so");
    let text = dir.symaudit("templates phi::PowKernel libuser.so").stdout;
    assert!(text.contains("2 instantiations: 1 defined, 1 missing"), "{text}");
}

#[test]
fn causes_prints_the_manual() {
    let dir = Dir::new();
    let page = dir.audit("causes 'error[no-rtti]:'").json;
    assert_eq!(page["causes"][0]["docs"], include_str!("../docs/causes/no-rtti.md"));
    let text = dir.symaudit("causes no-rtti").stdout;
    assert!(text.contains("\nFix\n") && !text.contains(".md"), "{text}");
    assert!(dir.symaudit("causes").stdout.lines().all(|line| line.len() <= 100));
}

const CALLER: &str = "int absent_function(void);
int first(int x) { return x + 1; }
int second(int x) {
  return absent_function() + x;
}
";

/// Builds `built` from the source above, and gives the function and line that use the name.
fn site(build: &str) -> (Value, Value) {
    let dir = Dir::new();
    dir.write("caller.c", CALLER).sh(build);
    let audit = dir.audit("check built");
    let site = &audit.only("missing-symbol")["symbols"][0]["sites"][0];
    assert!(site["line"].is_null() || string(&site["file"]).ends_with("caller.c"), "{site}");
    (site["function"].clone(), site["line"].clone())
}

#[test]
fn a_finding_names_the_function_and_the_line() {
    for flags in ["-c -g", "-c -gdwarf-4 -O2 -ffunction-sections", "-c -g -gz"] {
        assert_eq!(
            site(&format!("gcc {flags} caller.c -o built")),
            (json!("second"), json!(4)),
            "{flags}"
        );
    }
    assert_eq!(site("gcc -c caller.c && ar rc built caller.o"), (json!("second"), Value::Null));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_call_is_found_in_a_linked_library() {
    for flags in ["", "-fno-plt", "-fcf-protection -Wl,-z,ibtplt", "-Wl,-z,now"] {
        let found = site(&format!("gcc -shared -fPIC -g {flags} caller.c -o built"));
        assert_eq!(found, (json!("second"), json!(4)), "{flags}");
    }
}

#[test]
fn lines_are_read_from_other_toolchains() {
    for build in [
        "clang -c -g",
        "i686-linux-gnu-gcc -c -g",
        "powerpc-linux-gnu-gcc -c -g",
        "aarch64-linux-gnu-gcc -c -g",
        "x86_64-w64-mingw32-gcc -c -g",
    ] {
        if have(&[build.split(' ').next().unwrap()]) {
            assert_eq!(
                site(&format!("{build} caller.c -o built")),
                (json!("second"), json!(4)),
                "{build}"
            );
        }
    }
}

#[test]
fn damaged_debug_information_only_loses_the_line() {
    let dir = Dir::new();
    dir.write("caller.c", CALLER).sh("gcc -c -g caller.c");
    let object = dir.read("caller.o");
    let elf = goblin::elf::Elf::parse(&object).unwrap();
    let is_debug =
        |section: &&goblin::elf::SectionHeader| elf.shdr_strtab[section.sh_name].contains(".debug");
    let ranges: Vec<_> =
        elf.section_headers.iter().filter(is_debug).filter_map(|s| s.file_range()).collect();
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..60 {
        let mut damaged = object.clone();
        for _ in 0..4 {
            let range = ranges[random.usize(..ranges.len())].clone();
            damaged[random.usize(range)] = random.u8(..);
        }
        let run = dir.write("damaged.o", damaged).symaudit("check damaged.o");
        assert!(run.code == 1 && run.stdout.contains("in second"), "{run:#?}");
    }
}
