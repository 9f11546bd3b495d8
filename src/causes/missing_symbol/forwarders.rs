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
        let needs = about.needs();
        let wording = match &about.library {
            Some(dll) => {
                Wording::new(format!("{needs} forwarded to {dll}, and not exported there"))
                    .advise(format!("use the {dll} that the forwarding DLL was built for"))
            }
            None => Wording::new(format!("{needs} forwarded in a circle"))
                .advise("make one of the DLLs define it"),
        };
        wording.list("forwarders", &self.0)
    }
}

fn dead_end<'s>(undef: &UndefinedSymbol<'s, '_>) -> Option<&'s BrokenForwarder> {
    undef.resolution.broken_forwarders.get(&(undef.by, undef.name()))
}

pub fn find(_: &Context, faults: &mut Faults) -> Vec<Diagnosis> {
    // An absent DLL's own diagnosis takes the names that were forwarded to it.
    faults.undefs.retain(|undef| {
        let Some(ForwarderEnd::NoLibrary(name)) = dead_end(undef).map(|it| &it.end) else {
            return true;
        };
        faults.lost.entry(name).or_default().push(*undef);
        false
    });
    // The forwarding DLL's own audit finds the same fault, as a warning.
    let imports = faults.undefs.iter().filter(|undef| undef.symbol.library.is_some());
    let failing: HashSet<_> = imports.filter_map(dead_end).map(|end| &end.chain).collect();
    faults.undefs.retain(|undef| {
        undef.symbol.library.is_some()
            || dead_end(undef).is_none_or(|end| !failing.contains(&end.chain))
    });
    let last = |undef: &UndefinedSymbol| match dead_end(undef)?.end {
        ForwarderEnd::NoExport(at) => Some(Some(undef.resolution.binary(at).name())),
        _ => Some(None),
    };
    describe_each(claim(&mut faults.undefs, last), describe)
}

fn describe(last: Option<String>, undefs: &[UndefinedSymbol]) -> Diagnosis {
    let chain = |undef: &UndefinedSymbol| {
        let first = undef.bound_name().map_or(undef.binary().name(), |name| text(name).into());
        let rest = dead_end(undef).map(|end| end.chain.join(" -> ")).unwrap_or_default();
        format!("{first}!{} -> {rest}", text(undef.name()))
    };
    undefined(Forwarded(undefs.iter().map(chain).unique().collect()), undefs)
        .with_known_library(last)
}
