//! The command line that GNU ld, gold, LLD and mold share.

use super::context::Context;
use super::gnu_options::{Unread, classify};
use super::tool::Responses;
use super::word::{self, Word};
use super::{command, mingw};
use crate::model::{Error, Reason, Result, Words};
use crate::read::script::read_assignment;
use crate::resolve::link::coff::options::WindowsOptions;
use crate::resolve::link::plan::{
    Item, Options, OutputKind, Plan, SearchFolder, Step, Switch, UndefinedPolicy,
};

pub fn plan(given: Vec<Word>, context: Context, responses: Responses) -> Result<Plan> {
    let mut words = Vec::with_capacity(given.len());
    for word in given {
        let expanded = command::expand(&word.text, context, responses)?;
        words.extend(expanded.into_iter().map(|text| Word { text, words: word.words.clone() }));
    }
    let plan = Plan { folder: context.folder.to_owned(), ..Plan::default() };
    let mut parser = Parser {
        plan,
        context,
        windows: WindowsOptions::default(),
        rest: words.iter(),
        word: Word::hidden(""),
        attached: None,
    };
    while let Some(word) = parser.rest.next() {
        context.enforce(parser.argument(word))?;
    }
    parser.plan.options.windows = parser.windows;
    Ok(parser.plan)
}

struct Parser<'w> {
    plan: Plan,
    context: Context<'w>,
    windows: WindowsOptions,
    rest: std::slice::Iter<'w, Word>,
    /// The argument being read, whose words grow to take in its value.
    word: Word,
    attached: Option<&'w str>,
}

impl<'w> Parser<'w> {
    fn argument(&mut self, word: &'w Word) -> Result<()> {
        self.word = word.clone();
        let Some(option) = word.text.strip_prefix('-').filter(|option| !option.is_empty()) else {
            self.push(Step::File(word.text.clone()));
            return Ok(());
        };
        // Long options take one dash or two, and win over a short one with its value attached.
        let long = option.strip_prefix('-').unwrap_or(option);
        let (name, attached) =
            long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
        self.attached = attached;
        let is_library = option.starts_with(['l', 'L']) && option.len() > 1;
        if !is_library && self.option(name)? {
            return Ok(());
        }
        if let Some((short, value)) =
            option.split_at_checked(1).filter(|parts| "lLomuehTRzyOGIb".contains(parts.0))
        {
            self.attached = Some(value);
            self.option(short)?;
            return Ok(());
        }
        Err(self
            .unmodelled("an option that symaudit does not know, which may change what resolves"))
    }

    fn unmodelled(&self, what: &str) -> Error {
        Reason::Unmodelled(what.into()).about(&self.word.text)
    }

    fn words(&self) -> Option<Words> {
        self.word.words.clone()
    }

    fn push(&mut self, step: Step) {
        self.plan.items.push(Item { step, words: self.words() });
    }

    fn value(&mut self) -> Result<String> {
        if let Some(value) = self.attached {
            return Ok(value.to_owned());
        }
        let value = word::value(&self.word, &mut self.rest)?;
        self.word.words = value.words;
        Ok(value.text)
    }

    /// False if there is no option of that name.
    fn option(&mut self, name: &str) -> Result<bool> {
        if let Some(step) = positional(name) {
            self.push(step);
        } else if !self.flag(name) && !self.with_value(name)? && !self.for_windows(name)? {
            match classify(name) {
                Some(Unread::Inert) => {}
                Some(Unread::InertWithValue) => drop(self.value()?),
                Some(Unread::Unmodelled) => {
                    return Err(self.unmodelled(
                        "it changes what resolves, in a way that symaudit cannot predict",
                    ));
                }
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    fn for_windows(&mut self, name: &str) -> Result<bool> {
        let value = if mingw::takes_value(name) { self.value()? } else { String::new() };
        Ok(mingw::apply(&mut self.windows, name, value))
    }

    fn flag(&mut self, name: &str) -> bool {
        let options = &mut self.plan.options;
        let (policy, on) = (&mut options.undefined_policy, !name.starts_with("no-"));
        match name {
            "shared" | "Bshareable" | "dll" => options.kind = OutputKind::Shared,
            "r" | "i" | "Ur" | "relocatable" => options.kind = OutputKind::Relocatable,
            "no-undefined" => policy.push(UndefinedPolicy::Objects { report: true }),
            "allow-shlib-undefined" | "no-allow-shlib-undefined" => {
                policy.push(UndefinedPolicy::Libraries { report: !on })
            }
            "warn-unresolved-symbols" => policy.push(UndefinedPolicy::Fatal(false)),
            "error-unresolved-symbols" => policy.push(UndefinedPolicy::Fatal(true)),
            "allow-multiple-definition" | "no-allow-multiple-definition" => {
                options.allow_duplicates = on
            }
            "gc-sections" | "no-gc-sections" => options.gc_sections = on,
            "fatal-warnings" | "no-fatal-warnings" => options.fatal_warnings = on,
            "warn-backrefs" | "no-warn-backrefs" => options.warns_of_order = on,
            // Which references it excuses is not modelled, so none is held against the link.
            "warn-backrefs-exclude" => options.warns_of_order = false,
            "gc-keep-exported" => options.gc_keep_exported = true,
            "E" | "export-dynamic" | "no-export-dynamic" => options.export_dynamic = on,
            "undefined-version" | "no-undefined-version" => options.undefined_version = Some(on),
            "enable-new-dtags" | "disable-new-dtags" => {
                options.old_dtags = name.starts_with("disable")
            }
            "nostdlib" => options.no_default_folders = true,
            "noinhibit-exec" => {
                policy.push(UndefinedPolicy::Forced);
                options.allow_duplicates = true;
            }
            _ => return false,
        }
        true
    }

    fn with_value(&mut self, name: &str) -> Result<bool> {
        match name {
            "o" | "output" => self.plan.options.output = Some(self.value()?),
            "h" | "soname" => self.plan.options.soname = Some(self.value()?),
            "I" | "dynamic-linker" => self.plan.options.interpreter = Some(self.value()?),
            "e" | "entry" => self.plan.options.entry = Some(self.value()?),
            "rpath" => self.add_to(|options| &mut options.rpath)?,
            "rpath-link" => self.add_to(|options| &mut options.rpath_link)?,
            "u" | "undefined" => self.add_to(|options| &mut options.wanted)?,
            "init" | "fini" => self.add_to(|options| &mut options.roots)?,
            "require-defined" => self.add_to(|options| &mut options.required)?,
            "ignore-unresolved-symbol" => self.add_to(|options| &mut options.ignored)?,
            "wrap" => self.add_to(|options| &mut options.wrapped)?,
            "export-dynamic-symbol" => self.add_to(|options| &mut options.exported)?,
            "dynamic-list" | "export-dynamic-symbol-list" => {
                self.add_to(|options| &mut options.dynamic_lists)?
            }
            "version-script" => self.add_to(|options| &mut options.version_scripts)?,
            "plugin" => self.add_to(|options| &mut options.plugins)?,
            "l" | "library" | "L" | "library-path" | "T" | "script" | "defsym" | "sysroot"
            | "exclude-libs" | "R" | "z" | "unresolved-symbols" | "m" | "b" | "format"
            | "pack-dyn-relocs" => {
                let value = self.value()?;
                self.interpret(name, value)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_to(&mut self, list: fn(&mut Options) -> &mut Vec<String>) -> Result<()> {
        self.value().map(|value| list(&mut self.plan.options).push(value))
    }

    /// The options whose value is more than a name to keep.
    fn interpret(&mut self, name: &str, value: String) -> Result<()> {
        let words = self.words();
        let is_folder = name == "R" && !self.context.is_file(&value);
        let options = &mut self.plan.options;
        let both = |objects, libraries| UndefinedPolicy::Both { objects, libraries };
        match (name, value.as_str()) {
            ("l" | "library", _) => self.push(Step::Library(value)),
            ("L" | "library-path", _) => self.plan.search.push(SearchFolder { path: value, words }),
            ("T" | "script", _) => self.push(Step::Script(value)),
            ("defsym", _) => {
                let invalid = || Reason::Usage("needs NAME=EXPRESSION".into()).about("--defsym");
                self.push(Step::Define(read_assignment(&value).ok_or_else(invalid)?));
            }
            ("sysroot", _) => options.sysroot = value,
            ("exclude-libs", _) => {
                options.exclude_libs.extend(value.split([',', ':']).map(str::to_owned))
            }
            ("R", _) if is_folder => options.rpath.push(value),
            ("z", "defs" | "undefs") => {
                options.undefined_policy.push(UndefinedPolicy::Objects { report: value == "defs" })
            }
            ("pack-dyn-relocs", _) => options.packs_relocations = value.contains("relr"),
            ("z", "pack-relative-relocs") => options.marks_packing = true,
            ("z", "muldefs") => options.allow_duplicates = true,
            ("z", "nodefaultlib") => options.no_default_load = true,
            ("unresolved-symbols", "report-all") => options.undefined_policy.push(both(true, true)),
            ("unresolved-symbols", "ignore-all") => {
                options.undefined_policy.push(both(false, false))
            }
            ("unresolved-symbols", "ignore-in-object-files") => {
                options.undefined_policy.push(both(false, true))
            }
            ("unresolved-symbols", "ignore-in-shared-libs") => {
                options.undefined_policy.push(both(true, false))
            }
            ("m", _) => self.windows.machine = mingw::machine(&value),
            // No other keyword bears on resolution.
            ("z", _) => {}
            ("b" | "format", _) if value.starts_with("elf") || value == "default" => {}
            _ => return Err(self.unmodelled(&format!("with `{value}`, it changes what resolves"))),
        }
        Ok(())
    }
}

/// The options that hold from where they stand.
fn positional(name: &str) -> Option<Step> {
    let on = !name.starts_with("no-");
    Some(match name {
        "(" | "start-group" => Step::StartGroup,
        ")" | "end-group" => Step::EndGroup,
        "start-lib" => Step::StartLib,
        "end-lib" => Step::EndLib,
        "push-state" => Step::PushState,
        "pop-state" => Step::PopState,
        "as-needed" | "no-as-needed" => Step::Set(Switch::AsNeeded, on),
        "whole-archive" | "no-whole-archive" => Step::Set(Switch::WholeArchive, on),
        "copy-dt-needed-entries" | "no-copy-dt-needed-entries" | "add-needed" | "no-add-needed" => {
            Step::Set(Switch::CopyNeeded, on)
        }
        "Bstatic" | "static" | "dn" | "non_shared" => Step::Set(Switch::Static, true),
        "Bdynamic" | "dy" | "call_shared" => Step::Set(Switch::Static, false),
        _ => return None,
    })
}
