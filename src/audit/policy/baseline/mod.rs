//! The findings that a project had when it began to gate. Every later release must read each
//! version of this file that has been released.

use super::Scope;
use super::claim::{About, Claim, claims, library_name, sift};
use super::files::stable_name;
use super::setting::read_text;
use crate::model::{Cause, FindingSymbol, Reason, Report, Result, Severity};
use crate::names::readable;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

const VERSION: u64 = 1;
const MARKER: &str = "\"symaudit_baseline\"";
const MAX_MIB: u64 = 256;
/// Characters of a demangled name, which is there only for the reviewer.
const MAX_SHOWN: usize = 200;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    symaudit_baseline: u64,
    findings: Vec<Entry>,
}

/// What one finding says about one file. Two files of one name have an entry each.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    file: String,
    cause: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    library: Option<String>,
    severity: Severity,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    details: BTreeSet<String>,
    /// Each raw name, with the name as source code spells it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    symbols: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Versioned {
    symaudit_baseline: Option<u64>,
}

/// A claim, as it reads on any machine.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    file: String,
    /// The cause and the library; `None` for a symbol that nothing provides.
    diagnosis: Option<(Cause, Option<String>)>,
    item: Item,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Item {
    Library,
    Symbol(String),
    Detail(String),
}

impl Key {
    fn new(file: String, cause: Cause, library: Option<String>, item: Item) -> Self {
        let open = matches!(item, Item::Symbol(_)) && is_diagnosis(cause);
        Self { file, diagnosis: (!open).then_some((cause, library)), item }
    }
}

/// Whether `cause` is one of the explanations of a symbol that nothing provides. Which of them
/// fits depends on what else lies on the machine, so a change among them is not news.
fn is_diagnosis(cause: Cause) -> bool {
    use Cause::*;
    matches!(
        cause,
        MissingSymbol
            | LibraryNotLinked
            | ShadowedLibrary
            | NotExported
            | CxxAbi
            | SignatureMismatch
            | MissingInstantiation
            | ExternC
            | RenamedSymbol
            | ManglingMismatch
            | NoRtti
            | VersionSkew
            | NewerToolchain
            | MissingDefinition
    )
}

fn versioned(symbol: &FindingSymbol) -> String {
    match &symbol.version {
        Some(version) => format!("{}@{version}", symbol.name),
        None => symbol.name.clone(),
    }
}

/// Makes keys, working out each file's and library's stable name once.
#[derive(Default)]
struct Keys {
    files: HashMap<String, String>,
}

impl Keys {
    fn of(&mut self, claim: &Claim, library: &Option<String>) -> Key {
        let file = self.files.entry(claim.file.into()).or_insert_with(|| stable_name(claim.file));
        let item = match claim.about {
            About::Library => Item::Library,
            About::Symbol(symbol) => Item::Symbol(versioned(symbol)),
            About::Fact(fact) => Item::Detail(fact.to_owned()),
        };
        Key::new(file.clone(), claim.finding.cause, library.clone(), item)
    }
}

impl Entry {
    /// None for a cause that this release does not know.
    fn keys(&self) -> Vec<Key> {
        let Some(cause) = Cause::from_id(&self.cause) else { return Vec::new() };
        let symbols = self.symbols.keys().cloned().map(Item::Symbol);
        let details = self.details.iter().cloned().map(Item::Detail);
        let items = [Item::Library].into_iter().chain(symbols).chain(details);
        items.map(|item| Key::new(self.file.clone(), cause, self.library.clone(), item)).collect()
    }

    fn add(&mut self, about: About) {
        match about {
            About::Library => {}
            About::Fact(fact) => _ = self.details.insert(fact.to_owned()),
            About::Symbol(symbol) => {
                let shown = readable(&symbol.demangled).chars().take(MAX_SHOWN).collect();
                self.symbols.insert(versioned(symbol), shown);
            }
        }
    }
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path, MAX_MIB).map_err(|error| match error.reason {
            Reason::Absent => {
                Reason::Usage("no such file; --write-baseline makes one".into()).at(path)
            }
            _ => error,
        })?;
        Self::parse(&text).map_err(|why| Reason::Usage(why).at(path))
    }

    fn parse(text: &str) -> Result<Self, String> {
        if text.lines().any(|line| line.starts_with("<<<<<<<")) {
            return Err("has a merge conflict; resolve it, or use --write-baseline".into());
        }
        let invalid = |error| format!("is not a valid baseline: {error}");
        match serde_json::from_str::<Versioned>(text).map_err(invalid)?.symaudit_baseline {
            Some(VERSION) => serde_json::from_str(text).map_err(invalid),
            Some(other) => {
                Err(format!("is version {other}, and this symaudit reads {VERSION}; upgrade it"))
            }
            None => Err("is not a baseline; --write-baseline makes one".into()),
        }
    }

    /// Notes are left out, since they never fail an audit.
    fn of(report: &Report) -> Self {
        let mut entries = BTreeMap::new();
        for finding in report.findings.iter().filter(|f| f.severity != Severity::Note) {
            let library = library_name(finding);
            for claim in claims(finding) {
                let key = (claim.file, finding.cause, library.clone(), finding.severity);
                let entry = entries.entry(key).or_insert_with(|| Entry {
                    file: stable_name(claim.file),
                    cause: finding.cause.id().to_owned(),
                    library: library.clone(),
                    severity: finding.severity,
                    details: BTreeSet::new(),
                    symbols: BTreeMap::new(),
                });
                entry.add(claim.about);
            }
        }
        let mut findings: Vec<_> = entries.into_values().collect();
        findings.sort();
        Self { symaudit_baseline: VERSION, findings }
    }

    /// Writes the findings of `report` to `path`, whole or not at all.
    pub fn record(path: &Path, report: &Report) -> Result<Self> {
        let refuse = |why: String| Reason::Usage(format!("not written: {why}")).at(path);
        if !report.holes.is_empty() {
            return Err(refuse("the audit is incomplete".into()));
        }
        let replaceable = |old: String| old.trim().is_empty() || old.contains(MARKER);
        if path.exists() && !(path.is_file() && read_text(path, MAX_MIB).is_ok_and(replaceable)) {
            return Err(refuse("it exists, and is not a baseline".into()));
        }
        let baseline = Self::of(report);
        baseline.write(path).map_err(|error| refuse(error.kind().to_string()))?;
        Ok(baseline)
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        // Through a link, so that the link stays one.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all((serde_json::to_string_pretty(self)? + "\n").as_bytes())?;
        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&path).map(drop).map_err(|error| error.error)
    }

    /// Leaves in `report` only what is new, or graver than it was.
    pub fn apply(&self, scope: Scope, report: &mut Report) {
        let mut known = HashMap::<Key, Vec<Severity>>::default();
        for entry in &self.findings {
            entry
                .keys()
                .into_iter()
                .for_each(|key| known.entry(key).or_default().push(entry.severity));
        }
        let findings = std::mem::take(&mut report.findings);
        let mut keys = Keys::default();
        // Files of one name share their keys, and each needs an entry of its own.
        let mut holders = HashMap::<Key, HashSet<&str>>::default();
        for finding in findings.iter().filter(|f| f.severity != Severity::Note) {
            let library = library_name(finding);
            for claim in claims(finding) {
                holders.entry(keys.of(&claim, &library)).or_default().insert(claim.file);
            }
        }
        for finding in &findings {
            let library = library_name(finding);
            let rest = sift(finding, "new since the baseline", |claim| {
                let key = keys.of(claim, &library);
                let (Some(was), Some(now)) = (known.get(&key), holders.get(&key)) else {
                    return false;
                };
                let as_grave = was.iter().filter(|&&was| was <= finding.severity);
                as_grave.take(now.len()).count() == now.len()
            });
            report.suppressed.baselined += usize::from(rest.is_none());
            report.findings.extend(rest);
        }
        if report.holes.is_empty() {
            let judged = self.findings.iter().filter(|e| scope.covers(Cause::from_id(&e.cause)));
            let gone = |entry: &&Entry| !entry.keys().iter().any(|key| holders.contains_key(key));
            report.suppressed.fixed = judged.filter(gone).count();
        }
    }
}

#[cfg(test)]
mod tests;
