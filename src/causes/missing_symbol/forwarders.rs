//! A DLL exports the name, but only as a forwarder that leads nowhere.

use crate::diagnose::prelude::*;
use crate::model::{BrokenForwarder, ForwarderEnd};

/// Each chain of forwarders. The diagnosis's library is the DLL that they end in, unless they circle.
struct Forwarded(Vec<String>);

impl Problem for Forwarded {
    fn cause(&self) -> Cause {
        Cause::MissingSymbol
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let wording = match &about.library {
            Some(dll) => Wording::new(format!(
                "{} forwarded to {dll}, and not exported there",
                about.needs()
            ))
            .advise(format!("use the {dll} that the forwarding DLL was built for")),
            None => Wording::new(format!("{} forwarded in a circle", about.needs()))
                .advise("make one of the DLLs define it"),
        };
        wording.list("forwarders", &self.0)
    }
}

fn dead_end<'s>(undef: &UndefinedSymbol<'s, '_>) -> Option<&'s BrokenForwarder> {
    undef.resolution.broken_forwarders.get(&(undef.by, undef.name()))
}

pub fn find<'s, 'a>(_: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    // An absent DLL's own diagnosis takes the names that were forwarded to it.
    let absent = |undef: &UndefinedSymbol<'_, '_>| {
        matches!(dead_end(undef), Some(BrokenForwarder { end: ForwarderEnd::NoLibrary(_), .. }))
    };
    for undef in faults.undefs.extract_if(.., |undef| absent(undef)).collect_vec() {
        if let Some(BrokenForwarder { end: ForwarderEnd::NoLibrary(name), .. }) = dead_end(&undef) {
            faults.lost.entry(name).or_default().push(undef);
        }
    }
    // The forwarding DLL's own audit finds the same fault, as a warning.
    let failing: HashSet<_> = faults
        .undefs
        .iter()
        .filter(|undef| undef.symbol.library.is_some())
        .filter_map(dead_end)
        .map(|end| &end.chain)
        .collect();
    faults.undefs.retain(|undef| {
        undef.symbol.library.is_some()
            || dead_end(undef).is_none_or(|end| !failing.contains(&end.chain))
    });
    let last = |undef: &UndefinedSymbol| match dead_end(undef)?.end {
        ForwarderEnd::NoExport(place) => Some(Some(undef.resolution.binary(place).name())),
        _ => Some(None),
    };
    claim(&mut faults.undefs, last)
        .into_iter()
        .map(|(last, undefs)| describe(last, &undefs))
        .collect()
}

fn describe(last: Option<String>, undefs: &[UndefinedSymbol]) -> Diagnosis {
    let chain = |undef: &UndefinedSymbol| {
        let first = undef.bound_name().map_or(undef.binary().name(), |name| text(name).into());
        let rest = dead_end(undef).map(|end| end.chain.join(" -> ")).unwrap_or_default();
        format!("{first}!{} -> {rest}", text(undef.name()))
    };
    let mut found = undefined(Forwarded(undefs.iter().map(chain).unique().collect()), undefs);
    found.library = last;
    found
}
