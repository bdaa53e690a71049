//! `stepdrill run`

use std::path::PathBuf;

use rayon::prelude::*;

use super::output;
use super::pick::Picker;
use super::{Status, shell};
use crate::drill::{Options, Source, open_workflow};
use crate::inquiry::{FaultTable, Pin, Seen};
use crate::sweep::Subject;
use crate::trace::{BOLD, Conclusion, DOUBTFUL, Palette, Scenario, Timeline, Trace, visible};
use crate::workflow::{Document, Job, Repository};
use crate::{Error, Result, report};

const AFTER_HELP: &str = "\
A MATCH is a program and optionally words, which may be globs, that occur in order among its \
arguments: `git push`, `curl *collect*`. `curl@trigger` or `git@31 push` narrows it to a step's id or \
a line. An action's name without its version matches its `uses:` steps. The last matching rule wins.

Examples:
  stepdrill run
  stepdrill run collect.yml --step trigger --each-fault
  stepdrill run collect.yml --step trigger --fail curl=hang
  stepdrill run collect.yml --step trigger --fail curl=dns --shell
  stepdrill run collect.yml --fail curl@trigger=hang --save 'a silent API raises the alert'
  stepdrill run collect.yml --fail curl@trigger=http:503,ok --set vars.API_URL=https://api.test
  stepdrill run deploy.yml --job deploy --reply 'gh run view=pending' --cancel-at 5m
  stepdrill run release.yml --replace-job test=failure --format json";

/// Show what a step, job or workflow does when something breaks
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Run {
    /// A workflow or a composite action's action.yml. A bare name is looked up in .github/workflows.
    /// Leave it out to be asked for a workflow, a step, a call and a fault
    workflow: Option<PathBuf>,

    /// Show every call of each step against every fault that fits it, in one table
    #[arg(long, conflicts_with_all = ["between", "shell", "save"])]
    each_fault: bool,

    /// Then open bash in the sandbox, where the step failed or ended
    #[arg(long, conflicts_with_all = ["format", "rust"])]
    shell: bool,

    /// Pin the result as a drill in .github/drills, for `stepdrill test`
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    save: Option<Option<String>>,

    /// With --save, print the drill as a Rust test and write no file
    #[arg(long, requires = "save", conflicts_with = "format")]
    rust: bool,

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

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Html,
}

impl Run {
    pub fn execute(mut self) -> Result<Status> {
        // In `run --save ci.yml`, the file is no name.
        let is_file = |name: &mut String| name.ends_with(".yml") || name.ends_with(".yaml");
        let misread = || self.save.as_mut()?.take_if(is_file).map(PathBuf::from);
        let workflow = self.workflow.take().or_else(misread);
        if self.shell && !shell::has_terminal() {
            return Err(Error::Usage("--shell needs a terminal".into()));
        }
        let Some(workflow) = workflow else { return self.pick() };
        let (repository, document) = open_workflow(&workflow)?;
        let given = self.given(&repository)?;
        if self.each_fault {
            return self.tabulate(&subjects(&repository, &document, &given)?, &given);
        }
        let seen = Seen::play(&repository, &document, given)?;
        match self.format {
            _ if self.rust => {}
            Format::Text => output::print_text(&timeline(&seen.trace, self.full))?,
            Format::Json => output::print_json(&seen.trace)?,
            Format::Html => output::print(&report::html::run_page(&seen.trace, self.full))?,
        }
        if let Some(name) = &self.save {
            keep(&Pin::of(&seen, &seen.scenario, name.as_deref())?, self.rust)?;
        }
        if self.shell {
            shell::open(&seen)?;
        }
        Ok(match seen.trace.conclusion {
            _ if seen.trace.doubt().is_some() => Status::NotDone,
            Conclusion::Success => Status::Well,
            _ => Status::Broken,
        })
    }

    fn given(&self, repository: &Repository) -> Result<Scenario> {
        let mut scenario = Scenario::default();
        if let Some(path) = &self.scenario {
            Options::read(path)?
                .apply(&mut scenario, Source::File { path, root: repository.root() })?;
        }
        self.options.clone().apply(&mut scenario, Source::User)?;
        Ok(scenario)
    }

    fn pick(&self) -> Result<Status> {
        let repository = &Repository::find(".")?;
        let given = &self.given(repository)?;
        let has_task =
            self.each_fault || self.shell || self.save.is_some() || given.between.is_some();
        if shell::has_terminal() && !has_task && matches!(self.format, Format::Text) {
            return Picker { repository, given, full: self.full }.run().map(|()| Status::Well);
        }
        let files = repository.workflow_files().unwrap_or_default();
        let names: Vec<_> = files.iter().filter_map(|it| it.file_name()?.to_str()).collect();
        let example = names.first().unwrap_or(&"ci.yml");
        let mut message = format!(
            "name a workflow; only a plain `stepdrill run` in a terminal asks for one. For example:\n  \
             stepdrill run {example} --each-fault\n  stepdrill run {example} --fail curl=hang"
        );
        if names.len() > 1 {
            message += &format!("\nThe workflows are: {}", names.join(", "));
        }
        Err(Error::Usage(message))
    }

    fn tabulate(&self, subjects: &[Subject<'_>], given: &Scenario) -> Result<Status> {
        let steps = subjects.par_iter().map(|subject| FaultTable::of(*subject, given));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        match self.format {
            Format::Text => output::print_text(&report::fault_tables(
                &steps,
                output::palette(),
                output::width(),
            ))?,
            Format::Json => output::print_json(&serde_json::json!({ "steps": steps }))?,
            Format::Html => return Err(Error::Usage("--each-fault prints text or json".into())),
        }
        Ok(if steps.iter().any(FaultTable::is_doubtful) { Status::NotDone } else { Status::Well })
    }
}

pub fn timeline(trace: &Trace, full: bool) -> String {
    Timeline { trace, palette: output::palette(), full, sandbox: true }.to_string()
}

/// The steps with a script, among those that the scenario names. There is at least one.
pub fn subjects<'a>(
    repository: &'a Repository,
    document: &'a Document,
    given: &Scenario,
) -> Result<Vec<Subject<'a>>> {
    let mut all = Subject::all(repository, document);
    if let Some(job) = &given.job {
        let id = &document.select_job(job)?.id;
        all.retain(|it| it.job.is_some_and(|job| job.id == *id));
    }
    if let Some(step) = &given.step {
        let selected = document.select_step(given.job.as_deref(), step)?;
        let id = |job: Option<&Job>| job.map(|job| job.id.clone());
        all.retain(|it| id(it.job) == id(selected.job) && it.step.number == selected.step.number);
        if all.is_empty() {
            selected.require_script()?;
        }
    }
    let none =
        || Error::Usage(format!("{}: there is no `run:` step to drill", document.path().display()));
    if all.is_empty() { Err(none()) } else { Ok(all) }
}

/// Saves a drill, or prints it as a test.
pub fn keep(pin: &Pin<'_>, as_rust: bool) -> Result<()> {
    let palette = Palette::Colour;
    if as_rust {
        output::print(&pin.rust_test()?)?;
    } else {
        let (file, entry) = pin.save()?;
        let lines: String = entry.lines().map(|line| format!("\n{}", visible(line))).collect();
        let file = palette.paint(BOLD, file.display());
        output::print_aside(&format!("\nSaved in {file}, for `stepdrill test`:{lines}"));
    }
    for note in &pin.notes {
        output::print_aside(&palette.paint(DOUBTFUL, format!("note: {note}")));
    }
    Ok(())
}
