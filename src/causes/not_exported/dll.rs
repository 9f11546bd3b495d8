//! `not-exported`, for a DLL that has no symbol table to show it, or is not itself in the link.

use crate::diagnose::nearby::Reach;
use crate::diagnose::prelude::*;
use crate::formats::coff::spelling::{export_for, library_stem, plain};
use crate::model::coff::Directive;
use crate::model::{Format, ends_in, is_object};

/// What shows that a DLL holds names unexported.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Proof {
    OwnTable,
    /// This object of it defines them, and others that it does export.
    BesideExports(String),
    /// This object defines them, and the DLL exports nothing.
    NoExports(String),
}

fn export_them(dll: &str) -> String {
    format!(
        "mark the definitions __declspec(dllexport) or list them in a .def file, and rebuild {dll}"
    )
}

impl Problem for Proof {
    fn cause(&self) -> Cause {
        Cause::NotExported
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let dll = about.library();
        let proof = match self {
            Self::OwnTable => "Its own symbol table lists them.".to_owned(),
            Self::BesideExports(object) => {
                format!("{object} defines them, beside names that {dll} does export.")
            }
            Self::NoExports(object) => format!("{object} defines them, and {dll} exports nothing."),
        };
        Wording::new(format!("{} that {dll} defines, but does not export", about.needs()))
            .why(format!("{proof} A DLL exports only what is marked, or listed in its .def file."))
            .advise(export_them(dll))
    }
}

/// A DLL has no import library, since it exports nothing.
pub struct ExportsNothing {
    pub import_library: String,
    /// False where the build is known not to be CMake's.
    pub may_be_cmake: bool,
}

impl Problem for ExportsNothing {
    fn cause(&self) -> Cause {
        Cause::NotExported
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let all = match &about.library_target {
            Some(target) => {
                format!("set_target_properties({target} PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON)")
            }
            None => "or, in CMake, set WINDOWS_EXPORT_ALL_SYMBOLS on its target".to_owned(),
        };
        let (library, dll) = (&self.import_library, about.library_and_target());
        Wording::new(format!("{library} does not exist, because {dll} exports nothing"))
            .why("link.exe writes an import library only for a DLL that has exports.")
            .advise(export_them(about.library()))
            .advise_each(self.may_be_cmake.then_some(all))
    }
}

fn plain_name<'a>(name: &'a [u8], binary: &Binary) -> &'a [u8] {
    plain(name, binary.platform.machine)
}

pub fn find<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    let asker =
        faults.undefs.iter().map(UndefinedSymbol::binary).chain(cx.link.map(|link| &link.output));
    let Some(platform) = asker.map(|binary| binary.platform).find(|p| p.format == Format::Coff)
    else {
        return Vec::new();
    };
    if faults.undefs.is_empty() && faults.absences.is_empty() {
        return Vec::new();
    }
    let paths = cx.nearby.paths(Reach::Close, platform);
    let [dlls, objects] = [|path: &Path| ends_in(path, &["dll"]), is_object].map(|is_kind| {
        let paths = paths.iter().filter(|path| is_kind(path)).cloned().collect_vec();
        let mut binaries = cx.nearby.open(&paths, |_| true).concat();
        binaries.retain(|binary| binary.platform.fits(platform));
        binaries
    });
    let mut diagnoses = no_import_library(&dlls, faults);
    let holders = holders(cx, &dlls, &objects, &faults.undefs);
    let groups = claim(&mut faults.undefs, |undef| {
        let (dll, proof) = holders.get(plain_name(undef.name(), undef.binary()))?;
        let is_asked = match undef.bound_name() {
            Some(name) => {
                name.eq_ignore_ascii_case(dll.as_bytes())
                    && undef.resolution.dependency(undef.by, name).is_some()
            }
            None => undef.is_in_coff_object(),
        };
        is_asked.then_some((dll, proof))
    });
    diagnoses.extend(describe_each(groups, |(dll, proof), undefs| {
        undefined(proof.clone(), undefs).with_library(dll)
    }));
    diagnoses
}

/// A DLL's name, and what shows that it holds a name unexported.
type Holder = (String, Proof);

/// Those of `dlls` whose import libraries are in the set, and those that the undefs are bound to.
fn in_use<'d, 'a>(
    cx: &Context,
    dlls: &'d [Binary<'a>],
    undefs: &[UndefinedSymbol<'d, 'a>],
) -> Vec<&'d Binary<'a>> {
    // Microsoft's import libraries name each member after the DLL.
    let named = cx.set.iter().filter_map(|binary| binary.dll().or(binary.member));
    let mut named: HashSet<_> = named.dedup().map(<[u8]>::to_ascii_lowercase).collect();
    // lld-link's has no member at all if the DLL exports nothing, which leaves only its own name.
    let inputs = cx.link.iter().flat_map(|link| &link.inputs.list);
    let stems = inputs.map(|input| library_stem(&input.path.to_string_lossy()));
    named.extend(stems.map(|stem| format!("{stem}.dll").into_bytes()));
    let linked = dlls.iter().filter(|dll| named.contains(dll.name().to_lowercase().as_bytes()));

    let bound = undefs.iter().filter_map(UndefinedSymbol::bound_library);
    linked.chain(bound).unique_by(|dll| dll.id()).collect()
}

fn holders<'s, 'a>(
    cx: &Context<'_, 'a>,
    dlls: &'s [Binary<'a>],
    objects: &[Binary<'a>],
    undefs: &[UndefinedSymbol<'s, 'a>],
) -> HashMap<&'a [u8], Holder> {
    let wanted: HashSet<_> =
        undefs.iter().map(|undef| plain_name(undef.name(), undef.binary())).collect();
    let used = in_use(cx, dlls, undefs);
    let stubs = cx.set.iter().filter_map(|b| Some((b.stub()?.export, text(b.dll()?).into_owned())));
    let tables = used.iter().flat_map(|dll| dll.definitions.names().map(|name| (name, dll.name())));
    let exporters: HashMap<_, _> = stubs.chain(tables).collect();
    let mut holders = HashMap::default();
    for dll in &used {
        for symbol in dll.local_symbols().iter().filter(|symbol| wanted.contains(symbol.name)) {
            holders.entry(symbol.name).or_insert_with(|| (dll.name(), Proof::OwnTable));
        }
    }
    let bare = used.iter().find(|dll| dll.definitions.all().is_empty()).map(|dll| dll.name());
    let in_set: HashSet<_> = cx.set.iter().map(Binary::id).collect();
    for object in objects.iter().filter(|object| !in_set.contains(&object.id())) {
        let Some((holder, names)) = kept_in(object, &exporters, bare.as_deref()) else { continue };
        for name in names.into_iter().filter(|name| wanted.contains(name)) {
            holders.entry(name).or_insert_with(|| holder.clone());
        }
    }
    holders.retain(|name, _| !dlls.iter().any(|dll| export_for(dll, name).is_some()));
    holders
}

/// The DLL that an object went into, and the object's names that it does not export. `bare` is a
/// DLL in use that exports nothing at all.
fn kept_in<'a>(
    object: &Binary<'a>,
    exporters: &HashMap<&[u8], String>,
    bare: Option<&str>,
) -> Option<(Holder, Vec<&'a [u8]>)> {
    let strong = object.definitions.all().iter().filter(|symbol| !symbol.is_weak());
    let mut names = strong.map(|symbol| plain_name(symbol.name, object)).collect_vec();
    let label = object.label();
    let holder = match (names.iter().find_map(|name| exporters.get(name)), bare) {
        (Some(dll), _) => (dll.clone(), Proof::BesideExports(label)),
        (None, Some(dll)) => (dll.to_owned(), Proof::NoExports(label)),
        (None, None) => return None,
    };
    let marked = object.directives().iter().filter_map(|directive| match directive {
        Directive::Export(export) => Some(plain_name(export.name, object)),
        _ => None,
    });
    let marked: HashSet<_> = marked.collect();
    names.retain(|name| !marked.contains(name) && !exporters.contains_key(name));
    Some((holder, names))
}

/// link.exe writes no import library for a DLL that exports nothing.
fn no_import_library(dlls: &[Binary], faults: &mut Faults) -> Vec<Diagnosis> {
    let groups = claim(&mut faults.absences, |absence| {
        let stem =
            absence.name.to_lowercase().ends_with(".lib").then(|| library_stem(&absence.name))?;
        let is_its = |dll: &&Binary| {
            dll.name().to_lowercase() == format!("{stem}.dll") && dll.definitions.all().is_empty()
        };
        Some((dlls.iter().find(is_its)?.name(), absence.item.name.as_str()))
    });
    describe_each(groups, |(dll, library), absences| {
        let undefs = faults.undefs.extract_if(.., |undef| undef.is_in_coff_object()).collect_vec();
        let problem = ExportsNothing { import_library: library.into(), may_be_cmake: true };
        diagnosis(problem, absences).with_symbols(symbols(&undefs)).with_library(dll)
    })
}
