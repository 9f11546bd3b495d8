//! Types and template arguments.

use super::{Id, Node, Parser};

const BUILTINS: &[(&str, &str)] = &[
    ("v", "void"),
    ("i", "int"),
    ("c", "char"),
    ("b", "bool"),
    ("l", "long"),
    ("m", "unsigned long"),
    ("j", "unsigned int"),
    ("f", "float"),
    ("d", "double"),
    ("a", "signed char"),
    ("h", "unsigned char"),
    ("s", "short"),
    ("t", "unsigned short"),
    ("x", "long long"),
    ("y", "unsigned long long"),
    ("n", "__int128"),
    ("o", "unsigned __int128"),
    ("e", "long double"),
    ("g", "__float128"),
    ("w", "wchar_t"),
    ("z", "..."),
    ("Da", "auto"),
    ("Dc", "decltype(auto)"),
    ("Dn", "decltype(nullptr)"),
    ("Du", "char8_t"),
    ("Ds", "char16_t"),
    ("Di", "char32_t"),
    ("Dh", "half"),
    ("Df", "decimal32"),
    ("Dd", "decimal64"),
    ("De", "decimal128"),
    ("DF16b", "std::bfloat16_t"),
    ("DF16_", "_Float16"),
    ("DF32_", "_Float32"),
    ("DF64_", "_Float64"),
    ("DF128_", "_Float128"),
    ("DF32x", "_Float32x"),
    ("DF64x", "_Float64x"),
];

impl<'n> Parser<'n> {
    pub(super) fn ty(&mut self) -> Option<Id> {
        if let Some(builtin) = self.lookup(BUILTINS) {
            return Some(self.text(builtin));
        }
        self.nested(|parser| {
            let id = if parser.peek() == b'S' && parser.peek_at(1) != b't' {
                let known = parser.substitution()?;
                if parser.peek() != b'I' {
                    return Some(known);
                }
                parser.with_arguments(known)?
            } else {
                parser.compound()?
            };
            Some(parser.remember(id))
        })
    }

    fn compound(&mut self) -> Option<Id> {
        let qualifiers = self.qualifiers();
        if matches!((self.peek(), self.peek_at(1)), (b'F', _) | (b'D', b'o' | b'O' | b'x')) {
            return self.function(qualifiers);
        }
        if !qualifiers.is_empty() {
            let inner = self.ty()?;
            return Some(qualifiers.iter().fold(inner, |id, q| self.add(Node::Qualified(id, q))));
        }
        let node = match (self.peek(), self.peek_at(1)) {
            (b'0'..=b'9' | b'N' | b'Z' | b'S' | b'L' | b'W', _) | (b'U', b'l' | b't') => {
                return Some(self.name()?.id);
            }
            (b'D', b't' | b'T') => return self.decltype(),
            (b'T', b's' | b'u' | b'e') => return self.take(2).and_then(|_| Some(self.name()?.id)),
            (b'T', _) => return self.applied_parameter(),
            _ if self.eat("P") => Node::Pointer(self.ty()?),
            _ if self.eat("R") => Node::Reference(self.ty()?, "&"),
            _ if self.eat("O") => Node::Reference(self.ty()?, "&&"),
            _ if self.eat("C") => Node::Qualified(self.ty()?, " _Complex"),
            _ if self.eat("G") => Node::Qualified(self.ty()?, " _Imaginary"),
            _ if self.eat("M") => Node::Member { class: self.ty()?, member: self.ty()? },
            _ if self.eat("A") => Node::Array { length: self.length()?, element: self.ty()? },
            _ if self.eat("Dp") => Node::Expansion(self.ty()?),
            _ => return self.extension(),
        };
        Some(self.add(node))
    }

    fn extension(&mut self) -> Option<Id> {
        if self.eat("Dv") {
            self.eat("_");
            let (length, element) = (self.length()?, self.ty()?);
            return Some(self.format("% __vector(%)", &[element, length]));
        }
        if let Some(layout) = self.lookup(&[("DB", "_BitInt(%)"), ("DU", "unsigned _BitInt(%)")]) {
            let width = self.length()?;
            return Some(self.format(layout, &[width]));
        }
        let is_qualifier = self.lookup(&[("u", false), ("U", true)])?;
        let name = self.source_name()?;
        let name = self.with_arguments(name)?;
        if !is_qualifier {
            return Some(name);
        }
        let inner = self.ty()?;
        Some(self.format("% %", &[inner, name]))
    }

    fn length(&mut self) -> Option<Id> {
        let digits = self.take_while(u8::is_ascii_digit);
        let length = if self.peek() == b'_' { self.text(digits) } else { self.expression()? };
        self.expect("_").map(|()| length)
    }

    pub(super) fn qualifiers(&mut self) -> Vec<&'static str> {
        let all = [("r", " restrict"), ("V", " volatile"), ("K", " const")];
        let mut found: Vec<_> = all.iter().filter(|q| self.eat(q.0)).map(|q| q.1).collect();
        found.reverse();
        found
    }

    fn function(&mut self, mut qualifiers: Vec<&'static str>) -> Option<Id> {
        let mut exceptions = self.eat("Do").then(|| self.text(" noexcept"));
        if self.eat("DO") {
            let condition = self.expression()?;
            self.expect("E")?;
            exceptions = Some(self.format(" noexcept(%)", &[condition]));
        }
        self.eat("Dx");
        self.expect("F")?;
        self.eat("Y");
        let (result, parameters) = (Some(self.ty()?), self.parameters()?);
        qualifiers.push(self.lookup(&[("E", ""), ("RE", " &"), ("OE", " &&")])?);
        let words = qualifiers.into_iter().map(|word| self.text(word)).chain(exceptions).collect();
        let qualifiers = self.add(Node::Row(words));
        Some(self.add(Node::Function { result, parameters, qualifiers }))
    }

    pub(super) fn parameters(&mut self) -> Option<Id> {
        let mut types = Vec::new();
        let none = self.eat("v");
        while !matches!(
            (self.peek(), self.peek_at(1)),
            (0 | b'E' | b'.' | b'Q', _) | (b'R' | b'O', b'E')
        ) {
            types.push(self.ty()?);
        }
        (none == types.is_empty()).then(|| self.add(Node::List(types)))
    }

    pub(super) fn decltype(&mut self) -> Option<Id> {
        self.take(2)?;
        let expression = self.expression()?;
        self.expect("E").map(|()| self.format("decltype (%)", &[expression]))
    }

    pub(super) fn template_parameter(&mut self) -> Option<Id> {
        self.expect("T")?;
        if self.eat("L") {
            self.index(10)?;
        }
        let index = self.index(10)?;
        Some(self.add(Node::Parameter(index)))
    }

    fn applied_parameter(&mut self) -> Option<Id> {
        let parameter = self.template_parameter()?;
        // The arguments after `operator T` are the operator's own.
        if self.peek() != b'I' || self.in_conversion {
            return Some(parameter);
        }
        self.remember(parameter);
        self.with_arguments(parameter)
    }

    /// `name`, with the arguments that come next if any do.
    pub(super) fn with_arguments(&mut self, name: Id) -> Option<Id> {
        if self.peek() != b'I' {
            return Some(name);
        }
        let arguments = self.arguments()?;
        Some(self.add(Node::Template { name, arguments }))
    }

    pub(super) fn arguments(&mut self) -> Option<Id> {
        self.expect("I")?;
        let outer = (self.last_name, std::mem::take(&mut self.in_conversion));
        let mut arguments = Vec::new();
        while !self.eat("E") {
            if self.eat("Q") {
                self.expression()?;
            } else {
                arguments.push(self.argument()?);
            }
        }
        (self.last_name, self.in_conversion) = outer;
        Some(self.add(Node::List(arguments)))
    }

    pub(super) fn argument(&mut self) -> Option<Id> {
        self.nested(|parser| {
            parser.parameter_declaration()?;
            if parser.eat("X") {
                let expression = parser.expression()?;
                parser.expect("E").map(|()| expression)
            } else if parser.eat("J") || parser.eat("I") {
                let arguments = parser.until("E", Self::argument)?;
                Some(parser.add(Node::Pack(arguments)))
            } else if parser.eat("L") {
                parser.literal()
            } else {
                parser.ty()
            }
        })
    }

    /// Passes over how a template parameter was declared, which Clang 18 and later write and no
    /// demangler shows. Says whether there was a declaration.
    pub(super) fn parameter_declaration(&mut self) -> Option<bool> {
        if self.eat("Tn") {
            self.ty()?;
        } else if self.eat("Tk") {
            self.name()?;
        } else if self.eat("Tp") {
            self.nested(Self::parameter_declaration)?;
        } else if self.eat("Tt") {
            while self.nested(Self::parameter_declaration)? {}
            self.expect("E")?;
        } else {
            return Some(self.eat("Ty"));
        }
        Some(true)
    }
}
