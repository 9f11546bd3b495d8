//! A name in parts, whichever compiler mangled it and whichever tool demangled it.

use itertools::Itertools;
use std::fmt;

/// What the compiler made for an entity, where the symbol is not the entity itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Special {
    Vtable,
    Vtt,
    Typeinfo,
    TypeinfoName,
    Thunk,
    Guard,
    TlsInit,
    TlsWrapper,
}

impl Special {
    /// The words before the entity. The first entry of each kind is the one that is printed.
    pub(super) const TITLES: &[(&str, Self)] = &[
        ("vtable for ", Self::Vtable),
        ("VTT for ", Self::Vtt),
        ("typeinfo for ", Self::Typeinfo),
        ("typeinfo name for ", Self::TypeinfoName),
        ("thunk to ", Self::Thunk),
        ("non-virtual thunk to ", Self::Thunk),
        ("virtual thunk to ", Self::Thunk),
        ("covariant return thunk to ", Self::Thunk),
        ("[thunk]:", Self::Thunk),
        ("guard variable for ", Self::Guard),
        ("TLS init function for ", Self::TlsInit),
        ("thread-local initialization routine for ", Self::TlsInit),
        ("TLS wrapper function for ", Self::TlsWrapper),
        ("thread-local wrapper routine for ", Self::TlsWrapper),
    ];

    pub fn title(self) -> &'static str {
        Self::TITLES.iter().find(|(_, kind)| *kind == self).map_or("", |(title, _)| title)
    }

    /// Whether the entity is a class, rather than a function or a variable.
    pub fn is_of_class(self) -> bool {
        matches!(self, Self::Vtable | Self::Vtt | Self::Typeinfo | Self::TypeinfoName)
    }
}

/// One step of a qualified name: `vector<int>`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Segment {
    pub name: String,
    /// `cxx11`, for `[abi:cxx11]`.
    pub tags: Vec<String>,
    pub arguments: Option<Vec<String>>,
    /// Where this is a function that the rest is local to: its parameters and qualifiers.
    pub call: Option<String>,
}

/// Every part is in one normal spelling, so that parts can be compared as text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name {
    pub special: Option<Special>,
    /// Outermost first, and never empty. For a vtable or typeinfo, the class.
    pub path: Vec<Segment>,
    /// `None` for data, and for a C name.
    pub parameters: Option<Vec<String>>,
    /// `const`, `&&` and the like, after the parameters.
    pub qualifiers: String,
    /// The return type, where the name holds one; under MSVC also a variable's type.
    pub result: Option<String>,
    /// MSVC: `__cdecl`.
    pub convention: Option<String>,
    /// MSVC: `public: virtual`.
    pub access: Option<String>,
}

impl Name {
    pub fn leaf(&self) -> &Segment {
        &self.path[self.path.len() - 1]
    }

    /// The namespaces and classes around the name. A vtable lies within its class.
    pub fn scope(&self) -> &[Segment] {
        let own = usize::from(!self.special.is_some_and(Special::is_of_class));
        &self.path[..self.path.len() - own]
    }

    /// The same as text, without template arguments.
    pub fn plain_scope(&self) -> String {
        self.scope().iter().map(|segment| &segment.name).join("::")
    }

    pub fn is_constructor(&self) -> bool {
        self.scope().last().is_some_and(|class| class.name == self.leaf().name)
            && self.special.is_none()
    }

    /// Whether the name shows that its scope is a class. Many members' names do not.
    pub fn is_member(&self) -> bool {
        self.is_constructor()
            || self.leaf().name.starts_with('~')
            || self.special.is_some_and(Special::is_of_class)
            || !self.qualifiers.is_empty()
            || self.access.is_some()
    }

    /// Whether the C++ standard library's own binary is the place for it: `std::cout` and
    /// `std::ctype<char>::id`, but not `std::hash<Key>`.
    pub fn is_standard(&self) -> bool {
        let first = self.path.iter().find_map(|segment| segment.arguments.as_ref()?.first());
        self.path[0].name == "std" && first.is_none_or(|ty| ty == "char" || ty == "wchar_t")
    }

    /// `std::vector::push_back`
    pub fn plain(&self) -> String {
        self.path.iter().map(|segment| &segment.name).join("::")
    }

    /// `std::vector<int>::push_back`
    pub fn qualified(&self) -> String {
        self.path.iter().map(Segment::untagged).join("::")
    }

    /// `(int, char) const`; nothing for data.
    pub fn signature(&self) -> String {
        let Some(parameters) = &self.parameters else { return String::new() };
        format!("({}) {}", parameters.join(", "), self.qualifiers).trim_end().to_owned()
    }
}

impl Segment {
    pub(super) fn tag_text(&self) -> String {
        self.tags.iter().map(|tag| format!("[abi:{tag}]")).collect()
    }

    /// As source code spells it.
    pub fn untagged(&self) -> String {
        let gap = if self.name.ends_with('<') { " " } else { "" };
        let arguments = self.arguments.as_ref().map(|list| format!("{gap}<{}>", list.join(", ")));
        [Some(&self.name), arguments.as_ref(), self.call.as_ref()].into_iter().flatten().join("")
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.special.map_or("", Special::title))?;
        for words in [&self.access, &self.result, &self.convention].into_iter().flatten() {
            write!(f, "{words} ")?;
        }
        let tagged = |segment: &Segment| segment.untagged() + &segment.tag_text();
        write!(f, "{}{}", self.path.iter().map(tagged).join("::"), self.signature())
    }
}
