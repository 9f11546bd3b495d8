//! From a log alone: an installed package misses names of a package that others are built against.

use crate::diagnose::prelude::*;
use crate::knowledge::python_package_of;
use crate::model::Question;

struct Guessed {
    /// The folder that the file is installed under.
    user: String,
    provider: &'static str,
}

impl Problem for Guessed {
    fn cause(&self) -> Cause {
        Cause::PackageMismatch
    }

    fn wording(&self, about: &Diagnosis) -> Wording {
        let Self { user, provider } = self;
        Wording::new(format!(
            "{user} was built for another release of {provider} than is installed"
        ))
        .lead(format!("{} that this {provider} does not have", about.needs()))
        .why(format!("A compiled module fits only the {provider} that it was built with."))
        .advise(format!("install the {provider} that {user} asks for; `pip check` names it"))
        .advise(format!("or reinstall {user}, in the release that is made for this {provider}"))
    }
}

pub fn guess(_: &Context, faults: &mut Faults) -> Vec<Diagnosis> {
    let groups = claim(&mut faults.undefs, |undef| {
        let path = undef.referrer.filter(|_| undef.resolution.stage == Stage::Load)?.label();
        let (_, inside) = path.rsplit_once("site-packages").or(path.rsplit_once("dist-packages"))?;
        let user = inside.split(['/', '\\', '.']).nth(1)?.to_owned();
        let provider = python_package_of(undef.outline().root)?;
        (user != provider).then_some((user, provider))
    });
    let describe = |((user, provider), undefs): (_, Vec<UndefinedSymbol>)| {
        let confirm = Remedy::Confirm(
            Question::Cause,
            vec!["env".into(), "--import".into(), String::clone(&user)],
        );
        undefined(Guessed { user, provider }, &undefs).with_library(provider).propose(confirm)
    };
    groups.into_iter().map(describe).collect()
}
