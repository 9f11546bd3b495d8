//! What only MinGW's links run into.

use super::{Remarked, at_link};
use crate::causes::Scene;
use crate::causes::faults::{Faults, Gap, claim, finding, gap_finding, symbol_count, who_needs};
use crate::model::coff::RemarkKind;
use crate::model::{Addition, Cause, Edit, Finding, Fix, State, agree, file_name, list};
use crate::resolve::link::plan::Linker;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let mut findings = runtime_dlls(scene, faults);
    findings.extend(weak_definitions(scene, faults));
    findings
}

fn runtime_dlls<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let name = |remark: &Remarked<'s, 'a>| match &remark.item.kind {
        RemarkKind::CompilerDll(name) => Some(name.clone()),
        _ => None,
    };
    let groups = claim(&mut faults.remarks, |remark| name(remark).map(|_| ()));
    let describe = |((), remarks): ((), Vec<Remarked<'s, 'a>>)| {
        let names = remarks.iter().filter_map(name).unique().collect_vec();
        let them = agree(names.len(), "it", "them");
        let summary = format!(
            "{} MinGW's {}, which Windows does not have",
            who_needs(&remarks),
            list(&names)
        );
        let mut finding = finding(Cause::LibraryNotReachable, &remarks, summary)
            .library(&names[0])
            .why(format!("The output starts only where the compiler's folder is on PATH, or with {them} beside it."))
            .fix(Fix::advice(format!("ship {them} beside the program")));
        if scene.link.is_some_and(|link| link.plan.driver.is_some()) {
            finding.fixes.push(Fix::edit(
                "add -static",
                vec![Edit::Append(Addition::Input("-static".into()))],
            ));
        }
        Finding { facts: names, ..finding }
    };
    groups.into_iter().map(describe).collect()
}

/// GNU ld for Windows binds only weak references to a weak definition.
fn weak_definitions<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    if !faults.gaps.iter().any(at_link)
        || scene.link.is_none_or(|link| link.plan.linker != Linker::Bfd)
    {
        return Vec::new();
    }
    let mut definers = HashMap::default();
    for object in scene.set.iter().filter(|object| !object.aliases().is_empty()) {
        let aliases: HashSet<_> = object.aliases().iter().map(|alias| alias.name).collect();
        let weak =
            object.definitions.all().iter().filter(|s| s.is_weak() && s.state == State::Defined);
        definers.extend(
            weak.filter(|symbol| aliases.contains(symbol.name))
                .map(|symbol| (symbol.name, &object.path)),
        );
    }
    let groups =
        claim(&mut faults.gaps, |gap| definers.get(gap.name()).copied().filter(|_| at_link(gap)));
    let describe = |(path, gaps): (&std::sync::Arc<std::path::Path>, Vec<Gap>)| {
        let name = file_name(path);
        let summary =
            format!("{} {} that {name} defines only weakly", who_needs(&gaps), symbol_count(&gaps));
        gap_finding(Cause::MissingSymbol, &gaps, summary)
            .library(&name)
            .why("On Windows, GNU ld binds only weak references to a weak definition.")
            .fix(Fix::advice(format!("drop __attribute__((weak)) from the definition in {name}, or put it on every declaration")))
    };
    groups.into_iter().map(describe).collect()
}
