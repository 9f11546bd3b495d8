//! Tries the findings' fixes by resolving again, and carries on until one command works.

use super::attempt::Attempt;
use super::linking::Linking;
use crate::input::link::Command;
use crate::model::{Cause, Cure, Diagnosis, Kind, Proposal, Remedy, Severity, Trial};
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
    /// The edits beyond the first round's.
    further: Vec<Remedy>,
    /// The findings that are left under the audited linker.
    left: Vec<Diagnosis>,
    works_with: Vec<Linker>,
}

fn proposal(diagnosis: &Diagnosis, strategy: usize) -> Option<&Proposal> {
    diagnosis.proposals.iter().filter(|fix| !fix.edits.is_empty()).take(strategy + 1).last()
}

/// The command with one proposal of each finding applied, if any has one.
fn apply<'f>(
    command: &Command,
    diagnoses: &'f [Diagnosis],
    strategy: usize,
) -> Option<(Command, Vec<&'f Proposal>)> {
    let proposals = diagnoses.iter().filter_map(|diagnosis| proposal(diagnosis, strategy));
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
    fn follow(
        &self,
        command: &Command,
        diagnoses: &[Diagnosis],
        strategy: usize,
    ) -> Option<Repair> {
        let (mut command, _) = apply(command, diagnoses, strategy)?;
        let (mut best, mut further, mut seen) = (None::<Repair>, Vec::new(), HashSet::default());
        for _ in 0..ROUNDS {
            let attempt = |linker: &Linker| self.linking.attempt(&command, Some(*linker)).ok();
            let Some(own) = attempt(&self.own).filter(|own| own.link.resolution.holes.is_empty())
            else {
                break;
            };
            let left = self.linking.diagnoses(&own);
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
                .map(|other| self.linking.diagnoses(other));
            let next = [repair.left.clone()].into_iter().chain(failing).find_map(|diagnoses| {
                let (command, fixes) = apply(&command, &diagnoses, strategy)?;
                Some((command, fixes.iter().map(|fix| fix.remedy.clone()).collect_vec()))
            });
            best = better(best, repair);
            match next {
                Some((edited, remedies)) if seen.insert(edited.words.clone()) => {
                    command = edited;
                    further.extend(remedies);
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
fn subjects(diagnosis: &Diagnosis) -> Vec<(Option<Cause>, &str)> {
    match diagnosis.symbols.as_slice() {
        [] => vec![(Some(diagnosis.cause), diagnosis.library.as_deref().unwrap_or_default())],
        symbols => {
            let cause = (diagnosis.cause == Cause::DuplicateSymbol).then_some(diagnosis.cause);
            symbols.iter().map(|symbol| (cause, symbol.name.as_str())).collect()
        }
    }
}

/// Replaces each finding's proposals with the one that was found to work.
pub fn verify<'a>(
    linking: &Linking<'_, 'a>,
    command: &Command,
    attempt: &Attempt<'a>,
    diagnoses: &mut [Diagnosis],
    for_all_linkers: bool,
) {
    let search = Search { linking, own: attempt.link.plan.linker, peers: attempt.peers() };
    let known: HashSet<_> = diagnoses.iter().map(subjects).collect();
    let mut best = None;
    for strategy in 0..STRATEGIES {
        let Some(repair) = search.follow(command, diagnoses, strategy) else { continue };
        // Other proposals cannot mend what has none.
        let is_final = repair.works_with == search.peers
            || (repair.works_with.is_empty()
                && repair.left.iter().all(|diagnosis| {
                    proposal(diagnosis, 0).is_none() && known.contains(&subjects(diagnosis))
                }));
        best = better(best, repair);
        if is_final {
            break;
        }
    }
    let Some(repair) = best else { return };
    let before: HashSet<_> = diagnoses.iter().flat_map(subjects).collect();
    let after: HashSet<_> = repair.left.iter().flat_map(subjects).collect();
    let counted = repair.left.iter().filter(|diagnosis| diagnosis.severity != Severity::Note);
    let adds_none = counted.flat_map(subjects).all(|subject| before.contains(&subject));
    let works = if for_all_linkers {
        repair.works_with == search.peers
    } else {
        !repair.works_with.is_empty()
    };
    let cured = diagnoses
        .iter()
        .map(|diagnosis| !subjects(diagnosis).iter().any(|s| after.contains(s)))
        .collect_vec();
    let proposed =
        diagnoses.iter().filter_map(|diagnosis| proposal(diagnosis, repair.strategy)).count();
    let cure = Cure {
        verified: works && adds_none,
        loads: attempt.link.output.kind != Kind::Object
            && repair.left.iter().all(|left| left.severity == Severity::Note),
        linkers: repair.works_with.iter().map(Linker::to_string).collect(),
        left: repair.left.first().cloned().map(Into::into),
        is_shared: proposed > 1,
        further: repair.further.clone(),
    };
    let words = repair.command.spelled();
    let mut copies = std::iter::repeat_n(&words, MAX_REPEATED.div_ceil(words.len()));
    for (diagnosis, is_cured) in diagnoses.iter_mut().zip(cured) {
        let Some(mut fix) = proposal(diagnosis, repair.strategy).cloned() else { continue };
        diagnosis.proposals.retain(|fix| fix.edits.is_empty());
        fix.trial = Some(Trial::NotEnough);
        if is_cured {
            (fix.command, fix.trial) = (copies.next().cloned(), Some(Trial::Cured(cure.clone())));
        }
        diagnosis.proposals.insert(0, fix);
    }
}
