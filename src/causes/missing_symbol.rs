//! `missing-symbol`: no other cause applies.

use super::at_hand::{AtHand, c_name};
use super::faults::{Faults, Gap, claim, gap_finding, symbol_count, who_needs};
use super::known::Library;
use super::near::near_spellings;
use super::scene::{Job, Scene};
use crate::model::{Cause, Finding, Fix, Kind, Stage, ends_in, is_listed, text};
use crate::names::is_rust;

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let groups = claim(&mut faults.gaps, |gap| {
        let library = Library::of(c_name(gap.name(), gap.binary()));
        // The plug-ins of different programs lie in different folders.
        let is_apart = library.is_none() && scene.job == Job::Check && gap.binary().is_linked();
        Some((library, gap.binary().path.parent().filter(|_| is_apart)))
    });
    let describe = |((library, _), gaps): ((Option<Library>, _), Vec<Gap<'s, 'a>>)| {
        let summary = format!("{} {} that nothing provides", who_needs(&gaps), symbol_count(&gaps));
        let mut finding = gap_finding(Cause::MissingSymbol, &gaps, summary);
        finding.evidence.extend(near_spellings(&AtHand::new(scene, &gaps), &gaps));
        match library {
            Some(Library { name, flag }) => finding
                .why(format!("By their prefix these belong to {name}."))
                .fix(Fix::advice(format!("link with {flag}, in the release that the headers came from; --search DIR looks for it"))),
            None => unknown(finding, &gaps),
        }
    };
    groups.into_iter().map(describe).collect()
}

/// Every program and library from rustc holds private copies of the crates that it uses, so the
/// rules that follow would take any of them for the name's home.
pub fn in_rust<'s, 'a>(_: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let is_crates = |gap: &Gap| {
        ends_in(&gap.binary().path, &["rlib"])
            && (is_rust(&text(gap.name())) || is_listed("rust_* __rust_*", gap.name()))
    };
    let describe = |((), gaps): ((), Vec<Gap>)| {
        let summary =
            format!("{} {} from other Rust crates", who_needs(&gaps), symbol_count(&gaps));
        gap_finding(Cause::MissingSymbol, &gaps, summary)
            .why("An rlib leaves out the crates that it uses, the standard library among them.")
            .fix(Fix::advice("to link it with C or C++, build it with --crate-type=staticlib"))
            .fix(Fix::advice("or, for check, add --with \"$(rustc --print target-libdir)\""))
    };
    claim(&mut faults.gaps, |gap| is_crates(gap).then_some(())).into_iter().map(describe).collect()
}

fn unknown(finding: Finding, gaps: &[Gap]) -> Finding {
    let them = if finding.symbols.len() == 1 { "it" } else { "them" };
    let advice =
        format!("define {them}, or link the library that does; --search DIR looks for one");
    let is_plugin = |gap: &Gap| {
        gap.resolution.stage == Stage::Load && gap.resolution.binary(0).kind == Kind::Shared
    };
    let mut finding = finding.fix(Fix::advice(advice));
    if gaps.iter().any(is_plugin) {
        finding
            .fixes
            .push(Fix::advice("or, for a plug-in, give the program that loads it with --with"));
    }
    finding
}
