//! The command line: a thin file for each command. Nothing else prints.

mod budget;
mod check;
mod completions;
mod doctor;
mod explain;
mod history;
mod output;
mod pick;
mod prompt;
mod run;
mod shell;
mod simulate;
mod test;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

const AFTER_HELP: &str = "\
Examples:
  stepdrill
  stepdrill explain retry-dies-early
  stepdrill run
  stepdrill run .github/workflows/collect.yml --step trigger --fail curl=hang
  stepdrill test
  stepdrill budget --max 15m

Exit status:
  0  all is well
  1  the drilled run did not succeed, a check found an error, or a promise is broken
  2  the job could not be done: bad usage or input, no sandbox, an inconclusive drill,
     a fault that never matched, or a check that could drill no step";

/// A fire drill for GitHub Actions workflows: run their failure paths in a sandbox, in virtual time
#[derive(Parser)]
#[command(name = "stepdrill", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(Box<check::Check>),
    Run(Box<run::Run>),
    Test(test::Test),
    Budget(Box<budget::Command>),
    History(Box<history::Command>),
    Simulate(Box<simulate::Simulate>),
    Explain(explain::Explain),
    Doctor(doctor::Doctor),
    Completions(completions::Completions),
}

/// How a command ended, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Well = 0,
    Broken = 1,
    NotDone = 2,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let arguments = arguments();
    // The worker takes as long to start as the arguments and the workflow take to read.
    let level = arguments.iter().skip_while(|word| *word != "--sandbox").nth(1);
    if arguments.get(1).is_some_and(|command| command == "run") {
        crate::sandbox::warm_up(
            level.and_then(|word| clap::ValueEnum::from_str(word.to_str()?, false).ok()),
        );
    }
    let result = match Cli::parse_from(arguments).command {
        Command::Check(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Test(command) => command.execute(),
        Command::Budget(command) => command.execute(),
        Command::History(command) => command.execute(),
        Command::Simulate(command) => command.execute(),
        Command::Explain(command) => command.execute(),
        Command::Doctor(command) => command.execute(),
        Command::Completions(command) => command.execute(),
    };
    let status = result.unwrap_or_else(|error| {
        output::print_error(&error);
        Status::NotDone
    });
    ExitCode::from(status as u8)
}

/// The process's arguments, with `check` put in if they name no command. A bare word stays a
/// command, so that a misspelt one is not taken for a path.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let first = arguments.get(1).map(|word| word.to_string_lossy());
    let is_for_check =
        |word: &str| word.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&word);
    if first.as_deref().is_none_or(is_for_check) {
        arguments.insert(arguments.len().min(1), "check".into());
    }
    arguments
}
