//! What cl and clang-cl hand to the linker.

use crate::input::link::{Context, Word, refuse_source};
use crate::model::{Reason, Result};
use crate::resolve::link::plan::Linker;
use std::path::Path;

/// Each takes the next word, and has no bearing on a link.
const WITH_VALUE: &[&str] =
    &["I", "D", "U", "FI", "imsvc", "Xclang", "mllvm", "target", "external:I"];
/// These bring in the compiler's own libraries, which only it can name.
const ADD_LIBRARIES: &[&str] =
    &["fsanitize=", "fprofile-instr-generate", "fprofile-generate", "-coverage", "clr"];
const SDK: &[&str] = &["winsysroot", "vctoolsdir", "vctoolsversion", "winsdkdir", "winsdkversion"];

/// The linker that the driver would run, and its words.
pub fn linker_words(arguments: &[Word], context: Context) -> Result<(Linker, Vec<Word>)> {
    let (mut linker, mut words, mut output) = (Linker::Link, Vec::new(), None);
    let mut rest = arguments.iter();
    while let Some(word) = rest.next() {
        let text = word.text.as_str();
        let spelled = |text: String| Word { text, words: word.words.clone() };
        let Some(option) = text.strip_prefix(['/', '-']).filter(|_| !is_input(text, context))
        else {
            refuse_source(text, context)?;
            let is_def = text.to_lowercase().ends_with(".def");
            words.push(if is_def { spelled(format!("/def:{text}")) } else { word.clone() });
            continue;
        };
        let refuse = |reason: Reason| context.enforce(Err(reason.about(text)));
        let mut value = |attached: &str| match attached.trim_start_matches([':', '=']) {
            "" => match rest.next() {
                Some(next) => Ok(next.text.clone()),
                None => refuse(Reason::Usage("needs a value".into())).map(|()| String::new()),
            },
            attached => Ok(attached.to_owned()),
        };
        match option {
            "link" => words.extend(rest.by_ref().cloned()),
            "c" | "E" | "EP" | "P" | "Zs" => {
                refuse(Reason::Usage("makes this a command that does not link".into()))?
            }
            "LD" | "LDd" => words.push(spelled("/dll".into())),
            "Z7" | "Zi" | "ZI" => words.push(spelled("/debug".into())),
            "fuse-ld=lld" | "fuse-ld=lld-link" => linker = Linker::LldLink,
            _ if option.starts_with("Fe") => output = Some(value(&option[2..])?),
            _ if option.starts_with('o')
                && !option.starts_with("openmp")
                && !option.starts_with("options") =>
            {
                output = Some(value(&option[1..])?)
            }
            _ if WITH_VALUE.contains(&option) => drop(value("")?),
            _ if option.starts_with("Tc") || option.starts_with("Tp") => {
                refuse_source(&format!("{}.c", value(&option[2..])?), context)?
            }
            _ if ADD_LIBRARIES.iter().any(|start| option.starts_with(start)) => refuse(
                Reason::Unmodelled("it adds libraries; give the linker's own command".into()),
            )?,
            _ => {
                if let Some(name) = SDK.iter().find(|&name| option.starts_with(name)) {
                    words.push(spelled(format!("/{name}:{}", value(&option[name.len()..])?)));
                }
            }
        }
    }
    let ending = if words.iter().any(|word| word.text == "/dll") { "dll" } else { "exe" };
    let output = output.filter(|name| !name.ends_with(['/', '\\'])).map(|name| {
        match Path::new(&name).extension() {
            Some(_) => Word::hidden(&format!("/out:{name}")),
            None => Word::hidden(&format!("/out:{name}.{ending}")),
        }
    });
    Ok((linker, output.into_iter().chain(words).collect()))
}

/// An absolute path on another host also starts with a slash.
fn is_input(word: &str, context: Context) -> bool {
    let is_library =
        word.starts_with('/') && word[1..].contains('/') && word.to_lowercase().ends_with(".lib");
    is_library || word.starts_with('/') && context.is_file(word)
}
