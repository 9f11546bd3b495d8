//! `wrong-platform`, for an input that the linker cannot take at all.

use crate::model::{Cause, Finding, Fix, LtoKind, Severity, Stage, file_name, list};
use crate::resolve::link::{Link, Refused};
use itertools::Itertools;

pub fn find(link: &Link) -> Vec<Finding> {
    let (linker, wanted) = (link.plan.linker, link.output.platform);
    let describe = |why: Refused| {
        let paths =
            link.refusals.iter().filter(|refusal| refusal.why == why).map(|refusal| &refusal.path);
        let paths = paths.unique().collect_vec();
        let names = paths.iter().map(|path| file_name(path)).collect_vec();
        let (fault, fix) = match why {
            Refused::NoIndex => return None,
            Refused::Platform(platform) => {
                (format!("built for {platform}, not {wanted}"), format!("use a build for {wanted}"))
            }
            Refused::Script => {
                ("a full linker script".into(), "link with GNU ld, gold or LLD".into())
            }
            Refused::SyntaxFlaw(flaw) => (flaw.words().0.into(), flaw.words().1.into()),
            Refused::Program => {
                ("a program".into(), "link the objects or libraries that it was made from".into())
            }
            Refused::SharedInStatic => (
                "shared, and the link is static there".into(),
                "link the static library, or drop -static".into(),
            ),
            Refused::Lto(LtoKind::Llvm) => {
                ("LLVM bitcode".into(), "link with clang -flto, or with LLD".into())
            }
            Refused::Lto(LtoKind::Msvc) => {
                ("compiled with /GL".into(), "link with link.exe, or compile without /GL".into())
            }
            Refused::Lto(LtoKind::Gcc) => (
                "GCC's LTO code".into(),
                "link with gcc and a linker other than LLD, or compile with -ffat-lto-objects"
                    .into(),
            ),
        };
        let summary = format!("{linker} cannot take {}: {fault}", list(&names));
        let finding = Finding::new(Cause::WrongPlatform, Severity::Error, Stage::Link, summary);
        let files = paths.iter().map(|path| path.display().to_string()).collect();
        Some(Finding { files, ..finding }.library(&names[0]).fix(Fix::advice(fix)))
    };
    link.refusals.iter().map(|refusal| refusal.why).unique().filter_map(describe).collect()
}
