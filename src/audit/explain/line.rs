//! What the order of a link line says, when its files are not at hand.

use crate::input::log::{LinkCommand, base_name, is_binary, is_shared_library};
use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Object,
    Archive,
    Shared,
    /// `-lNAME`, which may be either kind of library.
    Searched,
}

#[derive(Debug)]
pub struct Input {
    /// Its place among the command's words.
    pub at: usize,
    pub form: Form,
    /// `z`, for `-lz` and for `lib/libz.so.1`.
    pub stem: String,
    /// A flag makes the linker keep it, or come back to it.
    pub pinned: bool,
}

pub struct Line {
    pub words: Vec<String>,
    pub inputs: Vec<Input>,
    /// The last input with each stem.
    last: HashMap<String, usize>,
}

pub fn stem(file: &str) -> &str {
    let name = file.strip_prefix("-l").unwrap_or_else(|| base_name(file)).trim_start_matches(':');
    let name = name.split_once(".so").map_or(name, |(name, _)| name);
    let name = [".a", ".dll", ".lib"].iter().fold(name, |name, end| name.trim_end_matches(end));
    if file.starts_with("-l") && !file.starts_with("-l:") {
        name
    } else {
        name.trim_start_matches("lib")
    }
}

impl Line {
    pub fn of(command: &LinkCommand) -> Option<Self> {
        let words = command.words()?;
        let (mut inputs, mut saved) = (Vec::new(), Vec::new());
        let (mut kept, mut whole, mut grouped) = (false, false, false);
        for (at, word) in words.iter().enumerate().skip(1) {
            for flag in word.split(',').map(|flag| flag.trim_start_matches('-')) {
                match flag {
                    "as-needed" | "no-as-needed" => kept = flag.starts_with("no"),
                    "whole-archive" | "no-whole-archive" => whole = !flag.starts_with("no"),
                    "start-group" | "end-group" => grouped = flag.starts_with("start"),
                    "push-state" => saved.push((kept, whole)),
                    "pop-state" => (kept, whole) = saved.pop().unwrap_or((kept, whole)),
                    _ => {}
                }
            }
            let (form, pinned) = match word {
                _ if words[at - 1] == "-o" => continue,
                _ if word.starts_with("-l") => (Form::Searched, kept || whole),
                _ if word.starts_with('-') => continue,
                _ if is_shared_library(word) => (Form::Shared, kept),
                _ if word.ends_with(".a") || word.ends_with(".lib") => (Form::Archive, whole),
                _ if is_binary(word) || is_source(word) => (Form::Object, true),
                _ => continue,
            };
            inputs.push(Input { at, form, stem: stem(word).to_owned(), pinned: pinned || grouped });
        }
        let last = inputs.iter().enumerate().map(|(at, input)| (input.stem.clone(), at)).collect();
        Some(Self { words, inputs, last })
    }

    pub fn input(&self, stem: &str) -> Option<&Input> {
        self.last.get(stem).map(|&at| &self.inputs[at])
    }

    /// The input that a message blames. An object that the driver compiled has a passing name.
    pub fn referrer(&self, file: &str) -> Option<&Input> {
        let compiled = || self.inputs.iter().find(|input| is_source(&self.words[input.at]));
        self.input(stem(file)).or_else(compiled)
    }

    pub fn libraries(&self) -> impl Iterator<Item = &Input> {
        let is_last =
            |input: &&Input| self.input(&input.stem).is_some_and(|last| last.at == input.at);
        self.inputs.iter().filter(|input| input.form != Form::Object).filter(is_last)
    }

    /// The name to show for an input.
    pub fn name(&self, input: &Input) -> String {
        base_name(&self.words[input.at]).to_owned()
    }
}

fn is_source(word: &str) -> bool {
    [".c", ".cc", ".cpp", ".cxx", ".cu", ".f", ".f90"].iter().any(|end| word.ends_with(end))
}

/// How many words of a library's name, other than those of the referrer's, are in a symbol:
/// `phi_gpu` beside `phi_core` has one in `phi::AddKernel<float, phi::GPUContext>`.
pub fn kinship(library: &Input, referrer: &Input, lowercase_symbol: &str) -> usize {
    let words = |input: &Input| -> Vec<String> {
        let words = input.stem.split(|c: char| !c.is_ascii_alphabetic()).filter(|w| w.len() > 2);
        words.map(str::to_ascii_lowercase).collect()
    };
    let shared = if referrer.form == Form::Object { Vec::new() } else { words(referrer) };
    let starts_word = |word: &String| {
        let mut places = lowercase_symbol.match_indices(word.as_str());
        places.any(|(at, _)| !lowercase_symbol[..at].ends_with(|c: char| c.is_ascii_alphabetic()))
    };
    words(library).iter().filter(|word| !shared.contains(word) && starts_word(word)).count()
}
