use super::*;
use crate::model::{Detail, Diagnosis, Problem, Stage, Wording};

const FROZEN: &str = include_str!("../../../../testdata/gate/formats/baseline-v1.json");

impl Problem for Cause {
    fn cause(&self) -> Cause {
        *self
    }

    fn wording(&self, _: &Diagnosis) -> Wording {
        Wording::default()
    }
}

fn diagnosis(cause: Cause, severity: Severity, file: &str, names: &[&str]) -> Diagnosis {
    let mut diagnosis = Diagnosis::new(cause, severity, Stage::Load);
    diagnosis.files = vec![file.into()];
    let symbol = |name: &&str| FindingSymbol {
        name: name.split('@').next().unwrap().into(),
        demangled: crate::names::demangle(name.split('@').next().unwrap().as_bytes()).into(),
        version: name.split_once('@').map(|(_, version)| version.into()),
        referenced_by: vec![file.into()],
        ..FindingSymbol::default()
    };
    diagnosis.symbols = names.iter().map(symbol).collect();
    diagnosis
}

fn missing(file: &str, names: &[&str]) -> Diagnosis {
    diagnosis(Cause::MissingSymbol, Severity::Error, file, names)
}

fn report(diagnoses: &[Diagnosis]) -> Results {
    Results { diagnoses: diagnoses.to_vec(), ..Results::default() }
}

/// The names, or else the causes, that are new in `now`.
fn news(before: &[Diagnosis], now: &[Diagnosis]) -> Vec<String> {
    let mut now = report(now);
    Baseline::of(&report(before)).apply(Scope::Release, &mut now);
    let names = |f: &Diagnosis| match &f.symbols[..] {
        [] => vec![f.cause.to_string()],
        symbols => symbols.iter().map(|symbol| symbol.name.clone()).collect(),
    };
    now.diagnoses.iter().flat_map(names).collect()
}

#[test]
fn version_1_is_read_whole() {
    let mut gpu = diagnosis(Cause::GpuArch, Severity::Warning, "b/libgpu.so", &[]);
    gpu.details = vec![Detail::Card { card: "sm_80".into(), targets: "sm_90a".into() }];
    let absent = diagnosis(Cause::LibraryNotFound, Severity::Error, "b/libgpu.so", &["cuInit@V1"]);
    let mut today = report(&[
        gpu,
        absent.with_library("libcuda.so.1"),
        missing("b/libcore.so.2.1", &["_ZN3ops3addEi", "helper"]),
    ]);
    let frozen = Baseline::parse(FROZEN).unwrap();
    assert_eq!(frozen, Baseline::of(&today));
    frozen.apply(Scope::Release, &mut today);
    assert_eq!(
        (today.diagnoses.len(), today.suppressed.baselined, today.suppressed.fixed),
        (0, 3, 0)
    );
}

#[test]
fn one_more_symbol_or_file_is_news() {
    let before = [missing("a/libx.so.1", &["f", "g"])];
    assert!(news(&before, &[missing("/other/libx.so.2", &["g"])]).is_empty());
    assert_eq!(news(&before, &[missing("a/libx.so.1", &["f", "g", "h"])]), ["h"]);
    assert_eq!(news(&before, &[missing("a/liby.so", &["f"])]), ["f"]);
}

#[test]
fn a_second_file_of_the_same_name_is_news() {
    let both = [missing("a/_C.so", &["f"]), missing("b/_C.so", &["f"])];
    assert_eq!(news(&both[..1], &both), ["f", "f"]);
    assert!(news(&both, &both).is_empty());
}

#[test]
fn another_diagnosis_is_not_news_but_a_graver_fault_is() {
    let nearby =
        diagnosis(Cause::LibraryNotLinked, Severity::Error, "x.so", &["f"]).with_library("y.so");
    assert!(news(&[missing("x.so", &["f"])], &[nearby]).is_empty());
    let [warning, error] = [Severity::Warning, Severity::Error]
        .map(|severity| [diagnosis(Cause::Underlinked, severity, "x.so", &["f"])]);
    assert_eq!(news(&warning, &error), ["f"]);
    assert!(news(&error, &warning).is_empty());
    assert_eq!(news(&warning, &[missing("x.so", &["f"])]), ["f"]);
}

#[test]
fn every_explanation_of_a_missing_symbol_stands_for_every_other() {
    use Cause::*;
    let with = |cause| [diagnosis(cause, Severity::Error, "x.so", &["f"])];
    for cause in [
        Underlinked,
        LinkOrder,
        AsNeededDropped,
        ArchiveIndex,
        SymbolVersion,
        DllimportMismatch,
        DeviceLink,
        WrongPlatform,
    ] {
        let explained = with(cause).map(|diagnosis| diagnosis.with_library("y.so"));
        assert!(news(&with(MissingSymbol), &explained).is_empty(), "{cause}");
        assert!(news(&explained, &with(MissingSymbol)).is_empty(), "{cause}");
    }
    for cause in [DuplicateSymbol, ForbiddenSymbol, VersionCeiling, RemovedSymbol] {
        assert_eq!(news(&with(MissingSymbol), &with(cause)), ["f"]);
    }
    let namesakes =
        [missing("a/x.so", &["f"]), diagnosis(Underlinked, Severity::Warning, "b/x.so", &["f"])];
    assert!(news(&namesakes, &namesakes).is_empty());
}

#[test]
fn another_absent_library_is_news() {
    let absent =
        |name| [diagnosis(Cause::LibraryNotFound, Severity::Error, "x", &[]).with_library(name)];
    assert!(news(&absent("libcudart.so.12"), &absent("libcudart.so.12")).is_empty());
    assert_eq!(news(&absent("libcudart.so.12"), &absent("libcudart.so.13")), ["library-not-found"]);
}

#[test]
fn mutated_baselines_never_panic() {
    let mut random = fastrand::Rng::with_seed(13);
    let mut refused = 0;
    for _ in 0..2000 {
        let mut bytes = FROZEN.as_bytes().to_vec();
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..128);
        match Baseline::parse(std::str::from_utf8(&bytes).unwrap()) {
            Ok(baseline) => baseline.apply(Scope::Release, &mut report(&[missing("x", &["f"])])),
            Err(_) => refused += 1,
        }
    }
    assert!((1..2000).contains(&refused));
}
