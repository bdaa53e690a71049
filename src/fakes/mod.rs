//! What a faked program does, given its arguments and a fault. Pure: the sandbox acts it out.

mod actions;
mod answers;
mod args;
mod catalogue;
mod contract;
mod generic;
mod host;
#[cfg(test)]
mod mock;
mod pass_through;
mod placeholder;
mod profile;
mod sleep;

pub use catalogue::{real_programs, treatment};
pub use contract::*;
pub use pass_through::pass_through;
pub use placeholder::{PLACEHOLDER, is_placeholder};
pub use profile::{Effect, Profile, profile};
pub use sleep::sleep_time;

/// What the call `argv` does.
pub fn respond(argv: &[String], around: &mut dyn Surroundings) -> Vec<Action> {
    generic::respond(argv, around, |around| answers::succeed(argv, around))
}

/// Whether the call reads standard input to its end, so that [`Surroundings::stdin`] must hold it.
pub fn reads_stdin(argv: &[String]) -> bool {
    argv.iter().any(|word| word == "--password-stdin")
}
