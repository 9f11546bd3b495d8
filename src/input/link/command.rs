//! The user's own command: its words, and edits to them.

use super::context::{Context, Reading};
use super::tool::{Dialect, Responses, Tool};
use crate::input::msvc::{self, Program};
use crate::input::read_whole;
use crate::model::{Addition, Edit, Environment, Reason, Result, SyntaxFlaw};
use itertools::Itertools;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_RESPONSE_DEPTH: usize = 16;
/// Bounds the work of response files that each name the next several times.
const MAX_WORDS: usize = 1_000_000;
const MAX_RESPONSE_MB: usize = 64;

#[derive(Clone, Debug)]
pub struct Command {
    /// With response files expanded.
    pub words: Vec<String>,
    /// Where it runs. Empty for here.
    pub folder: PathBuf,
    pub environment: Environment,
    pub(super) tool: Tool,
    /// The response file that each word came from, as long as no edit has moved the word.
    responses: Vec<Option<Arc<Response>>>,
}

#[derive(Debug)]
struct Response {
    spelling: String,
    length: usize,
}

/// A word, or the words of the `@file` that it names.
pub(super) fn expand(word: &str, context: Context, form: Responses) -> Result<Vec<String>> {
    let (mut words, mut pending) = (Vec::new(), vec![(word.to_owned(), 0)]);
    let mut work = 0;
    while let Some((word, depth)) = pending.pop() {
        let Some(name) = word.strip_prefix('@').filter(|_| context.is_exact()) else {
            words.push(word);
            continue;
        };
        let (folder, is_msvc) = (context.folder, form == Responses::Msvc);
        let path = if is_msvc { folder.join(name.replace('\\', "/")) } else { folder.join(name) };
        let inner = read_response(&path, form)?;
        work += inner.len();
        if depth == MAX_RESPONSE_DEPTH || work > MAX_WORDS {
            let limit = format!(
                "response files name each other, nest over {MAX_RESPONSE_DEPTH} deep, or hold over a million words"
            );
            return Err(Reason::Limit(limit).at(&path));
        }
        pending.extend(inner.into_iter().rev().map(|word| (word, depth + 1)));
    }
    Ok(words)
}

fn read_response(path: &Path, form: Responses) -> Result<Vec<String>> {
    let bytes = read_whole(path, MAX_RESPONSE_MB)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.replace('\r', "\n");
    match (form, SyntaxFlaw::of_encoding(&bytes).map(SyntaxFlaw::words)) {
        (Responses::Msvc, _) => Ok(msvc::split(&text)),
        (Responses::Gnu, Some((fault, fix))) => {
            Err(Reason::Usage(format!("GNU tools cannot read it, since {fault}; {fix}")).at(path))
        }
        _ => shlex::split(&text).ok_or_else(|| Reason::damaged("a quote is not closed").at(path)),
    }
}

impl Command {
    pub fn new(given: &[String], folder: &Path) -> Result<Self> {
        let tool = Tool::find(given, Reading::Exact)?;
        let environment = Environment::of_this_process();
        let context = Context { folder, environment: &environment, reading: Reading::Exact };
        let (mut words, mut responses) = (Vec::new(), Vec::new());
        for word in given {
            let expanded = expand(word, context, Responses::of(&given[tool.at], tool.dialect))?;
            let response = || Arc::new(Response { spelling: word.clone(), length: expanded.len() });
            responses.resize(words.len() + expanded.len(), word.starts_with('@').then(response));
            words.extend(expanded);
        }
        Ok(Self { words, folder: folder.to_owned(), environment, tool, responses })
    }

    pub(super) fn as_written(words: &[String]) -> Result<Self> {
        let (tool, responses) = (Tool::find(words, Reading::AsWritten)?, vec![None; words.len()]);
        let (folder, environment) = Default::default();
        Ok(Self { words: words.to_vec(), folder, environment, tool, responses })
    }

    /// The words as the user would type them: a response file that no edit touched stays one word.
    pub fn spelled(&self) -> Vec<String> {
        let entries = self.words.iter().zip(&self.responses).collect_vec();
        let runs =
            entries.chunk_by(|a, b| a.1.as_ref().map(Arc::as_ptr) == b.1.as_ref().map(Arc::as_ptr));
        let spell = |run: &[(&String, &Option<Arc<Response>>)]| match run[0].1 {
            Some(response) if response.length == run.len() => vec![response.spelling.clone()],
            _ => run.iter().map(|entry| entry.0.clone()).collect(),
        };
        runs.flat_map(spell).collect()
    }

    /// How this command's program takes an addition.
    pub fn spell(&self, addition: &Addition) -> Vec<String> {
        match (addition, self.tool.dialect) {
            (Addition::Input(word), _) => vec![word.clone()],
            (Addition::Linker(words), Dialect::Linker | Dialect::Msvc(_)) => words.clone(),
            (Addition::Linker(words), Dialect::Driver)
                if !words.iter().any(|word| word.contains(',')) =>
            {
                vec![format!("-Wl,{}", words.join(","))]
            }
            (Addition::Linker(words), _) => {
                words.iter().flat_map(|word| ["-Xlinker".to_owned(), word.clone()]).collect()
            }
        }
    }

    /// All the edits are in terms of the present positions.
    pub fn edited(&self, edits: &[Edit]) -> Self {
        let length = self.words.len();
        // What comes before each word, and what after it; the last entries are for the end.
        let mut before = vec![Vec::new(); length + 1];
        let mut after = before.clone();
        let mut removed = vec![false; length];
        let mut has_link_flag = self.tool.dialect != Dialect::Msvc(Program::Compiler)
            || self.words.iter().any(|word| word == "/link" || word == "-link");
        for edit in edits {
            match edit {
                // cl takes the linker's options only after `/link`.
                Edit::Append(addition @ Addition::Linker(_)) if !has_link_flag => {
                    has_link_flag = true;
                    after[length].push("/link".into());
                    after[length].extend(self.spell(addition));
                }
                Edit::Append(addition) => after[length].extend(self.spell(addition)),
                Edit::InsertBefore(words, addition) => {
                    before[words.start].extend(self.spell(addition))
                }
                Edit::InsertAfter(words, addition) => {
                    after[words.end - 1].extend(self.spell(addition))
                }
                Edit::Remove(words) => removed[words.clone()].fill(true),
                Edit::MoveToEnd(words) if removed[words.start] => {}
                Edit::MoveToEnd(words) => {
                    removed[words.clone()].fill(true);
                    before[length].extend_from_slice(&self.words[words.clone()]);
                }
            }
        }
        let added = |words: Vec<String>| words.into_iter().map(|word| (word, None));
        let entries =
            before.into_iter().zip(after).enumerate().flat_map(|(at, (before, after))| {
                let own = (at < length && !removed[at])
                    .then(|| (self.words[at].clone(), self.responses[at].clone()));
                added(before).chain(own).chain(added(after))
            });
        let (words, responses) = entries.unzip();
        let (folder, environment) = (self.folder.clone(), self.environment.clone());
        Self { words, responses, folder, environment, tool: self.tool.clone() }
    }
}
