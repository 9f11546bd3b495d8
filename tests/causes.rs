//! Runs the cases in `testdata/causes/<cause>/<case>/`, holding three things equal: the real tool,
//! the expectation in `case.toml`, and symaudit. `CASE=cxx-abi/old` runs the cases that start so.

mod common;

use common::{Audit, Dir, Run, have, string, testdata};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{env, fs};

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Case {
    /// What it needs beyond gcc and g++.
    tools: Vec<String>,
    /// A script that makes the inputs.
    build: String,
    /// A link command, given to the real linker and to `symaudit link`.
    link: Option<String>,
    /// A script that fails if the fault is real, such as `./app`. It runs after `link`.
    real: Option<String>,
    /// More symaudit commands, which must all find the same.
    audits: Vec<String>,
    /// Every finding, as `severity[cause]`. The case is a near miss if its own cause is not here.
    expect: Vec<String>,
    /// Text that each report must hold, and text that none may. Line breaks count as spaces.
    says: Vec<String>,
    never: Vec<String>,
    /// A script that follows the advice, with the lines to paste in the file `paste`. After it,
    /// the real tool must pass and symaudit must find no error.
    repair: Option<String>,
}

/// Every case, by its name: `cause/case`.
fn cases() -> Vec<(String, Case)> {
    let root = testdata("causes");
    let folders = walkdir::WalkDir::new(&root).min_depth(2).max_depth(2).sort_by_file_name();
    let read = |entry: walkdir::DirEntry| {
        let folder = entry.into_path();
        let name = folder.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let text = fs::read_to_string(folder.join("case.toml")).expect(&name);
        let case = toml::from_str(&text).unwrap_or_else(|error| panic!("{name}: {error}"));
        (name, case)
    };
    folders.into_iter().map(Result::unwrap).map(read).collect()
}

impl Case {
    fn fails(&self) -> bool {
        self.expect.iter().any(|finding| finding.starts_with("error"))
    }

    fn commands(&self) -> Vec<String> {
        self.link.iter().map(|link| format!("link -- {link}")).chain(self.audits.clone()).collect()
    }

    /// Runs `link`, then `real`. GNU linkers are asked for raw names.
    fn oracle(&self, dir: &Dir, link: Option<&str>) -> Run {
        let script: Vec<&str> = link.into_iter().chain(self.real.as_deref()).collect();
        assert!(!script.is_empty(), "a case needs `link` or `real`");
        dir.try_sh(&format!("export COLLECT_NO_DEMANGLE=1 LD_BIND_NOW=1\n{}", script.join("\n")))
    }

    fn run(&self, name: &str) {
        let dir = Dir::copy_of(&format!("causes/{name}"));
        dir.sh(&self.build);
        let audits: Vec<Audit> = self.commands().iter().map(|c| self.audit(&dir, c)).collect();
        assert!(!audits.is_empty(), "a case needs `link` or `audits`");

        let real = self.oracle(&dir, self.link.as_deref());
        assert_eq!(real.code != 0, self.fails(), "the real tool disagrees: {real:#?}");
        if self.link.is_some() && self.real.is_none() {
            same_names(&audits[0], &real);
        }
        let fixes = || audits[0].findings().iter().flat_map(|f| f["fixes"].as_array().unwrap());
        if let Some(repair) = &self.repair {
            let paste = fixes().flat_map(|fix| words(&fix["paste"]));
            dir.write("paste", paste.map(|line| format!("{line}\n")).collect::<String>());
            self.repair(&dir, repair);
        } else if audits[0].findings().len() == 1 {
            for fix in fixes().filter(|fix| fix["verified"] == true && fix["command"].is_array()) {
                let command = shlex::try_join(words(&fix["command"])).unwrap();
                let fixed = self.oracle(&dir, Some(&command));
                assert_eq!(fixed.code, 0, "the verified fix fails: {command}\n{fixed:#?}");
            }
        }
    }

    fn audit(&self, dir: &Dir, command: &str) -> Audit {
        let (report, audit) = (dir.symaudit(command).stdout, dir.audit(command));
        if env::var_os("SHOW").is_some() {
            println!("$ symaudit {command}\n{report}");
        }
        assert_eq!(audit.headlines(), self.expect, "symaudit {command}\n{report}");
        assert_eq!(audit.code, i32::from(self.fails()), "symaudit {command}\n{report}");
        let flat = report.split_whitespace().collect::<Vec<_>>().join(" ");
        for text in &self.says {
            assert!(flat.contains(text), "symaudit {command} does not say {text:?}:\n{report}");
        }
        for text in &self.never {
            assert!(!flat.contains(text), "symaudit {command} says {text:?}:\n{report}");
        }
        audit
    }

    fn repair(&self, dir: &Dir, script: &str) {
        dir.sh(script);
        for command in self.commands() {
            let run = dir.symaudit(&command);
            assert_eq!(run.code, 0, "after the repair, symaudit {command}\n{}", run.stdout);
        }
        let real = self.oracle(dir, self.link.as_deref());
        assert_eq!(real.code, 0, "the repair does not work: {real:#?}");
    }
}

fn words(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().map(string)
}

/// The real linker names every symbol that symaudit blames, and GNU ld names no other.
fn same_names(audit: &Audit, real: &Run) {
    let (said, blamed) = (format!("{}{}", real.stdout, real.stderr), audit.failed_names());
    let undefined = said.split("undefined reference to ").skip(1);
    for name in undefined.filter_map(|rest| rest.split(['`', '\'', '@']).nth(1)) {
        assert!(blamed.iter().any(|b| b.contains(name)), "{name} is not among {blamed:?}");
    }
    for name in blamed.iter().filter(|_| said.contains("undefined")) {
        let name = name.trim_start_matches("__imp_").trim_start_matches('_');
        assert!(said.contains(name), "the real linker does not miss {name}:\n{said}");
    }
}

#[test]
fn the_real_tool_and_symaudit_agree_with_every_case() {
    let only = env::var("CASE").unwrap_or_default();
    let mut cases = cases();
    cases.retain(|(name, _)| name.starts_with(&only));
    assert!(!cases.is_empty(), "no case starts with {only:?}");
    cases.retain(|(_, case)| have(&case.tools.iter().map(String::as_str).collect::<Vec<_>>()));
    let failure = |(name, case): &(String, Case)| {
        let panic = catch_unwind(AssertUnwindSafe(|| case.run(name))).err()?;
        Some(format!("--- {name}\n{}", panic.downcast_ref::<String>().map_or("", String::as_str)))
    };
    let failures: Vec<String> = cases.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} cases failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn every_cause_has_a_case_that_fires_a_near_miss_and_its_docs() {
    let (dir, cases) = (Dir::new(), cases());
    let listed = dir.audit("causes").json;
    let mut lacks = Vec::new();
    for id in listed["causes"].as_array().unwrap().iter().map(|cause| string(&cause["id"])) {
        let own = cases.iter().filter(|(name, _)| name.split('/').next() == Some(id));
        let fires = |case: &Case| case.expect.iter().any(|f| f.ends_with(&format!("[{id}]")));
        let fired: Vec<bool> = own.map(|(_, case)| fires(case)).collect();
        let page = dir.symaudit(&format!("causes {id}")).stdout;
        let needs = [
            (fired.contains(&true), "a case that fires"),
            (fired.contains(&false), "a near miss"),
            (page.split_whitespace().count() > 40, "docs"),
        ];
        lacks.extend(needs.iter().filter(|need| !need.0).map(|need| format!("{id}: {}", need.1)));
    }
    assert!(lacks.is_empty(), "lacking:\n{}", lacks.join("\n"));
}
