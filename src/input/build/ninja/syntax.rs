//! Ninja's language: rules, build statements, variables, `include` and `subninja`.

use super::lexer::{binding, lines, tokens};
use crate::input::build::files::read_text;
use crate::input::shell::Dialect;
use crate::model::{Reason, Result};
use foldhash::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MAX_DEPTH: usize = 32;
const MAX_VALUE: usize = 64 << 20;
/// Variables can double at each step, so all expansion is paid for: from this allowance, and from
/// `FUEL_PER_BYTE` for each byte of each distinct file.
const FUEL: usize = 256 << 20;
const FUEL_PER_BYTE: usize = 256;

type Bindings = HashMap<String, String>;
type Expanded<T> = Result<T, Reason>;

#[derive(Default)]
struct Scope {
    parent: Option<usize>,
    variables: Bindings,
    /// Positions in `Manifest::rules`.
    rules: HashMap<String, usize>,
}

/// One `build` statement.
#[derive(Default)]
pub struct Edge {
    pub rule_name: String,
    /// None for `phony`.
    rule: Option<usize>,
    scope: usize,
    /// A position in `Manifest::files`.
    pub file: usize,
    bindings: Bindings,
    pub outputs: Vec<String>,
    explicit_outputs: usize,
    pub inputs: Vec<String>,
    explicit_inputs: usize,
    pub order_only: Vec<String>,
}

/// The parts of a `build` statement.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Outputs,
    ImplicitOutputs,
    Inputs,
    ImplicitInputs,
    OrderOnly,
}

#[derive(Default)]
pub struct Manifest {
    folder: PathBuf,
    pub files: Vec<String>,
    file_numbers: HashMap<PathBuf, usize>,
    pub edges: Vec<Edge>,
    scopes: Vec<Scope>,
    /// A rule's values stay unexpanded until an edge uses them.
    rules: Vec<Bindings>,
    allowed: usize,
    spent: AtomicUsize,
}

impl Manifest {
    pub fn read(folder: &Path, file: &str) -> Result<Self> {
        let (folder, scopes) = (folder.to_owned(), vec![Scope::default()]);
        let mut manifest = Self { folder, scopes, allowed: FUEL, ..Self::default() };
        manifest.load(file, 0, 0)?;
        Ok(manifest)
    }

    /// A variable of the top file.
    pub fn global(&self, name: &str) -> &str {
        self.variable(0, name)
    }

    /// A variable as an edge sees it, with `$in` and `$out` quoted for `quoting`.
    pub fn value(&self, edge: &Edge, name: &str, quoting: Option<Dialect>) -> Expanded<String> {
        let mut value = String::new();
        self.push_value(edge, name, quoting, 0, &mut value)?;
        Ok(value)
    }

    fn push_value(
        &self,
        edge: &Edge,
        name: &str,
        quoting: Option<Dialect>,
        depth: usize,
        out: &mut String,
    ) -> Expanded<()> {
        let inputs = &edge.inputs[..edge.explicit_inputs];
        let from_rule = edge.rule.and_then(|rule| self.rules[rule].get(name));
        match (name, edge.bindings.get(name), from_rule) {
            ("in", ..) => self.push(&join(inputs, " ", quoting), out),
            ("in_newline", ..) => self.push(&join(inputs, "\n", quoting), out),
            ("out", ..) => {
                self.push(&join(&edge.outputs[..edge.explicit_outputs], " ", quoting), out)
            }
            (_, Some(value), _) => self.push(value, out),
            _ if depth > MAX_DEPTH => Err(Reason::damaged(format!("${name} refers to itself"))),
            (_, _, Some(raw)) => self.expand(raw, out, &mut |name, out| {
                self.push_value(edge, name, quoting, depth + 1, out)
            }),
            _ => self.push(self.variable(edge.scope, name), out),
        }
    }

    fn chain(&self, scope: usize) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self.scopes[scope]), |s| Some(&self.scopes[s.parent?]))
    }

    fn variable(&self, scope: usize, name: &str) -> &str {
        self.chain(scope).find_map(|scope| scope.variables.get(name)).map_or("", String::as_str)
    }

    fn spend(&self, fuel: usize) -> Expanded<()> {
        if self.spent.fetch_add(fuel, Relaxed) + fuel > self.allowed {
            return Err(Reason::Limit("its variables and includes expand without end".into()));
        }
        Ok(())
    }

    fn push(&self, text: &str, out: &mut String) -> Expanded<()> {
        self.spend(text.len() + 32)?;
        if out.len() + text.len() > MAX_VALUE {
            return Err(Reason::Limit("a variable expands to over 64 MB".into()));
        }
        out.push_str(text);
        Ok(())
    }

    fn expand(
        &self,
        mut raw: &str,
        out: &mut String,
        lookup: &mut dyn FnMut(&str, &mut String) -> Expanded<()>,
    ) -> Expanded<()> {
        while let Some((plain, rest)) = raw.split_once('$') {
            self.push(plain, out)?;
            raw = if let Some(rest) = rest.strip_prefix('\n') {
                rest.trim_start_matches(' ')
            } else if rest.starts_with(['$', ' ', ':']) {
                out.push_str(&rest[..1]);
                &rest[1..]
            } else {
                let simple = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
                let (name, rest) = match rest.strip_prefix('{') {
                    Some(braced) => braced.split_once('}').unwrap_or_default(),
                    None => rest.split_at(rest.find(|c| !simple(c)).unwrap_or(rest.len())),
                };
                if name.is_empty() {
                    return Err(Reason::damaged("a `$` that escapes nothing"));
                }
                lookup(name, out)?;
                rest
            };
        }
        self.push(raw, out)
    }

    fn evaluate(&self, raw: &str, scope: usize, own: Option<&Bindings>) -> Expanded<String> {
        let mut value = String::new();
        self.expand(raw, &mut value, &mut |name, out| {
            let own = own.and_then(|own| own.get(name)).map(String::as_str);
            self.push(own.unwrap_or_else(|| self.variable(scope, name)), out)
        })?;
        Ok(value)
    }

    fn load(&mut self, name: &str, scope: usize, depth: usize) -> Result<()> {
        let path = self.folder.join(name);
        if depth > MAX_DEPTH {
            return Err(Reason::Limit("it includes itself, or lies 32 files deep".into()).at(&path));
        }
        let text = read_text(&path)?;
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        let file = *self.file_numbers.entry(identity).or_insert_with(|| {
            self.allowed = self.allowed.saturating_add(text.len().saturating_mul(FUEL_PER_BYTE));
            self.files.push(name.to_owned());
            self.files.len() - 1
        });
        self.spend(text.len() * 16 + 4096).map_err(|reason| reason.at(&path))?;
        let mut lines = lines(&text).peekable();
        while let Some((start, line)) = lines.next() {
            let indented = std::iter::from_fn(|| lines.next_if(|(_, line)| line.starts_with(' ')));
            let body: Vec<&str> = indented.map(|(_, line)| line).collect();
            let included = self.statement(line, &body, scope, file).map_err(|reason| {
                let line = text[..start].matches('\n').count() + 1;
                reason.about(format!("{}:{line}", path.display()))
            })?;
            if let Some((name, scope)) = included {
                self.load(&name, scope, depth + 1)?;
            }
        }
        Ok(())
    }

    /// Gives the file to read next and its scope, if the statement names one.
    fn statement(
        &mut self,
        line: &str,
        body: &[&str],
        scope: usize,
        file: usize,
    ) -> Expanded<Option<(String, usize)>> {
        let (keyword, rest) = line.split_once(' ').unwrap_or((line, ""));
        match keyword {
            "build" => self.edges.push(self.edge(rest, body, scope, file)?),
            "rule" => {
                let own = |line: &&str| binding(line).map(|(k, v)| (k.to_owned(), v.to_owned()));
                self.rules.push(body.iter().map(own).collect::<Expanded<_>>()?);
                self.scopes[scope].rules.insert(rest.trim().to_owned(), self.rules.len() - 1);
            }
            "include" => return Ok(Some((self.evaluate(rest.trim(), scope, None)?, scope))),
            "subninja" => {
                self.scopes.push(Scope { parent: Some(scope), ..Scope::default() });
                return Ok(Some((self.evaluate(rest.trim(), scope, None)?, self.scopes.len() - 1)));
            }
            "default" | "pool" => {}
            _ => {
                let (name, raw) = binding(line)?;
                let value = self.evaluate(raw, scope, None)?;
                self.scopes[scope].variables.insert(name.to_owned(), value);
            }
        }
        Ok(None)
    }

    fn edge(&self, line: &str, body: &[&str], scope: usize, file: usize) -> Expanded<Edge> {
        use Section::*;
        let mut edge = Edge { scope, file, ..Edge::default() };
        for line in body {
            let (name, raw) = binding(line)?;
            edge.bindings.insert(name.to_owned(), self.evaluate(raw, scope, None)?);
        }
        let mut tokens = tokens(line).into_iter();
        let mut section = Outputs;
        while let Some(token) = tokens.next() {
            section = match (token, section) {
                (":", Outputs | ImplicitOutputs) => {
                    edge.rule_name = tokens.next().unwrap_or_default().to_owned();
                    Inputs
                }
                (":", _) => return Err(Reason::damaged("a second `:` in a build statement")),
                ("|", Outputs) => ImplicitOutputs,
                ("|", _) => ImplicitInputs,
                ("||" | "|@", _) => OrderOnly,
                _ => {
                    let path = canonical(self.evaluate(token, scope, Some(&edge.bindings))?);
                    edge.explicit_outputs += usize::from(section == Outputs);
                    edge.explicit_inputs += usize::from(section == Inputs);
                    match section {
                        Outputs | ImplicitOutputs => edge.outputs.push(path),
                        Inputs | ImplicitInputs => edge.inputs.push(path),
                        OrderOnly => edge.order_only.push(path),
                    }
                    section
                }
            };
        }
        edge.rule = self.chain(scope).find_map(|scope| scope.rules.get(&edge.rule_name)).copied();
        if edge.outputs.is_empty() || edge.rule_name.is_empty() {
            return Err(Reason::damaged("a build statement lacks its output or its rule"));
        }
        if edge.rule.is_none() && edge.rule_name != "phony" {
            return Err(Reason::damaged(format!("no rule is named {}", edge.rule_name)));
        }
        Ok(edge)
    }
}

/// A path as Ninja keeps it, and so as `$in` spells it.
fn canonical(path: String) -> String {
    if !path.contains("./") && !path.contains("//") {
        return path;
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

fn join(paths: &[String], separator: &str, quoting: Option<Dialect>) -> String {
    let safe = |b: u8| b.is_ascii_alphanumeric() || b"_+-./".contains(&b);
    let quoted = paths.iter().map(|path| match quoting {
        Some(Dialect::Posix) if !path.bytes().all(safe) => {
            format!("'{}'", path.replace('\'', r"'\''"))
        }
        Some(Dialect::Windows) if path.contains(' ') => format!("\"{path}\""),
        _ => path.clone(),
    });
    quoted.collect::<Vec<_>>().join(separator)
}
