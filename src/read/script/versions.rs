//! Version scripts and dynamic lists.

use super::lexer::Token::{self, Braces, Mark, Quoted, Word};
use super::{decode, lexer};
use crate::model::Reason;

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

pub fn read_versions(data: &[u8]) -> Result<Vec<VersionNode>, Reason> {
    nodes(&lexer::tokens(&decode(data)?)?)
}

pub fn read_dynamic_list(data: &[u8]) -> Result<Vec<VersionPattern>, Reason> {
    Ok(read_versions(data)?.into_iter().flat_map(|node| node.global).collect())
}

pub(super) fn nodes(tokens: &[Token]) -> Result<Vec<VersionNode>, Reason> {
    let statements = tokens.split(|token| *token == Mark(';')).filter(|tokens| !tokens.is_empty());
    let node = |statement: &[Token]| {
        let (name, body) = match statement {
            [Braces(body)] => ("", body),
            [Word(name) | Quoted(name), Braces(body), ..] => (*name, body),
            _ => return Err(Reason::damaged("expected `NAME { ... };`")),
        };
        let mut node = VersionNode { name: name.to_owned(), ..VersionNode::default() };
        patterns(body, &mut node)?;
        Ok(node)
    };
    statements.map(node).collect()
}

fn patterns(mut body: &[Token], node: &mut VersionNode) -> Result<(), Reason> {
    let mut is_local = false;
    loop {
        let list = if is_local { &mut node.local } else { &mut node.global };
        body = match body {
            [] => return Ok(()),
            [Word(scope @ ("global" | "local")), Mark(':'), rest @ ..] => {
                is_local = *scope == "local";
                rest
            }
            [Word("extern"), Quoted(language), Braces(inner), rest @ ..] => {
                let demangled = language.eq_ignore_ascii_case("C++");
                let inner = inner.iter().filter_map(pattern);
                list.extend(inner.map(|pattern| VersionPattern { demangled, ..pattern }));
                rest
            }
            [token @ (Word(_) | Quoted(_) | Mark(';')), rest @ ..] => {
                list.extend(pattern(token));
                rest
            }
            _ => return Err(Reason::damaged("expected a name or a pattern in a version node")),
        };
    }
}

fn pattern(token: &Token) -> Option<VersionPattern> {
    let plain = VersionPattern::plain(token.text()?);
    Some(VersionPattern { is_glob: plain.is_glob && matches!(token, Word(_)), ..plain })
}
