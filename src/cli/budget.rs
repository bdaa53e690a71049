//! `stepdrill budget`

use std::path::PathBuf;
use std::time::Duration;

use rayon::prelude::*;

use super::Status;
use super::output::{self, Format};
use crate::budget::{self, Budget, Price};
use crate::drill::{Options, Source, open_workflow};
use crate::report::BudgetReport;
use crate::trace::{Scenario, parse_duration};
use crate::workflow::{Actions, choose};
use crate::{Error, Result};

const AFTER_HELP: &str = "\
The worst case counts declared waits only: sleeps, and the time limits of calls and steps. Calls with \
no limit are named, and take no time in it.

Examples:
  stepdrill budget
  stepdrill budget .github/workflows/collect.yml --max 15m
  stepdrill budget --price 'big-linux-*=0.03' --set inputs.deploy=true --format json";

/// The options of `run` that the search sets itself, or that would cut a job short.
const NOT_FOR_BUDGETS: [&str; 6] =
    ["step", "between", "fail", "cancel_at", "lift_timeouts", "assume_files"];

/// Show how long each job takes, and what it costs, when nothing answers
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
#[command(mut_args = |arg| {
    let is_hidden = NOT_FOR_BUDGETS.contains(&arg.get_id().as_str());
    arg.hide(is_hidden)
})]
pub struct Command {
    /// Repositories, folders of workflows or workflows. The default is the repository you stand in
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Exit with 1 if a job's worst case is above this, and with 2 if one is only a lower bound
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    max: Option<Duration>,

    /// The price of a minute on runners with this label, which may be a glob
    #[arg(long, value_name = "LABEL=USD")]
    price: Vec<Price>,

    /// Name every call with no limit, and every reason for a lower bound
    #[arg(long)]
    full: bool,

    /// How to print the budget
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    options: Options,
}

impl Command {
    pub fn execute(self) -> Result<Status> {
        let mut base = Scenario::default();
        self.options.apply(&mut base, Source::User)?;
        budget::check_scenario(&base)?;
        let chosen = choose(&self.paths, Actions::LeftOut)?;
        let files: Vec<PathBuf> = chosen.into_iter().flat_map(|it| it.files).collect();
        let budget_of = |path: &PathBuf| {
            let (repository, document) = open_workflow(path)?;
            let has_job = |id| document.select_job(id).is_ok();
            match files.len() == 1 || base.job.as_deref().is_none_or(has_job) {
                true => budget::of(&repository, &document, &base, &self.price),
                false => Ok(Budget::default()),
            }
        };
        // One file that cannot be read does not keep the others from their budgets.
        let (mut all, mut errors) = (Budget::default(), Vec::new());
        for result in files.par_iter().map(budget_of).collect::<Vec<_>>() {
            match result {
                Ok(budget) => all.jobs.extend(budget.jobs),
                Err(error) => errors.push(error),
            }
        }
        if let (Some(id), true) = (&base.job, all.jobs.is_empty() && errors.is_empty()) {
            return Err(Error::Usage(format!("no workflow has a job `{id}`")));
        }
        let report = BudgetReport {
            budget: &all,
            max: self.max,
            palette: output::palette(),
            full: self.full,
        };
        match self.format {
            _ if all.jobs.is_empty() => {}
            Format::Text => output::print_text(&report.to_string())?,
            Format::Json => output::print_json(&report.json(&errors))?,
        }
        errors.dedup_by_key(|error| error.to_string());
        errors.iter().for_each(output::print_error);
        let is_unsure = self.max.is_some() && all.jobs.iter().any(|job| job.lower_bound);
        Ok(match all.jobs.iter().any(|job| report.is_over(job)) {
            true => Status::Broken,
            false if is_unsure || !errors.is_empty() => Status::NotDone,
            false => Status::Well,
        })
    }
}
