//! The findings of `--require-arch`.

use super::{Card, Fit, GpuFile};
use crate::model::{
    Binary, Cause, Detail, Diagnosis, Problem, Severity, Stage, Wording, agree, count, list,
    number, text,
};
use crate::read::fatbin::{Fatbin, Target};
use itertools::Itertools;
use std::collections::BTreeMap;
use std::path::Path;

/// One finding for each way of falling short, over all the files. Cards on which the same fat
/// binaries fall short share one.
pub fn judge(files: &[GpuFile], cards: &[Card]) -> Vec<Diagnosis> {
    let mut diagnoses = Vec::new();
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
        diagnoses.extend(alike.iter().map(|(short, cards)| diagnosis(short, cards, fit)));
    }
    diagnoses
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

/// Some of the files' `total` fat binaries fare no better than `fit` on these cards.
struct Unfit {
    number: usize,
    total: usize,
    cards: Vec<Card>,
    fit: Fit,
    built_for: Vec<String>,
    may_relink: bool,
}

impl Problem for Unfit {
    fn cause(&self) -> Cause {
        Cause::GpuArch
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let &Self { number: n, total, ref cards, fit, .. } = self;
        let share = match n {
            _ if n < total => format!("{} of {}", number(n), count(total, "fat binary")),
            1 => "the fat binary".into(),
            _ => format!("all {}", count(n, "fat binary")),
        };
        let card = cards.iter().join(if fit == Fit::Jit { " and " } else { " or " });
        let (says, why) = match fit {
            Fit::Nothing => (
                format!("{} nothing that runs on {card}", agree(n, "has", "have")),
                "A cubin runs only on its own major version, at its minor or later; PTX on its \
                 version or any later one. These kernels will fail with \"no kernel image is \
                 available\".",
            ),
            Fit::OtherCards => (
                format!("{} only for other cards than {card}", agree(n, "is", "are")),
                "Code for an `a` target runs on exactly that card. This is sound if the host code \
                 checks the card and has another kernel to use.",
            ),
            Fit::Jit | Fit::Native => (
                format!("{} on {card} only through PTX", agree(n, "runs", "run")),
                "The driver compiles PTX at first use, which takes time and needs a driver at \
                 least as new as the toolkit that wrote it.",
            ),
        };
        let wording = Wording::new(format!("{share} in {} {says}", about.users()))
            .list("built for", &self.built_for)
            .why(why)
            .whys(self.may_relink.then_some(
                "The file also keeps relocatable PTX, from which the driver may redo the device \
                 link at each start. That is slow, and is not counted on.",
            ));
        let numbers = cards.iter().map(|card| card.0).join(";");
        let capabilities = cards.iter().map(|card| card.capability()).join(";");
        let flag = |Card(sm): &Card| format!("-gencode arch=compute_{sm},code=sm_{sm}");
        let flags = cards.iter().map(flag).join(" ");
        let advice = format!(
            "add {numbers} to CMAKE_CUDA_ARCHITECTURES or {capabilities} to TORCH_CUDA_ARCH_LIST, \
             or give nvcc"
        );
        if fit == Fit::OtherCards { wording } else { wording.advise_with(advice, [flags]) }
    }
}

fn diagnosis(short: &[Shortfall], cards: &[Card], fit: Fit) -> Diagnosis {
    let problem = Unfit {
        number: short.iter().flat_map(|s| s.by_targets.values()).map(Vec::len).sum(),
        total: short.iter().map(|s| s.file.judged().count()).sum(),
        cards: cards.to_vec(),
        fit,
        built_for: short.iter().flat_map(Shortfall::lines).collect(),
        may_relink: fit == Fit::Nothing && short.iter().any(|s| may_relink(s.file, cards[0])),
    };
    let severity = match fit {
        Fit::Nothing => Severity::Error,
        Fit::OtherCards => Severity::Warning,
        Fit::Jit | Fit::Native => Severity::Note,
    };
    let built_for =
        short.iter().flat_map(|s| s.by_targets.keys()).sorted().dedup().cartesian_product(cards);
    Diagnosis::new(problem, severity, Stage::Policy)
        .with_files(short.iter().map(|s| s.file.path.display()))
        .with_details(built_for.map(|(targets, card)| Detail::Card {
            card: card.to_string(),
            targets: targets.clone(),
        }))
}

fn may_relink(file: &GpuFile, card: Card) -> bool {
    let mut kept = file.fatbins.iter().filter(|(_, f)| f.relocatable && !f.blank).peekable();
    file.linked && kept.peek().is_some() && kept.all(|(_, f)| card.fit(f) >= Fit::Jit)
}

struct NoCode {
    input: Option<String>,
    cards: Vec<Card>,
    runtime: Option<String>,
}

impl Problem for NoCode {
    fn cause(&self) -> Cause {
        Cause::GpuArch
    }

    fn wording(&self, _: &Diagnosis) -> Wording {
        let name = self.input.as_deref().unwrap_or("the audited set");
        let cards = self.cards.iter().unique().join(" or ");
        Wording::new(format!("{name} has no GPU code at all, so nothing runs on {cards}"))
        .whys(self.runtime.iter().map(|name| {
            format!("It links to {name}, but the CUDA runtime holds none of your kernels.")
        }))
        .why("There is no fat binary with a kernel in it.")
        .advise(
            "check that the build found CUDA and compiled the .cu files, and that their objects \
             reached the link: a linker leaves out archive members that nothing refers to",
        )
    }
}

/// For an input that must have GPU code and has none.
pub fn absent(input: Option<&Path>, binaries: &[Binary], cards: &[Card]) -> Diagnosis {
    let only_file = binaries.iter().map(|binary| &*binary.path).all_equal_value().ok();
    let needed = binaries.iter().flat_map(|it| &it.dynamic.needed).map(|it| text(it.name));
    let runtime =
        needed.map(String::from).find(|name| name.to_ascii_lowercase().contains("cudart"));
    let input = input.or(only_file).map(|path| path.display().to_string());
    // A folder's name changes from build to build, so only a file is named.
    Diagnosis::new(NoCode { input, cards: cards.to_vec(), runtime }, Severity::Error, Stage::Policy)
        .with_files(only_file.map(Path::display))
        .with_details([Detail::NoGpuCode])
}

/// The targets before and after, those that went, and the cards that fare worse.
struct Lost {
    before: Vec<Target>,
    after: Vec<Target>,
    gone: Vec<String>,
    dropped: Vec<String>,
    slower: Vec<String>,
}

impl Problem for Lost {
    fn cause(&self) -> Cause {
        Cause::GpuArch
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let lost = match (&self.dropped[..], &self.slower[..]) {
            _ if self.after.is_empty() => "lost all its GPU code".into(),
            ([], []) => format!("lost {}, but runs on the same cards", self.gone.join(", ")),
            ([], slower) => format!("now runs on {} only through PTX", list(slower)),
            (dropped, _) => format!("no longer runs on {}", list(dropped)),
        };
        let (old, new) = (self.before.iter().join(" "), self.after.iter().join(" "));
        let uneven = "Some of its fat binaries have fewer targets than the rest.";
        Wording::new(format!("{} {lost}", about.users()))
            .list("targets", &[format!("old: {old}"), format!("new: {new}")])
            .whys(self.gone.is_empty().then_some(uneven))
    }
}

/// The finding for a file that fares worse than its old release did on some card.
pub fn lost(old: &GpuFile, new: &GpuFile) -> Option<Diagnosis> {
    let (before, after) = (old.targets(), new.targets());
    let gone =
        before.iter().filter(|target| !after.contains(target)).map(Target::to_string).collect_vec();
    // A card later than any target runs only PTX, as those not yet made will.
    let future = Card(u32::MAX);
    let cards = before.iter().map(|target| Card(target.sm)).sorted().dedup().chain([future]);
    let worse = cards.filter(|&card| new.fit(card) < old.fit(card));
    let (dropped, slower): (Vec<_>, Vec<_>) = worse.partition(|&c| new.fit(c) == Fit::Nothing);
    let spell = |cards: &[Card]| {
        let name = |&card| if card == future { "later cards".into() } else { format!("{card}") };
        cards.iter().map(name).collect_vec()
    };
    let (dropped, slower) = (spell(&dropped), spell(&slower));
    let severity = match dropped[..] {
        _ if old.has_code() && !new.has_code() => Severity::Error,
        [] => Severity::Note,
        _ => Severity::Warning,
    };
    let all = gone.iter().chain(&dropped).chain(&slower);
    let details = all.unique().cloned().map(Detail::LostTarget).collect_vec();
    let found =
        Diagnosis::new(Lost { before, after, gone, dropped, slower }, severity, Stage::Policy);
    (!details.is_empty()).then(|| found.with_files([new.path.display()]).with_details(details))
}
