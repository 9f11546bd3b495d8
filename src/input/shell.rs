//! Splits command text into words, as `sh` or `cmd` would, without running either.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Posix,
    Windows,
}

impl Dialect {
    /// Judged by the first program, so that a Windows build can be read from any host.
    pub fn of(text: &str) -> Self {
        let text = text.trim_start();
        let first = match text.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => text.split_whitespace().next(),
        };
        let first = first.unwrap_or_default().to_ascii_lowercase();
        let on_drive = first.get(1..3).is_some_and(|s| s == ":\\" || s == ":/");
        let windows = on_drive || first == "cmd" || first.ends_with(".exe");
        if windows || text.starts_with("ninja -t msvc") { Self::Windows } else { Self::Posix }
    }
}

/// One program and its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    pub words: Vec<String>,
    /// Some of its words come from running another program, as in `$(pkg-config --libs x)`.
    pub computed: bool,
}

/// What `$NAME` stands for. With `None` it is left as it is written.
pub type Variables<'v> = &'v dyn Fn(&str) -> Option<String>;

/// The commands of a script in order, whatever operators join them. Redirections are dropped.
pub fn commands(script: &str, dialect: Dialect, variables: Variables) -> Vec<Command> {
    let script = if dialect == Dialect::Windows { inside_cmd(script) } else { script };
    let mut lexer = Lexer::new(script, dialect, variables);
    while let Some(c) = lexer.chars.next() {
        match (c, dialect) {
            ('\n' | '&' | '|', _) | (';' | '(' | ')', Dialect::Posix) => lexer.end_command(),
            ('<' | '>', _) => lexer.redirect(),
            ('$' | '`', Dialect::Posix) => lexer.substitute(c),
            _ => lexer.plain(c),
        }
    }
    lexer.end_command();
    lexer.done
}

/// The words of a response file, in which only quotes and spaces mean anything.
pub fn words(text: &str, dialect: Dialect) -> Vec<String> {
    let mut lexer = Lexer::new(text, dialect, &|_| None);
    while let Some(c) = lexer.chars.next() {
        lexer.plain(c);
    }
    lexer.end_word();
    lexer.command.words
}

/// `cmd /C "a && b"` runs what stands between its first and last quote.
fn inside_cmd(script: &str) -> &str {
    let lower = script.to_ascii_lowercase();
    let Some(at) = lower.find(" /c ") else { return script };
    let program = lower[..at].trim_matches([' ', '"']).trim_end_matches(".exe");
    if program.rsplit(['/', '\\']).next() != Some("cmd") {
        return script;
    }
    let rest = script[at + 4..].trim();
    rest.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(rest)
}

struct Lexer<'s> {
    chars: Peekable<Chars<'s>>,
    dialect: Dialect,
    variables: Variables<'s>,
    word: Option<String>,
    /// The word being read is a redirection's file.
    redirected: bool,
    command: Command,
    done: Vec<Command>,
}

impl<'s> Lexer<'s> {
    fn new(text: &'s str, dialect: Dialect, variables: Variables<'s>) -> Self {
        let (chars, command) = (text.chars().peekable(), Command::default());
        Self { chars, dialect, variables, word: None, redirected: false, command, done: Vec::new() }
    }

    fn word(&mut self) -> &mut String {
        self.word.get_or_insert_default()
    }

    fn end_word(&mut self) {
        if let Some(word) = self.word.take()
            && !std::mem::take(&mut self.redirected)
        {
            self.command.words.push(word);
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        let command = std::mem::take(&mut self.command);
        if !command.words.is_empty() {
            self.done.push(command);
        }
    }

    fn redirect(&mut self) {
        self.word.take_if(|word| word == "1" || word == "2");
        self.end_word();
        while self.chars.next_if(|c| matches!(c, '>' | '&')).is_some() {}
        self.redirected = true;
    }

    fn plain(&mut self, c: char) {
        match (c, self.dialect) {
            _ if c.is_ascii_whitespace() => self.end_word(),
            ('"', _) => self.double_quoted(),
            ('\\', Dialect::Windows) => self.backslashes(),
            ('\\', Dialect::Posix) => {
                if let Some(c) = self.chars.next().filter(|&c| c != '\n') {
                    self.word().push(c);
                }
            }
            ('\'', Dialect::Posix) => {
                let quoted: String = self.chars.by_ref().take_while(|&c| c != '\'').collect();
                self.word().push_str(&quoted);
            }
            _ => self.word().push(c),
        }
    }

    fn double_quoted(&mut self) {
        self.word();
        while let Some(c) = self.chars.next() {
            match (c, self.dialect) {
                ('"', _) => return,
                ('\\', Dialect::Windows) => self.backslashes(),
                ('\\', Dialect::Posix) => {
                    let escaped = self.chars.next_if(|c| matches!(c, '"' | '\\' | '$' | '`'));
                    self.word().push(escaped.unwrap_or('\\'));
                }
                ('$' | '`', Dialect::Posix) => self.substitute(c),
                _ => self.word().push(c),
            }
        }
    }

    /// On Windows, backslashes are plain unless a quote follows them.
    fn backslashes(&mut self) {
        let mut n = 1;
        while self.chars.next_if_eq(&'\\').is_some() {
            n += 1;
        }
        let before_quote = self.chars.peek() == Some(&'"');
        self.word().push_str(&"\\".repeat(if before_quote { n / 2 } else { n }));
        if before_quote && n % 2 == 1 {
            self.chars.next();
            self.word().push('"');
        }
    }

    fn substitute(&mut self, opener: char) {
        if opener == '`' || self.chars.next_if_eq(&'(').is_some() {
            let closer = if opener == '`' { '`' } else { ')' };
            self.chars.by_ref().find(|&c| c == closer);
            self.command.computed = true;
            return;
        }
        let braced = self.chars.next_if_eq(&'{').is_some();
        let is_name = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
        let name: String = std::iter::from_fn(|| self.chars.next_if(is_name)).collect();
        let closed = braced && self.chars.next_if_eq(&'}').is_some();
        let known = !name.is_empty() && braced == closed;
        match (self.variables)(&name).filter(|_| known) {
            Some(value) if value.is_empty() => {}
            Some(value) => self.word().push_str(&value),
            None => {
                let (open, close) = (if braced { "{" } else { "" }, if closed { "}" } else { "" });
                self.word().push_str(&format!("${open}{name}{close}"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(script: &str) -> Vec<Vec<String>> {
        let home = |name: &str| Some(if name == "HOME" { "/h".into() } else { String::new() });
        commands(script, Dialect::of(script), &home).into_iter().map(|c| c.words).collect()
    }

    #[test]
    fn posix_quotes_operators_and_redirections() {
        let script = r#": && cc a\ b.o -Wl,-rpath,"/x y:\$ORIGIN" '$Z;' "" 2>&1 >log; ln -s a b"#;
        let cc = vec!["cc", "a b.o", "-Wl,-rpath,/x y:$ORIGIN", "$Z;", ""];
        assert_eq!(split(script), [vec![":"], cc, vec!["ln", "-s", "a", "b"]]);
    }

    #[test]
    fn variables_are_expanded_or_kept() {
        assert_eq!(split("cc -L${HOME}/l $UNSET -R$ORIGIN/x"), [["cc", "-L/h/l", "-R/x"]]);
        let kept = commands("cc -R$ORIGIN:${LIB}", Dialect::Posix, &|_| None);
        assert_eq!(kept[0].words, ["cc", "-R$ORIGIN:${LIB}"]);
    }

    #[test]
    fn substitutions_are_marked() {
        for script in ["cc `pkg-config --libs z` a.o", "cc $(pkg-config --libs z) a.o"] {
            let found = commands(script, Dialect::Posix, &|_| None);
            assert_eq!(found, [Command { words: vec!["cc".into(), "a.o".into()], computed: true }]);
        }
    }

    #[test]
    fn cmd_is_unwrapped() {
        let script =
            r#"C:\Windows\cmd.exe /C "cd . && "C:\A (x86)\link.exe" a\b.obj "c d\\" \"e && cd .""#;
        let link = vec![r"C:\A (x86)\link.exe", r"a\b.obj", r"c d\", "\"e"];
        assert_eq!(split(script), [vec!["cd", "."], link, vec!["cd", "."]]);
    }
}
