mod commands;
mod fuzz;
mod loops;
mod tested;

use super::{Command, Hints, Ids};

fn hints(script: &str) -> Hints {
    let hints = Hints::of(script);
    assert!(!hints.has_errors, "{script}");
    hints
}

fn find<'a>(hints: &'a Hints, program: &str) -> &'a Command {
    hints.commands.iter().find(|command| command.program() == Some(program)).unwrap()
}

/// The programs of these commands, with spaces between.
fn programs(hints: &Hints, ids: &Ids) -> String {
    hints.commands_in(ids).iter().filter_map(Command::program).collect::<Vec<_>>().join(" ")
}
