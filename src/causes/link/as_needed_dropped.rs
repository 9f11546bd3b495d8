//! `as-needed-dropped`: the provider is on the line, and `--as-needed` discards it.

use super::edits::{last_referrer, surround};
use crate::causes::Faults;
use crate::causes::faults::{Gap, claim, gap_finding, referrers, symbol_count, who_needs};
use crate::model::{Cause, Edit, Finding, Fix, agree, file_name, list, shell_word};
use crate::resolve::link::{Input, Link};
use crate::resolve::load::provides;

pub fn find<'s, 'a>(link: &'s Link<'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let groups = claim(&mut faults.gaps, |gap| {
        // No library can serve a hidden reference, kept or not.
        let key = (gap.symbol.visibility == Default::default()).then(|| gap.key())?;
        let serves = |input: &Input| {
            input.words.is_some()
                && input.shared().is_some_and(|library| provides(library, key, gap.version()))
        };
        link.dropped.iter().copied().find(|&at| serves(&link.inputs.list[at]))
    });
    groups.into_iter().map(|(at, gaps)| describe(link, &link.inputs.list[at], &gaps)).collect()
}

fn describe(link: &Link, input: &Input, gaps: &[Gap]) -> Finding {
    let name = file_name(&input.path);
    let who = match (&link.plan.driver, input.switches.as_needed_unseen) {
        (Some(driver), true) => format!("{driver} passes --as-needed without showing it."),
        _ => "--as-needed is in force.".to_owned(),
    };
    let from_libraries = gaps.iter().any(|gap| gap.binary().is_linked());
    let users = referrers(gaps);
    let reason = match from_libraries {
        true => {
            let verb = agree(users.len(), "does", "do");
            format!(
                "No object that the linker has seen uses {name}, and {} {verb} not list it as a dependency.",
                list(&users)
            )
        }
        false => format!("Nothing before {name} uses it."),
    };
    let summary = format!("{name} is on the link line, but the linker will drop it");
    let mut finding = gap_finding(Cause::AsNeededDropped, gaps, summary)
        .library(&name)
        .lead(format!("{} {} that only {name} defines", who_needs(gaps), symbol_count(gaps)))
        .why(format!("{who} {reason}"));
    let Some(words) = &input.words else { return finding };
    let spelled = input.word();
    let spelled = shell_word(&spelled);
    if !from_libraries && last_referrer(link, gaps).is_some() {
        finding.fixes.push(Fix::edit(
            format!("move {spelled} after what uses it"),
            vec![Edit::MoveToEnd(words.clone())],
        ));
    }
    let keep = surround(words, &["--push-state", "--no-as-needed"], &["--pop-state"]);
    finding.fixes.push(Fix::edit(
        format!("-Wl,--push-state,--no-as-needed {spelled} -Wl,--pop-state"),
        keep,
    ));
    if from_libraries {
        finding.fixes.push(Fix::advice(format!(
            "or cure it at the root: add {name} to the link of {}",
            list(&users)
        )));
    }
    finding
}
