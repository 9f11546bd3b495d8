//! What becomes of each target of a build.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct TargetOutcome {
    pub name: String,
    pub output: String,
    /// Where its command runs.
    pub folder: String,
    pub verdict: TargetVerdict,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TargetVerdict {
    FailsToLink,
    /// A program that links and will not start.
    FailsToLoad,
    /// The build will not reach it, since a library that it needs fails to link.
    Blocked,
    NotJudged,
    /// It links or archives, and if it is a program, starts.
    #[default]
    Links,
}
