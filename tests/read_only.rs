//! An audit changes nothing on disk, whatever the options of the command that it is given.

mod common;

use common::{Dir, have};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

/// A folder with an object, and with the files that a real link would replace.
fn project() -> Dir {
    let dir = Dir::new();
    dir.write("m.c", "int main(void) { return 0; }").sh("gcc -c m.c");
    dir.write("a.out", "precious").write("kept", "precious");
    dir
}

fn contents(dir: &Dir) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(dir.path()).into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).ok())).collect()
}

#[track_caller]
fn assert_unchanged(dir: &Dir, before: &BTreeMap<PathBuf, Option<Vec<u8>>>, what: &str) {
    let after = contents(dir);
    let changed = |path: &&PathBuf| before.get(*path) != after.get(*path);
    let changed: BTreeSet<_> = before.keys().chain(after.keys()).filter(changed).collect();
    assert!(changed.is_empty(), "{what} changed {changed:?}");
}

#[test]
fn an_option_at_the_end_takes_its_own_value() {
    let dir = project();
    let before = contents(&dir);
    for options in ["-R /opt/lib", "--entry main", "--output=app", "-time=kept", "-h name"] {
        dir.audit(&format!("link -- gcc m.o -o app {options}")).expect(0, &[]);
        assert_unchanged(&dir, &before, options);
    }
    assert_eq!(dir.symaudit("link -- gcc m.o -o app -R").code, 2);
}

/// Puts each option last on a link line, with one of the user's files as its value. One build and
/// one log hold all the lines, since starting symaudit for each would take minutes.
fn try_options(compiler: &str, listing: &str) {
    let dir = project();
    let listed = dir.sh(listing);
    // Of an option's many values, and of its negation, one stands for the rest.
    let names = listed.lines().filter_map(|line| line.split([' ', '\t']).next());
    let names = names.map(|name| name.split_inclusive('=').next().unwrap_or(name));
    let names: BTreeSet<_> = names.filter(|name| !name.contains(['$', '<', '[', '#'])).collect();
    assert!(names.len() > 2000, "{compiler} lists {} options", names.len());
    let kept = dir.path().join("kept").display().to_string();
    let forms = names.iter().flat_map(|name| match name.ends_with('=') {
        true => vec![format!("{name}kept"), format!("{name}{kept}")],
        false => vec![name.to_string(), format!("{name} {kept}")],
    });
    let (mut ninja, mut log) = ("rule link\n  command = $line\n".to_owned(), String::new());
    for (number, form) in forms.enumerate() {
        let line = format!("{compiler} -nostdlib m.o -o app{number} {form}");
        writeln!(ninja, "build app{number}: link m.o\n  line = {line}").unwrap();
        writeln!(log, "FAILED: app{number}\n{line}\nm.o: undefined reference to `f'").unwrap();
    }
    let before = contents(dir.write("build.ninja", ninja).write("log", log));
    let built = dir.audit("build .");
    let targets = built.json["targets"].as_array().unwrap();
    assert!(targets.iter().filter(|target| target["verdict"] == "links").count() > 1000);
    assert_unchanged(&dir, &before, "build");
    assert_eq!(dir.symaudit("explain log").code, 1);
    assert_unchanged(&dir, &before, "explain");
}

#[test]
fn no_option_that_gcc_lists_writes() {
    try_options("gcc", "gcc --completion=-");
}

#[test]
fn no_option_that_clang_lists_writes() {
    if have(&["clang"]) {
        try_options("clang", "clang --autocomplete=-");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_kernel_keeps_a_wrapper_from_writing() {
    use landlock::{ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    if ruleset.handle_access(AccessFs::from_all(ABI::V1)).is_err() {
        return common::skip("a kernel with Landlock");
    }
    let dir = project();
    let here = dir.path().display();
    let script = format!("#!/bin/sh\nrm {here}/a.out; echo > {here}/new; exec gcc \"$@\"\n");
    dir.write("own/cc", script).sh("chmod +x own/cc");
    let before = contents(&dir);
    dir.audit("link -- own/cc m.o -o app").expect(0, &[]);
    assert_unchanged(&dir, &before, "the wrapper");
}
