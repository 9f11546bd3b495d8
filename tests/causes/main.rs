//! Runs each case in `testdata/causes/<cause>/<case>/` as a test of its own.

mod case;
#[path = "../common/mod.rs"]
mod common;
mod snapshot;

use case::Case;
use common::{Dir, lacking, string, testdata};
use libtest_mimic::{Arguments, Completion, Trial};
use std::fs;

fn main() {
    let trial = |(name, case): (String, Case)| {
        Trial::ignorable_test(name.clone(), move || {
            if let Some(tool) = lacking(&case.tools) {
                return Ok(Completion::ignored_with(format!("it needs {tool}")));
            }
            case.run(&name);
            Ok(Completion::Completed)
        })
    };
    let mut trials: Vec<_> = cases().into_iter().map(trial).collect();
    trials.push(Trial::test("every cause has its cases and its page", || {
        every_cause_has_a_case_that_fires_a_near_miss_and_its_docs();
        Ok(())
    }));
    trials.push(Trial::ignorable_test("snapshots and frozen baselines are compared", || {
        Ok(match *snapshot::IS_COMPARED {
            true => Completion::Completed,
            false => Completion::ignored_with("they need Debian 12's gcc for x86-64"),
        })
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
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
