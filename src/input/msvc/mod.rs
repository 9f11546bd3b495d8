//! The commands of link.exe and lld-link, and of cl and clang-cl when they only link.

mod cl;
mod linker;
mod options;

pub use cl::linker_words as cl_words;
pub use linker::plan;

use super::link::Word;
use crate::model::last_part;
use crate::read::coff::directive;
use crate::resolve::link::plan::Linker;
use crate::resolve::windows::spelling::library_file;

/// The words of a response file or a variable, as Windows splits them.
pub fn split(text: &str) -> Vec<String> {
    // A quote that is left open ends with its line.
    let words = text.lines().flat_map(|line| directive::words(line.as_bytes()));
    words.map(|word| String::from_utf8_lossy(&word).into_owned()).collect()
}

/// The program that a word names, if it is one of Microsoft's or stands in for one.
pub fn program(word: &str) -> Option<Program> {
    let name = last_part(word).to_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    match name.trim_end_matches(|c: char| c == '-' || c.is_ascii_digit()) {
        "link" | "xilink" => Some(Program::Linker(Linker::Link)),
        "lld-link" => Some(Program::Linker(Linker::LldLink)),
        "cl" | "clang-cl" => Some(Program::Compiler),
        _ => None,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Linker(Linker),
    Compiler,
}

/// Clang, with MSVC as its target, respells the `-l`, `-L` and `-o` that it was given.
pub fn respell(words: Vec<Word>) -> Vec<Word> {
    let (mut words, mut respelled) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let is_users = word.words.is_some();
        let mut value = || match &word.text[2..] {
            "" => words.next().map(|next| next.text).unwrap_or_default(),
            attached => attached.to_owned(),
        };
        let text = match word.text.get(..2) {
            // It was asked without the output's name, so the one that it gave this is wrong.
            _ if !is_users && word.text.starts_with("-implib:") => continue,
            _ if !is_users || word.text.contains(':') && !word.text.starts_with("-L") => {
                word.text.clone()
            }
            Some("-l") => library_file(&value()),
            Some("-L") => format!("/libpath:{}", value()),
            Some("-o") => format!("/out:{}", value()),
            _ => word.text.clone(),
        };
        respelled.push(Word { text, words: word.words });
    }
    respelled
}
