//! Sorts a compiler driver's arguments into those for the linker and those for the driver.

use super::Word;
use super::driver::Trust;
use crate::model::{Reason, Result};

const SOURCES: &[&str] = &[
    "c", "cc", "cp", "cpp", "cxx", "c++", "cppm", "cu", "hip", "i", "ii", "m", "mm", "s", "sx",
    "f", "for", "f77", "f90", "f95", "f03", "f08", "ll", "d", "go",
];

/// Each takes the next word, and has no bearing on a link.
const COMPILING_WITH_VALUE: &[&str] = &[
    "-I",
    "-D",
    "-U",
    "-J",
    "-include",
    "-imacros",
    "-isystem",
    "-idirafter",
    "-iquote",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-Xclang",
    "-Xassembler",
    "-Xpreprocessor",
    "-mllvm",
    "--param",
    "-dumpdir",
    "-dumpbase",
    "-wrapper",
];
/// The starts of flags that have no bearing on a link.
const COMPILING: &[&str] = &[
    "-I",
    "-D",
    "-U",
    "-J",
    "-M",
    "-W",
    "-O",
    "-g",
    "-std=",
    "-isystem",
    "-pedantic",
    "-pipe",
    "--param",
    "-save-temps",
    "-fplugin",
    "-fpass-plugin",
    "-fdiagnostics",
    "-fcolor",
    "-fdebug",
    "-ffile-prefix",
    "-fmacro-prefix",
];
const DRIVER_WITH_VALUE: &[&str] =
    &["-B", "-target", "--sysroot", "-isysroot", "-specs", "--config", "-resource-dir"];

/// The starts of the flags that change a link's line, and can make no driver run, load or write
/// anything. They are all that a command from a log may pass on.
const HARMLESS: &[&str] = &[
    "-shared",
    "-static",
    "-pie",
    "-no-pie",
    "-nopie",
    "-rdynamic",
    "-pthread",
    "-nostd",
    "-nodefaultlibs",
    "-nostartfiles",
    "-nolibc",
    "-stdlib=",
    "-rtlib=",
    "--rtlib=",
    "-unwindlib=",
    "--unwindlib=",
    "-fopenmp",
    "-fopenacc",
    "-fsanitize=",
    "-fno-sanitize=",
    "-flto",
    "-fno-lto",
    "-fuse-ld=",
    "-fstack-protector",
    "-fsplit-stack",
    "-fgnu-tm",
    "-fprofile-arcs",
    "-fprofile-generate",
    "-fprofile-instr-generate",
    "--coverage",
    "-pg",
    "-m32",
    "-m64",
    "-mx32",
    "-municode",
    "-mwindows",
    "-mconsole",
    "-mthreads",
    "-mdll",
    "--target=",
    "--sysroot=",
];

#[derive(Default)]
pub struct Split {
    /// What the driver is asked with.
    pub flags: Vec<String>,
    /// `-L`, which drivers put before their own folders.
    pub folders: Vec<Word>,
    /// Inputs and linker options, which drivers keep in order.
    pub ordered: Vec<Word>,
}

pub fn refuse_source(word: &str) -> Result<()> {
    let ending = word.rsplit_once('.').map(|parts| parts.1.to_ascii_lowercase());
    if !word.starts_with('-') && ending.is_some_and(|ending| SOURCES.contains(&ending.as_str())) {
        let advice = "is a source file, and symaudit compiles nothing; compile it with -c, and put its object on the line";
        return Err(Reason::Usage(advice.into()).about(word));
    }
    Ok(())
}

/// The word after the option `first`, as one argument with it.
pub fn value<'w>(first: &Word, rest: &mut impl Iterator<Item = &'w Word>) -> Result<Word> {
    let next =
        rest.next().ok_or_else(|| Reason::Usage("needs a value".into()).about(&first.text))?;
    let words = first.words.clone().zip(next.words.clone()).map(|(a, b)| a.start..b.end);
    Ok(Word { text: next.text.clone(), words })
}

pub fn split(arguments: &[Word], trust: Trust) -> Result<Split> {
    let (mut split, mut rest) = (Split::default(), arguments.iter());
    while let Some(word) = rest.next() {
        let text = word.text.as_str();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
        let spelled = |text: &str| Word { text: text.to_owned(), words: word.words.clone() };
        match text {
            "-c" | "-S" | "-E" | "-fsyntax-only" => {
                return Err(
                    Reason::Usage("makes this a command that does not link".into()).about(text)
                );
            }
            "-Xlinker" | "--for-linker" => split.ordered.push(value(word, &mut rest)?),
            "-l" | "-L" | "-o" | "-u" | "-e" | "-T" | "-z" | "-rpath" => {
                let value = value(word, &mut rest)?;
                let list = if text == "-L" { &mut split.folders } else { &mut split.ordered };
                list.extend([Word { text: text.to_owned(), ..value.clone() }, value]);
            }
            "-x" => drop(value(word, &mut rest)?),
            "-export-dynamic" | "--no-undefined" => split.ordered.push(word.clone()),
            _ if starts(&["-Wl,"]) => {
                split.ordered.extend(text[4..].split(',').filter(|w| !w.is_empty()).map(spelled))
            }
            _ if starts(&["-L"]) => split.folders.push(word.clone()),
            _ if starts(&["-o"]) => split.ordered.extend(["-o", &text[2..]].map(spelled)),
            _ if starts(&["-l", "-T", "-z", "--entry="])
                || (starts(&["-u"]) && !starts(HARMLESS)) =>
            {
                split.ordered.push(word.clone())
            }
            _ if !starts(&["-"]) => {
                refuse_source(text)?;
                split.ordered.push(word.clone());
            }
            _ if COMPILING_WITH_VALUE.contains(&text) => drop(value(word, &mut rest)?),
            _ if starts(COMPILING) || matches!(text, "-v" | "-w" | "-###") => {}
            _ => {
                let mut flag = vec![text.to_owned()];
                if DRIVER_WITH_VALUE.contains(&text) {
                    flag.push(value(word, &mut rest)?.text);
                }
                split.flags.extend(if trust == Trust::Log { harmless(flag)? } else { flag });
            }
        }
    }
    Ok(split)
}

/// A flag from a log, if it may be passed on; an error if it may not, and yet matters.
fn harmless(flag: Vec<String>) -> Result<Vec<String>> {
    let text = flag.join("=").replace("-target=", "--target=").replace("---", "--");
    let names_program = text.starts_with("-fuse-ld=") && text.contains(['/', '\\']);
    let is_offload = text.starts_with("-fopenmp-");
    if text == "-r"
        || (HARMLESS.iter().any(|start| text.starts_with(start)) && !names_program && !is_offload)
    {
        return Ok(vec![text]);
    }
    let matters =
        ["-B", "-specs", "--specs", "--config", "--ld-path", "--gcc-", "-resource-dir", "-fuse-ld"];
    // Debian's hardening specs only add -pie, and Red Hat's likewise.
    if matters.iter().any(|start| text.starts_with(start))
        && !text.contains("/usr/share/dpkg/")
        && !text.contains("/rpm/redhat/")
    {
        return Err(Reason::Unmodelled(
            "a flag from a log that could make the compiler run something".into(),
        )
        .about(text));
    }
    Ok(Vec::new())
}
