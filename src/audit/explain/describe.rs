//! The finding for each guess.

use super::guess::{Guess, Guesser};
use super::line::{self, Line};
use super::search::Found;
use super::wanted::{self, Sighting, Wanted, who_needs};
use crate::input::log::{Speaker, base_name};
use crate::model::{Cause, Evidence, Finding, Fix, Stage, count, group, shell_line};
use crate::names::{Presence, templates};
use itertools::Itertools;

pub fn findings(names: &[Wanted], found: &Found) -> Vec<Finding> {
    let guesser = Guesser::new(names, found);
    let keys = guesser.guesses(names).into_iter().zip(names);
    let keyed = keys.map(|(guess, name)| ((guess, name.first().failure.speaker.stage()), name));
    let describe = |((guess, _), names): ((Guess, Stage), Vec<&Wanted>)| {
        let sightings = names.iter().flat_map(|name| name.sightings.iter().copied()).collect_vec();
        let line = sightings.iter().find_map(|seen| guesser.line(seen.attempt));
        let mut finding =
            Group { names: &names, sightings: &sightings, line: line.as_deref() }.finding(&guess);
        finding.evidence.extend(found.evidence(&names));
        finding
    };
    group(keyed).into_iter().map(describe).collect()
}

struct Group<'g> {
    names: &'g [&'g Wanted<'g>],
    sightings: &'g [Sighting<'g>],
    line: Option<&'g Line>,
}

impl Group<'_> {
    fn finding(&self, guess: &Guess) -> Finding {
        let mut finding =
            self.about_a_library(guess).unwrap_or_else(|| self.about_the_source(guess));
        finding.symbols = wanted::symbols(self.names.iter().copied());
        let instances = self.names.iter().filter_map(|name| name.parts.as_ref());
        let instances = instances.filter(|parts| parts.arguments().is_some()).collect_vec();
        // The table stands in for the list, so it must be about most of the names.
        if instances.len() > 1 && 2 * instances.len() > self.names.len() {
            let others = self
                .names
                .iter()
                .filter(|n| n.parts.as_ref().is_none_or(|p| p.arguments().is_none()));
            let items = others.map(|name| crate::names::readable(&name.demangled)).collect_vec();
            let templates = templates(instances.into_iter().map(|name| (name, Presence::Missing)));
            finding.evidence.push(Evidence::Templates { templates });
            finding
                .evidence
                .extend((!items.is_empty()).then(|| Evidence::List { title: "and".into(), items }));
        }
        match guess {
            Guess::Indirect(_) | Guess::Hidden => finding,
            _ => finding.likely().fix(self.confirmation(guess)),
        }
    }

    fn start(&self, cause: Cause, summary: String) -> Finding {
        wanted::finding(cause, self.sightings, summary)
    }

    /// `libx.so needs 3 symbols`
    fn needs(&self) -> String {
        format!("{} {}", who_needs(self.sightings), count(self.names.len(), "symbol"))
    }

    fn about_a_library(&self, guess: &Guess) -> Option<Finding> {
        let needs = self.needs();
        let user = wanted::files(self.sightings)
            .first()
            .map_or("the code that uses it", |file| base_name(file));
        Some(match guess {
            Guess::Dropped(library) => {
                let keep = |word: &str| ["-Wl,--push-state,--no-as-needed", word, "-Wl,--pop-state"].map(str::to_owned);
                let change = self.edited(library, |words, at| drop(words.splice(at..=at, keep(&words[at].clone()))));
                self.start(Cause::AsNeededDropped, format!("{library} is on the link line, but the linker likely dropped it"))
                    .library(library)
                    .lead(format!("{needs} whose names point to {library}"))
                    .why(format!(
                        "Many compilers pass --as-needed without showing it. That discards a shared library \
                         which no object before it uses, though {user} does."
                    ))
                    .fix(Fix { command: change, ..Fix::advice(keep(library).join(" ")) })
            }
            Guess::Misplaced(library) => {
                let change = self.edited(library, |words, at| words[at..].rotate_left(1));
                self.start(Cause::LinkOrder, format!("{library} likely stands too early on the link line"))
                    .library(library)
                    .lead(needs)
                    .why(format!("The linker takes from a library only what is wanted so far, and {user} comes after it."))
                    .fix(Fix { command: change, ..Fix::advice(format!("move {library} after {user}")) })
            }
            Guess::NotLinked(library, flag) => self
                .start(Cause::LibraryNotLinked, format!("{needs} of {library}, which is likely not linked"))
                .library(library)
                .fix(self.addition(flag, user)),
            Guess::Indirect(path) => {
                let library = base_name(path);
                self.start(Cause::LibraryNotLinked, format!("{needs} of {library}, which is not linked"))
                    .library(library)
                    .why(format!("{library} came in only as another library's dependency, and those serve no object."))
                    .fix(self.addition(&format!("-l{}", line::stem(path)), user))
            }
            Guess::Skew(library) => self
                .start(Cause::VersionSkew, format!("{needs} that the {library} in use likely predates"))
                .library(library)
                .why(format!(
                    "No more of {library} is reported missing, so some copy of it is likely there: one from \
                     another release than the headers. It may be a static copy inside {user}, and then \
                     adding a library to the link is no cure."
                ))
                .fix(Fix::advice(format!("build {user} against the headers and the library of one release of {library}"))),
            Guess::Newer(runtime) => self
                .start(Cause::NewerToolchain, format!("{needs} that likely came with {runtime}"))
                .why(format!("{user} was built with a newer toolchain than the one used here."))
                .fix(Fix::advice(format!("use {runtime}, or rebuild {user} with this toolchain"))),
            Guess::Version(version) => self
                .start(Cause::SymbolVersion, format!("{needs} at version {version}"))
                .why(format!("The library that was found is likely older than the one that {user} was linked with."))
                .fix(Fix::advice(format!("use a copy of the library that has {version}, or relink {user} against this one"))),
            _ => return None,
        })
    }

    fn about_the_source(&self, guess: &Guess) -> Finding {
        let (cause, which, why, fix) = match guess {
            Guess::Hidden => (
                Cause::NotExported,
                "that the program hides from a shared library",
                "A shared library on the line refers to the definition, which has hidden visibility.",
                "give the definition default visibility, or link it into the library that uses it",
            ),
            Guess::OldAbi => (
                Cause::CxxAbi,
                "of the old std::string ABI",
                "Every missing C++ name has the old std::string or std::list in it. The library likely has the new ones.",
                "compile with -D_GLIBCXX_USE_CXX11_ABI=1, or use a build of the library for the old ABI",
            ),
            Guess::NewAbi => (
                Cause::CxxAbi,
                "of the new std::string ABI",
                "Every missing C++ name has __cxx11 in it. If the library that defines them is linked, it was likely built for the old ABI.",
                "compile with -D_GLIBCXX_USE_CXX11_ABI=0, or use a build of the library for the new ABI",
            ),
            Guess::LibcxxAbi => (
                Cause::CxxAbi,
                "with libc++'s types",
                "Every missing C++ name has a type of libc++ in it. The library was likely built with libstdc++.",
                "build both sides with the same -stdlib",
            ),
            Guess::ExternC(_) => (
                Cause::ExternC,
                "of a C library, under C++ names",
                "The names have parameter lists, so they were declared without extern \"C\".",
                "include the library's own header, or wrap the declarations in extern \"C\" { }",
            ),
            Guess::KeyFunction => (
                Cause::MissingDefinition,
                "that would come with a class's first virtual function",
                "A vtable is written where the first virtual function that is not inline is defined. For a Q_OBJECT class that is moc's output.",
                "define that function, and check that its source is built and its library linked",
            ),
            Guess::Member => (
                Cause::MissingDefinition,
                "for data that is likely declared and never defined",
                "A static data member or extern variable needs a definition in one source file.",
                "define it in one source file, or declare it inline",
            ),
            Guess::Main => (
                Cause::MissingDefinition,
                "for the program's entry point",
                "No object on the line defines it.",
                "add the source that has main; for a library, link with -shared",
            ),
            Guess::NoRtti => (
                Cause::NoRtti,
                "of run-time type information",
                "The class's typeinfo is missing and its vtable is not, as when its library is built with -fno-rtti.",
                "compile with -fno-rtti too, or build the library with RTTI",
            ),
            Guess::Instantiation => (
                Cause::MissingInstantiation,
                "from templates that are likely not instantiated",
                "The callers see only a declaration, so some source or library must instantiate these arguments.",
                "instantiate them where the template is defined, or link the library that does",
            ),
            Guess::DeviceLink => (
                Cause::DeviceLink,
                "that a CUDA device link would define",
                "Code compiled with -rdc=true or -dc needs a device link over the same objects.",
                "link with nvcc, or add the object that `nvcc -dlink` writes (in CMake, set CUDA_RESOLVE_DEVICE_SYMBOLS)",
            ),
            Guess::DeviceFunction => (
                Cause::DeviceLink,
                "in GPU code",
                "Device code can call into another file only if both are relocatable and meet in one device link. Shared libraries take no part in it.",
                "compile both files with -rdc=true, and give both to the device link: as objects or in static libraries",
            ),
            _ => (
                Cause::MissingSymbol,
                "likely from a library or source that was left out",
                "The names alone do not tell more. With the files, symaudit also looks for definitions that differ in signature, linkage or visibility.",
                "link the library or build the source that defines them; --search DIR looks for it",
            ),
        };
        let comma = if which.starts_with("likely") { "," } else { "" };
        self.start(cause, format!("{}{comma} {which}", self.needs())).why(why).fix(Fix::advice(fix))
    }

    fn edited(
        &self,
        library: &str,
        edit: impl FnOnce(&mut Vec<String>, usize),
    ) -> Option<Vec<String>> {
        let line = self.line?;
        let mut words = line.words.clone();
        edit(&mut words, line.input(line::stem(library))?.at);
        Some(words)
    }

    fn addition(&self, flag: &str, user: &str) -> Fix {
        let speaker = self.sightings[0].failure.speaker;
        let flag = match flag.strip_prefix("-l") {
            Some(name) if speaker == Speaker::MsvcLinker => format!("{name}.lib"),
            _ => flag.to_owned(),
        };
        if speaker.stage() == Stage::Load {
            return Fix::advice(format!("add {flag} to the link of {user}"));
        }
        // A few libraries have a choice of flags, in words.
        let line = self.line.filter(|_| !flag.contains(" or "));
        let command = line.map(|line| [&line.words[..], std::slice::from_ref(&flag)].concat());
        Fix { command, ..Fix::advice(format!("add {flag} to the end of the link line")) }
    }

    /// The command that would settle it.
    fn confirmation(&self, guess: &Guess) -> Fix {
        let name = self.names[0];
        let file = name.first().attempt.output;
        let pattern =
            name.parts.as_ref().map_or(name.identifier().to_owned(), |parts| parts.plain());
        let words: Vec<&str> = match (self.line, file) {
            (_, Some(file)) if name.first().failure.speaker.stage() == Stage::Load => {
                vec!["load", file]
            }
            _ if *guess == Guess::DeviceFunction => vec!["find", &pattern, "BUILD_DIR"],
            (Some(line), _) if line.words.len() <= 40 => {
                ["link", "--"].into_iter().chain(line.words.iter().map(String::as_str)).collect()
            }
            (Some(_), _) => vec!["explain", "-C", "BUILD_DIR", "LOG"],
            _ if *guess == Guess::Instantiation => vec!["templates", &pattern, "BUILD_DIR"],
            _ => vec!["find", &pattern, "BUILD_DIR"],
        };
        Fix::advice("to confirm the cause, run this where the files are:")
            .paste([format!("symaudit {}", shell_line(&words))])
    }
}
