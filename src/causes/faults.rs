//! The failures that still want a cause, and the making of a finding from some of them.

use super::kin::Kin;
use super::known::Library;
use super::nearby::link_flag;
use super::scene::Scene;
use crate::model::coff::Remark;
use crate::model::{
    Binary, Cause, Duplicate, Finding, FindingSymbol, Key, MissingLibrary, MissingVersion,
    ModuleIndex, Need, Resolution, Severity, Unreachable, Unresolved, agree, count, group, list,
    text,
};
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use std::hash::Hash;
use std::ops::Deref;
use std::path::Path;
use std::rc::Rc;

/// One failure, with the link or load that it happened in.
pub struct Fault<'s, 'a, T> {
    pub item: &'s T,
    pub resolution: &'s Resolution<'a>,
    /// The module that wanted something; none if the command line did.
    pub referrer: Option<&'s Binary<'a>>,
    pub severity: Severity,
}

impl<T> Clone for Fault<'_, '_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Fault<'_, '_, T> {}

impl<T> Deref for Fault<'_, '_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.item
    }
}

/// One module's reference to one name that nothing provides.
pub type Gap<'s, 'a> = Fault<'s, 'a, Unresolved<'a>>;
pub type Absence<'s, 'a> = Fault<'s, 'a, MissingLibrary>;

impl<'s, 'a> Gap<'s, 'a> {
    pub fn name(&self) -> &'a [u8] {
        self.symbol.name
    }

    /// Tells this gap from every other, of the same name or not.
    pub fn identity(&self) -> usize {
        std::ptr::from_ref(self.item).addr()
    }

    pub fn key(&self) -> Key<'a> {
        Key::new(self.name())
    }

    pub fn binary(&self) -> &'s Binary<'a> {
        self.resolution.binary(self.by)
    }

    pub fn version(&self) -> Option<&'a [u8]> {
        self.binary().version_of(&self.symbol).map(|version| version.name)
    }

    /// The absent libraries that might hold this name, so that its absence proves little.
    pub fn suspects(&self) -> impl Iterator<Item = &'s MissingLibrary> {
        let (by, binary, name) = (self.by, self.binary(), self.name());
        // A reference that is bound to a library, or versioned, says which library it is for.
        let is_open = self.symbol.library.is_none() && self.version().is_none();
        let is_versioned =
            move |name: &str| binary.needed_versions().any(|v| v.0 == name.as_bytes());
        self.resolution.missing_libraries.iter().filter(move |missing| {
            is_open
                && missing.by.is_none_or(|asker| asker == by)
                && !is_versioned(&missing.name)
                && !Library::rules_out(&link_flag(Path::new(&missing.name)), name)
        })
    }
}

#[derive(Default)]
pub struct Faults<'s, 'a> {
    pub gaps: Vec<Gap<'s, 'a>>,
    pub absences: Vec<Absence<'s, 'a>>,
    pub versions: Vec<Fault<'s, 'a, MissingVersion<'a>>>,
    pub unreachable: Vec<Fault<'s, 'a, Unreachable>>,
    pub duplicates: Vec<Fault<'s, 'a, Duplicate<'a>>>,
    pub remarks: Vec<Fault<'s, 'a, Remark<'a>>>,
    /// Gaps that an absent library accounts for, by the library's name.
    pub(super) lost: HashMap<&'s str, Vec<Gap<'s, 'a>>>,
    kin: Option<Rc<Kin<'s, 'a>>>,
}

impl<'s, 'a> Faults<'s, 'a> {
    /// Adds a resolution's failures. `weigh` says how much those of a module matter, if at all.
    pub fn add(
        &mut self,
        resolution: &'s Resolution<'a>,
        weigh: impl Fn(Option<ModuleIndex>) -> Option<Severity>,
    ) {
        fn faults<'s, 'a, T>(
            resolution: &'s Resolution<'a>,
            items: &'s [T],
            weigh: &impl Fn(Option<ModuleIndex>) -> Option<Severity>,
            describe: impl Fn(&T) -> (Option<ModuleIndex>, bool),
        ) -> Vec<Fault<'s, 'a, T>> {
            let fault = |item| {
                let (by, is_fatal) = describe(item);
                let at_most = if is_fatal { Severity::Error } else { Severity::Warning };
                let referrer = by.map(|by| resolution.binary(by));
                Some(Fault { item, resolution, referrer, severity: weigh(by)?.max(at_most) })
            };
            items.iter().filter_map(fault).collect()
        }
        let r = resolution;
        self.gaps
            .extend(faults(r, &r.unresolved, &weigh, |gap| (Some(gap.by), !r.is_deferred(gap))));
        self.absences
            .extend(faults(r, &r.missing_libraries, &weigh, |m| (m.by, m.need == Need::Required)));
        self.versions.extend(faults(r, &r.missing_versions, &weigh, |m| (Some(m.by), m.fatal)));
        self.unreachable.extend(faults(r, &r.unreachable, &weigh, |u| (Some(u.by), true)));
        self.duplicates.extend(faults(r, &r.duplicates, &weigh, |d| (Some(d.second), true)));
        self.remarks.extend(faults(r, &r.remarks, &weigh, |m| (m.by, m.fatal)));
    }

    /// The definitions that resemble what is missing. They are sought once, for the gaps that are
    /// left when a rule first asks.
    pub fn kin(&mut self, scene: &Scene<'s, 'a>) -> Rc<Kin<'s, 'a>> {
        self.kin.get_or_insert_with(|| Rc::new(Kin::new(scene, &self.gaps))).clone()
    }

    /// Keeps one of each fault that several roots ran into: the gravest, then the first.
    pub fn deduplicate(&mut self) {
        fn keep<T, K: Hash + Eq>(faults: &mut Vec<Fault<T>>, key: impl Fn(&T) -> K) {
            faults.sort_by_key(|fault| fault.severity);
            let mut seen = foldhash::HashSet::default();
            faults.retain(|fault| seen.insert((fault.referrer.map(Binary::id), key(fault))));
        }
        keep(&mut self.gaps, |gap| (gap.symbol.name, gap.symbol.version.index, gap.symbol.library));
        keep(&mut self.absences, |missing| missing.name.clone());
        keep(&mut self.versions, |missing| missing.version);
        keep(&mut self.unreachable, |library| library.name.clone());
        keep(&mut self.remarks, |remark| remark.kind.clone());
    }
}

/// Takes out the faults that `key` accepts, in groups that share a key, a severity and a stage.
/// Groups keep the order in which their first faults came.
pub fn claim<'s, 'a, T, K: Hash + Eq + Clone>(
    faults: &mut Vec<Fault<'s, 'a, T>>,
    mut key: impl FnMut(&Fault<'s, 'a, T>) -> Option<K>,
) -> Vec<(K, Vec<Fault<'s, 'a, T>>)> {
    let mut claimed = Vec::new();
    faults.retain(|fault| {
        let Some(key) = key(fault) else { return true };
        claimed.push(((key, fault.severity, fault.resolution.stage), *fault));
        false
    });
    group(claimed).into_iter().map(|((key, ..), faults)| (key, faults)).collect()
}

/// A finding about faults from one [`claim`]ed group.
pub fn finding<T>(cause: Cause, faults: &[Fault<T>], summary: String) -> Finding {
    let mut finding = Finding::new(cause, faults[0].severity, faults[0].resolution.stage, summary);
    let paths = faults.iter().filter_map(|fault| Some(&fault.referrer?.path)).unique();
    finding.files = paths.map(|path| path.display().to_string()).collect();
    finding
}

/// The same, listing the gaps' symbols.
pub fn gap_finding(cause: Cause, gaps: &[Gap], summary: String) -> Finding {
    Finding { symbols: symbols(gaps), ..finding(cause, gaps, summary) }
}

/// One entry a name, in order of demangled name.
pub fn symbols(gaps: &[Gap]) -> Vec<FindingSymbol> {
    let by_name = gaps.iter().into_group_map_by(|gap| gap.name());
    let symbol = |(name, gaps): (&[u8], Vec<&Gap>)| FindingSymbol {
        referenced_by: gaps.iter().map(|gap| gap.binary().label()).unique().collect(),
        version: gaps[0].version().map(|version| text(version).into_owned()),
        ..FindingSymbol::of(name)
    };
    let mut symbols: Vec<_> = by_name.into_par_iter().map(symbol).collect();
    symbols.sort_unstable_by(|a, b| (&a.demangled, &a.name).cmp(&(&b.demangled, &b.name)));
    symbols
}

/// The files that the faults come from, by name, with archives in place of their members.
pub fn referrers<T>(faults: &[Fault<T>]) -> Vec<String> {
    let paths = faults.iter().map(|fault| fault.referrer.map(|binary| &binary.path)).unique();
    let names =
        paths.map(|path| path.map_or("the link".into(), |path| crate::model::file_name(path)));
    names.unique().collect()
}

/// `liba.so needs`, `liba.so and libb.so need`
pub fn who_needs<T>(faults: &[Fault<T>]) -> String {
    let referrers = referrers(faults);
    format!("{} {}", list(&referrers), agree(referrers.len(), "needs", "need"))
}

/// `46 symbols`
pub fn symbol_count(gaps: &[Gap]) -> String {
    count(gaps.iter().map(Gap::name).unique().count(), "symbol")
}
