//! `stepdrill history`

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};
use jiff::Timestamp;
use serde::Serialize;

use super::Status;
use super::output::{self, ChartFormat};
use crate::history::{
    Analysis, Api, Fetch, History, Limits, Progress, Questions, Reader, Verdict, analyse,
};
use crate::report::{HistoryReport, history_page};
use crate::trace::{counted, format_duration, parse_duration, visible};
use crate::workflow::{Actions, Document, Repository, choose};
use crate::{Error, Result};

const AFTER_HELP: &str = "\
Examples:
  stepdrill history --repo OWNER/NAME --since 14d
  stepdrill history runs.json jobs.json --gate \"github.event.workflow_run.conclusion != 'success'\"
  gh run list --json databaseId,workflowName,status,conclusion,createdAt | stepdrill history
  stepdrill history --repo OWNER/NAME --since 1h --jobs 0 --max-queue-age 30m";
const FETCHING: &str = "Fetching, with the token in GH_TOKEN or GITHUB_TOKEN";

/// Show what past runs say about queues, runners and schedules, and which alarms would have rung
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Command {
    /// JSON from the REST API, gh, webhooks or `simulate`. The default, and `-`, is standard input
    #[arg(value_name = "FILE", conflicts_with = "repo")]
    files: Vec<PathBuf>,

    /// Replay this over the runs, as a `workflow_run` listener's `if:`
    #[arg(long, value_name = "EXPR")]
    gate: Vec<String>,

    /// The repository, folder or files to compare with. The default is the repository you stand in
    #[arg(long, value_name = "PATH")]
    workflows: Vec<PathBuf>,

    /// When ages are taken. The default is the clock with --repo or a limit, else the data's last time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    now: Option<Timestamp>,

    /// Print long tables whole
    #[arg(long)]
    full: bool,

    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: ChartFormat,

    /// Fetch the runs of this repository
    #[arg(long, value_name = "OWNER/NAME", value_parser = parse_repository, help_heading = FETCHING)]
    repo: Option<String>,

    /// From this time or date, or this long ago
    #[arg(long, value_name = "WHEN", default_value = "30d", requires = "repo", help_heading = FETCHING)]
    since: String,

    /// Up to this time or date, or this long ago. The default is now
    #[arg(long, value_name = "WHEN", requires = "repo", help_heading = FETCHING)]
    until: Option<String>,

    /// Fetch the jobs of this many of the newest completed runs, or of `all`. Each takes a request
    #[arg(long, value_name = "COUNT", default_value = "100", value_parser = parse_count)]
    #[arg(requires = "repo", help_heading = FETCHING)]
    jobs: usize,

    /// For GitHub Enterprise. The default is GITHUB_API_URL, or else https://api.github.com
    #[arg(long, value_name = "URL", requires = "repo", help_heading = FETCHING)]
    api_url: Option<String>,

    /// The longest wait for a rate limit to end
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_duration)]
    #[arg(requires = "repo", help_heading = FETCHING)]
    rate_wait: Duration,

    #[command(flatten)]
    limits: Limits,
}

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    analysis: &'a Analysis,
    limits: &'a [Verdict],
}

impl Command {
    pub fn execute(self) -> Result<Status> {
        let documents = self.documents()?;
        let workflows = documents.iter().map(|(file, document)| (file.clone(), &**document));
        let mut questions =
            Questions { workflows: workflows.collect(), gates: &self.gate, now: self.now };
        let reader = Reader::keeping(questions.fields()?);
        let clock = self.now.unwrap_or_else(|| {
            Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default()
        });
        let history = match &self.repo {
            Some(repository) => {
                let until =
                    self.until.as_ref().map_or(Ok(clock), |it| parse_when(it, clock))?.min(clock);
                questions.now = Some(until);
                self.fetch(repository, (parse_when(&self.since, clock)?, until), reader)?
            }
            None => {
                // Nothing is written while a pool is dead, so the data's last time would hide it.
                questions.now = self.now.or(self.has_limits().then_some(clock));
                self.read(reader)?
            }
        };
        let analysis = &analyse(&history, &questions)?;
        let limits = &self.limits.judge(analysis);
        let report = HistoryReport { analysis, palette: output::palette(), full: self.full };
        match self.format {
            ChartFormat::Text => {
                output::print_text(&format!("{report}\n{}", report.verdicts(limits)))?
            }
            ChartFormat::Json => output::print_json(&Body { analysis, limits })?,
            ChartFormat::Html => output::print(&history_page(&history, analysis, limits))?,
        }
        let was_cut_short = self.repo.is_some() && !analysis.complete;
        if was_cut_short {
            output::print_error(&Error::Usage(history.missing.join("\n")));
        }
        Ok(match limits.iter().any(|it| it.holds == Some(false)) {
            true => Status::Broken,
            false if was_cut_short || limits.iter().any(|it| it.holds.is_none()) => Status::NotDone,
            false => Status::Well,
        })
    }

    fn has_limits(&self) -> bool {
        self.limits != Limits::default()
    }

    /// A workflow that does not load is left out, with a warning.
    fn documents(&self) -> Result<Vec<(String, Arc<Document>)>> {
        if self.workflows.is_empty() && Repository::find(".")?.workflow_files()?.is_empty() {
            return Ok(Vec::new());
        }
        let mut documents = Vec::new();
        for chosen in choose(&self.workflows, Actions::LeftOut)? {
            for path in &chosen.files {
                // Runs know a workflow by this path, wherever its copy lies.
                let name = path.file_name().unwrap_or_default().display();
                match chosen.repository.load(path) {
                    Ok(document) => documents.push((format!(".github/workflows/{name}"), document)),
                    Err(error) => warn(&format!("left out {error}")),
                }
            }
        }
        Ok(documents)
    }

    fn read(&self, mut reader: Reader) -> Result<History> {
        let stdin = [PathBuf::from("-")];
        if self.files.is_empty() && io::stdin().is_terminal() {
            return Err(Error::Usage("name files of runs, pipe them in, or give --repo".into()));
        }
        for path in if self.files.is_empty() { &stdin[..] } else { &self.files } {
            match stdin.contains(path) {
                true => reader.read(&mut io::stdin().lock(), Path::new("stdin"))?,
                false => reader.read(&mut File::open(path).map_err(Error::io(path))?, path)?,
            }
        }
        Ok(reader.finish())
    }

    fn fetch(
        &self,
        repository: &str,
        (since, until): (Timestamp, Timestamp),
        reader: Reader,
    ) -> Result<History> {
        if since >= until {
            return Err(Error::Usage(format!("--since must be before {until}")));
        }
        let variable = |name| {
            std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
        };
        let address = self.api_url.clone().or_else(|| variable("GITHUB_API_URL"));
        let token = variable("GH_TOKEN").or_else(|| variable("GITHUB_TOKEN"));
        let api = Api::new(
            address.as_deref().unwrap_or("https://api.github.com"),
            token,
            self.rate_wait,
        )?;
        // It draws only if stderr is a terminal.
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        let tell = &|progress| match progress {
            Progress::Runs(count) => {
                spinner.set_message(format!("Fetched {}", counted(count, "run")))
            }
            Progress::Jobs(done, all) => {
                spinner.set_message(format!("Fetched the jobs of {done}/{all} runs"))
            }
            Progress::Waiting(pause) => {
                spinner.suspend(|| {
                    warn(&format!("waiting {} for the rate limit", format_duration(pause)))
                });
            }
        };
        let with_older = self.limits.max_queue_age.or(self.limits.max_run_age).is_some();
        Fetch { api, repository, since, until, jobs_of: self.jobs, with_older, tell }.run(reader)
    }
}

fn warn(text: &str) {
    // If stderr is gone, the report still counts.
    let _ = writeln!(io::stderr(), "warning: {}", visible(text));
}

fn parse_repository(text: &str) -> Result<String, &'static str> {
    let is_name = |name: &str| {
        !name.trim_matches('.').is_empty()
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let is_valid =
        text.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
    is_valid.then(|| text.into()).ok_or("write it as OWNER/NAME")
}

fn parse_count(text: &str) -> Result<usize, &'static str> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().map_err(|_| "give a number, or `all`") }
}

/// A time with no offset is in UTC.
fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc = |_| jiff::tz::Offset::UTC.to_timestamp(text.parse()?);
    text.parse().or_else(in_utc).map_err(|_| "write it like 2026-09-28 or 2026-09-28T05:00:00Z")
}

fn parse_when(text: &str, now: Timestamp) -> Result<Timestamp> {
    let ago = || now.checked_sub(parse_duration(text).ok()?).ok();
    parse_time(text).ok().or_else(ago).ok_or_else(|| {
        Error::Usage(format!(
            "`{text}` is not a time; write it like 7d, 2026-09-28 or 2026-09-28T05:00:00Z"
        ))
    })
}
