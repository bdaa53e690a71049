//! `stepdrill run`

use std::path::PathBuf;

use super::Status;
use super::output::{self, Format};
use crate::drill::Source;
use crate::drill::{Options, open_workflow};
use crate::trace::{Conclusion, Scenario, Timeline};
use crate::{Result, runner};

const AFTER_HELP: &str = "\
A MATCH is a program and optionally words, which may be globs, that occur in order among its \
arguments: `git push`, `curl *collect*`. `curl@trigger` or `git@31 push` narrows it to a step's id or \
a line. An action's name without its version matches its `uses:` steps. The last matching rule wins.

Examples:
  stepdrill run collect.yml --step trigger --fail curl=hang
  stepdrill run collect.yml --fail curl@trigger=http:503,ok --set vars.API_URL=https://api.test
  stepdrill run deploy.yml --job deploy --reply 'gh run view=pending' --cancel-at 5m
  stepdrill run release.yml --replace-job test=failure --format json";

/// Show what a step, job or workflow does when something breaks
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Run {
    /// A workflow or a composite action's action.yml. A bare name is looked up in .github/workflows
    workflow: PathBuf,

    /// Options from a YAML or JSON file, with a key for each flag. Flags are laid over them
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,

    /// Fold no loop and cut no command short
    #[arg(long)]
    full: bool,

    /// How to print the trace
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    options: Options,
}

impl Run {
    pub fn execute(self) -> Result<Status> {
        let (repository, document) = open_workflow(&self.workflow)?;
        let mut scenario = Scenario::default();
        if let Some(path) = &self.scenario {
            Options::read(path)?
                .apply(&mut scenario, Source::File { path, root: repository.root() })?;
        }
        self.options.apply(&mut scenario, Source::User)?;
        let trace = runner::play(&repository, &document, &scenario)?;
        let timeline =
            Timeline { trace: &trace, palette: output::palette(), full: self.full, sandbox: true };
        match self.format {
            Format::Text => output::print(&timeline.to_string())?,
            Format::Json => output::print_json(&trace)?,
        }
        Ok(match trace.conclusion {
            _ if trace.doubt().is_some() => Status::NotDone,
            Conclusion::Success => Status::Well,
            _ => Status::Broken,
        })
    }
}
