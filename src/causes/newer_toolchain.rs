//! `newer-toolchain`: the runtime is here, but older than the one that the code was compiled for.

use super::at_hand::{AtHand, c_name};
use super::faults::{Faults, Gap, claim, gap_finding, referrers, symbol_count, who_needs};
use super::known::{Introduced, introduced_in};
use super::scene::Scene;
use crate::model::{Binary, Cause, Finding, Fix, Key, Kind, RuntimeVersion, file_name, list};
use foldhash::HashMap;
use itertools::Itertools;
use std::path::Path;
use std::sync::Arc;

/// Finds, once for each resolution, the file that defines a runtime's mark.
struct Runtimes<'s, 'a> {
    at_hand: AtHand<'s, 'a>,
    found: HashMap<(usize, &'static str), Option<&'s Binary<'a>>>,
}

impl<'s, 'a> Runtimes<'s, 'a> {
    fn new(scene: &Scene<'s, 'a>, gaps: &[Gap<'s, 'a>]) -> Self {
        Self { at_hand: AtHand::new(scene, gaps), found: HashMap::default() }
    }

    fn with(&mut self, mark: &'static str, gap: &Gap) -> Option<&'s Binary<'a>> {
        let Self { at_hand, found } = self;
        *found.entry((std::ptr::from_ref(gap.resolution).addr(), mark)).or_insert_with(|| {
            let has_mark = |binary: &Binary| match binary.is_linked() {
                true => binary.definitions.has(Key::new(mark.as_bytes())),
                false => binary
                    .definitions
                    .all()
                    .iter()
                    .any(|s| c_name(s.name, binary) == mark.as_bytes()),
            };
            at_hand.binaries.iter().copied().find(|b| at_hand.concerns(gap, b) && has_mark(b))
        })
    }
}

fn newest(runtime: &Binary, family: &str) -> Option<RuntimeVersion> {
    let versions = runtime.defined_versions().filter_map(RuntimeVersion::of_need);
    versions.filter(|version| version.family == family).max()
}

pub fn known_names<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let since = |gap: &Gap| introduced_in(c_name(gap.name(), gap.binary()));
    let mut runtimes = Runtimes::new(scene, &faults.gaps);
    let mut files = HashMap::default();
    let groups = claim(&mut faults.gaps, |gap| {
        let Introduced { version, mark, .. } = since(gap)?;
        let runtime = runtimes.with(mark, gap)?;
        let is_older =
            version.is_none_or(|v| newest(runtime, &v.family).is_none_or(|n| v.exceeds(&n)));
        files.insert(&runtime.path, runtime);
        is_older.then_some(&runtime.path)
    });
    let describe = |(path, gaps): (&Arc<Path>, Vec<Gap>)| {
        let needs = gaps.iter().filter_map(since).unique().collect_vec();
        let latest = needs.iter().map(|need| &need.version).max().cloned().flatten();
        let releases = needs.iter().filter(|need| need.version == latest).map(|need| &need.release);
        let offer = latest.as_ref().and_then(|version| newest(files[path], &version.family));
        describe(files[path], &gaps, &list(&releases.collect_vec())).why(offer.map_or_else(
            || format!("{} is older.", path.display()),
            |offer| format!("The newest that {} offers is {offer}.", path.display()),
        ))
    };
    groups.into_iter().map(describe).collect()
}

/// Any other name of the C++ standard library, where that library is here and lacks it.
pub fn standard_library<'s, 'a>(
    scene: &Scene<'s, 'a>,
    faults: &mut Faults<'s, 'a>,
) -> Vec<Finding> {
    let kin = faults.kin(scene);
    let mut runtimes = Runtimes::new(scene, &faults.gaps);
    let mut files = HashMap::default();
    let groups = claim(&mut faults.gaps, |gap| {
        kin.name(gap).filter(|name| name.is_standard() && gap.suspects().next().is_none())?;
        let is_libcxx = memchr::memmem::find(gap.name(), b"St3__1").is_some();
        let mark = if is_libcxx { "_ZNSt3__14coutE" } else { "_ZSt4cout" };
        let runtime = runtimes.with(mark, gap).filter(|runtime| runtime.kind != Kind::Program)?;
        files.insert(&runtime.path, runtime);
        Some(&runtime.path)
    });
    let describe = |(path, gaps): (_, Vec<Gap>)| {
        describe(files[path], &gaps, "a later C++ standard library").likely()
    };
    groups.into_iter().map(describe).collect()
}

fn describe(runtime: &Binary, gaps: &[Gap], release: &str) -> Finding {
    let (users, file) = (list(&referrers(gaps)), file_name(&runtime.path));
    let summary = format!(
        "{} {} from {release}, and this {file} is older",
        who_needs(gaps),
        symbol_count(gaps)
    );
    gap_finding(Cause::NewerToolchain, gaps, summary)
        .library(&file)
        .why(format!(
            "The compiler or the headers that built {users} are newer than the runtime here."
        ))
        .fix(Fix::advice(format!(
            "rebuild {users} with this toolchain, or take a build made for an older system"
        )))
        .fix(Fix::advice(format!(
            "or link and run with a {file} as new as the one it was built for"
        )))
}
