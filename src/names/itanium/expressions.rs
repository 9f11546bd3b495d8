//! Expressions, which names hold in `decltype`, `enable_if` and non-type template arguments.

use super::{Id, Node, Parser};

/// Each operator's mark, and how many operands it takes where it is a plain prefix or infix.
#[rustfmt::skip]
pub(super) const OPERATORS: &[(&str, (&str, u8))] = &[
    ("nw", ("new", 0)), ("na", ("new[]", 0)), ("dl", ("delete", 1)), ("da", ("delete[]", 1)),
    ("aw", ("co_await", 1)), ("cl", ("()", 0)), ("ix", ("[]", 0)), ("pt", ("->", 2)),
    ("ps", ("+", 1)), ("ng", ("-", 1)), ("ad", ("&", 1)), ("de", ("*", 1)), ("co", ("~", 1)),
    ("nt", ("!", 1)), ("pp", ("++", 0)), ("mm", ("--", 0)),
    ("pl", ("+", 2)), ("mi", ("-", 2)), ("ml", ("*", 2)), ("dv", ("/", 2)), ("rm", ("%", 2)),
    ("an", ("&", 2)), ("or", ("|", 2)), ("eo", ("^", 2)), ("ls", ("<<", 2)), ("rs", (">>", 2)),
    ("pL", ("+=", 2)), ("mI", ("-=", 2)), ("mL", ("*=", 2)), ("dV", ("/=", 2)), ("rM", ("%=", 2)),
    ("aN", ("&=", 2)), ("oR", ("|=", 2)), ("eO", ("^=", 2)), ("lS", ("<<=", 2)), ("rS", (">>=", 2)),
    ("eq", ("==", 2)), ("ne", ("!=", 2)), ("lt", ("<", 2)), ("gt", (">", 2)), ("le", ("<=", 2)),
    ("ge", (">=", 2)), ("ss", ("<=>", 2)), ("aa", ("&&", 2)), ("oo", ("||", 2)), ("aS", ("=", 2)),
    ("cm", (",", 2)), ("pm", ("->*", 2)), ("dt", (".", 2)), ("ds", (".*", 2)),
];

#[derive(Clone, Copy)]
enum Part {
    Type,
    Expression,
    /// An expression, in parentheses unless it is a name.
    Operand,
    /// Expressions up to `E`.
    Expressions,
    /// Template arguments up to `E`.
    Arguments,
    Mark,
    Name,
}

use Part::{Arguments, Expression, Expressions, Mark, Name, Operand, Type};

/// The expressions that have a form of their own.
const FORMS: &[(&str, (&str, &[Part]))] = &[
    ("cl", ("%(%)", &[Operand, Expressions])),
    ("ix", ("%[%]", &[Operand, Expression])),
    ("qu", ("%?% : %", &[Operand, Operand, Operand])),
    ("pp_", ("++%", &[Operand])),
    ("mm_", ("--%", &[Operand])),
    ("pp", ("%++", &[Operand])),
    ("mm", ("%--", &[Operand])),
    ("tl", ("%{%}", &[Type, Expressions])),
    ("il", ("{%}", &[Expressions])),
    ("di", (".%=%", &[Name, Expression])),
    ("dc", ("dynamic_cast<%>(%)", &[Type, Expression])),
    ("sc", ("static_cast<%>(%)", &[Type, Expression])),
    ("cc", ("const_cast<%>(%)", &[Type, Expression])),
    ("rc", ("reinterpret_cast<%>(%)", &[Type, Expression])),
    ("st", ("sizeof (%)", &[Type])),
    ("sz", ("sizeof %", &[Operand])),
    ("sZ", ("sizeof...(%)", &[Expression])),
    ("sP", ("sizeof...(%)", &[Arguments])),
    ("at", ("alignof (%)", &[Type])),
    ("az", ("alignof %", &[Operand])),
    ("ti", ("typeid (%)", &[Type])),
    ("te", ("typeid (%)", &[Expression])),
    ("nx", ("noexcept (%)", &[Expression])),
    ("tw", ("throw %", &[Operand])),
    ("tr", ("throw", &[])),
    ("gs", ("::%", &[Expression])),
    ("dn", ("~%", &[Type])),
    ("fpT", ("this", &[])),
    ("fl", ("(...%%)", &[Mark, Operand])),
    ("fr", ("(...%%)", &[Mark, Operand])),
    ("fR", ("(...%% %)", &[Mark, Operand, Operand])),
    ("u", ("%(%)", &[Name, Arguments])),
];

/// The types whose values are written with a suffix rather than a cast.
const SUFFIXES: &[(&str, &str)] =
    &[("i", "%"), ("j", "%u"), ("l", "%l"), ("m", "%ul"), ("x", "%ll"), ("y", "%ull")];

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<Id> {
        self.nested(|parser| match (parser.peek(), parser.peek_at(1)) {
            (b'T', _) => parser.template_parameter(),
            (b'0'..=b'9', _) => parser.simple_name(None),
            (b'f', b'L') if parser.peek_at(2).is_ascii_lowercase() => {
                parser.take(2)?;
                parser.form("(...%% %)", &[Mark, Operand, Operand])
            }
            (b'f', b'p' | b'L') if parser.peek_at(2) != b'T' => parser.function_parameter(),
            _ if parser.eat("L") => parser.literal(),
            _ if parser.eat("on") => parser.simple_name(None),
            _ if parser.eat("sr") => parser.dependent_name(),
            _ if parser.eat("nw") || parser.eat("na") => parser.new_expression(),
            _ if parser.eat("sp") => parser.expression().map(|e| parser.add(Node::Expansion(e))),
            _ if parser.eat("cv") => {
                let target = parser.ty()?;
                let value = if parser.eat("_") { Expressions } else { Expression };
                let value = parser.part(value)?;
                Some(parser.format("(%)(%)", &[target, value]))
            }
            _ => match parser.lookup(FORMS) {
                Some((layout, parts)) => parser.form(layout, parts),
                None => parser.operation(),
            },
        })
    }

    fn form(&mut self, layout: &'static str, parts: &[Part]) -> Option<Id> {
        let parts: Option<Vec<Id>> = parts.iter().map(|&part| self.part(part)).collect();
        Some(self.format(layout, &parts?))
    }

    fn part(&mut self, part: Part) -> Option<Id> {
        match part {
            Type => self.ty(),
            Expression => self.expression(),
            Expressions => self.until("E", Self::expression).map(|all| self.add(Node::List(all))),
            Arguments => self.until("E", Self::argument).map(|all| self.add(Node::List(all))),
            Mark => self.lookup(OPERATORS).map(|(mark, _)| self.text(mark)),
            Name => self.source_name(),
            Operand => {
                let is_name = self.peek().is_ascii_digit()
                    || ["sr", "fp"].iter().any(|code| self.rest.starts_with(code));
                let operand = self.expression()?;
                let is_name = is_name && !matches!(self.nodes[operand], Node::Template { .. });
                Some(if is_name { operand } else { self.format("(%)", &[operand]) })
            }
        }
    }

    fn operation(&mut self) -> Option<Id> {
        let (text, operands) = self.lookup(OPERATORS)?;
        let mark = self.text(text);
        if text == "&" && operands == 1 && self.eat("L_Z") {
            let entity = self.encoding()?;
            self.expect("E")?;
            return Some(match self.nodes[entity] {
                Node::Encoding { name, arguments: None, .. } => self.format("&%", &[name]),
                Node::Encoding { .. } => self.format("&(%)", &[entity]),
                _ => self.format("&%", &[entity]),
            });
        }
        let first = self.part(Operand)?;
        if operands == 1 {
            return Some(self.format("%%", &[mark, first]));
        }
        let second = self.part(Operand)?;
        // A bare `>` would seem to end a list of template arguments.
        let layout = if matches!(text, ">" | ">>") { "(%%%)" } else { "%%%" };
        Some(self.format(layout, &[first, mark, second]))
    }

    fn new_expression(&mut self) -> Option<Id> {
        self.until("_", Self::expression)?;
        let created = self.ty()?;
        let values = match self.peek() {
            b'i' => self.expression()?,
            _ => (self.eat("pi") || self.peek() == b'E').then(|| self.part(Expressions))??,
        };
        Some(self.format("new %(%)", &[created, values]))
    }

    fn function_parameter(&mut self) -> Option<Id> {
        self.take_while(|b| b.is_ascii_digit() || b"fL".contains(b));
        self.expect("p")?;
        self.qualifiers();
        let number = self.index(10)? + 1;
        let number = self.add(Node::Number(number));
        Some(self.format("{parm#%}", &[number]))
    }

    fn simple_name(&mut self, scope: Option<Id>) -> Option<Id> {
        self.eat("on");
        let name = self.within(scope)?.id;
        self.with_arguments(name)
    }

    fn dependent_name(&mut self) -> Option<Id> {
        if self.old_scopes || !self.peek().is_ascii_digit() {
            let scope = self.ty()?;
            return self.simple_name(Some(scope));
        }
        let mut scope = None;
        while !self.eat("E") {
            scope = Some(self.simple_name(scope)?);
        }
        self.simple_name(scope)
    }

    /// What follows `L`.
    pub(super) fn literal(&mut self) -> Option<Id> {
        if let Some(word) = self.lookup(&[("b0E", "false"), ("b1E", "true")]) {
            return Some(self.text(word));
        }
        if self.eat("_Z") || self.eat("Z") {
            let entity = self.encoding()?;
            return self.expect("E").map(|()| entity);
        }
        let (layout, mut parts) = match self.lookup(SUFFIXES) {
            Some(layout) => (layout, Vec::new()),
            None => ("(%)%", vec![self.ty()?]),
        };
        let sign = if self.eat("n") { "-%" } else { "%" };
        let digits = self.take_while(|&b| b != b'E');
        let value = self.text(digits);
        parts.push(self.format(sign, &[value]));
        self.expect("E")?;
        Some(if digits.is_empty() { parts[0] } else { self.format(layout, &parts) })
    }
}
