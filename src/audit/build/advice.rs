//! Says a link's finding again in terms of the build's targets.

use super::merge::Hit;
use super::view::View;
use crate::catalog::{Catalog, members};
use crate::causes::PLUG_IN;
use crate::input::build::files::locate;
use crate::input::build::{Action, Generator, Step};
use crate::input::log::base_name;
use crate::model::{
    Addition, Cause, Edit, Finding, Fix, Key, Module, Severity, Stage, count, file_name, is_object,
    list,
};
use crate::read::Contents;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use std::path::{Path, PathBuf};

pub struct Adviser<'r, 'a> {
    view: &'r View<'r>,
    catalog: &'r Catalog<'a>,
    /// The steps that write a file of each name.
    by_name: HashMap<String, Vec<usize>>,
}

/// What a target is to be linked with.
enum Provider<'p> {
    Target(usize),
    /// `-lz`, or a path.
    Library(&'p str),
}

impl<'r, 'a> Adviser<'r, 'a> {
    pub fn new(view: &'r View<'r>, catalog: &'r Catalog<'a>) -> Self {
        let steps = view.build.steps.iter().enumerate();
        let names = steps
            .flat_map(|(number, step)| step.paths().map(move |path| (file_name(path), number)));
        Self { view, catalog, by_name: names.into_group_map().into_iter().collect() }
    }

    fn step(&self, number: usize) -> &'r Step {
        &self.view.build.steps[number]
    }

    /// A library that a link or load misses reads differently when the build itself makes it.
    pub fn reconsider(&self, finding: Finding) -> Finding {
        if let Some(host) = self.host(&finding) {
            let summary = format!(
                "{} needs {} from the program {}",
                list(&finding.targets),
                count(finding.symbols.len(), "symbol"),
                host.target
            );
            let note =
                Finding::new(Cause::Underlinked, Severity::Note, Stage::Load, summary).why(PLUG_IN);
            return in_place_of(finding, note);
        }
        let is_absent =
            matches!(finding.cause, Cause::LibraryNotFound | Cause::LibraryNotReachable);
        let name = finding.library.as_deref().map_or("", base_name);
        let Some(makers) = self.by_name.get(name).filter(|_| is_absent) else { return finding };
        let step = self.step(makers[0]);
        let is_unwritten = |path: &&PathBuf| path.ends_with(name) && !self.catalog.exists(path);
        match finding.stage {
            Stage::Load if finding.severity == Severity::Error => {
                let why = "The build itself succeeds. This matters if the program is run before it is installed.";
                Finding { severity: Severity::Warning, ..finding.why(why) }
            }
            Stage::Link if step.import_library.iter().any(|path| is_unwritten(&path)) => {
                self.exports_nothing(step, finding)
            }
            _ => finding,
        }
    }

    /// The program of this build that exports all that a library leaves undefined.
    fn host(&self, finding: &Finding) -> Option<&'r Step> {
        let is_open = matches!(finding.cause, Cause::MissingSymbol | Cause::MissingDefinition)
            && (finding.stage, finding.severity) == (Stage::Load, Severity::Warning);
        let is_host = |&number: &usize| {
            matches!(self.step(number).action, Action::Link(_))
                && !self.step(number).is_library()
                && finding.symbols.iter().all(|symbol| self.defines(number, symbol.name.as_bytes()))
        };
        is_open
            .then(|| (0..self.view.build.steps.len()).find(is_host))?
            .map(|number| self.step(number))
    }

    fn exports_nothing(&self, step: &Step, absent: Finding) -> Finding {
        let dll = file_name(&step.output);
        let summary = format!(
            "{dll} (target {}) exports nothing, so it has no import library to link",
            step.target
        );
        let finding = Finding::new(Cause::NotExported, absent.severity, Stage::Link, summary)
            .library(dll)
            .fix(Fix::advice(
                "mark what it offers with __declspec(dllexport), or list it in a .def file",
            ));
        let all = format!(
            "set_target_properties({} PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON)",
            step.target
        );
        let finding = if self.view.build.generator == Generator::CMake {
            finding.fix(Fix::advice(all))
        } else {
            finding
        };
        in_place_of(absent, finding)
    }

    /// `number` is the step that `finding` is about.
    pub fn advise(&self, number: usize, mut finding: Finding, blocked: bool) -> Hit {
        let folder = self.view.shown(&self.step(number).folder);
        if let Some(fix) = finding.fixes.iter_mut().find(|fix| fix.command.is_some()) {
            let place = if folder.as_os_str().is_empty() {
                String::new()
            } else {
                format!(", run in {}", folder.display())
            };
            fix.text = format!("{} (in the link of {}{place})", fix.text, finding.targets[0]);
        }
        let provider = self.provider(&finding);
        let mut lines = Vec::new();
        if let Some(provider) = &provider {
            let users = self.users(number, &finding);
            lines.extend(
                users.into_iter().filter_map(|(user, pinned)| self.line(user, provider, pinned)),
            );
        }
        if let (Some(Provider::Target(provider)), Some(library)) = (provider, &finding.library) {
            let named = format!("{library} (target {})", self.step(provider).target);
            finding.summary = finding.summary.replacen(library, &named, 1);
        }
        Hit { finding, blocked, lines }
    }

    fn provider<'f>(&self, finding: &'f Finding) -> Option<Provider<'f>> {
        use Cause::{AsNeededDropped, LibraryNotLinked, LinkOrder};
        let library = finding
            .library
            .as_ref()
            .filter(|_| matches!(finding.cause, AsNeededDropped | LibraryNotLinked | LinkOrder))?;
        let name = finding.symbols.first()?.name.as_bytes();
        let mut steps = self.by_name.get(library).into_iter().flatten().copied();
        let added = || {
            finding.fixes.iter().flat_map(|fix| &fix.edits).find_map(|edit| match edit {
                Edit::Append(Addition::Input(word))
                    if !word.starts_with('-') || word.starts_with("-l") =>
                {
                    Some(word.as_str())
                }
                _ => None,
            })
        };
        steps
            .find(|&step| self.defines(step, name))
            .map(Provider::Target)
            .or_else(|| added().map(Provider::Library))
    }

    fn defines(&self, number: usize, name: &[u8]) -> bool {
        let step = self.step(number);
        let has = |module: &Module| module.definitions.has(Key::new(name));
        match self.catalog.open(step.import_library.as_ref().unwrap_or(&step.output)) {
            Ok(Contents::Module(module)) => has(&module),
            Ok(Contents::Archive(archive)) => {
                members(&step.output, &archive).iter().flatten().any(|member| has(member))
            }
            _ => false,
        }
    }

    /// The steps whose code has the references. A library from elsewhere cannot be changed, so
    /// the failing step takes its place, and must then pin the provider against `--as-needed`.
    fn users(&self, number: usize, finding: &Finding) -> Vec<(usize, bool)> {
        let user = |file: &String| {
            let path = self.catalog.files.normal_path(Path::new(file));
            let mut named =
                self.by_name.get(&file_name(Path::new(file))).into_iter().flatten().copied();
            let is_it = |&step: &usize| {
                self.step(step).paths().any(|own| self.catalog.files.normal_path(own) == path)
            };
            let own = named.find(is_it).filter(|&step| !self.step(step).is_intermediate());
            own.map_or((number, file.contains(".so") && !file.ends_with(".o")), |step| {
                (step, false)
            })
        };
        finding.files.iter().map(user).unique().collect()
    }

    /// Whether one step reads the output of another, however indirectly.
    fn reaches(&self, from: usize, to: usize) -> bool {
        let (mut pending, mut seen) = (vec![from], HashSet::default());
        while let Some(step) = pending.pop().filter(|_| !seen.contains(&to)) {
            pending.extend(self.step(step).needs.iter().filter(|&&need| seen.insert(need)));
        }
        from == to || seen.contains(&to)
    }

    /// The line of the project's build files that links `provider` to `user`.
    fn line(&self, user: usize, provider: &Provider, pinned: bool) -> Option<String> {
        let (target, generator) = (&self.step(user).target, self.view.build.generator);
        let name = match *provider {
            // No build system takes a cycle through a shared library.
            Provider::Target(step) if self.reaches(step, user) => return None,
            Provider::Target(step) => self.step(step).target.clone(),
            Provider::Library(word) => {
                // The object may be left from a source that was dropped, and gone from a clean build.
                if let Some(source) = source_of(word) {
                    return Some(format!("add {} to the sources of {target}", source.display()));
                }
                word.strip_prefix("-l").map_or_else(|| self.absolute(user, word), str::to_owned)
            }
        };
        let is_archive = |step| matches!(self.step(step).action, Action::Archive { .. });
        let pinned = pinned && !matches!(*provider, Provider::Target(step) if is_archive(step));
        Some(match (generator, provider) {
            (Generator::CMake, _) => {
                let name = if name.contains(' ') { format!("\"{name}\"") } else { name };
                let name = if pinned {
                    format!("-Wl,--push-state,--no-as-needed {name} -Wl,--pop-state")
                } else {
                    name
                };
                format!("target_link_libraries({target} PRIVATE {name})")
            }
            (Generator::Meson, Provider::Target(_)) if pinned => {
                format!("give {target} `link_with: {name}, override_options: ['b_asneeded=false']`")
            }
            (Generator::Meson, Provider::Target(_)) => format!("give {target} `link_with: {name}`"),
            (Generator::Meson, Provider::Library(word)) if word.starts_with("-l") => {
                format!("give {target} `dependencies: cc.find_library('{name}')`")
            }
            (Generator::Meson, _) => format!("give {target} `link_args: '{name}'`"),
            (Generator::Gn, Provider::Target(_)) => {
                let label = if name.contains(':') { name } else { format!(":{name}") };
                format!("give {target} `deps += [ \"//{label}\" ]`")
            }
            (Generator::Gn, _) => format!("give {target} `libs += [ \"{name}\" ]`"),
            (Generator::Unknown, _) => return None,
        })
    }

    fn absolute(&self, user: usize, word: &str) -> String {
        locate(&self.step(user).folder, word).display().to_string()
    }
}

/// `new`, about the symbols, targets and files of `old`.
fn in_place_of(old: Finding, new: Finding) -> Finding {
    Finding { symbols: old.symbols, targets: old.targets, files: old.files, ..new }
}

/// `helper.c`, for an object that CMake or Meson calls `helper.c.o`.
fn source_of(object: &str) -> Option<&Path> {
    let source = Path::new(Path::new(object).file_stem()?);
    (is_object(Path::new(object)) && source.extension().is_some()).then_some(source)
}
