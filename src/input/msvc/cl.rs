//! What cl and clang-cl hand to the linker.

use crate::input::link::{Word, refuse_source};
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
pub fn linker_words(arguments: &[Word], folder: &Path) -> Result<(Linker, Vec<Word>)> {
    let (mut linker, mut words, mut output) = (Linker::Link, Vec::new(), None);
    let mut rest = arguments.iter();
    while let Some(word) = rest.next() {
        let text = word.text.as_str();
        let spelled = |text: String| Word { text, words: word.words.clone() };
        let Some(option) = text.strip_prefix(['/', '-']).filter(|_| !is_input(text, folder)) else {
            refuse_source(text)?;
            let is_def = text.to_lowercase().ends_with(".def");
            words.push(if is_def { spelled(format!("/def:{text}")) } else { word.clone() });
            continue;
        };
        let mut value = |attached: &str| match attached.trim_start_matches([':', '=']) {
            "" => rest
                .next()
                .map(|next| next.text.clone())
                .ok_or_else(|| Reason::Usage("needs a value".into()).about(text)),
            attached => Ok(attached.to_owned()),
        };
        match option {
            "link" => words.extend(rest.by_ref().cloned()),
            "c" | "E" | "EP" | "P" | "Zs" => {
                return Err(
                    Reason::Usage("makes this a command that does not link".into()).about(text)
                );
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
                refuse_source(&format!("{}.c", value(&option[2..])?))?
            }
            _ if ADD_LIBRARIES.iter().any(|start| option.starts_with(start)) => {
                return Err(Reason::Unmodelled(
                    "it adds libraries; give the linker's own command".into(),
                )
                .about(text));
            }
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
fn is_input(word: &str, folder: &Path) -> bool {
    let is_library =
        word.starts_with('/') && word[1..].contains('/') && word.to_lowercase().ends_with(".lib");
    is_library || word.starts_with('/') && folder.join(word).is_file()
}
