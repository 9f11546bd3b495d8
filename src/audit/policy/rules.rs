//! The rules that add findings: on exports, runtime versions and GPU targets.

use super::ceiling;
use super::exports;
use super::files::FileGlob;
use super::scope::{Scope, Subject};
use crate::audit::gpu::{self, Card};
use crate::catalog::Catalog;
use crate::knowledge::RuntimeVersion;
use crate::model::{Binary, Reason, Results};
use crate::names::Pattern;
use foldhash::HashSet;
use itertools::Itertools;
use std::path::Path;

#[derive(Clone, Default)]
pub struct Rules {
    pub require: Vec<Pattern>,
    pub forbid: Vec<Pattern>,
    pub cards: Vec<Card>,
    pub ceilings: Vec<RuntimeVersion>,
}

/// Rules that each file which matches a glob must meet on its own.
pub struct FileRules {
    pub file: FileGlob,
    pub rules: Rules,
    /// The config file and the line.
    pub origin: String,
}

impl Rules {
    /// What must be there can be judged only on the whole; what must not, on any part.
    pub(super) fn within(&self, scope: Scope) -> Self {
        let all = self.clone();
        match scope {
            Scope::Release => all,
            Scope::Build => Self { cards: Vec::new(), ..all },
            Scope::Part => Self { forbid: all.forbid, ceilings: all.ceilings, ..Self::default() },
            Scope::Gpu => Self { cards: all.cards, ..Self::default() },
            Scope::Diff => Self::default(),
        }
    }

    fn is_empty(&self) -> bool {
        self.require.len() + self.forbid.len() + self.cards.len() + self.ceilings.len() == 0
    }
}

impl FileRules {
    pub(super) fn within(&self, scope: Scope) -> Option<Self> {
        let rules = self.rules.within(scope);
        (!rules.is_empty()).then(|| Self {
            file: self.file.clone(),
            rules,
            origin: self.origin.clone(),
        })
    }

    fn binds(&self, binary: &Binary) -> bool {
        self.file.matches(&binary.path.to_string_lossy())
    }

    fn enforce(&self, catalog: &Catalog, scope: Scope, binaries: &[Binary], report: &mut Results) {
        let files = binaries.chunk_by(|a, b| a.path == b.path);
        let files = files.filter(|members| self.binds(&members[0])).collect_vec();
        if files.is_empty() && matches!(scope, Scope::Release | Scope::Build) {
            let why = format!("the rule for '{}' matches no audited file", self.file);
            report.holes.push(Reason::Usage(why).about(&self.origin));
        }
        for members in files {
            let path = &members[0].path;
            for mut diagnosis in exports::judge(&self.rules.require, &self.rules.forbid, members) {
                diagnosis.files = vec![path.display().to_string()];
                report.diagnoses.push(diagnosis);
            }
            judge_gpu(catalog, &self.rules.cards, members, &[(path, members)], report);
        }
    }
}

pub(super) fn enforce(
    rules: &Rules,
    file_rules: &[FileRules],
    scope: Scope,
    audited: &Subject,
    report: &mut Results,
) {
    let binaries = audited.binaries;
    // Then nothing could be read or linked, and the report says why.
    if binaries.is_empty() && (report.has_errors() || !report.holes.is_empty()) {
        return;
    }
    report.diagnoses.extend(exports::judge(&rules.require, &rules.forbid, binaries));
    judge_gpu(audited.catalog, &rules.cards, binaries, audited.gpu_inputs, report);
    for rule in file_rules {
        rule.enforce(audited.catalog, scope, binaries, report);
    }
    if !matches!(scope, Scope::Gpu | Scope::Diff) {
        let bound = binaries.iter().map(|binary| {
            let own = file_rules.iter().filter(|rule| rule.binds(binary));
            let stated = own.flat_map(|rule| &rule.rules.ceilings).chain(&rules.ceilings);
            (binary, ceiling::ceilings(binary, stated))
        });
        let bound = bound.filter(|(_, ceilings)| !ceilings.is_empty()).collect_vec();
        report.diagnoses.extend(ceiling::judge(&bound, audited));
        let stated = file_rules.iter().flat_map(|rule| &rule.rules.ceilings).chain(&rules.ceilings);
        report
            .diagnoses
            .extend(stated.unique().filter_map(|version| ceiling::misspelt(version, binaries)));
    }
}

fn judge_gpu(
    catalog: &Catalog,
    cards: &[Card],
    all: &[Binary],
    inputs: &[(&Path, &[Binary])],
    report: &mut Results,
) {
    if cards.is_empty() {
        return;
    }
    let mut holes = Vec::new();
    let files = gpu::survey(catalog, all, &mut holes);
    report.diagnoses.extend(gpu::judge(&files, cards));
    let paths: HashSet<_> = files.iter().filter(|f| f.has_code()).map(|file| &file.path).collect();
    // By module, since two inputs can reach one file by different paths.
    let with_code: HashSet<_> =
        all.iter().filter(|b| paths.contains(&b.path)).map(Binary::id).collect();
    // What could not be read may be the GPU code.
    let subjects: HashSet<_> = holes.iter().map(|hole| &hole.subject).collect();
    let unread = |binary: &Binary| subjects.contains(&binary.label());
    let lacks =
        |binaries: &[Binary]| !binaries.iter().any(|b| with_code.contains(&b.id()) || unread(b));
    if inputs.is_empty() && report.holes.is_empty() && lacks(all) {
        report.diagnoses.push(gpu::absent(None, all, cards));
    }
    let lacking = inputs.iter().filter(|(_, binaries)| !binaries.is_empty() && lacks(binaries));
    report
        .diagnoses
        .extend(lacking.map(|(path, binaries)| gpu::absent(Some(path), binaries, cards)));
    report.holes.append(&mut holes);
}
