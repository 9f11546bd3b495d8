//! The command line that GNU ld, gold, LLD and mold share.

use super::context::Context;
use super::gnu_options::OTHERS;
use super::response::{self, Syntax};
use super::word::{Rest, Word, unknown_option, unmodelled_option};
use crate::model::{Machine, Reason, Result};
use crate::read::script::read_assignment;
use crate::resolve::link::plan::{
    Item, OutputKind, Plan, SearchFolder, Step, Switch, UndefinedPolicy,
};
use crate::resolve::link::windows_options::ImportLibrary;

pub fn plan(given: &[Word], context: Context, syntax: Syntax) -> Result<Plan> {
    let expanded = response::expand(given.iter().map(|word| &word.text), context, syntax)?;
    let words = given.iter().zip(expanded);
    let words = words.flat_map(|(word, texts)| texts.into_iter().map(|text| word.with(text)));
    let mut plan = Plan::default();
    context.each_argument(&Vec::from_iter(words), |word, rest| {
        Argument { plan: &mut plan, context, rest, word: word.clone(), attached: None }.read(word)
    })?;
    Ok(plan)
}

struct Argument<'p, 'w> {
    plan: &'p mut Plan,
    context: Context<'p>,
    rest: &'p mut Rest<'w>,
    /// Its words grow to take in its value.
    word: Word,
    attached: Option<&'w str>,
}

impl<'w> Argument<'_, 'w> {
    fn read(&mut self, word: &'w Word) -> Result<(), Reason> {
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
        let split = option.split_at_checked(1).filter(|it| "lLomuehTRzyOGIb".contains(it.0));
        let (short, value) = split.ok_or_else(unknown_option)?;
        self.attached = Some(value);
        self.option(short).map(drop)
    }

    fn push(&mut self, step: Step) {
        self.plan.items.push(Item { step, words: self.word.words.clone() });
    }

    /// False if there is no option of that name.
    fn option(&mut self, name: &str) -> Result<bool, Reason> {
        match positional(name) {
            Some(step) => self.push(step),
            None if self.flag(name) || self.with_value(name)? => {}
            None if OTHERS.unmodelled.contains(name) => return Err(unmodelled_option()),
            None if OTHERS.is_inert_with_value(name) => {
                drop(self.word.value(self.attached, self.rest)?)
            }
            None => return Ok(OTHERS.is_inert(name)),
        }
        Ok(true)
    }

    fn flag(&mut self, name: &str) -> bool {
        let options = &mut self.plan.options;
        let (policy, mingw) = (&mut options.undefined_policy, &mut options.windows.mingw);
        let on = !name.starts_with("no-") && !name.starts_with("disable-");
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
            "enable-new-dtags" | "disable-new-dtags" => options.old_dtags = !on,
            "nostdlib" => options.no_default_folders = true,
            "noinhibit-exec" => {
                policy.push(UndefinedPolicy::Forced);
                options.allow_duplicates = true;
            }
            "enable-auto-import" | "disable-auto-import" => mingw.no_auto_import = !on,
            "enable-stdcall-fixup" | "disable-stdcall-fixup" => mingw.no_stdcall_fixup = !on,
            "export-all-symbols" => mingw.export_all = mingw.export_all.or(Some(true)),
            "exclude-all-symbols" => mingw.export_all = Some(false),
            "kill-at" => mingw.kill_at = true,
            "add-stdcall-alias" => mingw.stdcall_aliases = true,
            _ => return false,
        }
        true
    }

    fn with_value(&mut self, name: &str) -> Result<bool, Reason> {
        let Self { plan: Plan { options, items, search, .. }, word, rest, .. } = self;
        let mut value = || {
            *word = word.value(self.attached, rest)?;
            Ok::<_, Reason>(word.text.clone())
        };
        let unmodelled =
            |value: &str| Reason::Unmodelled(format!("with `{value}`, it changes what resolves"));
        let mut step = None;
        match name {
            "l" | "library" => step = Some(Step::Library(value()?)),
            "T" | "script" => step = Some(Step::Script(value()?)),
            "defsym" => {
                let invalid = || Reason::Usage("needs NAME=EXPRESSION".into());
                step = Some(Step::Define(read_assignment(&value()?).ok_or_else(invalid)?));
            }
            "L" | "library-path" => {
                search.push(SearchFolder { path: value()?, words: word.words.clone() })
            }
            "o" | "output" => options.output = Some(value()?),
            "h" | "soname" => options.soname = Some(value()?),
            "I" | "dynamic-linker" => options.interpreter = Some(value()?),
            "e" | "entry" => options.entry = Some(value()?),
            "sysroot" => options.sysroot = value()?,
            "rpath" => options.rpath.push(value()?),
            "rpath-link" => options.rpath_link.push(value()?),
            "u" | "undefined" => options.wanted.push(value()?),
            "init" | "fini" => options.roots.push(value()?),
            "require-defined" => options.required.push(value()?),
            "ignore-unresolved-symbol" => options.ignored.push(value()?),
            "wrap" => options.wrapped.push(value()?),
            "export-dynamic-symbol" => options.exported.push(value()?),
            "dynamic-list" | "export-dynamic-symbol-list" => options.dynamic_lists.push(value()?),
            "version-script" => options.version_scripts.push(value()?),
            "plugin" => options.plugins.push(value()?),
            "exclude-libs" => {
                options.exclude_libs.extend(value()?.split([',', ':']).map(str::to_owned))
            }
            "pack-dyn-relocs" => options.packs_relocations = value()?.contains("relr"),
            "R" => match value()? {
                file if self.context.is_file(&file) => return Err(unmodelled(&file)),
                folder => options.rpath.push(folder),
            },
            "b" | "format" => match value()? {
                format if format.starts_with("elf") || format == "default" => {}
                other => return Err(unmodelled(&other)),
            },
            "z" => match value()?.as_str() {
                "defs" => options.undefined_policy.push(UndefinedPolicy::Objects { report: true }),
                "undefs" => {
                    options.undefined_policy.push(UndefinedPolicy::Objects { report: false })
                }
                "pack-relative-relocs" => options.marks_packing = true,
                "muldefs" => options.allow_duplicates = true,
                "nodefaultlib" => options.no_default_load = true,
                // No other keyword bears on resolution.
                _ => {}
            },
            "unresolved-symbols" => {
                let (objects, libraries) = match value()?.as_str() {
                    "report-all" => (true, true),
                    "ignore-all" => (false, false),
                    "ignore-in-object-files" => (false, true),
                    "ignore-in-shared-libs" => (true, false),
                    other => return Err(unmodelled(other)),
                };
                options.undefined_policy.push(UndefinedPolicy::Both { objects, libraries });
            }
            "m" => options.windows.machine = windows_machine(&value()?),
            "out-implib" => options.windows.import_library = ImportLibrary::At(value()?),
            "exclude-symbols" => options.windows.directives.push(format!("-{name}:{}", value()?)),
            "dll-search-prefix" => options.windows.mingw.dll_prefix = Some(value()?),
            "delayload" => options.windows.delay_loads.push(value()?.to_lowercase()),
            _ => return Ok(false),
        }
        items.extend(step.map(|step| Item { step, words: word.words.clone() }));
        Ok(true)
    }
}

/// The machine of an emulation for Windows, as `-m` names it.
fn windows_machine(emulation: &str) -> Option<Machine> {
    Some(match emulation {
        "i386pe" => Machine::X86,
        "i386pep" => Machine::X86_64,
        "arm64pe" => Machine::AARCH64,
        "thumb2pe" => Machine::ARM,
        _ => return None,
    })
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
