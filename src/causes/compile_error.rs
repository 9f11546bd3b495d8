//! `compile-error`: the log's failure is a compiler's, and no link was tried.

use crate::diagnose::prelude::*;
use crate::diagnose::spelling::is_near;
use crate::input::log::{self, Failure, base_name};
use crate::model::{Sentence, group};
use crate::names::{demangle, readable};
use rayon::prelude::*;

/// Comparing spellings is slow, so only this many names get near ones.
const MAX_SPELLINGS: usize = 64;
const MAX_NEAR: usize = 3;

#[derive(Default)]
struct CompileError {
    messages: Vec<String>,
    /// What `--search` shows of the undeclared names, if it was given.
    is_searched: bool,
    defined: Vec<String>,
    near: Vec<String>,
    absent: Vec<String>,
}

impl Problem for CompileError {
    fn cause(&self) -> Cause {
        Cause::CompileError
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let wording = Wording::new("the compiler failed, not the linker");
        if about.symbols.is_empty() {
            return wording
                .list("it says", &self.messages)
                .why("No link was tried for these files, so no library or link flag can help.");
        }
        wording
            .lead(format!("no header declares {}", count(about.symbols.len(), "name")))
            .list("it also says", &self.messages)
            .list("defined under --search", &self.defined)
            .list("similar names under --search", &self.near)
            .list("in no library under --search", &self.absent)
            .why(
                "\"Undefined\" here means undeclared. No link was tried, so adding a library \
                 cannot help.",
            )
            .advise(match (self.is_searched, self.defined.is_empty()) {
                (false, _) => {
                    "include the header that declares them, and check its release; --search DIR \
                     looks for them in libraries"
                }
                (_, false) => {
                    "a library has them, so include its header, or take the headers from that \
                     library's release"
                }
                (_, true) => {
                    "no library has them either: check their spelling, or use the release that the \
                     code was written for"
                }
            })
    }
}

pub fn find<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    let groups = claim(&mut faults.messages, |message| {
        matches!(message.fault, log::Fault::Undeclared(_) | log::Fault::Compiler(_)).then_some(())
    });
    describe_each(groups, |(), messages| describe(cx, messages))
}

fn describe(cx: &Context, messages: &[Fault<Failure>]) -> Diagnosis {
    let mut problem = CompileError { is_searched: !cx.set.is_empty(), ..CompileError::default() };
    let mut undeclared = Vec::new();
    let is_undeclared = |fault| matches!(fault, log::Fault::Undeclared(_));
    for message in
        messages.iter().unique_by(|m| (m.fault, m.file.filter(|_| is_undeclared(m.fault))))
    {
        let file = message.file.map(|file| format!("{}: ", base_name(file))).unwrap_or_default();
        match message.fault {
            log::Fault::Undeclared(name) => undeclared.push((name.as_bytes(), message.referrer)),
            log::Fault::Compiler(said) => problem.messages.push(file + said),
            _ => {}
        }
    }
    let symbols =
        group(undeclared).into_iter().map(|(name, files)| used_symbol(name, files)).collect_vec();
    if problem.is_searched {
        problem.search(cx.set, &symbols);
    }
    diagnosis(problem, messages)
        .with_symbols(symbols)
        .with_details([Detail::Whole(Sentence::CompilerFailed)])
}

impl CompileError {
    fn search(&mut self, set: &[Binary], undeclared: &[FindingSymbol]) {
        let wanted = undeclared.iter().filter_map(|it| it.name.rsplit("::").next()).collect_vec();
        let exact: HashSet<&str> = wanted.iter().copied().collect();
        let like_any = |binary: &Binary| {
            let mut found = Vec::new();
            for symbol in binary.definitions.all() {
                let own = text(outline(symbol.name, binary).stem);
                let near = wanted.iter().take(MAX_SPELLINGS).filter(|wanted| is_like(wanted, &own));
                let shown =
                    || format!("{} in {}", readable(&demangle(symbol.name)), binary.path.display());
                let names = exact.get(&*own).into_iter().chain(near);
                found.extend(names.map(|&name| (name, (name == own, shown()))));
            }
            found
        };
        let found: Vec<_> = set.par_iter().flat_map_iter(like_any).collect();
        let found = found.into_iter().unique().into_group_map();
        for (FindingSymbol { name, .. }, identifier) in undeclared.iter().zip(wanted) {
            let all = found.get(identifier).map_or(&[][..], Vec::as_slice);
            let near = all.iter().take(MAX_NEAR).map(|(_, shown)| format!("{name}: {shown}"));
            match all.iter().find(|(is_exact, _)| *is_exact) {
                Some((_, shown)) => self.defined.push(shown.clone()),
                None if all.is_empty() => self.absent.push(name.clone()),
                None => self.near.extend(near),
            }
        }
    }
}

/// A slip of the pen, or a short suffix such as `_v2`.
fn is_like(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    is_near(a, b)
        || (short.len() > 3
            && long.strip_prefix(short).is_some_and(|end| (1..=3).contains(&end.len())))
}
