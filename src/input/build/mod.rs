//! The link and archive steps of a build folder. Nothing is run and nothing is written.

pub mod files;
mod globs;
mod graph;
mod job;
mod make;
mod ninja;
mod readiness;
mod scripts;
mod step;
#[cfg(test)]
mod tests;
pub mod tool;

pub use step::{Action, Staleness, Step, Unready};

use crate::model::{BuildSystem, Environment, Reason, Result, file_name, is_object};
use foldhash::HashSet;
use job::{Job, Role};
use std::fs;
use std::path::{Path, PathBuf};

/// What runs the build.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runner {
    /// With the name of its top file.
    Ninja(String),
    Make,
}

/// One configuration of a build folder. Its paths are absolute.
pub struct Build {
    pub folder: PathBuf,
    pub generator: BuildSystem,
    pub runner: Runner,
    pub steps: Vec<Step>,
    jobs: Vec<Job>,
}

/// Reads a build folder, or one Ninja file. Of a folder's several configurations it gives those
/// in which something is compiled, or else the default one. `environment` is the build tool's.
pub fn open(path: &Path, environment: &Environment) -> Result<Vec<Build>> {
    let read = |folder, runner| Build::read(folder, runner, environment);
    let found = files::real_path(path).map_err(|error| Reason::from(error).at(path))?;
    if !found.is_dir() {
        return match found.parent().filter(|_| found.extension().is_some_and(|e| e == "ninja")) {
            Some(folder) => Ok(vec![read(folder, Runner::Ninja(file_name(&found)))?]),
            None => Err(Reason::Usage("is not a build folder or a Ninja file".into()).at(path)),
        };
    }
    let configured =
        configurations(&found).into_iter().map(|file| read(&found, Runner::Ninja(file)));
    let mut builds = configured.collect::<Result<Vec<_>>>()?;
    if builds.iter().any(Build::is_started) {
        builds.retain(Build::is_started);
    } else if found.join("build.ninja").exists() {
        builds = vec![read(&found, Runner::Ninja("build.ninja".into()))?];
    } else if found.join("CMakeFiles/Makefile.cmake").exists() {
        builds = vec![read(&found, Runner::Make)?];
    } else if builds.is_empty() {
        return Err(Reason::Usage(unknown_folder(&found).into()).at(path));
    }
    Ok(builds)
}

/// The `build-Release.ninja` files of CMake's Ninja Multi-Config.
fn configurations(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder.join("CMakeFiles")).into_iter().flatten().flatten();
    let names = entries.map(|entry| file_name(&entry.path())).filter(|n| n.ends_with(".ninja"));
    let files = names.filter_map(|name| Some(format!("build-{}", name.strip_prefix("impl-")?)));
    let mut files: Vec<_> = files.filter(|file| folder.join(file).exists()).collect();
    files.sort();
    files
}

fn unknown_folder(folder: &Path) -> &'static str {
    let is_source = ["CMakeLists.txt", "meson.build", "BUILD.gn"].map(|f| folder.join(f).exists());
    if is_source.contains(&true) {
        return "is a source folder. Give the build folder that was configured from it";
    }
    "holds no build.ninja and no Makefiles from CMake. For another build system, use \
     `symaudit link -- COMMAND` on a link command, `symaudit explain LOG` on the log of a failed \
     build, or `symaudit check` on what it built"
}

impl Build {
    fn read(folder: &Path, runner: Runner, environment: &Environment) -> Result<Self> {
        let marks = [
            ("CMakeCache.txt", BuildSystem::CMake),
            ("meson-private", BuildSystem::Meson),
            ("args.gn", BuildSystem::Gn),
            ("toolchain.ninja", BuildSystem::Gn),
        ];
        let marked = marks.into_iter().find(|(mark, _)| folder.join(mark).exists());
        let generator = marked.map_or(BuildSystem::Unknown, |(_, generator)| generator);
        let jobs = match &runner {
            Runner::Ninja(file) => ninja::read(folder, file, generator)?,
            Runner::Make => make::read(folder)?,
        };
        let mut steps = scripts::steps(&jobs, folder, environment);
        graph::connect(&mut steps, &jobs);
        Ok(Self { folder: folder.to_owned(), generator, runner, steps, jobs })
    }

    fn is_started(&self) -> bool {
        self.jobs.iter().any(|job| is_object(&job.outputs[0]) && job.outputs[0].exists())
    }

    /// `Release`, in a folder that has several configurations.
    pub fn configuration(&self) -> Option<&str> {
        let Runner::Ninja(file) = &self.runner else { return None };
        file.strip_prefix("build-")?.strip_suffix(".ninja")
    }

    /// A file such as `CMakeLists.txt` that was edited after the build files were written, or a
    /// globbed source that came or went.
    pub fn edited_source(&self) -> Option<PathBuf> {
        let edited = self.jobs.iter().filter(|job| job.role == Role::Regenerate).find_map(|job| {
            let written = job.outputs.iter().filter_map(|file| files::modified(file)).max()?;
            let edited = |source: &&PathBuf| files::modified(source) > Some(written);
            let mut sources = job.inputs.iter().filter(|source| !source.starts_with(&self.folder));
            sources.find(edited).cloned()
        });
        edited.or_else(|| globs::changed_match(&self.folder))
    }

    /// The steps that a target's name, an output's path or an alias such as `all` stands for.
    pub fn select(&self, name: &str) -> Vec<usize> {
        let name = name.trim_start_matches("//").trim_start_matches(':');
        let named = self.steps.iter().enumerate().filter(|(_, step)| step.target == name);
        let mut found: Vec<usize> = named.map(|(number, _)| number).collect();
        if !found.is_empty() {
            return found;
        }
        let (makers, writers) = (graph::makers(&self.jobs), graph::writers(&self.steps));
        let start = files::locate(&self.folder, name);
        let (mut pending, mut seen) = (vec![start.as_path()], HashSet::default());
        while let Some(file) = pending.pop() {
            if let Some(&step) = writers.get(file) {
                found.push(step);
            } else if let Some(job) = makers.get(file).filter(|_| seen.insert(file)) {
                pending.extend(job.inputs.iter().map(PathBuf::as_path));
            }
        }
        found
    }

    /// `wanted` and all that they need, in groups that need only earlier groups.
    pub fn waves(&self, wanted: &[usize]) -> Vec<Vec<usize>> {
        graph::waves(&self.steps, wanted)
    }
}
