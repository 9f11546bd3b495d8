//! Where the linkers differ. `tests/link_graphs` holds each row to the real linker.

use super::plan::{Linker, Options, OutputKind, UndefinedPolicy};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extraction {
    /// Each archive is searched by its index where it stands, for what is undefined by then.
    InOrder,
    /// Every archive stays on offer, and a member is taken the moment that it is wanted.
    Lazy,
    /// The best definition of each name is chosen first, and whatever holds one is taken.
    Ranked,
}

/// When a shared library's own undefined names are errors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LibraryCheck {
    /// Always: the libraries that it needs are sought and opened.
    FollowNeeded,
    /// If all that it needs is on the line.
    EachComplete,
    /// If all that any library needs is on the line.
    AllComplete,
}

pub struct Rules {
    pub extraction: Extraction,
    pub library_check: LibraryCheck,
    /// An as-needed library is kept or dropped where it stands, rather than at the end.
    pub drops_in_place: bool,
    /// A member is taken for a real definition of what is so far only a common symbol.
    pub extracts_for_common: bool,
    /// A library's references keep their versions, so that a plain definition does not serve.
    pub versioned_library_references: bool,
    /// `--defsym` holds from the start, so that no member is taken for the name.
    pub defines_first: bool,
    /// A name that a program is allowed to leave undefined becomes an import, rather than zero.
    pub imports_ignored_names: bool,
    /// `--wrap` changes libraries' references too.
    pub wraps_libraries: bool,
    /// A version script may name what is not defined.
    pub allows_undefined_version: bool,
}

impl Linker {
    pub(super) fn rules(self) -> &'static Rules {
        match self {
            Self::Bfd => &Rules {
                extraction: Extraction::InOrder,
                library_check: LibraryCheck::FollowNeeded,
                drops_in_place: true,
                extracts_for_common: true,
                versioned_library_references: true,
                defines_first: false,

                imports_ignored_names: false,
                wraps_libraries: true,
                allows_undefined_version: true,
            },
            Self::Gold => &Rules {
                extraction: Extraction::InOrder,
                library_check: LibraryCheck::EachComplete,
                drops_in_place: false,
                extracts_for_common: false,
                versioned_library_references: true,
                defines_first: true,

                imports_ignored_names: true,
                wraps_libraries: true,
                allows_undefined_version: true,
            },
            // Those for Windows go by `coff::rules`.
            Self::Lld | Self::Link | Self::LldLink => &Rules {
                extraction: Extraction::Lazy,
                library_check: LibraryCheck::EachComplete,
                drops_in_place: false,
                extracts_for_common: false,
                versioned_library_references: true,
                defines_first: false,

                imports_ignored_names: true,
                wraps_libraries: false,
                allows_undefined_version: false,
            },
            Self::Mold => &Rules {
                extraction: Extraction::Ranked,
                library_check: LibraryCheck::AllComplete,
                drops_in_place: false,
                extracts_for_common: true,
                versioned_library_references: false,
                defines_first: true,

                imports_ignored_names: false,
                wraps_libraries: false,
                allows_undefined_version: true,
            },
        }
    }
}

/// Whose undefined names a link looks into, and whether finding one fails it.
#[derive(Clone, Copy)]
pub struct Strictness {
    pub objects: bool,
    pub libraries: bool,
    pub fatal: bool,
    /// An object's name that a library refers to as well, even if `objects` is off.
    pub shared_names: bool,
    /// A name that no loader could bind is an error whatever the rest say.
    pub unbindable: bool,
}

impl Strictness {
    pub fn of(linker: Linker, options: &Options) -> Self {
        let is_program = options.kind == OutputKind::Program;
        let (mut objects, mut libraries, mut fatal) = (is_program, is_program, true);
        // gold's `--unresolved-symbols` only ever excuses objects, and no other option undoes that.
        let (mut is_excused, mut unless_shared) = (false, false);
        for &policy in &options.undefined_policy {
            match (policy, linker) {
                (UndefinedPolicy::Objects { report }, _) => objects = report,
                (UndefinedPolicy::Libraries { report }, _) => libraries = report,
                (UndefinedPolicy::Both { objects: report, .. }, Linker::Mold) => objects = report,
                (UndefinedPolicy::Both { objects, libraries }, Linker::Gold) => {
                    (is_excused, unless_shared) = (!objects, libraries);
                }
                (UndefinedPolicy::Both { objects: first, libraries: second }, _) => {
                    (objects, libraries) = (first, second);
                }
                (UndefinedPolicy::Fatal(is_fatal), _) => fatal = is_fatal,
                (UndefinedPolicy::Forced, _) => fatal = false,
            }
        }
        Self {
            objects: objects && !is_excused,
            libraries,
            fatal,
            shared_names: objects && unless_shared,
            unbindable: match linker {
                Linker::Mold => false,
                Linker::Gold => fatal && !is_excused,
                _ => true,
            },
        }
    }
}
