//! `duplicate-symbol`: two strong definitions in one link.

use crate::causes::Faults;
use crate::causes::faults::{Fault, claim, finding};
use crate::model::{
    Cause, Duplicate, Edit, Finding, FindingSymbol, Fix, Inclusion, count, file_name,
};
use crate::names::demangle;
use crate::resolve::link::Link;
use itertools::Itertools;

pub fn find<'s, 'a>(link: &'s Link<'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let path = |place| &link.resolution.binary(place).path;
    let groups = claim(&mut faults.duplicates, |duplicate| {
        Some((path(duplicate.first), path(duplicate.second)))
    });
    groups.into_iter().map(|(_, duplicates)| describe(link, &duplicates)).collect()
}

fn describe(link: &Link, duplicates: &[Fault<Duplicate>]) -> Finding {
    let (resolution, places) = (&link.resolution, [duplicates[0].first, duplicates[0].second]);
    let [first, second] = places.map(|place| resolution.binary(place));
    let symbol = |duplicate: &Fault<Duplicate>| FindingSymbol {
        referenced_by: [duplicate.first, duplicate.second]
            .map(|place| resolution.binary(place).label())
            .into(),
        ..FindingSymbol::of(duplicate.name)
    };
    let symbols = duplicates.iter().unique_by(|duplicate| duplicate.name).map(symbol);
    let symbols = symbols.sorted_by(|a, b| a.demangled.cmp(&b.demangled)).collect_vec();
    let (one, other, number) =
        (file_name(&first.path), file_name(&second.path), count(symbols.len(), "symbol"));
    let is_repeated = first.id() == second.id();
    let summary = match () {
        _ if is_repeated => format!("{one} is linked twice"),
        _ if first.path == second.path => format!("two members of {one} both define {number}"),
        _ => format!("{one} and {other} both define {number}"),
    };
    let mut finding =
        Finding { symbols, ..finding(Cause::DuplicateSymbol, duplicates, summary) }.library(&other);
    for place in places {
        if let Inclusion::Extracted { symbol, .. } = resolution.modules[place].inclusion {
            let member = resolution.binary(place).name();
            finding.why.push(format!(
                "{member} is taken for {}, and comes with all that it defines.",
                demangle(symbol)
            ));
        }
    }
    match link.input_of(places[1]).and_then(|input| input.words.clone()).filter(|_| is_repeated) {
        Some(words) => finding.fix(Fix::edit(format!("name {one} once"), vec![Edit::Remove(words)])),
        None => finding.fix(Fix::advice(
            "keep one definition. If it is in a header, mark it inline, or declare it extern there and define it in one source file",
        )),
    }
}
