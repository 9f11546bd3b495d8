//! Encodings, and the names within them.

use super::expressions::OPERATORS;
use super::{Id, Node, Parser};

/// For each abbreviation: its text, its text before a constructor, and that constructor's name.
const ABBREVIATIONS: &[(&str, [&str; 3])] = &[
    ("St", ["std", "std", ""]),
    ("Sa", ["std::allocator", "std::allocator", "allocator"]),
    ("Sb", ["std::basic_string", "std::basic_string", "basic_string"]),
    (
        "Ss",
        [
            "std::string",
            "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
            "basic_string",
        ],
    ),
    ("Si", ["std::istream", "std::basic_istream<char, std::char_traits<char> >", "basic_istream"]),
    ("So", ["std::ostream", "std::basic_ostream<char, std::char_traits<char> >", "basic_ostream"]),
    (
        "Sd",
        ["std::iostream", "std::basic_iostream<char, std::char_traits<char> >", "basic_iostream"],
    ),
];

#[derive(Clone, Copy)]
pub(super) struct Named {
    pub id: Id,
    /// The template arguments that end the name.
    arguments: Option<Id>,
    /// Constructors, destructors and conversions have no return type.
    returns: bool,
    qualifiers: Option<Id>,
}

impl Named {
    fn plain(id: Id) -> Self {
        Self { id, arguments: None, returns: true, qualifiers: None }
    }
}

impl<'n> Parser<'n> {
    pub(super) fn encoding(&mut self) -> Option<Id> {
        self.nested(|parser| {
            if matches!(parser.peek(), b'T' | b'G') {
                return parser.special_name();
            }
            let Named { id: name, arguments, returns, qualifiers } = parser.name()?;
            if matches!(parser.peek(), 0 | b'E' | b'.') {
                return Some(name);
            }
            let result = if returns && arguments.is_some() { Some(parser.ty()?) } else { None };
            let parameters = parser.parameters()?;
            if parser.eat("Q") {
                parser.expression()?;
            }
            let qualifiers = qualifiers.unwrap_or_else(|| parser.text(""));
            let function = parser.add(Node::Function { result, parameters, qualifiers });
            Some(parser.add(Node::Encoding { name, arguments, function }))
        })
    }

    fn special_name(&mut self) -> Option<Id> {
        let code = self.take(2)?;
        let (layout, subject) = match code {
            "TV" => ("vtable for %", self.ty()?),
            "TT" => ("VTT for %", self.ty()?),
            "TI" => ("typeinfo for %", self.ty()?),
            "TS" => ("typeinfo name for %", self.ty()?),
            "TH" => ("TLS init function for %", self.name()?.id),
            "TW" => ("TLS wrapper function for %", self.name()?.id),
            "TA" => ("template parameter object for %", self.argument()?),
            "GV" => ("guard variable for %", self.name()?.id),
            "GT" if self.eat("t") => ("transaction clone for %", self.encoding()?),
            "Th" => ("non-virtual thunk to %", self.thunk()?),
            "Tv" => ("virtual thunk to %", self.thunk()?),
            "Tc" => ("covariant return thunk to %", self.thunk()?),
            "GR" => {
                let name = self.name()?.id;
                self.index(36);
                ("reference temporary for %", name)
            }
            "TC" => {
                let derived = self.ty()?;
                self.index(10)?;
                let base = self.ty()?;
                return Some(self.format("construction vtable for %-in-%", &[base, derived]));
            }
            _ => return None,
        };
        Some(self.format(layout, &[subject]))
    }

    fn thunk(&mut self) -> Option<Id> {
        self.take_while(|b| b.is_ascii_digit() || b"hvn_".contains(b));
        self.encoding()
    }

    pub(super) fn name(&mut self) -> Option<Named> {
        if self.eat("N") {
            return self.nested_name();
        }
        if self.eat("Z") {
            return self.nested(Self::local_name);
        }
        let known = self.peek() == b'S' && self.peek_at(1) != b't';
        let scope = if self.eat("St") { Some(self.text("std")) } else { None };
        let named = if known { Named::plain(self.substitution()?) } else { self.within(scope)? };
        if self.peek() != b'I' {
            return Some(named);
        }
        if !known {
            self.remember(named.id);
        }
        self.apply(named)
    }

    fn apply(&mut self, named: Named) -> Option<Named> {
        let arguments = self.arguments()?;
        let id = self.add(Node::Template { name: named.id, arguments });
        Some(Named { id, arguments: Some(arguments), ..named })
    }

    fn nested_name(&mut self) -> Option<Named> {
        self.eat("H");
        let mut qualifiers = self.qualifiers();
        qualifiers.extend(self.lookup(&[("R", " &"), ("O", " &&")]));
        let qualifiers = qualifiers.into_iter().map(|word| self.text(word)).collect();
        let qualifiers = Some(self.add(Node::Row(qualifiers)));
        let mut named: Option<Named> = None;
        loop {
            let known = self.peek() == b'S';
            let next = match (self.peek(), self.peek_at(1)) {
                (b'S', _) => Named::plain(self.substitution()?),
                (b'I', _) => self.apply(named?)?,
                (b'T', _) => Named::plain(self.template_parameter()?),
                (b'D', b't' | b'T') => Named::plain(self.decltype()?),
                _ => self.within(named.map(|scope| scope.id))?,
            };
            if self.eat("E") {
                return Some(Named { qualifiers, ..next });
            }
            if !known {
                self.remember(next.id);
            }
            // A lambda in a member's initialiser.
            self.eat("M");
            named = Some(next);
        }
    }

    fn local_name(&mut self) -> Option<Named> {
        let function = self.encoding()?;
        self.expect("E")?;
        if let Node::Encoding { function, .. } = self.nodes[function]
            && let Node::Function { result, .. } = &mut self.nodes[function]
        {
            *result = None;
        }
        if self.eat("d") {
            self.index(10)?;
        }
        let entity =
            if self.eat("s") { Named::plain(self.text("string literal")) } else { self.name()? };
        self.discriminator();
        Some(Named { id: self.format("%::%", &[function, entity.id]), ..entity })
    }

    fn discriminator(&mut self) {
        if self.peek() == b'_' && self.peek_at(1).is_ascii_digit() {
            self.take(1);
            self.take_while(u8::is_ascii_digit);
        } else if self.eat("__") {
            self.index(10);
        }
    }

    /// An unqualified name, in a scope if there is one.
    pub(super) fn within(&mut self, scope: Option<Id>) -> Option<Named> {
        let returns = !matches!((self.peek(), self.peek_at(1)), (b'C' | b'D', _) | (b'c', b'v'));
        let mut id = self.unqualified_name()?;
        let last_name = self.last_name;
        while self.eat("B") {
            let tag = self.source_name()?;
            id = self.format("%[abi:%]", &[id, tag]);
        }
        self.last_name = last_name;
        if let Some(scope) = scope {
            id = self.format("%::%", &[scope, id]);
        }
        Some(Named { returns, ..Named::plain(id) })
    }

    fn unqualified_name(&mut self) -> Option<Id> {
        // Internal linkage, and the C++20 module that a name is attached to.
        self.eat("L");
        while self.eat("WP") || self.eat("W") {
            let module = self.source_name()?;
            self.remember(module);
        }
        match self.peek() {
            b'0'..=b'9' => self.source_name(),
            b'C' | b'D' => self.structor(),
            b'U' => self.unnamed(),
            _ => self.operator_name(),
        }
    }

    pub(super) fn source_name(&mut self) -> Option<Id> {
        let len = self.take_while(u8::is_ascii_digit).parse().ok()?;
        let name = self.take(len)?;
        self.last_name = name;
        Some(self.text(if name.starts_with("_GLOBAL__N") { "(anonymous namespace)" } else { name }))
    }

    fn structor(&mut self) -> Option<Id> {
        let class = self.text(self.last_name);
        let inheriting = self.eat("CI");
        let code = self.take(if inheriting { 1 } else { 2 })?;
        if inheriting {
            self.ty()?;
        }
        let layout = if code.starts_with('D') { "~%" } else { "%" };
        code.ends_with(|c: char| c.is_ascii_digit()).then(|| self.format(layout, &[class]))
    }

    fn unnamed(&mut self) -> Option<Id> {
        let mut parts = Vec::new();
        let layout = if self.eat("Ut") {
            "{unnamed type#%}"
        } else {
            self.expect("Ul")?;
            while self.parameter_declaration()? {}
            let parameters = self.parameters()?;
            self.expect("E")?;
            parts.push(self.add(Node::Generic(parameters)));
            "{lambda(%)#%}"
        };
        let number = self.index(10)? + 1;
        parts.push(self.add(Node::Number(number)));
        Some(self.format(layout, &parts))
    }

    fn operator_name(&mut self) -> Option<Id> {
        if self.eat("cv") {
            let outer = std::mem::replace(&mut self.in_conversion, true);
            let target = self.ty()?;
            self.in_conversion = outer;
            let target = self.add(Node::Conversion(target));
            return Some(self.format("operator %", &[target]));
        }
        if self.eat("li") {
            let suffix = self.source_name()?;
            return Some(self.format("operator\"\" %", &[suffix]));
        }
        let (mark, _) = self.lookup(OPERATORS)?;
        let layout = if mark.starts_with(char::is_alphabetic) { "operator %" } else { "operator%" };
        let mark = self.text(mark);
        Some(self.format(layout, &[mark]))
    }

    pub(super) fn substitution(&mut self) -> Option<Id> {
        if let Some([short, long, constructor]) = self.lookup(ABBREVIATIONS) {
            self.last_name = constructor;
            let constructs = matches!(self.peek(), b'C' | b'D') && self.peek_at(1).is_ascii_digit();
            return Some(self.text(if constructs { long } else { short }));
        }
        self.expect("S")?;
        let index = self.index(36)?;
        self.substitutions.get(index).copied()
    }
}
