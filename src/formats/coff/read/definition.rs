//! Module-definition (.def) files, in Microsoft's and MinGW's dialects.

use super::directive::attribute;
use crate::model::coff::{Export, ModuleDefinition};
use crate::model::{Arena, Reason, SyntaxError, text};
use crate::read::script::KEYWORDS;
use std::iter::Peekable;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a [u8]),
    /// Never a keyword.
    Quoted(&'a [u8]),
    Equals,
    DoubleEquals,
    Comma,
}

pub fn read<'a>(data: &[u8], arena: &'a Arena) -> Result<ModuleDefinition<'a>, Reason> {
    let source = arena.keep(encoding_rs::UTF_8.decode(data).0.into_owned());
    let (mut tokens, mut errors) = (Vec::new(), Vec::from_iter(SyntaxError::of_encoding(data)));
    for (line, bytes) in (1..).zip(source.split(|&byte| byte == b'\n')) {
        let rest =
            scan(bytes, |token| tokens.push((line, token))).map_err(|why| fault(line, why))?;
        let follows_words = tokens.last().is_some_and(|last| last.0 == line);
        if follows_words && rest.iter().any(u8::is_ascii_alphanumeric) {
            errors.push(SyntaxError::TrailingComment);
        }
    }
    let file = Parser { tokens: tokens.into_iter().peekable(), line: 1 }.file()?;
    Ok(ModuleDefinition { errors, ..file })
}

fn fault(line: usize, why: &str) -> Reason {
    Reason::Usage(format!("line {line} of this .def file cannot be read: {why}"))
}

/// Gives back the line's comment.
fn scan<'a>(mut line: &'a [u8], mut emit: impl FnMut(Token<'a>)) -> Result<&'a [u8], &'static str> {
    loop {
        line = line.trim_ascii_start();
        let (token, length) = match line {
            // Old editors end a file with Ctrl-Z.
            [] | [b';' | 0x1a, ..] => return Ok(line),
            [b'=', b'=', ..] => (Token::DoubleEquals, 2),
            [b'=', ..] => (Token::Equals, 1),
            [b',', ..] => (Token::Comma, 1),
            [quote @ (b'"' | b'\''), rest @ ..] => {
                let end = memchr::memchr(*quote, rest).ok_or("a quote is not closed")?;
                (Token::Quoted(&rest[..end]), end + 2)
            }
            _ => {
                let ends = |byte: &u8| byte.is_ascii_whitespace() || b"=,;".contains(byte);
                let word = line.split(ends).next().unwrap_or(line);
                if word.iter().any(u8::is_ascii_control) {
                    return Err("it is not text");
                }
                (Token::Word(word), word.len())
            }
        };
        emit(token);
        line = &line[length..];
    }
}

fn is_statement(token: Token) -> bool {
    let Token::Word(word) = token else { return false };
    matches!(word, b"EXPORTS" | b"IMPORTS" | b"LIBRARY" | b"NAME")
        || KEYWORDS.inert_def_statements.contains(word)
}

struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<(usize, Token<'a>)>>,
    line: usize,
}

impl<'a> Parser<'a> {
    fn file(mut self) -> Result<ModuleDefinition<'a>, Reason> {
        let mut file = ModuleDefinition::default();
        while let Some(token) = self.take(|_| true) {
            match token {
                Token::Word(word @ (b"LIBRARY" | b"NAME")) => {
                    file.library = word == b"LIBRARY";
                    file.name = self.name();
                }
                Token::Word(b"EXPORTS") => {
                    while let Some(name) = self.name() {
                        file.exports.push(self.export(name)?);
                    }
                }
                Token::Word(b"IMPORTS") => {
                    return Err(Reason::Unmodelled("a .def file's IMPORTS statement".into()));
                }
                _ if is_statement(token) => while self.take(|t| !is_statement(t)).is_some() {},
                Token::Word(word) | Token::Quoted(word) => {
                    let why = format!("{} is not a statement, such as EXPORTS", text(word));
                    return Err(fault(self.line, &why));
                }
                _ => return Err(fault(self.line, "a name must come before = or ,")),
            }
        }
        Ok(file)
    }

    fn export(&mut self, name: &'a [u8]) -> Result<Export<'a>, Reason> {
        let mut export = Export { name, ..Export::default() };
        while let Some(&(line, token)) = self.tokens.peek() {
            // MinGW takes keywords in lower case too, but on a line of its own `data` is a name.
            let word = match token {
                Token::Word(word) if line == self.line => word.to_ascii_uppercase(),
                Token::Word(word) => word.to_vec(),
                _ => Vec::new(),
            };
            match token {
                Token::Equals => export.target = Some(self.operand()?),
                Token::DoubleEquals | Token::Word(b"EXPORTAS") => {
                    export.table_name = Some(self.operand()?);
                }
                Token::Word(b"@") => {
                    let ordinal = text(self.operand()?).parse();
                    export.ordinal = Some(ordinal.map_err(|_| fault(line, "@ needs a number"))?);
                }
                Token::Comma => drop(self.take(|_| true)),
                _ if attribute(&mut export, &word) => drop(self.take(|_| true)),
                _ => break,
            }
        }
        Ok(export)
    }

    /// The name after the next token.
    fn operand(&mut self) -> Result<&'a [u8], Reason> {
        self.take(|_| true);
        self.name().ok_or_else(|| fault(self.line, "a name must follow = or @"))
    }

    fn name(&mut self) -> Option<&'a [u8]> {
        let named = |token| matches!(token, Token::Word(_) | Token::Quoted(_));
        match self.take(|token| named(token) && !is_statement(token))? {
            Token::Word(name) | Token::Quoted(name) => Some(name),
            _ => None,
        }
    }

    fn take(&mut self, wanted: impl Fn(Token<'a>) -> bool) -> Option<Token<'a>> {
        let (line, token) = self.tokens.next_if(|&(_, token)| wanted(token))?;
        self.line = line;
        Some(token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_dialects_are_read() {
        let arena = Arena::default();
        let text =
            b"LIBRARY \"my lib\" BASE=0x1000 ; comment\nVERSION 1.2\nEXPORTS a=b @ 7 NONAME\n\
            data\n@fast@8 == fast data\n\"DATA\" PRIVATE\nSECTIONS .shared READ WRITE";
        let file = read(text, &arena).unwrap();
        let named = |name| Export { name, ..Export::default() };
        let exports = [
            Export { target: Some(b"b"), ordinal: Some(7), no_name: true, ..named(b"a") },
            named(b"data"),
            Export { table_name: Some(b"fast"), data: true, ..named(b"@fast@8") },
            Export { private: true, ..named(b"DATA") },
        ];
        assert_eq!((file.name, &file.exports[..]), (Some(&b"my lib"[..]), &exports[..]));
        let fault = read(b"\nEXPORT a", &arena).unwrap_err().to_string();
        assert!(fault.contains("line 2") && fault.contains("EXPORT is not"), "{fault}");
    }
}
