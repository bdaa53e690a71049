//! `stepdrill check`

use super::Status;
use super::output::{self, Format};
use crate::Result;
use crate::check::{Level, check_files};
use crate::trace::{Scenario, shell_words};
use crate::workflow::Repository;

/// Find the failure paths that do not work
#[derive(clap::Args)]
pub struct Check {
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Check {
    pub fn execute(self) -> Result<Status> {
        let repository = Repository::find(".")?;
        let files = [repository.workflow_files()?, repository.action_files()].concat();
        let report = check_files(&repository, &files, &Scenario::default(), &|_, _| {})?;
        match self.format {
            Format::Json => output::print_json(&report)?,
            Format::Text => {
                for it in &report.findings {
                    let replay = shell_words(&it.replay);
                    output::print(&format!(
                        "{}:{}: {:?} {}: {}\n  {replay}",
                        it.file, it.line, it.level, it.rule, it.message
                    ))?;
                }
            }
        }
        Ok(if report.findings.iter().any(|it| it.level == Level::Error) {
            Status::Broken
        } else {
            Status::Well
        })
    }
}
