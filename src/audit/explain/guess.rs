//! The likely cause of each missing name, from the names and the link line alone.

use super::line::{self, Form, Input, Line};
use super::runtimes;
use super::search::Found;
use super::wanted::{Sighting, Wanted};
use crate::causes::{Library, introduced_in};
use crate::input::log::{Attempt, Fault, Speaker, base_name, is_shared_library};
use crate::model::{Memo, Stage, group};
use crate::names::{Name, Special};
use foldhash::HashSet;
use itertools::Itertools;
use std::sync::Arc;

/// How many of a line's libraries are compared with each name.
const MAX_LIBRARIES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Guess {
    /// A shared library on the line, before the file that needs it.
    Dropped(String),
    /// Any other library that stands too early.
    Misplaced(String),
    /// A library off the line: its name, and the word that links it.
    NotLinked(String, String),
    /// The linker itself found it in a dependency.
    Indirect(String),
    /// A library that is there and lacks these.
    Skew(String),
    Newer(String),
    Version(String),
    Hidden,
    OldAbi,
    NewAbi,
    LibcxxAbi,
    ExternC(String),
    KeyFunction,
    Member,
    Main,
    NoRtti,
    Instantiation,
    DeviceLink,
    DeviceFunction,
    Unknown,
}

pub struct Guesser<'g> {
    lines: Memo<usize, Option<Arc<Line>>>,
    found: &'g Found,
    /// The classes whose vtables are missing.
    vtables: HashSet<String>,
    /// The classes and namespaces of the missing functions and variables.
    scopes: HashSet<String>,
    /// The well-known libraries whose set-up calls are missing too.
    wholly_absent: HashSet<&'static str>,
    /// The missing names as they are spelled.
    missing: HashSet<&'g str>,
    /// The attempts that miss some C++ name that has nothing of the standard library in it.
    beyond_abi: HashSet<usize>,
}

fn address<T>(item: &T) -> usize {
    std::ptr::from_ref(item).addr()
}

impl<'g> Guesser<'g> {
    pub fn new(names: &[Wanted<'g>], found: &'g Found) -> Self {
        let parts = names.iter().filter_map(|name| name.parts.as_ref());
        let members = parts.clone().filter(|name| name.special.is_none());
        let vtables = parts.filter(|name| name.special == Some(Special::Vtable));
        let is_set_up =
            |name: &&str| runtimes::set_up_call(name).is_some_and(|call| name.contains(call));
        let set_up = names.iter().map(Wanted::identifier).filter(is_set_up);
        let plain = names.iter().filter(|name| name.parts.is_some() && abi(name).is_none());
        Self {
            lines: Memo::default(),
            found,
            missing: names.iter().map(|name| name.spelled.text).collect(),
            vtables: vtables.map(|name| name.qualified()).collect(),
            scopes: members.map(Name::plain_scope).collect(),
            wholly_absent: set_up
                .filter_map(|name| Some(Library::of(name.as_bytes())?.name))
                .collect(),
            beyond_abi: plain
                .flat_map(|name| &name.sightings)
                .map(|s| address(s.attempt))
                .collect(),
        }
    }

    pub fn line(&self, attempt: &Attempt) -> Option<Arc<Line>> {
        let command = attempt.command.as_deref()?;
        self.lines.get_or(&address(command), || Line::of(command).map(Arc::new))
    }

    /// A guess for each name. Where most of what one file misses from one namespace points to a
    /// library on the line, the rest is taken to be that library's too.
    pub fn guesses(&self, names: &[Wanted]) -> Vec<Guess> {
        let mut guesses = names.iter().map(|name| self.guess(name)).collect_vec();
        let kin = names.iter().enumerate().filter_map(|(at, name)| {
            let root = &name.parts.as_ref()?.scope().first()?.name;
            Some(((name.first().failure.file.map(base_name), root), at))
        });
        for (_, family) in group(kin) {
            let placed = family.iter().map(|&at| &guesses[at]);
            let placed =
                placed.filter(|guess| matches!(guess, Guess::Dropped(_) | Guess::Misplaced(_)));
            let Some(guess) = placed.clone().all_equal_value().ok().cloned() else { continue };
            if 2 * placed.count() > family.len() {
                family.iter().for_each(|&at| guesses[at] = guess.clone());
            }
        }
        guesses
    }

    fn guess(&self, name: &Wanted) -> Guess {
        let seen = name.sightings.iter().find(|seen| seen.attempt.command.is_some());
        let seen = *seen.unwrap_or(&name.sightings[0]);
        let line = self.line(seen.attempt);
        let line = line.as_deref();
        said(name)
            .or_else(|| self.newer(name))
            .or_else(|| self.by_library(name, seen, line))
            .or_else(|| by_order(name, seen, line?))
            .unwrap_or_else(|| self.by_shape(name, seen))
    }

    /// A name that came late to its runtime, unless the runtime's oldest names are missing too.
    fn newer(&self, name: &Wanted) -> Option<Guess> {
        let raw = Some(name.spelled.text).filter(|text| !text.contains(['(', ' ']))?;
        let since = introduced_in(raw.as_bytes())?;
        (!self.missing.contains(since.mark)).then_some(Guess::Newer(since.release))
    }

    /// For a name whose library is known: is that library on the line, and where?
    fn by_library(&self, name: &Wanted, seen: Sighting, line: Option<&Line>) -> Option<Guess> {
        let speaker = seen.failure.speaker;
        let is_elf =
            matches!(speaker, Speaker::GnuLinker | Speaker::OtherElfLinker | Speaker::ElfLoader);
        let runtime = runtimes::flag(name).filter(|_| is_elf);
        let is_global = name.parts.as_ref().is_none_or(|parts| parts.path.len() == 1);
        let family =
            Library::of(name.identifier().as_bytes()).filter(|_| is_global && runtime.is_none());
        let family = family.map(|library| (library.name, library.flag));
        let provider = self.found.provider(name);
        let (library, flag) = match (provider, runtime, family) {
            (Some(path), ..) => (base_name(path), path),
            (_, Some(flag), _) => (flag, flag),
            (.., Some((library, _))) if name.parts.is_some() => {
                return Some(Guess::ExternC(library.into()));
            }
            _ => family?,
        };
        let on_line = line.and_then(|line| Some((line, line.input(line::stem(flag))?)));
        if let Some(guess) = on_line.and_then(|(line, input)| too_early(line, input, seen)) {
            return Some(guess);
        }
        let is_linked = seen.failure.file.is_some_and(is_shared_library);
        let partly_there = match runtime {
            _ if provider.is_some() => false,
            Some("-lstdc++") => speaker.stage() == Stage::Load || line.is_some_and(links_cxx),
            Some(_) => false,
            None => {
                let needs_set_up = runtimes::set_up_call(name.identifier()).is_some();
                needs_set_up
                    && !self.wholly_absent.contains(library)
                    && (is_linked || line.is_none())
            }
        };
        match runtime {
            // The C++ runtime is there: the name is a template's, or from a later release.
            Some("-lstdc++") if partly_there => {
                let is_template =
                    name.parts.as_ref().is_some_and(|parts| parts.arguments().is_some());
                (!is_template).then(|| Guess::Newer("a newer libstdc++".into()))
            }
            _ if partly_there || on_line.is_some() => Some(Guess::Skew(library.into())),
            _ => Some(Guess::NotLinked(library.into(), flag.into())),
        }
    }

    fn by_shape(&self, name: &Wanted, seen: Sighting) -> Guess {
        let Some(parts) = &name.parts else {
            let is_main = ["main", "_main", "WinMain", "wWinMain"].contains(&name.identifier());
            return if is_main { Guess::Main } else { Guess::Unknown };
        };
        let has_one_abi = matches!(
            seen.failure.speaker,
            Speaker::AppleLinker
                | Speaker::AppleLoader
                | Speaker::MsvcLinker
                | Speaker::WindowsLoader
        );
        let only_abi = !has_one_abi && !self.beyond_abi.contains(&address(seen.attempt));
        // Most functions that take a string are missing for some other reason.
        let is_telling = |abi: &Guess| *abi == Guess::OldAbi || parts.arguments().is_none();
        let is_linking = seen.failure.speaker.stage() == Stage::Link;
        match (abi(name).filter(|abi| only_abi && is_telling(abi)), parts.special) {
            (Some(abi), _) => abi,
            (_, Some(Special::Typeinfo)) if !self.vtables.contains(&parts.qualified()) => {
                // `-fno-rtti` takes nothing else from a class.
                if self.scopes.contains(&parts.plain_scope()) {
                    Guess::Unknown
                } else {
                    Guess::NoRtti
                }
            }
            _ if parts.arguments().is_some() => Guess::Instantiation,
            (_, Some(Special::Vtable | Special::Typeinfo | Special::Vtt)) => Guess::KeyFunction,
            (_, None) if is_linking && parts.parameters.is_none() && parts.path.len() > 1 => {
                Guess::Member
            }
            _ => Guess::Unknown,
        }
    }
}

/// What the message or the name says outright.
fn said(name: &Wanted) -> Option<Guess> {
    let by_message = name.sightings.iter().find_map(|seen| match seen.failure.fault {
        Fault::Indirect(_, library) => Some(Guess::Indirect(library.into())),
        Fault::Hidden(_) => Some(Guess::Hidden),
        _ if seen.failure.speaker == Speaker::DeviceLinker => Some(Guess::DeviceFunction),
        _ => None,
    });
    let by_library = || match name.first().failure.fault {
        Fault::NotIn(_, library) => Some(Guess::Skew(base_name(library).into())),
        _ => None,
    };
    let identifier = name.identifier();
    let is_device =
        identifier.contains("__cudaRegisterLinkedBinary_") || identifier.contains("__fatbinwrap_");
    by_message
        .or(is_device.then_some(Guess::DeviceLink))
        .or_else(|| name.spelled.version.map(|version| Guess::Version(version.into())))
        .or_else(by_library)
}

fn links_cxx(line: &Line) -> bool {
    line.words[0].contains("++")
        || line.words[0].ends_with("nvcc")
        || line.input("stdc++").is_some()
}

fn abi(name: &Wanted) -> Option<Guess> {
    let has = |words: &[&str]| words.iter().any(|word| name.demangled.contains(word));
    match () {
        () if has(&["__cxx11", "abi:cxx11"]) => Some(Guess::NewAbi),
        () if has(&["std::__1::", "std::__ndk1::"]) => Some(Guess::LibcxxAbi),
        () => has(&[
            "std::string,",
            "std::string ",
            "std::string)",
            "std::string&",
            "std::basic_string<",
            "std::list<",
        ])
        .then_some(Guess::OldAbi),
    }
}

/// The library on the line whose own name is most like the symbol's, if it stands too early.
fn by_order(name: &Wanted, seen: Sighting, line: &Line) -> Option<Guess> {
    let referrer = line.referrer(seen.failure.file?)?;
    let symbol = name.demangled.to_ascii_lowercase();
    let others =
        || line.libraries().filter(|library| library.at != referrer.at).take(MAX_LIBRARIES);
    let scored = others().map(|library| (line::kinship(library, referrer, &symbol), library));
    // `cc -lfoo main.o` is wrong whatever the names are.
    let before_all = |library: &&Input| {
        line.inputs
            .iter()
            .find(|input| input.form == Form::Object)
            .is_some_and(|first| library.at < first.at)
    };
    let alone = || others().exactly_one().ok().filter(before_all);
    let best =
        scored.filter(|(score, _)| *score > 0).max_by_key(|(score, library)| (*score, library.at));
    too_early(line, best.map(|(_, library)| library).or_else(alone)?, seen)
}

fn too_early(line: &Line, library: &Input, seen: Sighting) -> Option<Guess> {
    let referrer = line.referrer(seen.failure.file?)?;
    let droppable = library.form == Form::Shared
        || (library.form, referrer.form) == (Form::Searched, Form::Shared);
    match seen.failure.speaker {
        _ if library.pinned => None,
        // Only GNU ld keeps a library for another library's sake.
        Speaker::ElfLoader if droppable && referrer.form != Form::Object => {
            Some(Guess::Dropped(line.name(library)))
        }
        Speaker::GnuLinker if library.at > referrer.at => None,
        Speaker::GnuLinker if droppable => Some(Guess::Dropped(line.name(library))),
        Speaker::GnuLinker => Some(Guess::Misplaced(line.name(library))),
        _ => None,
    }
}
