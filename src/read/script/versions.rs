//! Version scripts and dynamic lists.

use super::lexer::Token::{self, Braces, Mark, Quoted, Word};
use super::lexer::{self, decode};
use crate::model::{Reason, SyntaxError};
use foldhash::HashMap;

/// `NAME { global: ...; local: ...; };`
#[derive(Clone, Default)]
pub struct VersionNode {
    /// Empty for the anonymous node, which sets no version.
    pub name: String,
    pub global: Vec<VersionPattern>,
    pub local: Vec<VersionPattern>,
}

#[derive(Clone)]
pub struct VersionPattern {
    pub text: String,
    /// It has wildcards, and was not quoted.
    pub is_glob: bool,
    /// `extern "C++"`: it matches the demangled name.
    pub demangled: bool,
}

impl VersionPattern {
    pub fn plain(text: &str) -> Self {
        Self { text: text.to_owned(), is_glob: text.contains(['*', '?', '[']), demangled: false }
    }
}

#[derive(Default)]
pub struct VersionScript {
    pub nodes: Vec<VersionNode>,
    pub errors: Vec<SyntaxError>,
}

/// A dynamic list reads as a script of anonymous nodes.
pub fn read_versions(data: &[u8]) -> Result<VersionScript, Reason> {
    let mut script = VersionScript::parse(&lexer::tokens(&decode(data)?)?)?;
    script.errors.extend(SyntaxError::of_encoding(data));
    Ok(script)
}

impl VersionScript {
    pub(super) fn parse(tokens: &[Token]) -> Result<Self, Reason> {
        let (mut script, mut parents) = (Self::default(), Vec::new());
        for statement in tokens.split(|token| *token == Mark(';')).filter(|run| !run.is_empty()) {
            let (name, body, rest) = match statement {
                [Braces(body), rest @ ..] => ("", body, rest),
                [Word(name) | Quoted(name), Braces(body), rest @ ..] => (*name, body, rest),
                _ => return Err(Reason::damaged("expected `NAME { ... };`")),
            };
            if rest.iter().any(|token| token.text().is_none()) {
                return Err(Reason::damaged(format_args!("no `;` ends the node `{name}`")));
            }
            parents.extend(rest.iter().filter_map(Token::text).map(|p| (script.nodes.len(), p)));
            let node = script.node(name, body)?;
            script.nodes.push(node);
        }
        let names = script.nodes.iter().map(|node| node.name.as_str());
        let indexes: HashMap<_, _> = names.zip(0..script.nodes.len()).rev().collect();
        let (is_anonymous, count) = (indexes.contains_key(""), script.nodes.len());
        let parents = || parents.iter().map(|(at, name)| (at, indexes.get(name)));
        let errors = [
            (SyntaxError::NoNode, count == 0),
            (SyntaxError::Semicolon, tokens.last().is_some_and(|last| *last != Mark(';'))),
            (SyntaxError::AnonymousNode, is_anonymous && count > 1),
            (SyntaxError::RepeatedNode, !is_anonymous && indexes.len() < count),
            (SyntaxError::UnknownParent, parents().any(|(_, parent)| parent.is_none())),
            (SyntaxError::LaterParent, parents().any(|(at, parent)| parent >= Some(at))),
        ];
        script.errors.extend(errors.iter().filter(|error| error.1).map(|error| error.0));
        Ok(script)
    }

    fn node(&mut self, name: &str, mut body: &[Token]) -> Result<VersionNode, Reason> {
        let mut node = VersionNode { name: name.to_owned(), ..VersionNode::default() };
        let mut scope = None;
        loop {
            let list = if scope == Some("local") { &mut node.local } else { &mut node.global };
            let rest = match body {
                [] => return Ok(node),
                [Mark(';'), rest @ ..] => {
                    body = rest;
                    continue;
                }
                [Word(next @ ("global" | "local")), Mark(':'), rest @ ..] => {
                    let follows = matches!((scope, *next), (Some("global"), "local"));
                    let is_first = scope.is_none() && list.is_empty();
                    if rest.is_empty() || !(is_first || follows && !list.is_empty()) {
                        self.errors.push(SyntaxError::ScopeOrder);
                    }
                    (scope, body) = (Some(*next), rest);
                    continue;
                }
                [Word("extern"), Quoted(language), Braces(inner), rest @ ..] => {
                    let demangled = language.eq_ignore_ascii_case("C++");
                    let inner = inner.iter().filter_map(pattern);
                    list.extend(inner.map(|pattern| VersionPattern { demangled, ..pattern }));
                    rest
                }
                [token @ (Word(_) | Quoted(_)), rest @ ..] => {
                    list.extend(pattern(token));
                    rest
                }
                _ => return Err(Reason::damaged("expected a name or a pattern in a version node")),
            };
            match rest.first() {
                Some(Mark(';')) => {}
                Some(_) => self.errors.push(SyntaxError::Semicolon),
                None => self.errors.push(SyntaxError::LastSemicolon),
            }
            body = rest;
        }
    }
}

fn pattern(token: &Token) -> Option<VersionPattern> {
    let plain = VersionPattern::plain(token.text()?);
    Some(VersionPattern { is_glob: plain.is_glob && matches!(token, Word(_)), ..plain })
}
