//! nvcc's host link, which it hands to the host compiler with all the inputs in one group.

use super::context::Context;
use super::driver::{Drivers, Line, marked_line};
use super::driver_args::{Trust, anchored, refuse_source};
use super::word::{Word, value};
use crate::model::{Reason, Result};

const MARKER: &str = "symaudit-inputs.o";

/// The options that take a value, each by its short and its long name.
const WITH_VALUE: &[[&str; 2]] = &[
    ["-o", "--output-file"],
    ["-l", "--library"],
    ["-L", "--library-path"],
    ["-Xlinker", "--linker-options"],
    ["-Xcompiler", "--compiler-options"],
    ["-ccbin", "--compiler-bindir"],
    ["-cudart", "--cudart"],
    ["-cudadevrt", "--cudadevrt"],
    ["-arch", "--gpu-architecture"],
    ["-code", "--gpu-code"],
    ["-gencode", "--generate-code"],
    ["-rdc", "--relocatable-device-code"],
    ["-Xnvlink", "--nvlink-options"],
    ["-Xptxas", "--ptxas-options"],
    ["-Xfatbin", "--fatbin-options"],
    ["-Xcudafe", "--cudafe-options"],
    ["-I", "--include-path"],
    ["-D", "--define-macro"],
    ["-isystem", "--system-include"],
    ["-std", "--std"],
    ["-t", "--threads"],
];

/// An option's short name and its value, which may be attached, follow `=`, or be the next word.
fn option<'w>(
    word: &Word,
    rest: &mut impl Iterator<Item = &'w Word>,
) -> Result<Option<(&'static str, Word)>> {
    let (name, attached) =
        word.text.split_once('=').map_or((word.text.as_str(), None), |(a, b)| (a, Some(b)));
    let with = |text: &str| Word { text: text.to_owned(), words: word.words.clone() };
    if let Some([short, _]) = WITH_VALUE.iter().find(|names| names.contains(&name)) {
        return Ok(Some((
            short,
            attached.map_or_else(|| value(word, rest), |text| Ok(with(text)))?,
        )));
    }
    let is_flag = matches!(name, "-lineinfo" | "-link" | "-lto");
    let short = ["-l", "-L"].into_iter().find(|short| !is_flag && word.text.starts_with(short));
    Ok(short.map(|short| (short, with(&word.text[2..]))))
}

/// nvcc hands a list's parts to a shell, so quotes in them are still to be removed.
fn parts(list: &str) -> impl Iterator<Item = String> {
    list.split(',').flat_map(|part| shlex::split(part).unwrap_or_default())
}

pub fn line(
    drivers: &Drivers,
    program: &str,
    context: Context,
    arguments: &[Word],
) -> Result<Line> {
    let mut flags = vec![MARKER.to_owned()];
    let [mut host_flags, mut files, mut options, mut libraries]: [Vec<Word>; 4] =
        Default::default();
    let mut rest = arguments.iter();
    while let Some(word) = rest.next() {
        let text = word.text.as_str();
        if matches!(
            text,
            "-c" | "-dc" | "-dlink" | "--device-link" | "-lib" | "--lib" | "-ptx" | "-cubin"
        ) {
            context.enforce(Err(
                Reason::Usage("makes this a command with no host link".into()).about(text)
            ))?;
        }
        let option =
            option(word, &mut rest).or_else(|error| context.enforce(Err(error)).map(|()| None));
        let Some((name, value)) = option? else {
            match text {
                "-shared" | "--shared" | "-nodlink" | "--no-device-link" | "-pg" => {
                    flags.push(text.to_owned())
                }
                // With -forward-unknown-to-host-compiler, as CMake writes it.
                _ if ["-Wl,", "-pthread", "-fopenmp", "-fuse-ld", "-rdynamic", "-static"]
                    .iter()
                    .any(|s| text.starts_with(s)) =>
                {
                    (if text.starts_with("-Wl,") { &mut options } else { &mut host_flags })
                        .push(word.clone());
                }
                _ if text.starts_with('-') => {}
                _ => files.push(refuse_source(text, context).map(|()| word.clone())?),
            }
            continue;
        };
        let spelled = |text: String| Word { text, words: value.words.clone() };
        match name {
            "-o" => host_flags.push(spelled(format!("-o{}", value.text))),
            "-l" | "-L" => {
                libraries.extend(value.text.split(',').map(|part| spelled(format!("{name}{part}"))))
            }
            "-Xlinker" => {
                // Here it escapes `$` and `'` first, whether or not the user has.
                let escaped = value.text.replace('$', r"\$").replace('\'', r"\'");
                options.extend(
                    parts(&escaped).flat_map(|part| ["-Xlinker".to_owned(), part]).map(spelled),
                )
            }
            "-Xcompiler" => host_flags.extend(parts(&value.text).map(spelled)),
            "-cudart" | "-cudadevrt" => flags.push(format!("{name}={}", value.text)),
            "-ccbin" if drivers.trust == Trust::User => {
                flags.push(format!("{name}={}", anchored(&value.text, context.folder)))
            }
            _ => {}
        }
    }
    let host = match context.is_exact() {
        true => {
            marked_line(&drivers.ask(program, "--dryrun", flags, context.folder)?, MARKER, program)?
        }
        false => {
            let shared = flags.iter().any(|flag| flag.ends_with("-shared")).then_some("-shared");
            let usual = ["g++", "-Wl,--start-group", MARKER, "-Wl,--end-group"];
            usual.into_iter().chain(shared).map(str::to_owned).collect()
        }
    };
    let mut words = host_flags;
    let mut inputs = Some([files, options, libraries].concat());
    let mut given = host[1..].iter();
    while let Some(word) = given.next() {
        match word.as_str() {
            MARKER => words.extend(inputs.take().unwrap_or_default()),
            "-o" => drop(given.next()),
            // The device link's object, which does not exist yet.
            _ if word.ends_with("_dlink.o") => {}
            _ => words.push(Word::hidden(word)),
        }
    }
    drivers.line(&host[0], context, &words)
}
