//! Says which releases of Python have some names.

use crate::knowledge::python::{Availability, builds};
use crate::model::{FindingSymbol, Python, PythonRelease, agree, group, list};
use itertools::Itertools;

pub fn availability(symbol: &FindingSymbol) -> Option<&'static Availability> {
    // Apple's loader shows each C name with an underscore before it.
    let unprefixed = || Availability::of(symbol.name.strip_prefix('_')?.as_bytes());
    Availability::of(symbol.name.as_bytes()).or_else(unprefixed)
}

/// `Python 3.12 and later`, `Python 3.6 to 3.9`: those of the known builds that `has` picks.
pub fn span(has: impl Fn(&Python) -> bool) -> Option<String> {
    let of_kind = |is_free_threaded| {
        let kind = builds().iter().filter(|b| b.is_free_threaded == is_free_threaded).collect_vec();
        let runs = kind.chunk_by(|a, b| has(a) && has(b)).filter(|run| has(run[0]));
        let describe = |run: &[&Python]| match (run[0].release, run[run.len() - 1].release) {
            (first, _) if run.last() == kind.last() => format!("{first} and later"),
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first} to {last}"),
        };
        Some(runs.map(describe).join(", and ")).filter(|runs| !runs.is_empty())
    };
    let free_threaded = || Some(format!("free-threaded Python {}", of_kind(true)?));
    of_kind(false).map(|runs| format!("Python {runs}")).or_else(free_threaded)
}

/// The releases that have every one of these.
pub fn with_all(symbols: &[FindingSymbol]) -> Option<String> {
    let names = symbols.iter().filter_map(availability).collect_vec();
    span(|python| names.iter().all(|name| name.is_in(python)))
}

/// A sentence for each set of releases, with the symbols that are in it.
pub fn history(symbols: &[FindingSymbol]) -> Vec<String> {
    sentences(symbols, |name| Some(format!("in {}", span(|python| name.is_in(python))?)))
}

/// The same for the stable ABI.
pub fn stable_history(symbols: &[FindingSymbol]) -> Vec<String> {
    sentences(symbols, |name| match (name.stable, span(|python| name.is_in(python))) {
        (Some(since), _) => Some(format!("in the stable ABI from Python {since} on")),
        (None, span) => Some(format!("in {}, but not in the stable ABI", span?)),
    })
}

/// The first release whose stable ABI has every one of these.
pub fn stable_floor(symbols: &[FindingSymbol]) -> Option<PythonRelease> {
    let since: Option<Vec<_>> = symbols.iter().map(|symbol| availability(symbol)?.stable).collect();
    since?.into_iter().max()
}

fn sentences(
    symbols: &[FindingSymbol],
    place: impl Fn(&Availability) -> Option<String>,
) -> Vec<String> {
    let placed = symbols.iter().filter_map(|s| Some((place(availability(s)?)?, &s.name)));
    let sentence = |(place, names): (String, Vec<&String>)| {
        format!("{} {} {place}.", list(&names), agree(names.len(), "is", "are"))
    };
    group(placed).into_iter().map(sentence).collect()
}
