//! A link command, as the plan that the linker will follow.

mod command;
mod driver;
mod driver_args;
mod dry_run;
mod gnu;
mod gnu_options;
mod mingw;
mod nvcc;
mod tool;
mod word;

pub use command::Command;
pub use driver::Drivers;
pub use driver_args::{Trust, refuse_source};
pub use tool::DRIVERS;
pub use word::Word;

use super::msvc::{self, Program};
use crate::model::{Reason, Result};
use crate::resolve::link::plan::{Linker, Plan};
use tool::{Dialect, Responses};

/// `linker` overrides the one that the command would use.
pub fn plan(command: &Command, drivers: &Drivers, linker: Option<Linker>) -> Result<Plan> {
    let tool = &command.tool;
    let arguments = command.words.iter().enumerate().skip(tool.at + 1);
    let arguments: Vec<Word> =
        arguments.map(|(at, text)| Word { text: text.clone(), words: Some(at..at + 1) }).collect();
    let (program, folder) = (command.words[tool.at].as_str(), command.folder.as_path());
    let line = match tool.dialect {
        Dialect::Linker => {
            driver::Line { linker: tool::linker_named(program, folder), words: arguments }
        }
        Dialect::Msvc(Program::Linker(linker)) => {
            driver::Line { linker: Ok(linker), words: arguments }
        }
        Dialect::Msvc(Program::Compiler) => {
            let (linker, words) = msvc::cl_words(&arguments, folder)?;
            driver::Line { linker: Ok(linker), words }
        }
        Dialect::Driver => drivers.line(program, folder, &arguments)?,
        Dialect::Nvcc => nvcc::line(drivers, program, folder, &arguments)?,
    };
    let is_msvc = line.linker.as_ref().is_ok_and(|linker| linker.is_msvc());
    if let Some(other) = linker.filter(|other| other.is_msvc() != is_msvc) {
        return Err(Reason::Usage("does not read this kind of command".into()).about(other));
    }
    let mut plan = match is_msvc {
        true => msvc::plan(line.words, folder, program.to_lowercase().ends_with(".exe"))?,
        false => gnu::plan(line.words, folder, Responses::of(program, Dialect::Linker))?,
    };
    plan.linker = linker.or(tool.linker).map_or(line.linker, Ok)?;
    plan.first_argument = tool.at + 1;
    plan.driver = matches!(tool.dialect, Dialect::Driver | Dialect::Nvcc)
        .then(|| tool::base_name(program).to_owned());
    if tool.dialect == Dialect::Nvcc {
        plan.options.generated.push("__cudaRegisterLinkedBinary");
    }
    Ok(plan)
}
