//! `stepdrill check`

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Status;
use super::output::{self, unwritable};
use crate::check::fix::Repairs;
use crate::check::{BASELINE_FILE, CheckReport, Level, Request, Shard, View};
use crate::drill::Options;
use crate::trace::Palette;
use crate::{Error, Result, report, sandbox};

const AFTER_HELP: &str = "\
A comment silences a finding on its line, the next line, or a whole step, job or file:
  # stepdrill: ignore[RULE] why this is fine
Levels, values, replies and real tools can be kept in .github/stepdrill.yml.

Examples:
  stepdrill
  stepdrill check .github/workflows/deploy.yml --notes --undrilled
  stepdrill check --diff
  stepdrill check --update-baseline
  stepdrill check --format github --strict --shard 2/4";

/// The options of `run` that a check takes. It chooses the place and the faults itself.
const FOR_CHECKS: [&str; 10] = [
    "reply",
    "stub",
    "real",
    "set",
    "env",
    "file",
    "max_calls",
    "max_output",
    "max_real_time",
    "sandbox",
];

/// Find the failure paths that do not work. This is the default command
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, mut_args = refuse_if_for_run)]
pub struct Check {
    /// Repositories, folders of workflows or files. The default is the repository you stand in
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// How to print the findings. github also adds to the step's summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// Show notes too. JSON always has them
    #[arg(long)]
    notes: bool,

    /// List the steps that were not fully drilled, each with the reason
    #[arg(long)]
    undrilled: bool,

    /// Show which endings each alert hears of
    #[arg(long)]
    endings: bool,

    /// Exit with 1 on warnings too
    #[arg(long)]
    strict: bool,

    /// Check only the Kth of N parts of the files
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    /// Accept today's errors and warnings by writing them to .github/stepdrill-baseline.json
    #[arg(long, conflicts_with_all = ["shard", "no_baseline"])]
    update_baseline: bool,

    /// Report the findings in the baseline too
    #[arg(long)]
    no_baseline: bool,

    /// Repair the findings whose patches drills can prove, and write the files
    #[arg(long, conflicts_with_all = ["format", "update_baseline", "diff"])]
    fix: bool,

    /// Show what --fix would change, and write nothing. Exits with 1 if there is a change
    #[arg(long, conflicts_with_all = ["format", "update_baseline"])]
    diff: bool,

    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Github,
    Sarif,
    Junit,
    Html,
}

/// Only the options of `run` have a heading.
fn refuse_if_for_run(arg: clap::Arg) -> clap::Arg {
    if arg.get_help_heading().is_none() || FOR_CHECKS.contains(&arg.get_id().as_str()) {
        return arg;
    }
    let is_switch = !arg.get_action().takes_values();
    // A switch that is not given is parsed too, as `false`.
    arg.hide(true).value_parser(move |value: &str| match is_switch && value == "false" {
        true => Ok(false),
        false => Err("this is an option of `stepdrill run`; a check chooses it itself"),
    })
}

impl Check {
    pub fn execute(self) -> Result<Status> {
        sandbox::warm_up(self.options.sandbox);
        let request = Request {
            paths: self.paths,
            options: self.options,
            shard: self.shard,
            lists_endings: self.endings,
            skips_baseline: self.no_baseline,
            updates_baseline: self.update_baseline,
        };
        let bar = progress_bar()?;
        let progress = |done: usize, all: usize| {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        };
        let failing = if self.strict { Level::Warning } else { Level::Error };
        if self.fix || self.diff {
            let repairs = Repairs::of(&request, &progress);
            drop(bar);
            return repair(&repairs?, self.fix, failing);
        }
        let report = request.run(&progress);
        drop(bar);
        let report = report?;
        let view = View {
            report: &report,
            palette: Palette::Plain,
            width: usize::MAX,
            notes: self.notes,
            undrilled: self.undrilled,
        };
        match self.format {
            Format::Text => {
                let view = View { palette: output::palette(), width: output::width(), ..view };
                output::print_text(&if self.endings {
                    view.with_endings()
                } else {
                    view.to_string()
                })?
            }
            Format::Json => output::print_json(&report)?,
            Format::Sarif => output::print(&report::sarif(view).map_err(unwritable)?)?,
            Format::Junit => {
                output::print(&report::check_junit(view, failing).map_err(unwritable)?)?
            }
            Format::Html => output::print(&report::html::check_page(view))?,
            Format::Github => {
                output::print(&report::annotations(view))?;
                add_to_step_summary(&report::step_summary(view))?;
            }
        }
        if self.update_baseline && matches!(self.format, Format::Text) {
            output::print(&format!("Wrote {BASELINE_FILE}; commit it"))?;
        }
        status(&report, failing)
    }
}

fn repair(repairs: &Repairs, writes: bool, failing: Level) -> Result<Status> {
    if writes {
        repairs.write()?;
        output::print(&repairs.summary(output::palette()))?;
    } else {
        output::print(&repairs.preview(output::palette()))?;
    }
    let left = status(&repairs.left, failing)?;
    Ok(if writes || repairs.is_empty() { left } else { Status::Broken })
}

fn status(report: &CheckReport, failing: Level) -> Result<Status> {
    if report.drilled_nothing() {
        return Err(Error::Usage("none of the shell steps could be drilled".into()));
    }
    Ok(if report.has(failing) { Status::Broken } else { Status::Well })
}

/// It draws only if stderr is a terminal.
fn progress_bar() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("Drilling [{bar:30}] {pos}/{len} steps");
    let style = style.map_err(unwritable)?.progress_chars("=> ");
    Ok(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
}

fn add_to_step_summary(markdown: &str) -> Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let file = OpenOptions::new().append(true).create(true).open(&path);
    file.and_then(|mut file| file.write_all(markdown.as_bytes())).map_err(Error::io(path))
}
