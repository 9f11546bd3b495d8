//! On Windows a DLL is reached through its import library, which is a better answer than the DLL
//! itself. Only MinGW could take that.

use super::provider::among;
use crate::diagnose::edits::{add_last, spell_path};
use crate::diagnose::nearby::Reach;
use crate::diagnose::prelude::*;
use crate::formats::coff::spelling::export_for;
use crate::model::{ends_in, is_object};

struct OnlyTheDll {
    dll: String,
    /// An import library of it that is in the link, and lacks these names.
    stale: Option<String>,
}

impl Problem for OnlyTheDll {
    fn cause(&self) -> Cause {
        if self.stale.is_some() { Cause::VersionSkew } else { Cause::LibraryNotLinked }
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let name = about.library_and_target();
        let (summary, advice) = match &self.stale {
            Some(library) => (
                format!("{library} lacks {} that {name} exports", about.symbol_count()),
                format!("use the import library that was written with this {name}"),
            ),
            None => (
                format!("{} {name}, whose import library is not linked", about.who_needs()),
                "link its import library; lib /DEF or dlltool makes one from a .def file that \
                 lists the exports"
                    .into(),
            ),
        };
        Wording::new(summary).advise(advice).lead(format!("{} exports", self.dll))
    }
}

pub fn find<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    // While a library is absent, it may be what the names are meant to come from.
    let is_open = |undef: &UndefinedSymbol| {
        undef.is_in_coff_object() && undef.resolution.missing_libraries.is_empty()
    };
    let Some(first) = faults.undefs.iter().find(|undef| is_open(undef)) else { return Vec::new() };
    let paths = cx.nearby.paths(Reach::Close, first.platform());
    let paths = paths.into_iter().filter(|path| !is_object(path));
    let (dlls, libraries): (Vec<_>, Vec<_>) = paths.partition(|path| ends_in(path, &["dll"]));
    let diagnoses = among(cx, faults, &libraries);
    let dlls = cx.nearby.open(&dlls, |_| true).concat();
    let groups = claim(&mut faults.undefs, |undef| {
        let exports = |dll: &Binary| {
            dll.platform.fits(undef.platform()) && export_for(dll, undef.name()).is_some()
        };
        dlls.iter().position(exports).filter(|_| is_open(undef))
    });
    [diagnoses, describe_each(groups, |at, undefs| describe(cx, &dlls[at], undefs))].concat()
}

fn describe(cx: &Context, dll: &Binary, undefs: &[UndefinedSymbol]) -> Diagnosis {
    let name = dll.name();
    let names_it =
        |it: &&Binary| it.dll().is_some_and(|dll| dll.eq_ignore_ascii_case(name.as_bytes()));
    let stale = cx.set.iter().find(names_it).map(|binary| file_name(&binary.path));
    let mingw = cx.link.filter(|link| !link.plan.linker.is_msvc());
    undefined(OnlyTheDll { dll: dll.label(), stale }, undefs)
        .with_library(&name)
        .propose_each(mingw.map(|link| add_last(spell_path(cx, link, &dll.path))))
}
