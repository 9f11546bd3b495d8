//! Finds where a name or a path starts and ends in running text.

use super::Spelled;
use crate::model::last_part;

pub const QUOTES: [char; 3] = ['`', '\'', '"'];

/// The last `most` bytes or so.
pub fn tail(text: &str, most: usize) -> &str {
    let start = text.len().saturating_sub(most);
    (start..).find_map(|at| text.get(at..)).unwrap_or_default()
}

/// The first `most` bytes or so.
pub fn head(text: &str, most: usize) -> &str {
    (0..=most.min(text.len())).rev().find_map(|at| text.get(..at)).unwrap_or_default()
}

/// `libx.a`, from `../lib/libx.a(member.o)` or its Windows spelling.
pub fn base_name(file: &str) -> &str {
    let archive = file.strip_suffix(')').and_then(|file| file.rsplit_once(['(', '[']));
    let path = archive.map_or(file, |(archive, _)| archive);
    last_part(path)
}

fn extension(file: &str) -> &str {
    let name = base_name(file).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn is_shared_library(file: &str) -> bool {
    ["so", "dll", "dylib", "pyd"].iter().any(|end| extension(file).eq_ignore_ascii_case(end))
}

pub fn is_binary(file: &str) -> bool {
    let extension = extension(file);
    let ends = ["o", "obj", "lo", "a", "lib", "rlib", "exp", "so", "dll", "dylib", "pyd"];
    ends.iter().any(|end| extension.eq_ignore_ascii_case(end))
}

/// A word without quotes, punctuation or MSBuild's `12>`.
pub fn bare(word: &str) -> &str {
    let unnumbered = word.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix('>');
    let word = unnumbered.unwrap_or(word).trim_start_matches(QUOTES);
    word.trim_end_matches(['`', '\'', '"', ':', ',', ';', '.'])
}

pub fn first_word(text: &str) -> Option<&str> {
    text.split_whitespace().next().map(bare).filter(|word| !word.is_empty())
}

/// The path that `text` ends with. It may hold spaces if it is absolute and follows a colon.
pub fn last_path(text: &str) -> Option<&str> {
    let text = tail(text, 1024).trim_end_matches([' ', ':']);
    let field = bare(text.rsplit(['\n', '\t']).next()?.rsplit(": ").next()?.trim_start());
    let absolute =
        field.starts_with('/') || field.get(1..3).is_some_and(|s| s == ":\\" || s == ":/");
    let one_path = field.split(' ').rev().skip(1).all(|part| !is_binary(part))
        && ![" /", " -", " ."].iter().any(|start| field.contains(start));
    let path = if absolute && one_path { field } else { bare(field.rsplit(' ').next()?) };
    Some(path).filter(|path| !path.is_empty())
}

/// The last binary that is followed by a colon, as in `main.o: in function`.
pub fn last_binary(text: &str) -> Option<&str> {
    memchr::memrchr_iter(b':', text.as_bytes()).find_map(|at| {
        let before = text[..at].trim_end_matches(' ');
        let scoped = before.ends_with(':') || text[at + 1..].starts_with(':');
        let word = tail(before, 256).rsplit([' ', '\n']).next().filter(|_| !scoped)?;
        is_binary(word).then(|| last_path(before))?
    })
}

pub fn binaries(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().map(|word| bare(word.split(":(").next().unwrap_or(word)));
    words.filter(|word| is_binary(word))
}

/// What stands between the first pair of quotes.
pub fn quoted(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(QUOTES)?;
    rest.split_once(QUOTES).map(|(inside, _)| inside.trim()).filter(|inside| !inside.is_empty())
}

/// What stands between the quotes that `text` ends with.
pub fn quoted_last(text: &str) -> Option<&str> {
    let inside = text.trim_end().strip_suffix(QUOTES)?.rsplit(QUOTES).next()?;
    Some(inside.rsplit(": ").next()?.trim()).filter(|inside| !inside.is_empty())
}

impl<'t> Spelled<'t> {
    /// Splits off `@VERSION`, which is neither MSVC's mangling nor a stdcall size.
    pub fn new(text: &'t str) -> Self {
        let is_version = |version: &str| {
            version.starts_with(|c: char| c.is_ascii_alphabetic()) && !text.contains('?')
        };
        let parts = text.split_once('@').map(|(name, rest)| (name, rest.trim_start_matches('@')));
        let (text, version) = match parts {
            Some((name, version)) if !name.is_empty() && is_version(version) => {
                (name, Some(version))
            }
            _ => (text, None),
        };
        let whole = text.trim_end_matches('…').trim_end_matches("...");
        Self { text: whole.trim_end(), version, cut: whole.len() < text.len() }
    }

    /// The name that `text` starts with, in quotes of which either or both may be lost.
    pub fn quoted(text: &'t str, ends_line: bool) -> Option<Self> {
        let inside = text.trim_start().trim_start_matches(QUOTES).trim_start();
        // A colon and a space are in no name, so a quote after them is another message's.
        match inside.split_once(QUOTES).filter(|(name, _)| !name.contains(": ")) {
            Some((name, _)) => {
                Some(Self::new(name.trim_end())).filter(|name| !name.text.is_empty())
            }
            None => {
                // GNU ld writes a line in pieces, so `make[2]:` can come where the name should.
                let is_speaker =
                    |name: &Self| name.text.ends_with(':') && !name.text.ends_with("::");
                let name = Self::unquoted(inside, ends_line).filter(|name| !is_speaker(name))?;
                Some(Self { cut: name.cut || inside.len() < text.trim_start().len(), ..name })
            }
        }
    }

    /// The name that `text` starts with. If `alone`, no other message follows it in `text`.
    pub fn unquoted(text: &'t str, alone: bool) -> Option<Self> {
        let text = text.trim();
        let (mut at, mut data_end) = (0, None);
        while at < text.len() {
            let Some(length) = word_length(&text[at..]) else {
                let rest = text.split(": ").next().filter(|_| !alone).unwrap_or(text);
                return Some(Self { cut: true, ..Self::new(rest) });
            };
            let word = &text[at..at + length];
            if at > 0 && !could_be_in_name(word) {
                break;
            }
            at += length;
            if has_parameters(word) {
                return Some(Self::new(&text[..at + qualifiers_length(&text[at..])]));
            }
            if word == "for" || word == "to" {
                data_end = None;
            } else if data_end.is_none() || alone {
                data_end = Some(at);
            }
            at += text[at..].len() - text[at..].trim_start().len();
        }
        Some(Self::new(&text[..data_end?]))
    }
}

/// The length up to a space outside all brackets. None if a bracket is never closed.
fn word_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut at, mut depth) = (0, 0usize);
    while at < bytes.len() {
        match bytes[at] {
            b'o' if bytes[at..].starts_with(b"operator") => {
                at += 7 + bytes[at + 8..].iter().take_while(|b| b"<>=-".contains(b)).count();
            }
            b'-' if bytes.get(at + 1) == Some(&b'>') => at += 1,
            b'(' | b'<' | b'[' | b'{' => depth += 1,
            b')' | b'>' | b']' | b'}' => depth = depth.saturating_sub(1),
            b' ' | b'\t' if depth == 0 && at > 0 => break,
            _ => {}
        }
        at += 1;
    }
    (depth == 0).then_some(at.max(text.chars().next().map_or(0, char::len_utf8)))
}

fn could_be_in_name(word: &str) -> bool {
    let outside = word.split(['<', '(']).next().unwrap_or(word);
    let access = ["public:", "protected:", "private:"].contains(&word);
    let starts_well = !word.starts_with(|c: char| c.is_ascii_digit() || "[>#-".contains(c));
    let operator = outside.contains("operator");
    access
        || operator
        || (starts_well && !word.ends_with(':') && !outside.contains(['/', '.', '\\']))
}

fn has_parameters(word: &str) -> bool {
    let is_type = word.starts_with(['(']) && !word.starts_with("(anonymous");
    word.ends_with(')')
        && !is_type
        && !word.starts_with("decltype")
        && !word.starts_with("__declspec")
}

fn qualifiers_length(text: &str) -> usize {
    let words = text.split(' ').skip(1);
    let known = |word: &&str| ["const", "volatile", "&", "&&", "__ptr64"].contains(word);
    words.take_while(known).map(|word| word.len() + 1).sum()
}

/// Where `piece`, a slice of `text`, starts in it.
pub fn offset(text: &str, piece: &str) -> usize {
    piece.as_ptr().addr().wrapping_sub(text.as_ptr().addr())
}

/// What follows `piece`, a slice of `text`.
pub fn past<'t>(text: &'t str, piece: &str) -> &'t str {
    text.get(offset(text, piece).saturating_add(piece.len())..).unwrap_or_default()
}
