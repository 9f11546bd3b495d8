//! A parsed name as text. A type is printed in two halves, round what it declares.

use super::{Id, MAX_DEPTH, Node};
use crate::names::demangle::MAX_TEXT;

/// Shared nodes can be visited exponentially often, even while nothing is printed.
const MAX_STEPS: usize = 8 * MAX_TEXT;

pub(super) fn print(nodes: &[Node], root: Id) -> Option<String> {
    let mut printer = Printer { nodes, out: String::with_capacity(256), ..Printer::default() };
    printer.whole(root, None)?;
    Some(printer.out)
}

/// The template arguments in force.
struct Frame<'s> {
    arguments: Id,
    outer: Scope<'s>,
}

type Scope<'s> = Option<&'s Frame<'s>>;

#[derive(Clone, Copy, PartialEq)]
enum Half {
    Left,
    Right,
}

/// Which element of a pack is being printed; the length is known once the pack is met.
#[derive(Clone, Copy)]
struct Expanding {
    index: usize,
    len: Option<usize>,
}

#[derive(Default)]
struct Printer<'p> {
    nodes: &'p [Node<'p>],
    out: String,
    steps: usize,
    depth: usize,
    expanding: Option<Expanding>,
    in_lambda: bool,
    /// The arguments of the function whose name is being printed.
    own_arguments: Option<Id>,
}

impl Printer<'_> {
    fn push(&mut self, text: &str) -> Option<()> {
        (self.out.len() + text.len() <= MAX_TEXT).then(|| self.out.push_str(text))
    }

    fn whole(&mut self, id: Id, scope: Scope) -> Option<()> {
        if let Node::Text(text) = self.nodes[id] {
            self.steps += 1;
            return self.push(text);
        }
        self.half(Half::Left, id, scope)?;
        self.half(Half::Right, id, scope)
    }

    /// Follows template parameters to their arguments.
    fn resolve<'s>(&mut self, mut id: Id, mut scope: Scope<'s>) -> Option<(Id, Scope<'s>)> {
        while let (&Node::Parameter(index), false) = (&self.nodes[id], self.in_lambda) {
            let Node::List(arguments) = &self.nodes[scope?.arguments] else { return None };
            (id, scope) = (*arguments.get(index)?, scope?.outer);
            if let (Node::Pack(items), Some(expanding)) = (&self.nodes[id], &mut self.expanding) {
                expanding.len.get_or_insert(items.len());
                id = items.get(expanding.index).copied().unwrap_or(id);
            }
        }
        self.steps += 1;
        (self.steps <= MAX_STEPS).then_some((id, scope))
    }

    fn half(&mut self, half: Half, id: Id, scope: Scope) -> Option<()> {
        self.depth += 1;
        if self.depth > 2 * MAX_DEPTH {
            return None;
        }
        let (id, scope) = self.resolve(id, scope)?;
        match self.nodes[id] {
            Node::Pointer(target) => self.indirection(half, target, None, "*", scope)?,
            Node::Reference(target, mark) => self.reference(half, target, mark, scope)?,
            Node::Member { class, member } => {
                self.indirection(half, member, Some(class), "::*", scope)?;
            }
            Node::Qualified(inner, word) => {
                self.half(half, inner, scope)?;
                if half == Half::Left && !self.out.ends_with(word) {
                    self.push(word)?;
                }
            }
            _ if half == Half::Left => self.left(id, scope)?,
            _ => self.right(id, scope)?,
        }
        self.depth -= 1;
        Some(())
    }

    fn left(&mut self, id: Id, scope: Scope) -> Option<()> {
        match &self.nodes[id] {
            Node::Text(text) => self.push(text),
            Node::Number(number) => self.push(&number.to_string()),
            Node::Parameter(index) => self.push(&format!("auto:{}", index + 1)),
            Node::Row(parts) => parts.iter().try_for_each(|&part| self.whole(part, scope)),
            Node::List(items) | Node::Pack(items) => self.list(items, scope),
            &Node::Template { name, arguments } => {
                self.whole(name, scope)?;
                self.push(if self.out.ends_with('<') { " <" } else { "<" })?;
                self.whole(arguments, scope)?;
                self.push(if self.out.ends_with('>') { " >" } else { ">" })
            }
            &Node::Encoding { name, arguments, function } => {
                let frame = arguments.map(|arguments| Frame { arguments, outer: scope });
                let inner = frame.as_ref().or(scope);
                self.half(Half::Left, function, inner)?;
                self.own_arguments = arguments;
                self.whole(name, scope)?;
                self.half(Half::Right, function, inner)
            }
            &Node::Conversion(target) => {
                let frame = self.own_arguments.map(|arguments| Frame { arguments, outer: scope });
                self.whole(target, frame.as_ref().or(scope))
            }
            &Node::Function { result: Some(result), .. } => {
                self.half(Half::Left, result, scope)?;
                let wraps = self.wraps(result, scope)?;
                self.push(if wraps { "" } else { " " })
            }
            &Node::Array { element, .. } => self.half(Half::Left, element, scope),
            &Node::Expansion(pattern) => self.expand(pattern, scope),
            &Node::Generic(parameters) => {
                let outer = std::mem::replace(&mut self.in_lambda, true);
                self.whole(parameters, scope).map(|()| self.in_lambda = outer)
            }
            _ => Some(()),
        }
    }

    fn right(&mut self, id: Id, scope: Scope) -> Option<()> {
        match self.nodes[id] {
            Node::Function { result, parameters, qualifiers } => {
                self.push("(")?;
                self.whole(parameters, scope)?;
                self.push(")")?;
                self.whole(qualifiers, scope)?;
                result.map_or(Some(()), |result| self.half(Half::Right, result, scope))
            }
            Node::Array { length, element } => {
                self.push(if self.out.ends_with(']') { "[" } else { " [" })?;
                self.whole(length, scope)?;
                self.push("]")?;
                self.half(Half::Right, element, scope)
            }
            _ => Some(()),
        }
    }

    /// Whether a type has a right half.
    fn wraps(&mut self, id: Id, scope: Scope) -> Option<bool> {
        let len = self.out.len();
        self.half(Half::Right, id, scope)?;
        Some(self.out.drain(len..).next().is_some())
    }

    /// A reference to a reference is one reference, and an lvalue one if either is.
    fn reference(&mut self, half: Half, target: Id, mark: &str, scope: Scope) -> Option<()> {
        let ((mut target, mut scope), mut mark) = (self.resolve(target, scope)?, mark);
        while let Node::Reference(inner, other) = self.nodes[target] {
            ((target, scope), mark) = (self.resolve(inner, scope)?, mark.min(other));
        }
        self.indirection(half, target, None, mark, scope)
    }

    fn indirection(
        &mut self,
        half: Half,
        target: Id,
        class: Option<Id>,
        mark: &str,
        scope: Scope,
    ) -> Option<()> {
        let (mut core, mut within) = self.resolve(target, scope)?;
        while let Node::Qualified(inner, _) = self.nodes[core] {
            (core, within) = self.resolve(inner, within)?;
        }
        let open = match self.nodes[core] {
            Node::Function { .. } => "(",
            Node::Array { .. } => " (",
            _ => "",
        };
        if half == Half::Right {
            self.push(if open.is_empty() { "" } else { ")" })?;
            return self.half(half, target, scope);
        }
        self.half(half, target, scope)?;
        self.push(if open.is_empty() && class.is_some() { " " } else { open })?;
        class.map_or(Some(()), |class| self.whole(class, scope))?;
        self.push(mark)
    }

    /// An empty pack prints nothing, and takes its comma with it.
    fn list(&mut self, items: &[Id], scope: Scope) -> Option<()> {
        let start = self.out.len();
        for &item in items {
            let before = self.out.len();
            self.push(if before > start { ", " } else { "" })?;
            let at = self.out.len();
            self.whole(item, scope)?;
            if self.out.len() == at {
                self.out.truncate(before);
            }
        }
        Some(())
    }

    fn expand(&mut self, pattern: Id, scope: Scope) -> Option<()> {
        let start = self.out.len();
        let outer = self.expanding.replace(Expanding { index: 0, len: None });
        self.whole(pattern, scope)?;
        let len = self.expanding?.len;
        match len {
            None => self.push("...")?,
            Some(0) => self.out.truncate(start),
            Some(_) => {}
        }
        for index in 1..len.unwrap_or(0) {
            self.expanding = Some(Expanding { index, len });
            self.push(", ")?;
            self.whole(pattern, scope)?;
        }
        self.expanding = outer;
        Some(())
    }
}
