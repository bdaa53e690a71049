//! `stepdrill completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Status, output};
use crate::Result;

const AFTER_HELP: &str = "\
Examples:
  source <(stepdrill completions bash)
  stepdrill completions zsh > ~/.zfunc/_stepdrill
  stepdrill completions fish > ~/.config/fish/completions/stepdrill.fish";

/// Print a script that makes a shell complete commands and options
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<Status> {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "stepdrill", &mut script);
        output::print(&String::from_utf8_lossy(&script)).map(|()| Status::Well)
    }
}
