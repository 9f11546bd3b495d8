//! Finds the symbols that nothing provides, says why, and verifies the fix.

mod audit;
mod catalog;
mod causes;
mod cli;
mod input;
mod model;
mod names;
mod read;
mod report;
mod resolve;

#[doc(hidden)]
pub use cli::main as run_command_line;
