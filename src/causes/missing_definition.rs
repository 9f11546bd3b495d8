//! `missing-definition`: the class or namespace is being built here, and this member is not.

use super::family::{Family, Lack, is_loose, lacks};
use super::faults::{Faults, Gap, claim, gap_finding, symbol_count, who_needs};
use super::kin::{Kin, outline};
use super::near::near_spellings;
use super::scene::Scene;
use super::twins::commonest_first;
use crate::model::{Binary, Cause, Finding, Fix, file_name, list};
use crate::names::{Name, Special, readable};
use foldhash::HashMap;
use itertools::Itertools;
use std::path::Path;

/// With more of a namespace missing than this, and none of it defined, a library is absent.
const MAX_UNPROVED: usize = 3;

/// What `Q_OBJECT` declares and moc defines.
const MOC: &[&str] = &["staticMetaObject", "metaObject", "qt_metacall", "qt_metacast"];

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Member {
    Moc,
    Vtable,
    Destructor,
    Function,
    Variable,
}

impl Member {
    fn of(name: Option<&Name>) -> Self {
        let Some(name) = name else { return Self::Function };
        match name.special {
            Some(special) if special.is_of_class() => Self::Vtable,
            Some(Special::TlsInit | Special::TlsWrapper) => Self::Variable,
            _ if MOC.contains(&name.leaf().name.as_str()) => Self::Moc,
            _ if name.leaf().name.starts_with('~') => Self::Destructor,
            _ if name.parameters.is_none() => Self::Variable,
            _ => Self::Function,
        }
    }

    fn advice(self, name: &str) -> String {
        match self {
            Self::Moc => {
                "run moc on the header with Q_OBJECT and compile its output; in CMake, set \
                          AUTOMOC and list the header among the sources"
                    .to_owned()
            }
            Self::Vtable => format!(
                "define the first virtual function of {name} that is neither inline nor pure: the \
                 vtable and typeinfo are emitted with it. In a Qt class, run moc."
            ),
            Self::Destructor => {
                format!("define {name}, which needs a body even if it is pure virtual")
            }
            Self::Function => format!("define {name}, or add the source that does to the build"),
            Self::Variable => format!(
                "define {name} in one source file, or declare it inline: a static member's \
                 declaration in its class is no definition"
            ),
        }
    }
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let is_open =
        |gap: &&Gap| gap.suspects().next().is_none() && super::at_hand::bound_to(gap).is_none();
    let gaps = faults.gaps.iter().filter(is_open).copied().collect_vec();
    let root = |gap: &Gap<'s, 'a>| outline(gap.name(), gap.binary()).root;
    let missing_in = gaps.iter().unique_by(|gap| gap.name()).counts_by(root);
    let mut homes = HashMap::default();
    for lack in lacks(&kin.at_hand, &gaps) {
        let is_few =
            missing_in.get(root(&lack.gaps[0])).is_none_or(|&missing| missing <= MAX_UNPROVED);
        if let Some(home) = home(&kin, &lack, is_few) {
            homes.extend(lack.gaps.iter().map(|gap| (gap.identity(), home)));
        }
    }
    let groups = claim(&mut faults.gaps, |gap| homes.get(&gap.identity()).map(|_| ()));
    let describe = |((), gaps): ((), Vec<Gap<'s, 'a>>)| {
        let homes = gaps.iter().filter_map(|gap| homes[&gap.identity()]);
        describe(&kin, &gaps, &commonest_first(homes.map(|home| file_name(&home.path))))
    };
    groups.into_iter().map(describe).collect()
}

/// Whether the family is being built here; and if so, the file that shows it, if one does.
fn home<'s, 'a>(kin: &Kin, lack: &Lack<'s, 'a>, is_few: bool) -> Option<Option<&'s Binary<'a>>> {
    let gap = &lack.gaps[0];
    let is_own = |binary: &Binary| binary.path == gap.binary().path;
    match (lack.family, lack.holder.as_ref().map(|holder| holder.binary)) {
        (Family::Prefix(_), home) => home
            .filter(|home| is_own(home) && !is_loose(home) && lack.family.gives_name_to(&home.path))
            .map(Some),
        (Family::Scope { .. }, Some(home)) => {
            // A library that lacks the name too was built without it.
            let lacks_it = || home.imports.iter().any(|symbol| symbol.name == gap.name());
            let is_here =
                is_loose(home) || is_own(home) || (home.member.is_some() && lack.is_class());
            (is_here || lacks_it()).then_some(Some(home))
        }
        (_, home) if home.is_none_or(|home| is_loose(home) || is_own(home)) => {
            let is_vtable = |gap| Member::of(kin.name(gap)) == Member::Vtable;
            (is_few && (lack.has_inline || lack.gaps.iter().any(is_vtable))).then_some(None)
        }
        _ => None,
    }
}

fn describe<'s, 'a>(kin: &Kin<'s, 'a>, gaps: &[Gap<'s, 'a>], homes: &[String]) -> Finding {
    let shown = |gap: &Gap| {
        let raw = || crate::model::text(gap.name()).into_owned();
        kin.name(gap).map_or_else(raw, |name| readable(&name.qualified()))
    };
    let scope = |gap: &Gap| kin.name(gap).map(Name::plain_scope);
    let scopes = commonest_first(gaps.iter().filter_map(scope).filter(|scope| !scope.is_empty()));
    let of = if scopes.is_empty() { String::new() } else { format!(" of {}", list(&scopes)) };
    let summary =
        format!("{} {}{of}, declared but never defined", who_needs(gaps), symbol_count(gaps));
    let mut finding = gap_finding(Cause::MissingDefinition, gaps, summary);
    match homes {
        [] => finding.likely = true,
        _ => finding
            .why
            .push(format!("The rest is defined in {}, so this belongs there too.", list(homes))),
    }
    finding.evidence.extend(near_spellings(&kin.at_hand, gaps));
    let members = gaps.iter().into_group_map_by(|gap| Member::of(kin.name(gap)));
    for (member, gaps) in members.into_iter().sorted_by_key(|(member, _)| *member) {
        let names = gaps.into_iter().map(shown).sorted().dedup().collect_vec();
        finding.fixes.push(Fix::advice(member.advice(&list(&names))));
    }
    finding
}

/// For what would be `version-skew`, were the library not made by the same build as its users.
pub fn in_own_library(library: &Path, gaps: &[Gap]) -> Finding {
    let file = file_name(library);
    let summary = format!("{} {} that {file} should define", who_needs(gaps), symbol_count(gaps));
    gap_finding(Cause::MissingDefinition, gaps, summary)
        .why(format!("This build makes {file}, which has the rest of the family."))
        .fix(Fix::advice(format!(
            "add the source with the definition to the target that makes {file}, or write it"
        )))
}
