//! Globs over qualified, demangled names.

use super::brackets::{group_len, is_word};
use super::spelling::{normalise, readable};
use super::{Name, Special, itanium};
use crate::model::coff::unimported;
use crate::model::{Reason, Result, text};
use globset::{GlobBuilder, GlobMatcher};
use memchr::memmem::Finder;
use std::fmt;

/// Words that a demangler prints and a mangled name need not spell out.
const IMPLIED: &str = "std allocator basic_string wstring wstring_view char_traits basic_istream \
    basic_ostream basic_iostream wistream wostream wiostream wstringstream wistringstream \
    wostringstream wifstream wofstream wfstream nullptr_t operator new delete co_await void bool \
    wchar_t char8_t char16_t char32_t unsigned short long __int64 __int128 float double __float128 \
    _Float16 _Float32x _Float64x _Float128 bfloat16_t half complex __vector const volatile \
    __restrict noexcept decltype sizeof auto true false class struct union enum anonymous \
    namespace lambda unnamed type vtable vftable vbtable VTT for typeinfo name thunk to guard \
    variable TLS init wrapper function scalar vector deleting dtor ctor closure shim as dyn mut \
    fn unsafe extern usize isize u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64 str __cdecl";

/// `ncclGroup*`, `phi::*Kernel<*, phi::GPUContext>`, `f(int)`, or a mangled name.
#[derive(Clone)]
pub struct Pattern {
    source: String,
    /// Text that every mangled match holds, so that most names are never demangled.
    literals: Vec<Finder<'static>>,
    /// The same for a match without its template arguments.
    path_literals: Vec<String>,
    /// Over the name without template arguments, which keeps `*` from reaching into them.
    plain: GlobMatcher,
    /// Over the name with its arguments, if the pattern has arguments or parameters.
    detailed: Option<GlobMatcher>,
    has_arguments: bool,
    has_parameters: bool,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self> {
        let refuse = |why: String| Reason::Usage(why).about(format!("pattern '{pattern}'"));
        let spelled = normalise(pattern);
        let spelled = spelled.strip_prefix("::").unwrap_or(&spelled);
        if spelled.is_empty() {
            return Err(refuse("is empty; '*' matches every name".into()));
        }
        let glob = |text: &str| {
            let text = text.replace("[]", "[[][]]").replace(' ', "");
            let glob = GlobBuilder::new(&text).backslash_escape(true).build();
            glob.map(|glob| glob.compile_matcher())
                .map_err(|error| refuse(format!("is not a valid glob: {}", error.kind())))
        };
        let (plain, has_arguments, has_parameters) = outline(spelled);
        Ok(Self {
            source: pattern.trim().to_owned(),
            literals: literals(pattern).iter().map(|word| Finder::new(word).into_owned()).collect(),
            path_literals: if spelled.starts_with("_Z") {
                Vec::new()
            } else {
                path_literals(&plain)
            },
            plain: glob(&plain)?,
            detailed: (has_arguments || has_parameters).then(|| glob(spelled)).transpose()?,
            has_arguments,
            has_parameters,
        })
    }

    pub fn matches(&self, raw: &[u8]) -> bool {
        if !self.may_match(raw) {
            return false;
        }
        let bare = unimported(raw);
        if raw == self.source.as_bytes() || bare == self.source.as_bytes() {
            return true;
        }
        let as_is = |name: &[u8]| self.detailed.is_none() && self.plain.is_match(&*text(name));
        if self.source == "*" || (self.source.starts_with(['_', '?']) && as_is(raw)) {
            return true;
        }
        self.may_match_path(bare)
            && Name::of(raw).map_or_else(|| as_is(bare), |name| self.matches_name(&name))
    }

    /// The name, if it matches and is an instantiation; or else the class template around it that
    /// matches.
    pub fn instantiation(&self, raw: &[u8]) -> Option<Name> {
        let is_local = raw.starts_with(b"_ZZ") || raw.starts_with(b"_ZGVZ");
        let mut name = (!is_local && self.may_match_path(raw)).then(|| Name::of(raw))??;
        name.arguments()?;
        let mut is_whole = true;
        while name.arguments().is_some() {
            let is_candidate = is_whole || name.leaf().arguments.is_some();
            if is_candidate && (self.matches_name(&name) || raw == self.source.as_bytes()) {
                return Some(name);
            }
            name.path.pop();
            (name, is_whole) = (Name { path: name.path, ..Name::default() }, false);
        }
        None
    }

    /// Turns down the names that only mention a match among their template arguments.
    fn may_match_path(&self, raw: &[u8]) -> bool {
        let path = str::from_utf8(raw).ok().and_then(itanium::without_arguments);
        path.is_none_or(|path| self.path_literals.iter().all(|word| path.contains(word)))
    }

    /// A quick test on the mangled text, which no match fails.
    pub fn may_match(&self, raw: &[u8]) -> bool {
        self.literals.iter().all(|literal| literal.find(raw).is_some())
    }

    /// A vtable or a thunk matches with or without the words before its name.
    pub fn matches_name(&self, name: &Name) -> bool {
        let title = name.special.map(Special::title);
        let fits = |glob: &GlobMatcher, text: &str| {
            let test = |text: &str| {
                glob.is_match(text.replace(' ', ""))
                    || glob.is_match(readable(text).replace(' ', ""))
            };
            test(text) || title.is_some_and(|title| test(&format!("{title}{text}")))
        };
        fits(&self.plain, &name.plain())
            && self.detailed.as_ref().is_none_or(|detailed| {
                let head = if self.has_arguments { name.qualified() } else { name.plain() };
                let signature = if self.has_parameters { name.signature() } else { String::new() };
                fits(detailed, &(head + &signature))
            })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.source)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

/// The pattern without template arguments and parameters, and whether it had each.
fn outline(pattern: &str) -> (String, bool, bool) {
    let (mut plain, mut has_arguments) = (String::new(), false);
    let mut rest = pattern;
    while let Some(c) = rest.chars().next() {
        let in_operator = plain.ends_with("operator")
            || plain.ends_with("operator<")
            || plain.contains("operator ");
        match c {
            '<' if !in_operator => {
                has_arguments = true;
                let Some(len) = group_len(rest) else { return (plain + "*", true, false) };
                rest = &rest[len..];
                continue;
            }
            '(' if !plain.ends_with("operator") && !rest.starts_with("(anonymous") => {
                return (plain, has_arguments, true);
            }
            _ => plain.push(c),
        }
        rest = &rest[c.len_utf8()..];
    }
    (plain, has_arguments, false)
}

/// The pieces of identifiers that stand outside `[...]` and `{...}`, longest first.
fn literals(pattern: &str) -> Vec<String> {
    let mut depth = 0usize;
    let certain = pattern.bytes().map(|byte| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && byte.is_ascii() && is_word(byte) { char::from(byte) } else { ' ' }
    });
    let certain: String = certain.collect();
    let spelled_out =
        |word: &&str| !IMPLIED.contains(word) && !word.starts_with(|c: char| c.is_ascii_digit());
    let mut words: Vec<&str> = certain.split_whitespace().filter(spelled_out).collect();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.into_iter().map(str::to_owned).collect()
}

/// The same, with a space after one that must end its identifier.
fn path_literals(plain: &str) -> Vec<String> {
    let end = |word: String| if plain.ends_with(&word) { word + " " } else { word };
    literals(plain).into_iter().map(end).collect()
}
