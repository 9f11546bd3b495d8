//! Which program a command runs, behind whatever wrappers.

use super::context::{Context, Reading};
use crate::input::msvc::{self, Program};
use crate::model::{Reason, Result, file_name, last_part};
use crate::resolve::link::plan::Linker;
use std::path::PathBuf;

const WRAPPERS: &[&str] =
    &["ccache", "sccache", "distcc", "icecc", "buildcache", "gomacc", "env", "time", "nice"];
/// The compilers that answer `-###`.
pub const DRIVERS: &[&str] = &[
    "cc",
    "c++",
    "gcc",
    "g++",
    "clang",
    "clang++",
    "gfortran",
    "f95",
    "flang",
    "gccgo",
    "gdc",
    "icx",
    "icpx",
    "mpicc",
    "mpicxx",
    "mpic++",
    "mpif90",
    "mpifort",
    "amdclang",
    "amdclang++",
];
const LINKERS: &[&str] =
    &["ld", "ld.bfd", "ld.gold", "gold", "ld.lld", "mold", "ld.mold", "wild", "ld.wild"];
/// Variables that change what a link finds.
const SEARCH_VARIABLES: &[&str] = &[
    "PATH",
    "LIB",
    "LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "LD_RUN_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
];

/// How a command's words are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// gcc, clang and their like.
    Driver,
    Nvcc,
    Linker,
    Msvc(Program),
}

/// How a program reads `@file`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Responses {
    /// A byte-order mark becomes part of the first word.
    Gnu,
    Llvm,
    Msvc,
}

impl Responses {
    pub fn of(program: &str, dialect: Dialect) -> Self {
        let is_llvm = ["clang", "flang", "icx", "icpx", "lld"]
            .iter()
            .any(|name| base_name(program).contains(name));
        match dialect {
            Dialect::Msvc(_) => Self::Msvc,
            _ if is_llvm => Self::Llvm,
            _ => Self::Gnu,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Tool {
    /// The position of the program's name.
    pub at: usize,
    pub dialect: Dialect,
    /// `mold -run` replaces whichever linker the command would use.
    pub linker: Option<Linker>,
}

pub fn base_name(program: &str) -> &str {
    let name = last_part(program);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// Whether a part of the name is one of these, as in `aarch64-linux-gnu-g++-12`.
fn is_one_of(names: &[&str], program: &str) -> bool {
    base_name(program).split('-').any(|part| names.contains(&part))
}

pub fn is_driver(program: &str) -> bool {
    is_one_of(DRIVERS, program)
        && !is_one_of(&["ar", "nm", "ranlib", "cl", "tidy", "format"], program)
}

fn looks_like_driver(program: &str) -> bool {
    let endings = ["cc", "CC", "++", "cxx", "icpc", "fort", "fortran", "ftn", "f90", "ifx", "nvc"];
    base_name(program).split('-').any(|part| endings.iter().any(|end| part.ends_with(end)))
}

impl Tool {
    pub fn find(words: &[String], reading: Reading) -> Result<Self> {
        let (mut linker, mut words) = (None, words.iter().enumerate().peekable());
        while let Some((at, word)) = words.next() {
            let variable =
                word.split_once('=').map(|parts| parts.0).filter(|name| !name.contains('/'));
            if let Some(program) = msvc::program(word).filter(|_| variable.is_none()) {
                return Ok(Self { at, dialect: Dialect::Msvc(program), linker });
            }
            if words.next_if(|next| next.1 == "-flavor").is_some()
                && let Some((at, _)) = words.next_if(|next| next.1 == "link")
            {
                let dialect = Dialect::Msvc(Program::Linker(Linker::LldLink));
                return Ok(Self { at, dialect, linker });
            }
            let dialect = match base_name(word) {
                _ if reading == Reading::Exact
                    && variable.is_some_and(|name| SEARCH_VARIABLES.contains(&name)) =>
                {
                    let what = "a variable set within the command; set it for symaudit instead";
                    return Err(Reason::Unmodelled(what.into()).about(word));
                }
                name if variable.is_some() || WRAPPERS.contains(&name) => continue,
                "mold"
                    if words.next_if(|next| next.1.trim_start_matches('-') == "run").is_some() =>
                {
                    linker = Some(Linker::Mold);
                    continue;
                }
                "nvcc" => Dialect::Nvcc,
                _ if is_driver(word) => Dialect::Driver,
                _ if is_one_of(LINKERS, word) => Dialect::Linker,
                _ if reading == Reading::AsWritten && looks_like_driver(word) => Dialect::Driver,
                _ => {
                    let what = "is not a compiler or linker that symaudit knows; give the link command itself, \
                        starting with gcc, g++, clang, gfortran, nvcc, ld, link.exe or the like";
                    return Err(Reason::Usage(what.into()).about(word));
                }
            };
            return Ok(Self { at, dialect, linker });
        }
        Err(Reason::Usage("names no compiler or linker".into()).about("the command"))
    }
}

/// The file that a shell would run. Relative entries of `PATH` are passed over.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::split_paths(&std::env::var_os("PATH")?).collect::<Vec<_>>();
    folders
        .into_iter()
        .filter(|dir| dir.is_absolute())
        .map(|dir| dir.join(&file))
        .find(|path| path.is_file())
}

/// The linker that `-fuse-ld=` or a program's name stands for. A plain `ld` may be a link to any.
pub fn linker_named(program: &str, context: Context) -> Result<Linker> {
    let path = || {
        if program.contains('/') { Some(context.folder.join(program)) } else { on_path(program) }
    };
    let real = || Some(file_name(&context.is_exact().then(path)??.canonicalize().ok()?));
    let known = |name: &str| {
        name.split(['-', '.']).find_map(|part| match part {
            "bfd" => Some(Ok(Linker::Bfd)),
            "gold" => Some(Ok(Linker::Gold)),
            "lld" => Some(Ok(Linker::Lld)),
            "mold" => Some(Ok(Linker::Mold)),
            "wild" => Some(Err(())),
            _ => None,
        })
    };
    let plain = || is_one_of(&["ld"], program).then_some(Ok(Linker::Bfd));
    let linker =
        known(base_name(program)).or_else(|| known(&real()?)).or_else(plain).unwrap_or(Err(()));
    // Those that are not modelled, such as wild, mind order no more than LLD does.
    linker.or_else(|()| if context.is_exact() { Err(()) } else { Ok(Linker::Lld) }).map_err(|()| {
        Reason::Unmodelled(
            "this linker; choose the nearest with --linker bfd, gold, lld or mold".into(),
        )
        .about(program)
    })
}
