//! The Itanium C++ ABI's names, printed as GNU ld prints them.
//!
//! Lines to paste and differences between twins need every parameter right, and names cut short
//! in a log must fail at once. cpp_demangle drops the first parameter of a template constructor
//! and the qualifiers of a pack, and backtracks exponentially, so this parser never backtracks.

mod expressions;
mod names;
mod print;
mod types;

const MAX_DEPTH: usize = 256;

/// A position in [`Parser::nodes`].
type Id = usize;

enum Node<'n> {
    Text(&'n str),
    Number(usize),
    /// Printed one after another.
    Row(Vec<Id>),
    /// Printed with commas between.
    List(Vec<Id>),
    /// An argument that is itself a list of arguments.
    Pack(Vec<Id>),
    Template {
        name: Id,
        arguments: Id,
    },
    /// A function's name and type. Its `arguments` are what template parameters stand for.
    Encoding {
        name: Id,
        arguments: Option<Id>,
        function: Id,
    },
    /// The type in `operator T`, which may use arguments that come after it.
    Conversion(Id),
    Function {
        result: Option<Id>,
        parameters: Id,
        qualifiers: Id,
    },
    Qualified(Id, &'n str),
    Pointer(Id),
    Reference(Id, &'static str),
    Member {
        class: Id,
        member: Id,
    },
    Array {
        length: Id,
        element: Id,
    },
    Parameter(usize),
    Expansion(Id),
    /// A lambda's parameters, among which template parameters are `auto`.
    Generic(Id),
}

pub fn demangle(name: &str) -> Option<String> {
    let attempt = |old_scopes| {
        let mut parser = Parser { rest: name.strip_prefix("_Z")?, old_scopes, ..Parser::default() };
        let root = parser.symbol()?;
        print::print(&parser.nodes, root)
    };
    attempt(false).or_else(|| name.contains("sr").then(|| attempt(true))?)
}

#[derive(Default)]
struct Parser<'n> {
    rest: &'n str,
    nodes: Vec<Node<'n>>,
    substitutions: Vec<Id>,
    /// What a constructor would be called.
    last_name: &'n str,
    depth: usize,
    in_conversion: bool,
    /// GCC before 11 does not end the scope of a dependent name with `E`.
    old_scopes: bool,
}

impl<'n> Parser<'n> {
    fn symbol(&mut self) -> Option<Id> {
        let mut symbol = self.encoding()?;
        if self.rest.starts_with('.') {
            let suffix = self.text(self.rest);
            symbol = self.format("% [clone %]", &[symbol, suffix]);
            self.rest = "";
        }
        self.rest.is_empty().then_some(symbol)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let parsed = if self.depth < MAX_DEPTH { parse(self) } else { None };
        self.depth -= 1;
        parsed
    }

    /// The next byte, or 0 at the end.
    fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> u8 {
        self.rest.as_bytes().get(ahead).copied().unwrap_or(0)
    }

    fn take(&mut self, len: usize) -> Option<&'n str> {
        let (taken, rest) = self.rest.split_at_checked(len)?;
        self.rest = rest;
        Some(taken)
    }

    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'n str {
        self.take(self.rest.bytes().take_while(wanted).count()).unwrap_or("")
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, prefix: &str) -> Option<()> {
        self.eat(prefix).then_some(())
    }

    /// Takes whichever of a table's codes comes next, and gives its meaning.
    fn lookup<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        let next = self.peek();
        table.iter().find(|(code, _)| code.as_bytes()[0] == next && self.eat(code)).map(|row| row.1)
    }

    /// `_` is 0, `0_` is 1, and so on.
    fn index(&mut self, radix: u32) -> Option<usize> {
        let digits = self.take_while(|&b| char::from(b).is_digit(radix) && !b.is_ascii_lowercase());
        self.expect("_")?;
        if digits.is_empty() {
            Some(0)
        } else {
            Some(u16::from_str_radix(digits, radix).ok()? as usize + 1)
        }
    }

    /// Items up to and including `end`.
    fn until(&mut self, end: &str, item: fn(&mut Self) -> Option<Id>) -> Option<Vec<Id>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn add(&mut self, node: Node<'n>) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn text(&mut self, text: &'n str) -> Id {
        self.add(Node::Text(text))
    }

    /// `layout` with each `%` replaced by the next of `parts`.
    fn format(&mut self, layout: &'static str, parts: &[Id]) -> Id {
        let mut row = Vec::with_capacity(2 * parts.len() + 1);
        for (at, piece) in layout.split('%').enumerate() {
            if !piece.is_empty() {
                row.push(self.text(piece));
            }
            row.extend(parts.get(at));
        }
        self.add(Node::Row(row))
    }

    fn remember(&mut self, id: Id) -> Id {
        self.substitutions.push(id);
        id
    }
}
