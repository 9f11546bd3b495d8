//! `wrong-platform` between MinGW and MSVC, whose C++ names and runtimes have nothing in common.

use crate::causes::Scene;
use crate::causes::faults::{Faults, Gap, claim, gap_finding, referrers, symbol_count, who_needs};
use crate::model::coff::unimported;
use crate::model::{
    Binary, Cause, Finding, Fix, Format, Twin, agree, file_name, is_listed, list, text,
};
use crate::names::{Name, Outline};
use crate::resolve::windows::is_mingw;
use crate::resolve::windows::spelling::plain;
use foldhash::HashMap;
use itertools::Itertools;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Compiler {
    Msvc,
    MinGw,
}

impl Compiler {
    fn of_name(name: &[u8]) -> Option<Self> {
        match unimported(name) {
            [b'?', ..] => Some(Self::Msvc),
            [b'_', b'Z', ..] | [b'_', b'_', b'Z', ..] => Some(Self::MinGw),
            _ => None,
        }
    }

    /// The compiler that calls this helper of its own accord.
    fn of_helper(gap: &Gap) -> Option<Self> {
        let name = plain(gap.name(), gap.binary().platform.machine);
        if is_listed("___chkstk_ms __chkstk_ms __mingw_* __gxx_personality_* _Unwind_Resume*", name)
        {
            Some(Self::MinGw)
        } else {
            is_listed("__security_c* __GSHandlerCheck* __CxxFrameHandler* _RTC_*", name)
                .then_some(Self::Msvc)
        }
    }

    fn names(self) -> (&'static str, &'static str) {
        if self == Self::Msvc { ("MSVC", "MinGW") } else { ("MinGW", "MSVC") }
    }
}

pub fn find<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let mut findings = other_names(scene, faults);
    findings.extend(other_runtime(faults));
    findings
}

/// The same C++ name is defined, mangled in the other compiler's way.
fn other_names<'s, 'a>(scene: &Scene<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Finding> {
    let scheme = |gap: &Gap| {
        Compiler::of_name(gap.name()).filter(|_| gap.binary().platform.format == Format::Coff)
    };
    let mut wanted = HashMap::<_, Vec<&[u8]>>::default();
    for gap in &faults.gaps {
        if let (Some(scheme), Some(outline)) = (scheme(gap), Outline::of(gap.name())) {
            wanted.entry((scheme != Compiler::Msvc, outline.stem)).or_default().push(gap.name());
        }
    }
    if wanted.is_empty() {
        return Vec::new();
    }
    let loaded = faults
        .gaps
        .iter()
        .map(|gap| gap.resolution)
        .unique_by(|r| std::ptr::from_ref(*r))
        .flat_map(|r| r.binaries());
    let identity = |raw: &[u8]| Name::of(raw).map(|name| (name.plain(), name.special));
    let mut defined = HashMap::default();
    for binary in scene
        .set
        .iter()
        .chain(loaded)
        .filter(|b| b.platform.format == Format::Coff)
        .unique_by(|b| b.id())
    {
        for name in binary.definitions.all().iter().map(|symbol| symbol.name) {
            let Some((scheme, outline)) = Compiler::of_name(name).zip(Outline::of(name)) else {
                continue;
            };
            if wanted.contains_key(&(scheme == Compiler::Msvc, outline.stem)) {
                defined.entry((scheme, identity(name))).or_insert((binary, name));
            }
        }
    }
    let twin = |raw: &[u8], scheme: Compiler| {
        let other = if scheme == Compiler::Msvc { Compiler::MinGw } else { Compiler::Msvc };
        (!defined.is_empty()).then(|| defined.get(&(other, Some(identity(raw)?)))).flatten()
    };
    let groups = claim(&mut faults.gaps, |gap| {
        let scheme = scheme(gap)?;
        twin(gap.name(), scheme).map(|(binary, _): &(&Binary, _)| (&binary.path, scheme))
    });
    let describe = |((path, scheme), gaps): (
        (&std::sync::Arc<std::path::Path>, Compiler),
        Vec<Gap>,
    )| {
        let (name, (ours, theirs)) = (file_name(path), scheme.names());
        let summary = format!(
            "{name} is built with {theirs}, but {} its C++ names as {ours} spells them",
            who_needs(&gaps)
        );
        let mut finding = gap_finding(Cause::WrongPlatform, &gaps, summary)
            .library(&name)
            .why("The two compilers' C++ ABIs differ in names, class layout and exceptions. Only C interfaces work between them.")
            .fix(Fix::advice(format!("use a build of {name} for {ours}, or compile {} with {theirs}", list(&referrers(&gaps)))));
        for symbol in &mut finding.symbols {
            symbol.twin = twin(symbol.name.as_bytes(), scheme)
                .map(|(binary, raw)| Twin::new(raw, binary, symbol.name.clone(), text(raw).into()));
        }
        finding
    };
    groups.into_iter().map(describe).collect()
}

/// An object calls its compiler's helpers, in a link of the other compiler's objects.
fn other_runtime(faults: &mut Faults) -> Vec<Finding> {
    let mut first_is_mingw = HashMap::default();
    let mut strangers = HashMap::default();
    for gap in faults.gaps.iter().filter(|gap| super::at_link(gap)) {
        let Some(compiler) = Compiler::of_helper(gap) else { continue };
        let resolution = gap.resolution;
        let mingw = *first_is_mingw
            .entry(std::ptr::from_ref(resolution))
            .or_insert_with(|| is_mingw(resolution.binary(0)));
        if mingw != (compiler == Compiler::MinGw) {
            strangers.insert(gap.binary().path.clone(), compiler);
        }
    }
    let is_runtimes = |gap: &Gap, compiler| {
        Compiler::of_name(gap.name()) == Some(compiler)
            || plain(gap.name(), gap.binary().platform.machine).starts_with(b"_")
    };
    let groups = claim(&mut faults.gaps, |gap| {
        strangers.get(&gap.binary().path).copied().filter(|&c| is_runtimes(gap, c))
    });
    let describe = |(compiler, gaps): (Compiler, Vec<Gap>)| {
        let (files, (theirs, ours)) = (referrers(&gaps), compiler.names());
        let summary = format!(
            "{} {} built with {theirs}, and the link is for {ours}",
            list(&files),
            agree(files.len(), "is", "are")
        );
        gap_finding(Cause::WrongPlatform, &gaps, summary)
            .library(&files[0])
            .lead(format!(
                "{} {} that only {theirs}'s runtime has",
                who_needs(&gaps),
                symbol_count(&gaps)
            ))
            .fix(Fix::advice(format!(
                "use a build of {} for {ours}, or make it a DLL with a C interface",
                list(&files)
            )))
    };
    groups.into_iter().map(describe).collect()
}
