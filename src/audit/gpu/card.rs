//! CUDA's rules for which code runs on which card.

use crate::read::fatbin::{Code, Fatbin, Suffix, Target};
use std::fmt;
use std::str::FromStr;

/// A compute capability, times ten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Card(pub u32);

/// How a fat binary fares on a card, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fit {
    Nothing,
    /// Every image is for another card's `a` target, so the host code likely chooses by card.
    OtherCards,
    /// The driver must compile PTX first.
    Jit,
    Native,
}

impl Card {
    pub fn runs(self, target: Target) -> bool {
        let later = self.0 >= target.sm;
        let same_major = self.0 / 10 == target.sm / 10;
        match (target.suffix, target.code) {
            (Suffix::Arch, _) => self.0 == target.sm,
            // 10.1 is a family of its own, which CUDA 13 renamed to 11.0.
            (Suffix::Family, _) => later && same_major && (self.0 == 101) == (target.sm == 101),
            (Suffix::None, Code::Cubin) => later && same_major,
            (Suffix::None, Code::Ptx | Code::Lto) => later,
        }
    }

    pub fn fit(self, fatbin: &Fatbin) -> Fit {
        let has = |code| fatbin.targets.iter().any(|&t| t.code == code && self.runs(t));
        if has(Code::Cubin) || (fatbin.relocatable && has(Code::Lto)) {
            Fit::Native
        } else if has(Code::Ptx) {
            Fit::Jit
        } else if fatbin.targets.iter().all(|target| target.suffix == Suffix::Arch) {
            Fit::OtherCards
        } else {
            Fit::Nothing
        }
    }

    /// `9.0`
    pub fn capability(self) -> String {
        format!("{}.{}", self.0 / 10, self.0 % 10)
    }
}

impl FromStr for Card {
    type Err = String;

    /// Takes the spellings of nvcc (`sm_90`, `sm_90a`), CMake (`90`) and nvidia-smi (`9.0`).
    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase();
        let bare = ["sm_", "sm", "compute_"].iter().find_map(|start| lower.strip_prefix(start));
        let bare = bare.unwrap_or(&lower);
        let bare = bare.strip_suffix(['a', 'f']).unwrap_or(bare);
        let digits = match bare.split_once('.') {
            Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
            _ => bare.to_owned(),
        };
        let sm = digits.parse().ok().filter(|sm| (20..500).contains(sm));
        sm.map(Self).ok_or_else(|| format!("'{text}' is not a GPU target such as sm_90 or 9.0"))
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(name: &str) -> Target {
        let code = if name.starts_with("sm") { Code::Cubin } else { Code::Ptx };
        let suffix = match name.as_bytes().last() {
            Some(b'a') => Suffix::Arch,
            Some(b'f') => Suffix::Family,
            _ => Suffix::None,
        };
        Target { code, sm: name.parse::<Card>().unwrap().0, suffix }
    }

    #[test]
    fn code_runs_where_cuda_says() {
        for (card, runs, fails) in [
            (90, "sm_90 sm_90a compute_80 compute_90a", "sm_80 sm_89 sm_100 compute_100"),
            (86, "sm_80 sm_86 compute_75", "sm_89 sm_75 compute_89"),
            (100, "sm_100f compute_90", "sm_90a compute_90a sm_103f"),
            (103, "sm_100 sm_100f compute_100f", "sm_100a compute_100a sm_101f"),
            (120, "compute_100", "compute_100f sm_100f"),
        ] {
            assert!(runs.split(' ').all(|name| Card(card).runs(target(name))), "{card}");
            assert!(!fails.split(' ').any(|name| Card(card).runs(target(name))), "{card}");
        }
    }

    #[test]
    fn cards_are_read_in_every_usual_spelling() {
        for text in ["sm_90", "SM_90", "sm90", "90", "9.0", "9.0a", "sm_90a", " compute_90"] {
            assert_eq!(text.parse(), Ok(Card(90)), "{text}");
        }
        for text in ["", "9", "sm_", "hopper", "9.00", "sm_900", "gfx90a"] {
            assert!(text.parse::<Card>().is_err(), "{text}");
        }
    }
}
