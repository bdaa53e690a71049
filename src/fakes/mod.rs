//! What a faked program does, given its arguments and a fault. Pure: the sandbox acts it out.

mod actions;
mod answers;
mod archives;
mod args;
mod catalogue;
mod checksums;
mod contract;
mod curl;
mod generic;
mod gh;
mod host;
#[cfg(test)]
mod mock;
mod pass_through;
mod placeholder;
mod profile;
mod sleep;
#[cfg(test)]
mod tests;
mod web;
mod wget;

pub use args::{base_name, listed};
#[cfg(feature = "cli")]
pub use catalogue::real_programs;
pub use catalogue::treatment;
pub use contract::*;
pub use gh::RUN_STATUSES;
pub use pass_through::pass_through;
pub use placeholder::{PLACEHOLDER, is_placeholder};
pub use profile::{Effect, Profile, profile, request};
pub use sleep::sleep_time;
pub use web::names_messenger;

use args::split_program;
use web::names_stdin;

/// What the call `argv` does.
pub fn respond(argv: &[String], around: &mut dyn Surroundings) -> Vec<Action> {
    let (name, words) = split_program(argv);
    let succeed = match name {
        "curl" => return tidy(curl::respond(words, around)),
        "wget" => return tidy(wget::respond(words, around)),
        "gh" => return tidy(gh::respond(argv, around)),
        _ if listed(archives::TOOLS, name) => archives::succeed,
        _ if listed(checksums::TOOLS, name) => checksums::succeed,
        _ => answers::succeed,
    };
    tidy(generic::respond(argv, around, |around| succeed(argv, around)))
}

/// Drops what cannot happen: empty output, and all that follows an endless wait.
fn tidy(mut actions: Vec<Action>) -> Vec<Action> {
    actions.retain(|action| !matches!(action, Action::Stdout(bytes) | Action::Stderr(bytes) if bytes.is_empty()));
    if let Some(endless) = actions.iter().position(|action| *action == Action::WaitForever) {
        actions.truncate(endless + 1);
    }
    actions
}

/// Whether the call reads standard input to its end, so that [`Surroundings::stdin`] must hold it.
pub fn reads_stdin(argv: &[String]) -> bool {
    const FILE_OPTIONS: &str = "-f -F --file --filename --values --body-file --notes-file";
    let (name, words) = split_program(argv);
    let mut asked = false;
    let speaks_http = profile::describe(argv, &mut |path| {
        asked |= names_stdin(path);
        Some(Vec::new())
    });
    match name {
        _ if asked || speaks_http.is_some() => asked,
        _ if listed(archives::TOOLS, name) => archives::reads_stdin(argv),
        _ if listed(checksums::TOOLS, name) => checksums::reads_stdin(argv),
        _ => {
            words.iter().any(|word| listed("--password-stdin --with-token -f-", word))
                || words
                    .array_windows()
                    .any(|[option, path]| listed(FILE_OPTIONS, option) && names_stdin(path))
                || catalogue::Entry::of(argv).is_some_and(|entry| entry.is("stdin"))
        }
    }
}
