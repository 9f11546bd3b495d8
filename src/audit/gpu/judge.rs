//! The findings of `--require-arch`.

use super::{Card, Fit, GpuFile};
use crate::model::{
    Binary, Cause, Evidence, Finding, Fix, Severity, Stage, agree, count, file_name, list, number,
    text,
};
use crate::read::fatbin::Fatbin;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::Path;

/// One finding for each way of falling short, over all the files. Cards on which the same fat
/// binaries fall short share one.
pub fn judge(files: &[GpuFile], cards: &[Card]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for fit in [Fit::Nothing, Fit::OtherCards, Fit::Jit] {
        let mut alike: Vec<(Vec<Shortfall>, Vec<Card>)> = Vec::new();
        for &card in cards.iter().sorted().dedup() {
            let short =
                files.iter().filter_map(|file| Shortfall::of(file, card, fit)).collect_vec();
            match alike.iter_mut().find(|(known, _)| *known == short) {
                Some((_, cards)) => cards.push(card),
                None if short.is_empty() => {}
                None => alike.push((short, vec![card])),
            }
        }
        findings.extend(alike.iter().map(|(short, cards)| finding(short, cards, fit)));
    }
    findings
}

/// The fat binaries of one file that fare alike.
struct Shortfall<'f> {
    file: &'f GpuFile,
    /// The names of the binaries that hold them, by the targets that they have.
    by_targets: BTreeMap<String, Vec<&'f str>>,
}

impl PartialEq for Shortfall<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.file.path == other.file.path && self.by_targets == other.by_targets
    }
}

impl<'f> Shortfall<'f> {
    fn of(file: &'f GpuFile, card: Card, fit: Fit) -> Option<Self> {
        let mut by_targets = BTreeMap::<_, Vec<_>>::new();
        for (holder, fatbin) in file.judged().filter(|(_, fatbin)| card.fit(fatbin) == fit) {
            by_targets.entry(targets(fatbin)).or_default().push(holder.as_str());
        }
        (!by_targets.is_empty()).then_some(Self { file, by_targets })
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.by_targets.iter().map(|(targets, holders)| {
            let names: Vec<_> = holders.iter().dedup().collect();
            format!("{} in {}: {targets}", number(holders.len()), list(&names))
        })
    }
}

fn targets(fatbin: &Fatbin) -> String {
    fatbin.targets.iter().sorted().dedup().join(" ")
}

fn finding(short: &[Shortfall], cards: &[Card], fit: Fit) -> Finding {
    let n: usize = short.iter().flat_map(|s| s.by_targets.values()).map(Vec::len).sum();
    let total: usize = short.iter().map(|s| s.file.judged().count()).sum();
    let names: Vec<_> = short.iter().map(|s| file_name(&s.file.path)).collect();
    let share = match n {
        _ if n < total => format!("{} of {}", number(n), count(total, "fat binary")),
        1 => "the fat binary".into(),
        _ => format!("all {}", count(n, "fat binary")),
    };
    let mut finding = explain(&format!("{share} in {}", list(&names)), n, cards, fit);
    let items = short.iter().flat_map(Shortfall::lines).collect();
    finding.evidence.push(Evidence::List { title: "built for".into(), items });
    finding.files = short.iter().map(|s| s.file.path.display().to_string()).collect();
    let built_for = short.iter().flat_map(|s| s.by_targets.keys()).sorted().dedup();
    finding.facts = built_for
        .cartesian_product(cards)
        .map(|(targets, card)| format!("{card} from {targets}"))
        .collect();
    if fit == Fit::Nothing && short.iter().any(|s| may_relink(s.file, cards[0])) {
        finding.why.push(
            "The file also keeps relocatable PTX, from which the driver may redo the device link \
             at each start. That is slow, and is not counted on."
                .into(),
        );
    }
    finding
}

fn may_relink(file: &GpuFile, card: Card) -> bool {
    let mut kept = file.fatbins.iter().filter(|(_, f)| f.relocatable && !f.blank).peekable();
    file.linked && kept.peek().is_some() && kept.all(|(_, f)| card.fit(f) >= Fit::Jit)
}

fn explain(subject: &str, n: usize, cards: &[Card], fit: Fit) -> Finding {
    let new = |severity, summary| Finding::new(Cause::GpuArch, severity, Stage::Policy, summary);
    let names = cards.iter().map(Card::to_string).collect_vec();
    let card = names.join(if fit == Fit::Jit { " and " } else { " or " });
    match fit {
        Fit::Nothing => {
            let has = agree(n, "has", "have");
            new(Severity::Error, format!("{subject} {has} nothing that runs on {card}"))
                .why(
                    "A cubin runs only on its own major version, at its minor or later; PTX on its \
                     version or any later one. These kernels will fail with \"no kernel image is \
                     available\".",
                )
                .fix(rebuild(cards))
        }
        Fit::OtherCards => {
            let is = agree(n, "is", "are");
            new(Severity::Warning, format!("{subject} {is} only for other cards than {card}")).why(
                "Code for an `a` target runs on exactly that card. This is sound if the host code \
                 checks the card and has another kernel to use.",
            )
        }
        Fit::Jit | Fit::Native => {
            let runs = agree(n, "runs", "run");
            new(Severity::Note, format!("{subject} {runs} on {card} only through PTX"))
                .why(
                    "The driver compiles PTX at first use, which takes time and needs a driver at \
                     least as new as the toolkit that wrote it.",
                )
                .fix(rebuild(cards))
        }
    }
}

fn rebuild(cards: &[Card]) -> Fix {
    let numbers = cards.iter().map(|card| card.0).join(";");
    let capabilities = cards.iter().map(|card| card.capability()).join(";");
    let flag = |Card(sm): &Card| format!("-gencode arch=compute_{sm},code=sm_{sm}");
    Fix::advice(format!(
        "add {numbers} to CMAKE_CUDA_ARCHITECTURES or {capabilities} to TORCH_CUDA_ARCH_LIST, or give nvcc"
    ))
    .paste([cards.iter().map(flag).join(" ")])
}

/// The finding for an input that must have GPU code and has none.
pub fn absent(input: Option<&Path>, binaries: &[Binary], cards: &[Card]) -> Finding {
    let only_file = binaries.iter().map(|binary| &*binary.path).all_equal_value().ok();
    let input = input.or(only_file);
    let name = input.map_or("the audited set".into(), Path::to_string_lossy);
    let cards: Vec<_> = cards.iter().unique().map(Card::to_string).collect();
    let summary =
        format!("{name} has no GPU code at all, so nothing runs on {}", cards.join(" or "));
    let mut finding = Finding::new(Cause::GpuArch, Severity::Error, Stage::Policy, summary);
    let needed = binaries.iter().flat_map(|binary| &binary.dynamic.needed).map(|n| text(n.name));
    let runtime = needed.into_iter().find(|name| name.to_ascii_lowercase().contains("cudart"));
    finding.why.extend(runtime.map(|name| {
        format!("It links to {name}, but the CUDA runtime holds none of your kernels.")
    }));
    // A folder's name changes from build to build, so only a file is named.
    finding.files.extend(only_file.map(|path| path.display().to_string()));
    finding.facts = vec!["no GPU code".into()];
    finding.why("There is no fat binary with a kernel in it.").fix(Fix::advice(
        "check that the build found CUDA and compiled the .cu files, and that their objects \
         reached the link: a linker leaves out archive members that nothing refers to",
    ))
}

/// The finding for a file that fares worse than its old release did on some card.
pub fn lost(old: &GpuFile, new: &GpuFile) -> Option<Finding> {
    let (before, after) = (old.targets(), new.targets());
    let gone = before.iter().filter(|target| !after.contains(target)).collect_vec();
    // A card later than any target runs only PTX, as those not yet made will.
    let future = Card(u32::MAX);
    let cards = before.iter().map(|target| Card(target.sm)).sorted().dedup().chain([future]);
    let worse = cards.filter(|&card| new.fit(card) < old.fit(card));
    let (dropped, slower): (Vec<_>, Vec<_>) = worse.partition(|&c| new.fit(c) == Fit::Nothing);
    let spell = |cards: &[Card]| {
        let name = |&card| if card == future { "later cards".into() } else { format!("{card}") };
        cards.iter().map(name).collect_vec()
    };
    let (dropped, slower, name) = (spell(&dropped), spell(&slower), file_name(&new.path));
    let (severity, summary) = match (&dropped[..], &slower[..]) {
        _ if old.has_code() && !new.has_code() => (Severity::Error, "lost all its GPU code".into()),
        ([], []) if gone.is_empty() => return None,
        ([], []) => {
            (Severity::Note, format!("lost {}, but runs on the same cards", gone.iter().join(", ")))
        }
        ([], _) => (Severity::Note, format!("now runs on {} only through PTX", list(&slower))),
        _ => (Severity::Warning, format!("no longer runs on {}", list(&dropped))),
    };
    let mut finding =
        Finding::new(Cause::GpuArch, severity, Stage::Policy, format!("{name} {summary}"));
    finding.files = vec![new.path.display().to_string()];
    let facts = gone.iter().map(ToString::to_string).chain(dropped).chain(slower);
    finding.facts = facts.map(|what| format!("lost {what}")).unique().collect();
    let items = vec![
        format!("old: {}", before.iter().join(" ")),
        format!("new: {}", after.iter().join(" ")),
    ];
    finding.evidence.push(Evidence::List { title: "targets".into(), items });
    if gone.is_empty() {
        finding.why.push("Some of its fat binaries have fewer targets than the rest.".into());
    }
    Some(finding)
}
