//! Finding one's way in demangled text, where `<` is not always a bracket.

/// Longest first.
const OPERATORS: &[&str] = &[
    "<=>", "<<=", ">>=", "->*", "()", "[]", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=",
    "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "+", "-", "*", "/", "%", "^", "&",
    "|", "~", "!", "=", "<", ">", ",",
];

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The length of the word that `text` starts with.
pub fn word_len(text: &str) -> usize {
    text.bytes().take_while(|&byte| is_word(byte)).count()
}

/// The length of the punctuation that follows the word `operator`.
pub fn operator_len(text: &str) -> usize {
    // LLVM prints `operator< <int>` without the space.
    if text.strip_prefix("<<").is_some_and(|rest| word_len(rest) > 0) {
        return 1;
    }
    OPERATORS.iter().find(|operator| text.starts_with(**operator)).map_or(0, |found| found.len())
}

/// The length of the bracketed group that `text` starts with; `None` if it never closes.
pub fn group_len(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut closers = Vec::new();
    let mut at = 0;
    loop {
        let byte = *bytes.get(at)?;
        // Parentheses settle themselves, and may hold comparisons.
        let angles = matches!(closers.last(), None | Some(b'>'));
        let after = |before: &[u8]| bytes[..at].ends_with(before);
        match byte {
            b'<' | b'>' if after(b"operator") => at += operator_len(&text[at..]).max(1) - 1,
            b'(' => closers.push(b')'),
            b'[' => closers.push(b']'),
            b'{' => closers.push(b'}'),
            b'`' => closers.push(b'\''),
            b'<' if angles && !after(b")") && !after(b")<") => closers.push(b'>'),
            b'>' if after(b"-") || bytes.get(at + 1) == Some(&b'=') => {}
            _ if closers.last() == Some(&byte) => drop(closers.pop()),
            _ => {}
        }
        at += 1;
        if closers.is_empty() {
            return text.is_char_boundary(at).then_some(at);
        }
    }
}

/// The items of a list, split at the commas that no bracket encloses.
pub fn split_list(list: &str) -> Vec<String> {
    let mut items = Vec::new();
    let (mut start, mut at) = (0, 0);
    while let Some(byte) = list.as_bytes().get(at) {
        at += match byte {
            b'<' if list[..at].ends_with([')', '<']) => 1,
            b'<' | b'(' | b'[' | b'{' | b'`' => group_len(&list[at..]).unwrap_or(list.len() - at),
            b',' => {
                items.push(&list[start..at]);
                start = at + 1;
                1
            }
            _ => 1,
        };
    }
    items.push(&list[start..]);
    // An empty parameter pack leaves an empty item.
    items.into_iter().map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}
