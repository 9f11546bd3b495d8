//! Why a step cannot be judged, and the build command that would change that.

use super::view::View;
use crate::input::build::files::is_compiled;
use crate::input::build::{Runner, Staleness, Step, Unready};
use crate::model::{BuildSystem, Error, Reason, file_name, number, shell_line};
use itertools::Itertools;
use std::path::Path;

/// With more files than this, the command builds the target rather than name each.
const MAX_NAMED: usize = 8;

pub enum Pending {
    /// The first few files that it or its libraries wait for; one more than are named, if there are.
    Files(Vec<Unready>),
    /// Its own command or inputs are beyond symaudit.
    Unknown(Vec<Error>),
    /// Those of this other step are.
    Behind(usize),
    /// What this other step exports is known only once it is linked.
    Unexported(usize),
}

impl Pending {
    /// `needs` are the steps that it reads and that are pending themselves.
    pub fn of<'p>(step: &Step, needs: impl Iterator<Item = (usize, &'p Self)>) -> Option<Self> {
        let (mut files, mut behind) = (step.unready.iter().collect_vec(), None);
        for (need, pending) in needs {
            match pending {
                Self::Files(theirs) => files.extend(theirs),
                Self::Unknown(_) | Self::Unexported(_) => behind = behind.or(Some(need)),
                Self::Behind(root) => behind = behind.or(Some(*root)),
            }
        }
        let files = files.into_iter().unique().take(MAX_NAMED + 1).cloned().collect_vec();
        if files.is_empty() { behind.map(Self::Behind) } else { Some(Self::Files(files)) }
    }

    pub fn explain(&self, view: &View, step: &Step) -> Vec<String> {
        match self {
            Self::Unknown(errors) => errors.iter().map(Error::to_string).collect(),
            Self::Behind(root) => {
                let root = view.name(&view.build.steps[*root]);
                vec![format!("it needs {root}, whose link cannot be predicted. Build {root} first")]
            }
            Self::Unexported(need) => {
                let need = view.name(&view.build.steps[*need]);
                let why = format!("GCC's LTO objects do not show what {need} exports");
                vec![format!("{why}. Build {need} first")]
            }
            Self::Files(files) => {
                vec![format!("{}. Run: {}", state(files), command(view, step, files))]
            }
        }
    }
}

fn state(files: &[Unready]) -> String {
    let why = match &files[0].why {
        Staleness::Absent => "is not built yet".to_owned(),
        Staleness::OlderThan(source) => format!("is older than {}", file_name(source)),
        Staleness::OtherCommand if is_compiled(&files[0].file) => {
            "was compiled with other flags".to_owned()
        }
        Staleness::OtherCommand => "was made by another command".to_owned(),
        Staleness::Behind(input) => format!("waits for {}", file_name(input)),
        Staleness::Orphaned(source) => {
            format!("was made from {}, which is gone", file_name(source))
        }
    };
    let rest = match files.len() - 1 {
        0 => String::new(),
        1 => ", and 1 more file is not ready".to_owned(),
        MAX_NAMED => ", and more files are not ready".to_owned(),
        more => format!(", and {} more files are not ready", number(more)),
    };
    format!("{} {why}{rest}", file_name(&files[0].file))
}

/// `ninja -C out`, or the like.
fn runner(view: &View) -> Vec<String> {
    let folder = Some(view.folder.display().to_string())
        .filter(|folder| !folder.is_empty() && folder != ".");
    let (program, file) = match &view.build.runner {
        Runner::Make => ("make", None),
        Runner::Ninja(file) => ("ninja", Some(file.clone()).filter(|file| file != "build.ninja")),
    };
    let options = [("-C", folder), ("-f", file)].into_iter();
    let options = options.filter_map(|(option, value)| Some([option.to_owned(), value?])).flatten();
    std::iter::once(program.to_owned()).chain(options).collect()
}

fn command(view: &View, step: &Step, files: &[Unready]) -> String {
    let inside =
        |path: &Path| path.strip_prefix(&view.build.folder).unwrap_or(path).display().to_string();
    let run = |words: Vec<String>| shell_line(&[runner(view), words].concat());
    if files.len() > MAX_NAMED {
        // Both go on past a link that fails, to the objects behind it.
        return match view.build.runner {
            Runner::Ninja(_) => run(vec!["-k".into(), "0".into(), inside(&step.output)]),
            Runner::Make => run(vec!["-i".into(), step.target.clone()]),
        };
    }
    let by_makefile = files.iter().chunk_by(|file| &file.makefile);
    let commands = by_makefile.into_iter().map(|(makefile, files)| {
        // A target's own makefile learns of headers only in a full build, so it must be forced.
        let options = |makefile| ["-B".to_owned(), "-f".to_owned(), inside(makefile)];
        let makefile = makefile.as_deref().into_iter().flat_map(options);
        run(makefile.chain(files.map(|file| inside(&file.file))).collect())
    });
    commands.collect_vec().join(" && ")
}

/// The build files no longer say what the project does.
pub fn edited_source(view: &View) -> Option<Error> {
    let source = view.build.edited_source()?;
    let command = match (&view.build.runner, view.build.generator) {
        (Runner::Ninja(file), BuildSystem::Meson | BuildSystem::Gn | BuildSystem::Unknown) => {
            [runner(view), vec![file.clone()]].concat()
        }
        _ => vec!["cmake".to_owned(), Path::new(".").join(view.folder).display().to_string()],
    };
    let why = format!("changed after the build files were written. Run: {}", shell_line(&command));
    Some(Reason::Usage(why).at(&source))
}
