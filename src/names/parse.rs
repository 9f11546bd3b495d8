//! Splits a name, mangled or demangled, into a [`Name`].

use super::brackets::{group_len, operator_len, split_list, word_len};
use super::demangle::{IMPORTED, decode};
use super::spelling::normalise;
use super::{Name, Segment, Special};
use crate::model::coff::unimported;

const ANONYMOUS: &str = "(anonymous namespace)";
const QUALIFIERS: &[&str] = &["const", "volatile", "restrict", "__restrict", "noexcept", "&&", "&"];
const ACCESS: &[&str] = &["public: ", "protected: ", "private: ", "static ", "virtual "];
const CONVENTIONS: &[&str] =
    &["__cdecl", "__stdcall", "__thiscall", "__fastcall", "__vectorcall", "__clrcall"];
const ENDS_TYPE: &[&str] =
    &["*", "&", ">", " bool", " char", " short", " int", " long", " float", " double"];
/// How deep a function that returns a pointer to a function that returns ... may go.
const MAX_DECLARATORS: usize = 8;

impl Name {
    /// The parts of a mangled name. `None` for a C name, and for one that cannot be read.
    pub fn of(raw: &[u8]) -> Option<Self> {
        Self::from_text(&decode(unimported(raw))?)
    }

    /// The parts of a name as a linker's message shows it.
    pub fn from_text(demangled: &str) -> Option<Self> {
        let mut name = parse(&normalise(demangled))?;
        name.path.shrink_to_fit();
        Some(name)
    }
}

fn parse(text: &str) -> Option<Name> {
    let text = text.strip_prefix(IMPORTED).unwrap_or(text);
    let text = text.split(" [clone ").next()?;
    let titled = |&(title, kind): &(&str, Special)| Some((Some(kind), text.strip_prefix(title)?));
    let (special, text) = Special::TITLES.iter().find_map(titled).unwrap_or((None, text));

    let mut rest = text.trim_start();
    while let Some(tail) = ACCESS.iter().find_map(|word| rest.strip_prefix(word)) {
        rest = tail;
    }
    let mut name = match declaration(rest, 0) {
        Some(class) if class.result.is_none() && class.parameters.is_none() => class,
        // Pointers and function types have typeinfo too.
        _ if special.is_some_and(Special::is_of_class) => Name {
            path: vec![Segment { name: rest.into(), ..Segment::default() }],
            ..Name::default()
        },
        other => other?,
    };
    name.special = special;
    name.access = words(&text[..text.len() - rest.len()]);
    if let [.., class, leaf] = &mut name.path[..]
        && name.convention.is_some()
        && (leaf.name.trim_start_matches('~'), &leaf.arguments) == (&class.name, &class.arguments)
    {
        // MSVC says `Box<int>::~Box<int>`.
        leaf.arguments = None;
    }
    // link.exe says "const Widget::`vftable'".
    if name.path.len() > 1 && name.leaf().name.starts_with("`vftable'") {
        name.path.pop();
        (name.special, name.result) = (Some(Special::Vtable), None);
    }
    Some(name)
}

fn words(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Reads qualified names until one ends the text. Those before it were the return type.
fn declaration(text: &str, depth: usize) -> Option<Name> {
    let mut rest = text;
    while !rest.is_empty() {
        let before = &text[..text.len() - rest.len()];
        if let Some((inner, after)) = declarator(rest).filter(|_| depth < MAX_DECLARATORS)
            && let Some(mut name) =
                declaration(inner, depth + 1).filter(|name| name.result.is_some())
            && name.leaf().name != "const"
        {
            name.result = Some(format!("{before}({}){after}", name.result.unwrap_or_default()));
            return Some(name);
        }
        let mut cursor = Cursor(rest);
        match cursor.entity() {
            Some(mut name) if cursor.0.is_empty() => {
                let before = before.trim_end();
                let convention = CONVENTIONS.iter().find(|word| before.ends_with(**word));
                name.result = words(&before[..before.len() - convention.map_or(0, |c| c.len())]);
                name.convention = convention.map(|word| (*word).to_owned());
                return Some(name);
            }
            _ if cursor.0.len() < rest.len() => rest = cursor.0,
            _ => rest = &rest[group_len(rest)?..],
        }
    }
    None
}

/// Splits `(* name(int))(char)`, where a return type wraps the name, into its inside and the rest.
fn declarator(text: &str) -> Option<(&str, &str)> {
    let mut cursor = Cursor(text);
    let inner = cursor.group('(')?;
    cursor.0.trim_start().starts_with(['(', '[']).then_some((inner, cursor.0))
}

struct Cursor<'t>(&'t str);

impl<'t> Cursor<'t> {
    fn take(&mut self, len: usize) -> &'t str {
        let (taken, rest) = self.0.split_at(len);
        self.0 = rest;
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    /// What lies within the brackets that come next.
    fn group(&mut self, open: char) -> Option<&'t str> {
        let len = self.0.starts_with(open).then(|| group_len(self.0))??;
        Some(&self.take(len)[1..len - 1])
    }

    /// A qualified name, with its parameters if it has any.
    fn entity(&mut self) -> Option<Name> {
        let mut name = Name::default();
        loop {
            let mut segment = self.segment()?;
            let parameters = self.group('(');
            let qualifiers = parameters.map(|_| self.qualifiers()).unwrap_or_default();
            if !self.eat("::") {
                name.path.push(segment);
                return Some(Name { parameters: parameters.map(split_list), qualifiers, ..name });
            }
            segment.call = parameters.map(|list| format!("({list}){qualifiers}"));
            name.path.push(segment);
        }
    }

    fn qualifiers(&mut self) -> String {
        let mut found = Vec::new();
        loop {
            let mut ahead = Cursor(self.0.trim_start());
            let Some(word) = QUALIFIERS.iter().find(|word| ahead.eat(word)) else { break };
            found.push(*word);
            *self = ahead;
        }
        found.join(" ")
    }

    fn segment(&mut self) -> Option<Segment> {
        let mut segment = Segment { name: self.identifier()?.to_owned(), ..Segment::default() };
        self.tags(&mut segment.tags);
        if segment.name.ends_with('<') {
            self.eat(" ");
        }
        // MSVC gives a template constructor its class's arguments, and then its own.
        while let Some(list) = self.group('<') {
            segment.arguments = Some(split_list(list));
        }
        self.tags(&mut segment.tags);
        // MSVC marks which base a table or thunk serves: "{for `Base'}", "`adjustor{8}'".
        self.group('{').or_else(|| self.group('`'));
        Some(segment)
    }

    fn tags(&mut self, tags: &mut Vec<String>) {
        while self.0.starts_with("[abi:") {
            let Some(tag) = self.group('[') else { return };
            tags.push(tag["abi:".len()..].to_owned());
        }
    }

    fn identifier(&mut self) -> Option<&'t str> {
        let text = self.0;
        let len = match text.as_bytes().first()? {
            b'(' => text.starts_with(ANONYMOUS).then_some(ANONYMOUS.len())?,
            b'{' | b'`' | b'<' => group_len(text)?,
            b'\'' => text[1..].find('\'')? + 2,
            b'~' => 1 + word_len(&text[1..]),
            _ if &text[..word_len(text)] == "operator" => operator_name_len(text)?,
            _ => word_len(text),
        };
        (len > 0).then(|| self.take(len))
    }
}

/// `operator<<`, or all of `operator new[]` and `operator std::vector<int>` up to the parameters.
fn operator_name_len(text: &str) -> Option<usize> {
    let mut at = "operator".len();
    if let marks @ 1.. = operator_len(&text[at..]) {
        return Some(at + marks);
    }
    loop {
        let rest = &text[at..];
        at += match rest.chars().next() {
            None => return Some(at),
            Some('[') if rest.starts_with("[abi:") => return Some(at),
            Some('(') if declarator(rest).is_some() && text[..at].ends_with(' ') => {
                let pointer = group_len(rest)?;
                pointer + group_len(&rest[pointer..])?
            }
            Some('(') if !rest.starts_with(ANONYMOUS) => return Some(at),
            // What follows a pointer or a built-in type is the operator's own argument list.
            Some('<') if ENDS_TYPE.iter().any(|end| text[..at].ends_with(end)) => return Some(at),
            Some('(' | '<' | '{' | '`') => group_len(rest)?,
            Some(other) => other.len_utf8(),
        };
    }
}
