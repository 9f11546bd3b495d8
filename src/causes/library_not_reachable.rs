//! `library-not-reachable`: the library is here, but not where the loader looks.

use crate::catalog::folder_of;
use crate::diagnose::edits::{add_word, reach};
use crate::diagnose::prelude::*;
use crate::model::{
    Diagnostic, DiagnosticKind, Position, Unreachable, folder_name, group, shell_line, shell_word,
};

type OutOfReach<'s, 'a> = Fault<'s, 'a, Unreachable>;

enum NotReachable {
    /// The file has another name than the one that is needed. A packaged one cannot be given a link.
    Misnamed {
        file: String,
        link: Option<PathBuf>,
    },
    OffThePath {
        names: Vec<String>,
        folder: PathBuf,
        instead: Option<PathBuf>,
        may_be_loaded: bool,
    },
    /// The linker finds it, and the loader will not.
    NoRunPath {
        names: Vec<String>,
        folder: PathBuf,
        output: String,
    },
    CompilerDlls(Vec<String>),
}

impl Problem for NotReachable {
    fn cause(&self) -> Cause {
        Cause::LibraryNotReachable
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let (who_needs, them) =
            (about.who_needs(), |names: &[String]| agree(names.len(), "it", "them"));
        match self {
            Self::Misnamed { file, link } => {
                let command = link.iter().map(|link| shell_line(&["ln", "-s", file, &link.to_string_lossy()]));
                Wording::new(format!("{who_needs} {}, which is there only as {file}", about.library()))
                    .why("The loader looks for a file of exactly the needed name.")
                    .advise_with("add the link, in a folder on the search path", command)
            }
            Self::OffThePath { names, folder, instead, may_be_loaded } => {
                let (verb, them, folder) = (agree(names.len(), "is", "are"), them(names), folder_name(folder));
                let off = format!("{who_needs} {them} from {folder}, which is not on the search path.");
                Wording::new(format!("{} {verb} in the set, but the loader will not find {them}", list(names))).why(match instead {
                    Some(other) => format!("{who_needs} {them}. The loader takes {} rather than the copy in {folder}.", other.display()),
                    None if *may_be_loaded => format!("{off} That works only if something else has loaded {them} first."),
                    None => off,
                })
            }
            Self::NoRunPath { names, folder, output } => {
                Wording::new(format!("{output} will link, but the loader will not find {}", list(names)))
                    .why(format!("{who_needs} {} from {}. The linker's search path is not the loader's.", them(names), folder_name(folder)))
                    .advise(format!("or install {}, or run with LD_LIBRARY_PATH={}", them(names), shell_word(&folder.to_string_lossy())))
            }
            Self::CompilerDlls(names) => {
                Wording::new(format!("{who_needs} MinGW's {}, which Windows does not have", list(names)))
                    .why(format!("The output starts only where the compiler's folder is on PATH, or with {} beside it.", them(names)))
                    .advise(format!("ship {} beside the program", them(names)))
            }
        }
    }
}

fn about<T>(problem: NotReachable, names: Vec<String>, faults: &[Fault<T>]) -> Diagnosis {
    diagnosis(problem, faults)
        .with_library(&names[0])
        .with_details(names.into_iter().map(Detail::Name))
}

fn library<'s, 'a>(fault: &OutOfReach<'s, 'a>) -> &'s Binary<'a> {
    fault.resolution.binary(fault.library)
}

fn names(faults: &[OutOfReach]) -> Vec<String> {
    faults.iter().map(|fault| fault.name.clone()).unique().collect()
}

pub fn no_run_path<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    let Some(link) = cx.link else { return Vec::new() };
    let groups = claim(&mut faults.unreachable, |fault| {
        let folder = folder_of(&library(fault).path);
        // Without a file of the needed name, no search path helps.
        let is_named = library(fault).properties().has_run_paths
            && cx.catalog.exists(&folder.join(&fault.name));
        is_named.then(|| (folder, (fault.by != 0).then_some(&fault.item.name)))
    });
    describe_each(groups, |(folder, _), faults| {
        let (first, output) = (&faults[0], link.output.name());
        let problem =
            NotReachable::NoRunPath { names: names(faults), folder: folder.into(), output };
        let asker = first.resolution.binary(first.by);
        let proposals = reach(cx, link, library(first), asker, Position::Last);
        about(problem, names(faults), faults).propose_each(proposals)
    })
}

pub fn find<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    let link = |fault: &OutOfReach| {
        folder_of(&library(fault).path).join(file_name(Path::new(&fault.name)))
    };
    let is_misnamed = |fault: &OutOfReach| {
        library(fault).properties().has_sonames && !cx.catalog.exists(&link(fault))
    };
    let misnamed = claim(&mut faults.unreachable, |m| is_misnamed(m).then(|| library(m).id()));
    let mut diagnoses = describe_each(misnamed, |_, faults| {
        let (file, link) = (library(&faults[0]), link(&faults[0]));
        let link = (!cx.catalog.files.is_packaged(&file.path)).then_some(link);
        diagnosis(NotReachable::Misnamed { file: file.name(), link }, faults)
            .with_library(&faults[0].name)
    });
    let elsewhere = claim(&mut faults.unreachable, |fault| Some(folder_of(&library(fault).path)));
    diagnoses.extend(describe_each(elsewhere, |folder, faults| off_the_path(cx, folder, faults)));
    // Whatever loads these may well have loaded the library first.
    if cx.job == Job::Check {
        diagnoses.iter_mut().for_each(|found| found.severity = Severity::Warning);
    }
    diagnoses
}

fn off_the_path(cx: &Context, folder: &Path, faults: &[OutOfReach]) -> Diagnosis {
    let instead = faults.iter().find_map(|fault| fault.instead.clone());
    let (names, may_be_loaded) = (names(faults), cx.job == Job::Check);
    let problem = NotReachable::OffThePath {
        names: names.clone(),
        folder: folder.into(),
        instead,
        may_be_loaded,
    };
    let found = about(problem, names.clone(), faults);
    let askers =
        faults.iter().filter_map(|fault| fault.referrer).unique_by(|b| b.id()).collect_vec();
    if !askers[0].properties().has_run_paths {
        let (library, or_search) = (list(&names), Some(folder_name(folder)));
        return found.propose(Remedy::Copy { library, beside: askers[0].name(), or_search });
    }
    let patch = |(entry, askers): (String, Vec<&Binary>)| {
        let loose = askers.iter().filter(|asker| !cx.catalog.files.is_packaged(&asker.path));
        let paths = loose.map(|asker| asker.label()).collect();
        let files = askers.iter().map(|asker| asker.name()).collect();
        Remedy::PatchRunPath { entry, files, paths }
    };
    let by_entry =
        group(askers.into_iter().map(|asker| (cx.origin_path(&asker.path, folder), asker)));
    found.propose_each(by_entry.into_iter().map(patch))
}

/// The DLLs of MinGW's runtime that a link's output needs, and does not have beside it yet.
pub fn compiler_dlls<'s, 'a>(cx: &Context<'s, 'a>, faults: &mut Faults<'s, 'a>) -> Vec<Diagnosis> {
    let name = |diagnostic: &Fault<Diagnostic>| match &diagnostic.item.kind {
        DiagnosticKind::CompilerDll(name) => Some(name.clone()),
        _ => None,
    };
    describe_each(claim(&mut faults.diagnostics, |it| name(it).map(drop)), |(), diagnostics| {
        let names = diagnostics.iter().filter_map(name).unique().collect_vec();
        let has_driver = cx.link.is_some_and(|link| link.plan.driver.is_some());
        about(NotReachable::CompilerDlls(names.clone()), names, diagnostics)
            .propose_each(has_driver.then(|| add_word("-static")))
    })
}
