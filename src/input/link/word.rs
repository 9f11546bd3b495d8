//! One of the words that the linker itself gets.

use crate::model::{Reason, Result, Words};

#[derive(Clone)]
pub struct Word {
    pub text: String,
    /// The user's words that it came from; none if the compiler added it.
    pub words: Option<Words>,
}

impl Word {
    pub fn hidden(text: &str) -> Self {
        Self { text: text.to_owned(), words: None }
    }
}

/// The word after the option `first`, as one argument with it.
pub fn value<'w>(first: &Word, rest: &mut impl Iterator<Item = &'w Word>) -> Result<Word> {
    let next =
        rest.next().ok_or_else(|| Reason::Usage("needs a value".into()).about(&first.text))?;
    let words = first.words.clone().zip(next.words.clone()).map(|(a, b)| a.start..b.end);
    Ok(Word { text: next.text.clone(), words })
}
