//! Small pieces of the English that findings are written in.

use std::borrow::Cow;
use std::path::Path;

pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

/// A folder, as a sentence names it.
pub fn folder_name(folder: &Path) -> String {
    if folder == Path::new(".") {
        "the current folder".into()
    } else {
        folder.display().to_string()
    }
}

/// `31,204`
pub fn number(n: usize) -> String {
    match n {
        0..1000 => n.to_string(),
        _ => format!("{},{:03}", number(n / 1000), n % 1000),
    }
}

/// `1 symbol`, `2 libraries`
pub fn count(n: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if n == 1 => format!("1 {noun}"),
        Some(stem) => format!("{} {stem}ies", number(n)),
        None => format!("{} {noun}s", number(n)),
    }
}

/// The word that agrees with `n`: `agree(n, "needs", "need")`.
pub fn agree<'w>(n: usize, one: &'w str, many: &'w str) -> &'w str {
    if n == 1 { one } else { many }
}

/// `a`, `a and b`, `a, b and c`, `a, b, c and 7 more`
pub fn list(items: &[impl AsRef<str>]) -> String {
    let words: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match words.as_slice() {
        [] => String::new(),
        [one] => (*one).to_owned(),
        [first @ .., last] if first.len() < 4 => format!("{} and {last}", first.join(", ")),
        _ => format!("{} and {} more", words[..3].join(", "), number(words.len() - 3)),
    }
}

/// Whether a terminal would obey the character, rather than show it.
pub fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One word, as a POSIX shell would read it back, in characters that are safe to show.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    // shlex quotes commas and equals signs, which would make every `-Wl,` flag hard to read.
    let plain = |c: char| c.is_ascii_alphanumeric() || "+,-./:=@_%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        return word.into();
    }
    if !word.contains(steers_terminal) {
        return format!("'{}'", word.replace('\'', r"'\''")).into();
    }
    // Debian's sh lacks `$'\n'`, so that is kept for a final newline, which `$(...)` would drop.
    let body = word.trim_end_matches('\n');
    let spell = |(at, byte): (usize, u8)| match char::from(byte) {
        c if plain(c) && c != '%' && (at, c) != (0, '-') => c.to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let format: String = body.bytes().enumerate().map(spell).collect();
    format!("\"$(printf '{format}')\"{}", r"$'\n'".repeat(word.len() - body.len())).into()
}

pub fn shell_line(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}
