//! The README's example, and what installing gives.

mod common;

use common::{Dir, testdata};
use std::fs;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_readme_shows_what_the_sample_really_gives() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let example = readme.split("```console\n$ cargo run -q --release -- ").nth(1).unwrap();
    let (arguments, shown) = example.split("```").next().unwrap().split_once('\n').unwrap();
    let dir = Dir::new();
    dir.sh(&format!("mkdir testdata; cp -r '{}' testdata", testdata("as-needed").display()));
    // The diagnosis is of a compiler that passes --as-needed unseen, as Debian's and Ubuntu's do.
    if cfg!(target_arch = "x86_64")
        && dir.sh("c++ -### a.o 2>&1").contains("--as-needed -dynamic-linker")
    {
        let printed = dir.symaudit(arguments).stdout;
        let counted = |line: &&str| line.contains("references checked");
        assert!(
            shown.lines().filter(|l| !counted(l)).eq(printed.lines().filter(|l| !counted(l))),
            "{printed}"
        );
    }
    dir.audit("check testdata").expect(0, &["warning[underlinked]"]);
}

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let dir = Dir::new();
    let help = dir.symaudit("--help").stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|l| !l.is_empty());
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = commands.filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.len() >= 10, "{help}");
    assert_eq!(dir.symaudit("man pages").code, 0);
    let completions = dir.symaudit("completions bash").stdout;
    for name in commands {
        assert!(
            dir.symaudit(&format!("{name} --help")).stdout.contains(&format!("symaudit {name} ")),
            "{name}"
        );
        assert!(dir.symaudit(&format!("{name} --help")).stdout.contains("Example"), "{name}");
        assert!(dir.read(&format!("pages/symaudit-{name}.1")).starts_with(b"."), "{name}");
        assert!(completions.contains(name), "{name}");
    }
    assert!(dir.symaudit("man").stdout.contains(".TH symaudit"));
}

#[test]
fn the_library_audits_a_link_in_another_folder() {
    let dir = Dir::copy_of("as-needed");
    dir.sh("sh build.sh");
    let audit = symaudit::Audit::new();
    let report = audit
        .link(["c++", "-Wl,--as-needed", "main.o", "libphi_gpu.so", "libphi_core.so"], dir.path());
    assert_eq!(report.findings[0].cause, symaudit::Cause::AsNeededDropped);
    let command = report.findings[0].fixes[0].command.clone().unwrap();
    assert!(audit.link(&command, dir.path()).is_clean());
    dir.sh(&format!("{}; ./a.out", shlex::try_join(command.iter().map(String::as_str)).unwrap()));
    assert!(audit.load(dir.path().join("a.out")).is_clean());
    assert_eq!(audit.load(testdata("absent")).holes.len(), 1);
}
