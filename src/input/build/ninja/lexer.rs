//! The lines and words of a Ninja file, before any variable is expanded.

use crate::model::{Reason, Result};

/// The lines that say something, with their offsets. A `$` at its end continues a line.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    let all = std::iter::from_fn(move || {
        let start = at;
        for piece in text[start..].split_inclusive('\n') {
            at += piece.len();
            let line = piece.trim_end_matches('\n');
            let comment = at - start == piece.len() && line.trim_start().starts_with('#');
            let continued = (line.len() - line.trim_end_matches('$').len()) % 2 == 1;
            if comment || !continued {
                break;
            }
        }
        (at > start).then(|| (start, text[start..at].trim_end_matches('\n')))
    });
    all.filter(|(_, line)| !matches!(line.trim_start().bytes().next(), None | Some(b'#')))
}

pub fn binding(line: &str) -> Result<(&str, &str), Reason> {
    let is_name =
        |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_.-".contains(&b));
    let (name, mut raw) = line
        .split_once('=')
        .filter(|(name, _)| is_name(name.trim()))
        .ok_or_else(|| Reason::damaged("not a Ninja statement"))?;
    while let Some(rest) = raw.strip_prefix(' ').or_else(|| raw.strip_prefix("$\n")) {
        raw = rest;
    }
    Ok((name.trim(), raw))
}

/// The unexpanded paths of a build statement, and the marks between them.
pub fn tokens(line: &str) -> Vec<&str> {
    let bytes = line.as_bytes();
    let (mut tokens, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let start = at;
        match bytes[at..] {
            [b' ', ..] => at += 1,
            [b'$', b'\n', ..] | [b'|', b'|' | b'@', ..] => at += 2,
            [b':' | b'|', ..] => at += 1,
            _ => {
                while at < bytes.len() && !b" :|".contains(&bytes[at]) {
                    at += match bytes[at..] {
                        [b'$', b'\n', ..] => {
                            2 + bytes[at + 2..].iter().take_while(|&&b| b == b' ').count()
                        }
                        [b'$', b'$' | b' ' | b':', ..] => 2,
                        _ => 1,
                    };
                }
            }
        }
        tokens.extend(Some(&line[start..at]).filter(|&token| token != " " && token != "$\n"));
    }
    tokens
}
