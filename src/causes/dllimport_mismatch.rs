//! `dllimport-mismatch`: the reference and the definition disagree on whether a DLL lies between.

use crate::diagnose::edits::{add_option, append, replace, spell_path};
use crate::diagnose::prelude::*;
use crate::formats::coff::spelling::export_for;
use crate::model::coff::{pointee, pointer};
use crate::model::{Diagnostic, DiagnosticKind};
use crate::resolve::link::Link;
use crate::resolve::link::plan::Linker;

enum Dllimport {
    /// This file has the definitions, and no pointers to them.
    Static(PathBuf),
    /// The same, where the link succeeds with warning LNK4217.
    MadeUp,
    Data,
    DelayedData,
    PatchedCalls,
    /// The DLL is on the line, where this linker takes only its import library.
    DllAsInput(Linker),
}

impl Problem for Dllimport {
    fn cause(&self) -> Cause {
        Cause::DllimportMismatch
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let (name, users, needs) = (about.library(), about.users(), about.needs());
        let (who_needs, calls) = (about.who_needs(), count(about.symbols.len(), "function"));
        let wording = Wording::new(match self {
            Self::Static(_) => format!("{needs} from a DLL, but {name} is static code"),
            Self::MadeUp => format!("{needs} from a DLL, but {name} is in the same link"),
            Self::Data => {
                format!("{needs} of data that {name} offers only to __declspec(dllimport)")
            }
            Self::DelayedData => {
                format!("{name} cannot be delay-loaded, because the link imports data from it")
            }
            Self::PatchedCalls => format!("{who_needs} {calls} from a DLL, with no stub to call"),
            Self::DllAsInput(linker) => {
                format!("{linker} cannot take {name}: it links with a DLL's import library")
            }
        });
        let undo = format!(
            "compile {users} without __declspec(dllimport) on these names; a library's headers \
             usually have a macro for that, such as NAME_STATIC"
        );
        match self {
            Self::Static(path) => wording
                .lead(format!("{} defines them, without the __imp_ pointer", path.display()))
                .why(
                    "A name declared __declspec(dllimport) is reached through __imp_NAME, which \
                     only an import library defines.",
                )
                .advise(undo)
                .advise(format!("or link the import library of the DLL build, in place of {name}")),
            Self::MadeUp => wording.advise(undo).why(
                "The linker makes up the pointers and warns (LNK4217). It would fail if nothing \
                 else brought the definitions in.",
            ),
            Self::Data => wording
                .why(
                    "An import library has a stub for each function, but for data only the pointer \
                     __imp_NAME.",
                )
                .advise(format!(
                    "declare them __declspec(dllimport) when compiling {users}; if a macro such as \
                     NAME_STATIC is set there, unset it"
                )),
            Self::DelayedData => wording
                .why(
                    "A delay import is bound at the first call, and nothing is called when data is \
                     read (LNK1194).",
                )
                .advise(format!("drop /DELAYLOAD:{name}, or reach the data through a function")),
            Self::PatchedCalls => wording
                .why(
                    "MinGW patches such calls at start-up, and stops the program if the DLL lies \
                     over 2 GB away (\"32 bit pseudo relocation out of range\").",
                )
                .advise(
                    "declare them __declspec(dllimport) everywhere, or link an import library in \
                     place of the DLL",
                ),
            Self::DllAsInput(_) => wording,
        }
    }
}

pub fn find<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    let local = claim(&mut faults.diagnostics, |it| match it.kind {
        DiagnosticKind::LocalImport { definer, .. } => Some(&it.resolution.binary(definer).path),
        _ => None,
    });
    let mut diagnoses = describe_each(local, |path, diagnostics| {
        of_diagnostics(Dllimport::MadeUp, diagnostics).with_library(file_name(path))
    });
    diagnoses.extend(cx.link.into_iter().flat_map(|link| refused(cx, link, faults)));
    let is_patched = |kind: &_| matches!(kind, &DiagnosticKind::PatchedCall(_));
    let patched = claim(&mut faults.diagnostics, |it| is_patched(&it.kind).then_some(()));
    diagnoses
        .extend(describe_each(patched, |(), all| of_diagnostics(Dllimport::PatchedCalls, all)));

    // With auto-import, a pointer that was not reached is a matter of order.
    let auto_imports = cx.link.is_some_and(Link::auto_imports);
    let counts = |undef: &UndefinedSymbol| {
        undef.is_in_coff_object() && (pointee(undef.name()).is_some() || !auto_imports)
    };
    let counterparts = counterparts(cx, faults.undefs.iter().filter(|undef| counts(undef)));
    let groups = claim(&mut faults.undefs, |undef| {
        let definer = counterparts.get(undef.name()).filter(|_| counts(undef))?;
        Some((&*definer.path, pointee(undef.name()).is_some()))
    });
    let is_msvc = cx.link.map(|link| link.plan.linker.is_msvc());
    diagnoses.extend(groups.iter().map(|&((path, wants_pointer), ref undefs)| {
        let found = match wants_pointer {
            true => undefined(Dllimport::Static(path.into()), undefs)
                .propose_each((is_msvc == Some(true)).then(|| include(undefs))),
            false => undefined(Dllimport::Data, undefs)
                .propose_each((is_msvc == Some(false)).then(|| add_option("--enable-auto-import"))),
        };
        found.with_library(file_name(path))
    }));
    diagnoses
}

fn include(undefs: &[UndefinedSymbol]) -> Proposal {
    let names = undefs.iter().filter_map(|undef| pointee(undef.name())).unique();
    let words = names.map(|name| format!("/INCLUDE:{}", text(name))).collect();
    append(Remedy::IncludeImports, Addition::Linker(words))
}

/// A DLL where its import library belongs, and data that cannot be delay-loaded.
fn refused(cx: &Context, link: &Link, faults: &mut Faults) -> Vec<Diagnosis> {
    let dlls =
        claim(&mut faults.diagnostics, |r| r.by.filter(|_| r.kind == DiagnosticKind::DllAsInput));
    let dlls = describe_each(dlls, |dll, diagnostics| {
        let path = &link.resolution.binary(dll).path;
        let (name, library) = (file_name(path), path.with_extension("lib"));
        let input = link.input_of(dll).filter(|_| cx.catalog.exists(&library));
        let words = input.and_then(|input| input.words.clone());
        let proposal = replace(words.into_iter(), &name, spell_path(cx, link, &library));
        let problem = Dllimport::DllAsInput(link.plan.linker);
        diagnosis(problem, diagnostics).with_library(name).propose(proposal)
    });
    let data = claim(&mut faults.diagnostics, |it| {
        it.referrer?.dll().filter(|_| matches!(it.kind, DiagnosticKind::DelayedData(_))).map(text)
    });
    let data = describe_each(data, |dll, diagnostics| {
        of_diagnostics(Dllimport::DelayedData, diagnostics).with_library(dll)
    });
    [dlls, data].concat()
}

/// For each missing name, a file in the set that has it with `__imp_` added or taken away.
fn counterparts<'g, 's: 'g, 'a: 's>(
    cx: &Context<'s, 'a>,
    undefs: impl Iterator<Item = &'g UndefinedSymbol<'s, 'a>>,
) -> HashMap<&'a [u8], &'s Binary<'a>> {
    let other = |name: &[u8]| pointee(name).map_or_else(|| pointer(name), <[u8]>::to_vec);
    let wanted: HashMap<Vec<u8>, &UndefinedSymbol> =
        undefs.map(|undef| (other(undef.name()), undef)).collect();
    let (mut found, mut exact) = (HashMap::default(), HashSet::<&[u8]>::default());
    let names: HashSet<&[u8]> = wanted.values().map(|undef| undef.name()).collect();
    for binary in cx.set.iter().filter(|_| !wanted.is_empty()) {
        let fits = |undef: &&&UndefinedSymbol| binary.platform.fits(undef.platform());
        if binary.is_linked() {
            let plain =
                wanted.values().filter(fits).filter(|undef| pointee(undef.name()).is_none());
            for undef in plain.filter(|undef| export_for(binary, undef.name()).is_some()) {
                found.entry(undef.name()).or_insert(binary);
            }
            continue;
        }
        for symbol in binary.definitions.all() {
            if let Some(undef) = wanted.get(symbol.name).filter(fits) {
                found.entry(undef.name()).or_insert(binary);
            }
            exact.extend(names.get(symbol.name).copied());
        }
    }
    // The very name is there and was not reached, which is another cause.
    found.retain(|name, _| !exact.contains(name));
    found
}

/// A diagnosis of diagnostics that each name a symbol.
fn of_diagnostics<'a>(problem: Dllimport, all: &[Fault<'_, 'a, Diagnostic<'a>>]) -> Diagnosis {
    let named = all.iter().filter_map(|diagnostic| match diagnostic.kind {
        DiagnosticKind::LocalImport { name, .. }
        | DiagnosticKind::DelayedData(name)
        | DiagnosticKind::PatchedCall(name) => Some((name, diagnostic.referrer)),
        _ => None,
    });
    diagnosis(problem, all).with_symbols(used_symbols(named))
}
