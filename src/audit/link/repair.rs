//! Tries the findings' fixes by resolving again, and carries on until one command works.

use super::{Attempt, Choice, Linking};
use crate::input::link::Command;
use crate::model::{Cause, Finding, Fix, Kind, Severity, list};
use crate::resolve::link::plan::Linker;
use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

/// Each strategy takes every finding's first, second or third proposal.
const STRATEGIES: usize = 3;
/// How many times an edit may uncover another fault.
const ROUNDS: usize = 8;

/// Every finding has the one command, until their copies come to this many words.
const MAX_REPEATED: usize = 200_000;

/// A command, and how far it gets.
#[derive(Clone)]
struct Repair {
    strategy: usize,
    command: Command,
    /// The edits beyond the first round's, in words.
    further: Vec<String>,
    /// The findings that are left under the audited linker.
    left: Vec<Finding>,
    works_with: Vec<Linker>,
}

fn proposal(finding: &Finding, strategy: usize) -> Option<&Fix> {
    finding.fixes.iter().filter(|fix| !fix.edits.is_empty()).take(strategy + 1).last()
}

/// The command with one proposal of each finding applied, if any has one.
fn apply<'f>(
    command: &Command,
    findings: &'f [Finding],
    strategy: usize,
) -> Option<(Command, Vec<&'f Fix>)> {
    let proposals = findings.iter().filter_map(|finding| proposal(finding, strategy));
    let fixes = proposals.unique_by(|fix| &fix.edits).collect_vec();
    let edits = fixes.iter().flat_map(|fix| fix.edits.clone()).collect_vec();
    (!edits.is_empty()).then(|| (command.edited(&edits), fixes))
}

struct Search<'s, 'c, 'a> {
    linking: &'s Linking<'c, 'a>,
    own: Linker,
    peers: Vec<Linker>,
}

impl Search<'_, '_, '_> {
    /// The best command that one strategy reaches.
    fn follow(&self, command: &Command, findings: &[Finding], strategy: usize) -> Option<Repair> {
        let (mut command, _) = apply(command, findings, strategy)?;
        let (mut best, mut further, mut seen) = (None::<Repair>, Vec::new(), HashSet::default());
        for _ in 0..ROUNDS {
            let attempt = |linker: &Linker| self.linking.attempt(&command, Some(*linker)).ok();
            let Some(own) = attempt(&self.own).filter(|own| own.link.resolution.holes.is_empty())
            else {
                break;
            };
            let left = self.linking.findings(&own);
            let others = self.peers.par_iter().filter(|&&peer| peer != self.own && own.works());
            let others: Vec<Attempt> = others.filter_map(attempt).collect();
            let working = [&own]
                .into_iter()
                .chain(&others)
                .filter(|attempt| attempt.works())
                .map(|a| a.link.plan.linker)
                .collect_vec();
            let works_with =
                self.peers.iter().copied().filter(|peer| working.contains(peer)).collect();
            let repair = Repair {
                strategy,
                command: command.clone(),
                further: further.clone(),
                left,
                works_with,
            };
            // What fails under the audited linker comes first; then what fails under another.
            let failing = others
                .iter()
                .filter(|other| !other.works())
                .map(|other| self.linking.findings(other));
            let next = [repair.left.clone()].into_iter().chain(failing).find_map(|findings| {
                let (command, fixes) = apply(&command, &findings, strategy)?;
                Some((command, fixes.iter().map(|fix| fix.text.clone()).collect_vec()))
            });
            best = better(best, repair);
            match next {
                Some((edited, texts)) if seen.insert(edited.words.clone()) => {
                    command = edited;
                    further.extend(texts);
                }
                _ => break,
            }
        }
        best
    }
}

/// More linkers, then fewer findings left; of equals, the one found first.
fn better(best: Option<Repair>, other: Repair) -> Option<Repair> {
    let rank = |repair: &Repair| (repair.works_with.len(), usize::MAX - repair.left.len());
    best.filter(|best| rank(best) >= rank(&other)).or(Some(other))
}

/// What a finding is about, in terms that outlast an edit to the command.
fn subjects(finding: &Finding) -> Vec<(Option<Cause>, &str)> {
    match finding.symbols.as_slice() {
        [] => vec![(Some(finding.cause), finding.library.as_deref().unwrap_or_default())],
        symbols => {
            let cause = (finding.cause == Cause::DuplicateSymbol).then_some(finding.cause);
            symbols.iter().map(|symbol| (cause, symbol.name.as_str())).collect()
        }
    }
}

/// Replaces each finding's proposals with the one that was found to work.
pub fn verify<'a>(
    linking: &Linking<'_, 'a>,
    command: &Command,
    attempt: &Attempt<'a>,
    findings: &mut [Finding],
    choice: Choice,
) {
    let search = Search { linking, own: attempt.link.plan.linker, peers: attempt.peers() };
    let known: HashSet<_> = findings.iter().map(subjects).collect();
    let mut best = None;
    for strategy in 0..STRATEGIES {
        let Some(repair) = search.follow(command, findings, strategy) else { continue };
        // Other proposals cannot mend what has none.
        let is_final = repair.works_with == search.peers
            || (repair.works_with.is_empty()
                && repair.left.iter().all(|finding| {
                    proposal(finding, 0).is_none() && known.contains(&subjects(finding))
                }));
        best = better(best, repair);
        if is_final {
            break;
        }
    }
    let Some(repair) = best else { return };
    let before: HashSet<_> = findings.iter().flat_map(subjects).collect();
    let after: HashSet<_> = repair.left.iter().flat_map(subjects).collect();
    let counted = repair.left.iter().filter(|finding| finding.severity != Severity::Note);
    let adds_none = counted.flat_map(subjects).all(|subject| before.contains(&subject));
    let works = if choice == Choice::All {
        repair.works_with == search.peers
    } else {
        !repair.works_with.is_empty()
    };
    let cured = findings
        .iter()
        .map(|finding| !subjects(finding).iter().any(|s| after.contains(s)))
        .collect_vec();
    let proposed = findings.iter().filter_map(|finding| proposal(finding, repair.strategy)).count();
    let words = repair.command.spelled();
    let mut copies = std::iter::repeat_n(&words, MAX_REPEATED.div_ceil(words.len()));
    for (finding, is_cured) in findings.iter_mut().zip(cured) {
        let Some(mut fix) = proposal(finding, repair.strategy).cloned() else { continue };
        finding.fixes.retain(|fix| fix.edits.is_empty());
        if is_cured {
            fix.verified = works && adds_none;
            fix.command = copies.next().cloned();
            fix.outcome = Some(outcome(&repair, &search, attempt, proposed));
        } else {
            fix.outcome = Some("This alone was tried, and is not enough.".into());
        }
        let place = if fix.verified || finding.fixes.is_empty() { 0 } else { 1 };
        finding.fixes.insert(place, fix);
    }
}

fn outcome(repair: &Repair, search: &Search, attempt: &Attempt, proposed: usize) -> String {
    let names = repair.works_with.iter().map(Linker::to_string).collect_vec();
    let is_whole = attempt.link.output.kind != Kind::Object
        && repair.left.iter().all(|finding| finding.severity == Severity::Note);
    let verb = if is_whole { "links and loads" } else { "links" };
    let mut outcome = match names.len() {
        0 => format!(
            "This removes these failures, but not this one: {}",
            repair.left.first().map_or("the link", |f| &f.summary)
        ),
        4 if search.peers.len() == 4 => format!("{verb} with all four linkers"),
        _ => format!("{verb} with {}", list(&names)),
    };
    if proposed > 1 {
        outcome += ". The command has the other findings' fixes too";
    }
    if !repair.further.is_empty() {
        outcome += &format!(
            ". To get that far, the command also needed: {}",
            repair.further.iter().unique().join("; ")
        );
    }
    outcome
}
