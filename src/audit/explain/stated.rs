//! The failures whose messages state their own cause.

use super::search::Found;
use super::wanted::{self, Sighting, who_needs};
use crate::input::log::{Attempt, Fault, Speaker, base_name};
use crate::model::{
    Cause, Evidence, Finding, FindingSymbol, Fix, Stage, agree, count, group, list, shell_word,
};
use foldhash::HashMap;
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject<'l> {
    Library(&'l str),
    Versions(&'l str),
    Duplicates([&'l str; 2]),
    Mismatch(&'l str),
    Platform,
    Index(&'l str),
    SomeLibrary,
    SomeName,
    Compilation,
}

fn subject<'l>(seen: Sighting<'l>) -> Option<Subject<'l>> {
    let file = seen.failure.file.map_or("", base_name);
    Some(match seen.failure.fault {
        Fault::NoLibrary(name) => Subject::Library(base_name(name)),
        Fault::NoVersion { library, .. } => Subject::Versions(library),
        Fault::Duplicate(_, other) => {
            let other = other.map_or("", base_name);
            Subject::Duplicates([other.min(file), other.max(file)])
        }
        Fault::Mismatch(..) => Subject::Mismatch(file),
        Fault::WrongPlatform => Subject::Platform,
        Fault::NoIndex => Subject::Index(file),
        Fault::SomeLibrary => Subject::SomeLibrary,
        Fault::SomeName => Subject::SomeName,
        Fault::Undeclared(_) | Fault::Compiler(_) => Subject::Compilation,
        Fault::Stated { .. } => return None,
        Fault::Undefined(_) | Fault::NotIn(..) | Fault::Indirect(..) | Fault::Hidden(_) => {
            return None;
        }
    })
}

/// The causes that account for names that go missing with them, by the library whose names those
/// are; under no library, for all.
type Excuses<'l> = HashMap<Option<&'l str>, Subject<'l>>;

fn note_excuse<'l>(excuses: &mut Excuses<'l>, seen: Sighting<'l>) {
    let (file, subject) = match subject(seen) {
        Some(subject @ (Subject::Library(_) | Subject::Versions(_))) => {
            (seen.failure.file, subject)
        }
        Some(subject @ (Subject::Platform | Subject::Index(_))) => (None, subject),
        _ => return,
    };
    excuses.entry(file.map(base_name)).or_insert(subject);
}

/// The failures by what they state, and the missing names that want a guess.
pub struct Sorted<'l> {
    stated: Vec<(Subject<'l>, Vec<Sighting<'l>>)>,
    pub open: Vec<Sighting<'l>>,
}

pub fn sort<'l>(attempts: &'l [Attempt<'l>]) -> Sorted<'l> {
    let (mut stated, mut open) = (Vec::new(), Vec::new());
    let windows =
        attempts.iter().flat_map(|a| &a.failures).filter(|f| f.speaker == Speaker::WindowsLoader);
    let has_detail = windows.into_iter().any(|f| f.file.is_some() || !is_vague(f.fault));
    for attempt in attempts {
        let mut excuses = Excuses::default();
        for failure in &attempt.failures {
            let seen = Sighting { attempt, failure };
            note_excuse(&mut excuses, seen);
            let excuse =
                || excuses.get(&failure.file.map(base_name)).or(excuses.get(&None)).copied();
            match subject(seen).or_else(excuse) {
                _ if has_detail && is_vague(failure.fault) && failure.file.is_none() => {}
                Some(subject) => stated.push((subject, seen)),
                None => open.push(seen),
            }
        }
    }
    Sorted { stated: group(stated), open }
}

fn is_vague(fault: Fault) -> bool {
    matches!(fault, Fault::SomeLibrary | Fault::SomeName)
}

impl<'l> Sorted<'l> {
    /// The names that a compiler found no declaration of.
    pub fn undeclared(&self) -> Vec<&'l str> {
        let faults = self.stated.iter().flat_map(|(_, all)| all).map(|seen| seen.failure.fault);
        let name = |fault| if let Fault::Undeclared(name) = fault { Some(name) } else { None };
        faults.filter_map(name).unique().collect()
    }

    pub fn findings(&self, found: &Found) -> Vec<Finding> {
        let describe = |(subject, sightings): &(Subject, Vec<Sighting>)| {
            let mut finding = describe(*subject, sightings, found);
            let names = wanted::collect(sightings.iter().copied());
            if !names.is_empty() && finding.cause != Cause::DuplicateSymbol {
                finding.lead =
                    Some(format!("that likely accounts for {}", count(names.len(), "symbol")));
            }
            finding.symbols.extend(wanted::symbols(&names));
            finding.facts = finding.library.iter().cloned().collect();
            finding
        };
        self.stated.iter().map(describe).collect()
    }
}

fn describe(subject: Subject, sightings: &[Sighting], found: &Found) -> Finding {
    let start = |cause, summary| wanted::finding(cause, sightings, summary);
    let own = sightings.iter().copied().filter(|&seen| self::subject(seen).is_some()).collect_vec();
    let (who, files) = (who_needs(&own), wanted::files(&own));
    let load = |text: &str| {
        let file = own[0].attempt.output.map_or("FILE".into(), shell_word);
        Fix::advice(text).paste([format!("symaudit load {file}")])
    };
    match subject {
        Subject::Library(name) => {
            let finding =
                start(Cause::LibraryNotFound, format!("{who} {name}, which was not found"))
                    .library(name);
            let finding = match own[0].failure.speaker.stage() {
                Stage::Load => finding
                    .fix(Fix::advice(format!("install {name}, or put its folder on the loader's search path")))
                    .fix(load("to see where it is sought, run this where the files are:")),
                _ if files.is_empty() => finding.fix(Fix::advice(format!("install or build {name}, or add its folder to the library path"))),
                _ => finding.fix(Fix::advice("give its folder with -Wl,-rpath-link,DIR: -L does not serve a library's own needs")),
            };
            found.copies(name).into_iter().fold(finding, Finding::evidence)
        }
        Subject::Versions(path) => {
            let version = |seen: &Sighting| match seen.failure.fault {
                Fault::NoVersion { version, .. } => Some(version.to_owned()),
                _ => None,
            };
            let (versions, library) =
                (list(&own.iter().filter_map(version).unique().collect_vec()), base_name(path));
            start(Cause::SymbolVersion, format!("{who} {versions}, which {library} does not have"))
                .library(library)
                .why(format!("{path} is older than the copy that was there at link time."))
                .fix(Fix::advice(format!("run with a newer {library}, or rebuild on a system with this one")))
                .fix(load("to see why this copy is chosen and what it offers, run this where the files are:"))
        }
        Subject::Duplicates(pair) => {
            let place =
                list(&pair.into_iter().filter(|file| !file.is_empty()).unique().collect_vec());
            let place = if place.is_empty() { place } else { format!(", in {place}") };
            let names =
                own.iter().filter_map(|seen| wanted::spelled(seen.failure.fault)).unique().count();
            let verb = agree(names, "is", "are");
            start(Cause::DuplicateSymbol, format!("{} {verb} defined twice{place}", count(names, "symbol")))
                .fix(Fix::advice("keep one definition; if it is in a header, make it inline or static, or move it to a source file"))
        }
        Subject::Mismatch(file) => {
            let mismatch = |seen: &Sighting| match seen.failure.fault {
                Fault::Mismatch(key, other) => {
                    Some((key.to_owned(), base_name(other.unwrap_or("the rest")).to_owned()))
                }
                _ => None,
            };
            let (keys, others): (Vec<_>, Vec<_>) = own.iter().filter_map(mismatch).unzip();
            let keys = list(&keys.into_iter().unique().collect_vec());
            start(Cause::RuntimeMismatch, format!("{file} and {} disagree on {keys}", others[0]))
                .library(file)
                .fix(Fix::advice("build every part with the same one of /MT, /MTd, /MD and /MDd"))
        }
        Subject::Platform => {
            let what = if files.is_empty() { "a file".to_owned() } else { list(&files) };
            start(
                Cause::WrongPlatform,
                format!(
                    "{what} {} built for another machine",
                    agree(files.len().max(1), "is", "are")
                ),
            )
            .fix(Fix::advice("use a build for the target's processor and word size"))
        }
        Subject::Index(file) => {
            start(Cause::ArchiveIndex, format!("{file} has no symbol index")).library(file).fix(
                Fix::advice("write its index:")
                    .paste(files.iter().map(|file| format!("ranlib {}", shell_word(file)))),
            )
        }
        Subject::SomeLibrary => {
            start(Cause::LibraryNotFound, format!("{who} a DLL that Windows did not find"))
                .why("Windows does not say which DLL: it may be a dependency of a dependency.")
                .fix(load("to name it, run this on the file, from any system:"))
        }
        Subject::SomeName => start(
            Cause::MissingSymbol,
            format!("{who} a function that its DLL does not export"),
        )
        .why("Windows does not say which. Most often another release of the DLL was found first.")
        .fix(load("to name it, run this on the file, from any system:")),
        Subject::Compilation => compilation(sightings, found),
    }
}

fn compilation(sightings: &[Sighting], found: &Found) -> Finding {
    let (mut undeclared, mut messages) = (Vec::new(), Vec::new());
    for seen in sightings {
        match (seen.failure.fault, seen.failure.file) {
            (Fault::Undeclared(name), _) => undeclared.push((name, *seen)),
            (Fault::Compiler(text), file) => messages.push((text, file)),
            _ => {}
        }
    }
    let symbol = |(name, all): (&str, Vec<Sighting>)| FindingSymbol {
        name: name.to_owned(),
        demangled: name.to_owned(),
        referenced_by: wanted::files(&all).into_iter().map(str::to_owned).collect(),
        ..FindingSymbol::default()
    };
    let mut finding = wanted::finding(
        Cause::CompileError,
        sightings,
        "the compiler failed, not the linker".into(),
    );
    finding.symbols = group(undeclared).into_iter().map(symbol).collect();
    if !messages.is_empty() {
        let message = |(text, file): (&str, Option<&str>)| {
            file.map_or(text.to_owned(), |file| format!("{}: {text}", base_name(file)))
        };
        let items = messages.into_iter().unique_by(|(text, _)| *text).map(message).collect();
        let title = if finding.symbols.is_empty() { "it says" } else { "it also says" };
        finding.evidence.push(Evidence::List { title: title.into(), items });
    }
    if finding.symbols.is_empty() {
        return finding
            .why("No link was tried for these files, so no library or link flag can help.");
    }
    let names = finding.symbols.iter().map(|symbol| symbol.name.as_str()).collect_vec();
    let (evidence, advice) = found.about_undeclared(&names);
    let lead = format!("no header declares {}", count(names.len(), "name"));
    finding.evidence.extend(evidence);
    finding
        .lead(lead)
        .why("\"Undefined\" here means undeclared. No link was tried, so adding a library cannot help.")
        .fix(Fix::advice(advice))
}
