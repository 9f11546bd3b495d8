//! `--why`: the chain of references that brings a symbol, member or library into a link.

use crate::model::{Binary, Chain, Hop, Inclusion, Key, ModuleIndex, Result, file_name};
use crate::names::{Pattern, demangle};
use crate::resolve::link::Link;
use itertools::Itertools;

/// A pattern can match thousands of names, and each chain costs a pass over the link.
const MAX_CHAINS: usize = 20;

pub fn chains(link: &Link, name: &str) -> Result<Vec<Chain>> {
    let resolution = &link.resolution;
    let is_file = |binary: &Binary| {
        [binary.name(), binary.label(), file_name(&binary.path), binary.path.display().to_string()]
            .iter()
            .any(|own| own == name)
            || binary.member.or(binary.dynamic.soname) == Some(name.as_bytes())
    };
    let is_flag = |place: ModuleIndex| {
        link.input_of(place).is_some_and(|input| {
            input.library.as_deref().is_some_and(|l| name.strip_prefix("-l") == Some(l))
        })
    };
    let files = (1..resolution.modules.len())
        .filter(|&place| is_file(resolution.binary(place)) || is_flag(place));
    let mut chains = files
        .take(MAX_CHAINS)
        .map(|place| Chain { subject: resolution.binary(place).label(), hops: hops(link, place) })
        .collect_vec();
    if !chains.is_empty() {
        return Ok(chains);
    }
    if let Some(input) = link
        .inputs
        .list
        .iter()
        .find(|input| file_name(&input.path) == name || input.spelling == name)
    {
        return Ok(vec![Chain { subject: input.path.display().to_string(), hops: Vec::new() }]);
    }
    let pattern = Pattern::new(name)?;
    let imports = resolution
        .binaries()
        .enumerate()
        .flat_map(|(place, binary)| binary.imports.iter().map(move |symbol| (place, symbol.name)));
    for (by, symbol) in
        imports.unique_by(|entry| entry.1).filter(|entry| pattern.matches(entry.1)).take(MAX_CHAINS)
    {
        let mut hops = hops(link, by);
        let definer = definer(link, symbol)
            .map_or("nothing".into(), |place| resolution.binary(place).label());
        hops.push(Hop { file: definer, symbol: Some(demangle(symbol).into_owned()) });
        chains.push(Chain { subject: demangle(symbol).into_owned(), hops });
    }
    if chains.is_empty() {
        // Nothing refers to it: it came along with the rest of its object.
        let objects = resolution.binaries().enumerate().filter(|entry| !entry.1.is_linked());
        let definitions = objects.flat_map(|(place, binary)| {
            binary.definitions.all().iter().map(move |s| (place, s.name))
        });
        let found = definitions
            .unique_by(|entry| entry.1)
            .filter(|entry| pattern.matches(entry.1))
            .take(MAX_CHAINS);
        chains.extend(found.map(|(place, symbol)| Chain {
            subject: demangle(symbol).into_owned(),
            hops: hops(link, place),
        }));
    }
    Ok(chains)
}

/// An object's strong definition, or else its weak one, or else a library's.
fn definer(link: &Link, name: &[u8]) -> Option<ModuleIndex> {
    let key = Key::new(name);
    let definers = link.resolution.binaries().enumerate().filter_map(|(place, binary)| {
        let symbol = binary.definitions.find(key, |_| true)?;
        Some((binary.is_linked(), symbol.is_weak() && !binary.is_linked(), place))
    });
    definers.min().map(|entry| entry.2)
}

/// The module that brought one in, and the name that it was wanted for.
fn bringer(link: &Link, place: ModuleIndex) -> Option<(ModuleIndex, Option<String>)> {
    let (resolution, placed) = (&link.resolution, &link.resolution.modules[place]);
    match placed.inclusion {
        Inclusion::Extracted { by, symbol } => {
            Some((by.unwrap_or(0), Some(demangle(symbol).into_owned())))
        }
        Inclusion::Needed { by, .. } => Some((by, None)),
        _ if placed.binary.is_linked() => {
            let users = resolution
                .binaries()
                .enumerate()
                .filter(|&(at, user)| !user.is_linked() || at < place);
            users.sorted_by_key(|entry| entry.1.is_linked()).find_map(|(at, user)| {
                let is_bound = |name: &&[u8]| {
                    placed.binary.definitions.has(Key::new(name))
                        && definer(link, name) == Some(place)
                };
                let name = user.imports.iter().map(|symbol| symbol.name).find(is_bound)?;
                Some((at, Some(demangle(name).into_owned())))
            })
        }
        _ => None,
    }
}

/// From a file on the line down to the module at `place`.
fn hops(link: &Link, place: ModuleIndex) -> Vec<Hop> {
    let (mut hops, mut seen, mut next) = (Vec::new(), foldhash::HashSet::default(), Some(place));
    while let Some(place) = next.filter(|&place| seen.insert(place)) {
        let (by, symbol) = bringer(link, place).unzip();
        hops.push(Hop { file: link.resolution.binary(place).label(), symbol: symbol.flatten() });
        next = by;
    }
    hops.reverse();
    hops
}
