//! A link command, as the plan that the linker will follow.

mod command;
mod driver;
mod driver_args;
mod gnu;
mod gnu_options;
mod nvcc;
mod tool;

pub use command::Command;
pub use driver::{Drivers, Trust};

use crate::model::{Result, Words};
use crate::resolve::link::plan::{Linker, Plan};
use tool::Dialect;

/// One of the words that the linker itself gets.
#[derive(Clone)]
struct Word {
    text: String,
    /// The user's words that it came from; none if the compiler added it.
    words: Option<Words>,
}

impl Word {
    fn hidden(text: &str) -> Self {
        Self { text: text.to_owned(), words: None }
    }
}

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
        Dialect::Driver => drivers.line(program, folder, &arguments)?,
        Dialect::Nvcc => nvcc::line(drivers, program, folder, &arguments)?,
    };
    let mut plan = gnu::plan(line.words, folder)?;
    plan.linker = linker.or(tool.linker).map_or(line.linker, Ok)?;
    plan.first_argument = tool.at + 1;
    plan.driver = (tool.dialect != Dialect::Linker).then(|| tool::base_name(program).to_owned());
    if tool.dialect == Dialect::Nvcc {
        plan.options.generated.push("__cudaRegisterLinkedBinary");
    }
    Ok(plan)
}
