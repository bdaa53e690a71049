//! `stepdrill test`

use std::path::PathBuf;

use super::Status;
use super::output::{self, unwritable};
use crate::drill::{DrillResult, DrillStatus, Suite, drill_file_schema};
use crate::trace::Sandbox;
use crate::{Error, Result, report};

const AFTER_HELP: &str = "\
A drill file:
  workflow: collect.yml
  drills:
    - name: a silent API gets every attempt, then the alert
      fail: {curl@trigger: hang}
      expect: {attempts: advertised, ran: [Alert], conclusion: failure, within: 15m}

Examples:
  stepdrill test
  stepdrill test .github/drills/collect.yml --filter alert
  stepdrill test --junit drills.xml";

/// Check that the promises pinned in .github/drills/*.yml still hold
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Test {
    /// Drill files, folders of them or repositories. The default is the repository you stand in
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,

    /// Only the drills with this text in their name. Repeat it to add more
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,

    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Also write the results to this file as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// The sandbox's level. The default is the best available
    #[arg(long, value_name = "LEVEL")]
    sandbox: Option<Sandbox>,

    /// Print the JSON Schema of drill files, for an editor
    #[arg(long, exclusive = true)]
    schema: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Junit,
}

impl Test {
    pub fn execute(self) -> Result<Status> {
        if self.schema {
            return output::print(&drill_file_schema()).map(|()| Status::Well);
        }
        let results =
            Suite { paths: self.paths, filters: self.filter, sandbox: self.sandbox }.run()?;
        let junit = || report::junit(&results).map_err(unwritable);
        match self.format {
            Format::Text => {
                let mut text = String::new();
                results.write(&mut text, output::palette()).map_err(unwritable)?;
                output::print_text(&text)?;
            }
            Format::Json => output::print_json(&results)?,
            Format::Junit => output::print(&junit()?)?,
        }
        if let Some(path) = &self.junit {
            std::fs::write(path, junit()?).map_err(Error::io(path))?;
        }
        Ok(results.drills.iter().map(status).max().unwrap_or(Status::NotDone))
    }
}

fn status(drill: &DrillResult) -> Status {
    let drilled = drill.trace.as_ref().is_some_and(|trace| trace.doubt().is_none());
    match drill.status {
        DrillStatus::Passed => Status::Well,
        DrillStatus::Failed if drilled => Status::Broken,
        _ => Status::NotDone,
    }
}
