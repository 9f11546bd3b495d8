//! Libraries that the loader would not find, but that are in the process by the time it looks.

use super::dependencies::Dependencies;
use super::member::{Wheel, is_extension};
use super::python_code::PythonCode;
use crate::model::{Binary, Inclusion, Key, Kind, ModuleId, Resolution, Via, WheelName};
use foldhash::HashSet;
use itertools::Itertools;

/// What a load comes to by the loader's own search.
fn found<'r, 'a>(load: &'r Resolution<'a>) -> impl Iterator<Item = &'r Binary<'a>> {
    let is_found =
        |inclusion: &Inclusion| !matches!(inclusion, Inclusion::Needed { via: Via::Set, .. });
    load.modules
        .iter()
        .filter(move |module| is_found(&module.inclusion))
        .map(|module| &module.binary)
}

/// Takes out of `loads` the failures that an earlier load prevents. Gives the files whose remaining
/// ones are certain, since nothing else could come first.
pub fn excuse<'a>(
    wheel: &Wheel<'_, 'a>,
    dependencies: &Dependencies,
    loads: &mut [Resolution<'a>],
    load_alone: impl Fn(&Binary<'a>) -> Resolution<'a>,
) -> HashSet<String> {
    let is_sound = |load: &Resolution| load.unreachable.is_empty() && load.unresolved.is_empty();
    if loads.iter().all(is_sound) {
        return HashSet::default();
    }
    let code = PythonCode::read(wheel.catalog, wheel.path);
    let named = wheel.members.iter().filter(|m| m.kind == Kind::Shared && code.loads_by_hand(m));
    let named = named.collect_vec();
    let by_hand =
        named.iter().flat_map(|library| found(&load_alone(library)).cloned().collect_vec());
    let by_hand = by_hand.collect_vec();
    let reached =
        loads.iter().map(|load| (load.binary(0).clone(), found(load).cloned().collect_vec()));
    let reached = reached.filter(|(root, _)| root.kind == Kind::Shared).collect_vec();
    let supplied = wheel.others.iter().copied().filter(|library| dependencies.include(library));
    let supplied = supplied.collect_vec();
    let shared = shared_by_dependencies(wheel, &supplied);
    let mut certain = HashSet::default();
    for load in loads.iter_mut().filter(|load| !is_sound(load)) {
        let root = load.binary(0).clone();
        let before = is_extension(&root).then(|| code.imported_before(&root));
        // Any part of the package may be what loads a library that is no extension.
        let is_earlier = |other: &Binary| match &before {
            Some(before) => before.contains(&code.name_of(other)),
            None => other.id() != root.id(),
        };
        let siblings =
            reached.iter().filter(|(other, _)| is_earlier(other)).flat_map(|(_, all)| all);
        let own = siblings.chain(&by_hand).filter(|_| root.kind == Kind::Shared).collect_vec();
        let loaded: HashSet<ModuleId> = own.iter().chain(&supplied).map(|one| one.id()).collect();
        let modules = &load.modules;
        load.unreachable.retain(|miss| {
            let library = &modules[miss.library].binary;
            let is_there = loaded.contains(&library.id())
                || wheel.is_for_windows() && code.adds_folder_of(library)
                || before.is_some()
                    && is_extension(library)
                    && code.may_import_first(library, &root);
            !is_there
        });
        let global = own.iter().filter(|_| code.loads_globally()).chain(&shared);
        let global = global.unique_by(|library| library.id()).collect_vec();
        load.unresolved.retain(|one| {
            let defines = |library: &&&Binary| library.definitions.has(Key::new(one.symbol.name));
            one.symbol.library.is_some()
                || root.kind == Kind::Program
                || !global.iter().any(defines)
        });
        if before.is_some()
            || root.kind == Kind::Program
            || named.iter().any(|n| n.id() == root.id())
        {
            // A loose file that the user gave stands for something installed in a way unknown.
            let is_packaged = |at| WheelName::around(&load.binary(at).path).is_some();
            let misses = load.unreachable.iter().filter(|miss| is_packaged(miss.library));
            let users = misses.map(|miss| miss.by).chain(load.unresolved.iter().map(|one| one.by));
            certain.extend(users.map(|by| load.binary(by).label()));
        }
    }
    certain
}

/// Those of the dependencies' libraries whose names may serve every later library.
fn shared_by_dependencies<'s, 'a>(
    wheel: &Wheel,
    supplied: &[&'s Binary<'a>],
) -> Vec<&'s Binary<'a>> {
    let wheel_of =
        |library: &&'s Binary<'a>| WheelName::with_path(&library.path).map(|(path, _)| path);
    let by_wheel = supplied.iter().copied().into_group_map_by(wheel_of).into_iter();
    let shares = |path| PythonCode::read(wheel.catalog, path).loads_globally();
    by_wheel.filter(|(path, _)| path.is_none_or(shares)).flat_map(|(_, all)| all).collect()
}
