//! Random link graphs: the real linker, wine and symaudit must agree.
//!
//! `SYMAUDIT_GRAPHS=0..500` runs more of them, and `SYMAUDIT_KEEP=DIR` keeps those that disagree.

use crate::common::{Audit, have, names, string};
use crate::graph::{Graph, Toolchain, generate};
use crate::tools::{MINGW, MSVC, captures, wine};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, PartialEq, Eq)]
enum Outcome {
    Sound,
    /// Linkers stop at these, before they look for undefined names.
    Conflict,
    Undefined(BTreeSet<String>),
    /// Linkers come to this only when every name is defined.
    DelayedData,
    /// lld-link never ends on a circle of alternate names.
    Hangs,
    /// With the names that the DLLs which were found lack.
    NoLoad(BTreeSet<String>),
}

fn real(toolchain: Toolchain, graph: &Graph, command: &str) -> Outcome {
    let plain = if toolchain == Toolchain::LldLink { "/demangle:no /errorlimit:0" } else { "" };
    let run = graph.dir.try_sh(&format!("timeout 30 {command} {plain} 2>&1"));
    graph.dir.write("link.log", &run.stdout);
    if run.code == 124 {
        return Outcome::Hangs;
    }
    if run.code != 0 {
        let conflicts = [
            "error: duplicate symbol",
            "multiple definition",
            "mismatch detected",
            "alternatename: conflicts",
            "was replaced",
        ];
        if conflicts.iter().any(|words| run.stdout.contains(words)) {
            return Outcome::Conflict;
        }
        if run.stdout.contains("cannot delay-load") {
            return Outcome::DelayedData;
        }
        let pattern =
            r"(?:undefined symbol: |references? to `|required symbol `|cannot export )(\w+)";
        return Outcome::Undefined(
            captures(pattern, &run.stdout).iter().map(|n| bare(n)).collect(),
        );
    }
    match graph.runs.then(|| wine(&graph.dir, "out.exe")) {
        Some(start) if !start.is_sound() => Outcome::NoLoad(start.names),
        _ => Outcome::Sound,
    }
}

/// Linkers differ in whether they print x86's leading underscore.
fn bare(name: &str) -> String {
    name.trim_start_matches('_').replace("imp__", "imp_")
}

fn predicted(graph: &Graph, audit: &Audit) -> Outcome {
    let errors = |stage: &'static str| {
        audit.findings().iter().filter(move |f| f["severity"] == "error" && f["stage"] == stage)
    };
    if errors("link").any(|f| f["cause"] == "duplicate-symbol" || f["cause"] == "runtime-mismatch")
    {
        return Outcome::Conflict;
    }
    let (delayed, others): (Vec<_>, Vec<_>) =
        errors("link").partition(|f| string(&f["summary"]).contains("delay-loaded"));
    if !others.is_empty() {
        return Outcome::Undefined(others.into_iter().flat_map(names).map(|n| bare(&n)).collect());
    }
    if !delayed.is_empty() {
        return Outcome::DelayedData;
    }
    if errors("load").next().is_none() || !graph.runs {
        return Outcome::Sound;
    }
    let lacking = errors("load").filter(|f| !string(&f["cause"]).starts_with("library-not-"));
    Outcome::NoLoad(lacking.flat_map(names).collect())
}

/// Each verified fix must make the real link succeed and the program start.
fn bad_fix(toolchain: Toolchain, graph: &Graph, audit: &Audit) -> Option<String> {
    let errors: Vec<_> = audit.findings().iter().filter(|f| f["severity"] == "error").collect();
    let [only] = errors[..] else { return None };
    only["fixes"].as_array().unwrap().iter().filter(|fix| fix["verified"] == true).find_map(|fix| {
        let words = fix["command"].as_array().unwrap().iter().map(string);
        let command = shlex::try_join(words).unwrap();
        let outcome = real(toolchain, graph, &command);
        (outcome != Outcome::Sound).then(|| format!("the fix `{command}` gives {outcome:?}"))
    })
}

fn compare(toolchain: Toolchain) {
    let range = std::env::var("SYMAUDIT_GRAPHS").unwrap_or("0..20".into());
    let (from, to) = range.split_once("..").expect("SYMAUDIT_GRAPHS is FROM..TO");
    let (mut faults, mut tally) = (Vec::new(), BTreeMap::<String, u32>::new());
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        let graph = generate(toolchain, seed);
        let audit = graph.dir.audit(&format!("link -- {}", graph.command));
        // These depend on the order of a hash table, and on where a DLL is loaded.
        let said = audit.json.to_string();
        if said.contains("by chance") || said.contains("2 GB away") {
            *tally.entry("Unpredictable".into()).or_default() += 1;
            continue;
        }
        let (ours, theirs) = (predicted(&graph, &audit), real(toolchain, &graph, &graph.command));
        let kind = format!("{theirs:?}");
        *tally.entry(kind.split('(').next().unwrap().into()).or_default() += 1;
        let fault = match audit.code {
            1 if theirs == Outcome::Hangs && matches!(ours, Outcome::Undefined(_)) => None,
            0 | 1 if ours == theirs => bad_fix(toolchain, &graph, &audit),
            code => Some(format!("real {theirs:?}, predicted {ours:?} (exit {code})")),
        };
        if let Some(fault) = fault {
            faults.push(format!("seed {seed}: {}\n    {fault}", graph.command));
            if let Ok(keep) = std::env::var("SYMAUDIT_KEEP") {
                graph.dir.write("link.sh", &graph.command);
                graph.dir.sh(&format!("mkdir -p '{keep}'; cp -rT . '{keep}/{toolchain:?}{seed}'"));
            }
        }
    }
    println!("{toolchain:?}: {tally:?}");
    assert!(faults.is_empty(), "{} disagree:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn random_graphs_agree_with_lld_link() {
    if have(MSVC) {
        compare(Toolchain::LldLink);
    }
}

#[test]
fn random_graphs_agree_with_mingw() {
    if have(MINGW) {
        compare(Toolchain::MinGw);
    }
}
