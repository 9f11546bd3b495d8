//! Names that a plug-in leaves to the program that loads it.

use super::faults::{Faults, Gap, claim, gap_finding, symbol_count, who_needs};
use super::scene::{Job, Scene};
use crate::model::{Binary, Cause, Finding, Fix, Key, Kind, Severity, Stage};
use crate::read;
use foldhash::HashMap;

struct Host {
    name: &'static str,
    prefixes: &'static [&'static str],
    /// Defined by every build of the host. If it is there, so is the host, and a gap is real.
    mark: &'static str,
}

impl Host {
    /// Whether a program that does not export the mark is this host all the same.
    fn is(&self, program: &Binary) -> bool {
        let name = program.name();
        name.split(|c: char| !c.is_ascii_alphabetic())
            .next()
            .is_some_and(|stem| stem.eq_ignore_ascii_case(self.name))
            || read::locals(program).iter().any(|symbol| symbol.name == self.mark.as_bytes())
    }
}

const SANITIZER: &str = "a sanitized program";

const HOSTS: &[Host] = &[
    Host { name: "Python", prefixes: &["Py", "_Py"], mark: "Py_Initialize" },
    Host {
        name: "Node.js",
        prefixes: &["napi_", "node_api_", "node_module_", "_ZN4node", "_ZN2v8", "_ZNK2v8"],
        mark: "napi_create_object",
    },
    Host { name: "Lua", prefixes: &["lua_", "luaL_"], mark: "lua_gettop" },
    Host { name: "Ruby", prefixes: &["rb_", "ruby_"], mark: "ruby_init" },
    Host {
        name: "Perl",
        prefixes: &["Perl_", "PL_", "PerlIO", "perl_", "perlsio_"],
        mark: "perl_alloc",
    },
    Host {
        name: "PHP",
        prefixes: &["zend_", "_zend_", "php_", "_emalloc", "_efree"],
        mark: "zend_startup",
    },
    Host { name: "R", prefixes: &["Rf_", "R_", "Rprintf", "REprintf"], mark: "Rf_initialize_R" },
    Host { name: "Erlang", prefixes: &["enif_"], mark: "enif_alloc" },
    // glibc's libthread_db calls back into the debugger.
    Host {
        name: "a debugger",
        prefixes: &[
            "ps_pdread",
            "ps_pdwrite",
            "ps_lget",
            "ps_lset",
            "ps_getpid",
            "ps_pglobal_lookup",
        ],
        mark: "ps_pdread",
    },
    // Clang links the runtime into programs only.
    Host {
        name: SANITIZER,
        prefixes: &["__asan_", "__hwasan_", "__msan_", "__tsan_", "__ubsan_", "__sanitizer_"],
        mark: super::link::sanitizer::MARK,
    },
    // Start files and test harnesses call the program that they are linked into.
    Host { name: "the program", prefixes: &[], mark: "main" },
];

/// The host that a plug-in leaves a name to, if that host is not in the process.
pub fn absent_host(scene: &Scene, gap: &Gap) -> Option<usize> {
    let has_prefix = |prefix: &&str| {
        // `PyList_New` is Python's; `Pyramid` is not.
        let rest = gap.name().strip_prefix(prefix.as_bytes());
        rest.is_some_and(|rest| {
            !prefix.ends_with("Py") || !rest.first().is_some_and(u8::is_ascii_lowercase)
        })
    };
    let is_for =
        |host: &Host| host.prefixes.iter().any(has_prefix) || gap.name() == host.mark.as_bytes();
    let host = HOSTS.iter().position(is_for)?;
    let is_plugin = match gap.resolution.stage {
        // In a finished release, a sanitized library is a mistake.
        _ if HOSTS[host].name == SANITIZER && scene.job != Job::Link => false,
        Stage::Load => gap.resolution.binary(0).kind == Kind::Shared,
        _ => scene.job == Job::Check,
    };
    let mark = Key::new(HOSTS[host].mark.as_bytes());
    let is_here = || gap.resolution.linked().any(|binary| binary.definitions.has(mark));
    (is_plugin && gap.version().is_none() && !is_here()).then_some(host)
}

/// `copies` are the files in the set that are each host.
fn host_of(scene: &Scene, copies: &[Vec<&Binary>], gap: &Gap) -> Option<usize> {
    let host = absent_host(scene, gap)?;
    // A host elsewhere in the set will be there when it loads the plug-in, but must have the name.
    let mut copies = copies[host].iter().filter(|copy| copy.platform.fits(gap.binary().platform));
    let is_refuted =
        copies.clone().next().is_some() && !copies.any(|copy| copy.definitions.has(gap.key()));
    (!is_refuted).then_some(host)
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    if faults.gaps.is_empty() {
        return Vec::new();
    }
    let copies_of = |host: &Host| {
        let mark = Key::new(host.mark.as_bytes());
        scene
            .set
            .iter()
            .filter(|binary| binary.is_linked() && binary.definitions.has(mark))
            .collect()
    };
    let copies: Vec<Vec<_>> = HOSTS.iter().map(copies_of).collect();
    let mut verdicts = HashMap::default();
    let groups = claim(&mut faults.gaps, |gap| {
        let host = host_of(scene, &copies, gap)?;
        let mut programs = gap.resolution.linked().filter(|binary| binary.kind == Kind::Program);
        let is_given = programs.any(|program| {
            *verdicts.entry((program.id(), host)).or_insert_with(|| HOSTS[host].is(program))
        });
        (!is_given).then_some(host)
    });
    let describe = |(host, gaps): (usize, Vec<Gap>)| {
        let (copy, host) = (copies[host].first(), HOSTS[host].name);
        let summary = format!("{} {} from {host}", who_needs(&gaps), symbol_count(&gaps));
        let finding = gap_finding(Cause::MissingSymbol, &gaps, summary);
        if scene.job == Job::Load {
            let advice = format!("give the host with --with, to load this as {host} would");
            finding.why("A plug-in gets these from the program that loads it, and cannot be loaded alone.").fix(Fix::advice(advice))
        } else {
            let checked = match copy {
                Some(copy) => format!("{} has them.", copy.name()),
                None => "Give the host with --with to have them checked.".to_owned(),
            };
            let why = format!("These are left to the host on purpose. {checked}");
            Finding { severity: Severity::Note, ..finding }.why(why)
        }
    };
    groups.into_iter().map(describe).collect()
}
