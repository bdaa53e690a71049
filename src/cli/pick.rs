//! `stepdrill run` with no workflow: asks for a workflow, a step, a call and a fault.

use std::path::Path;
use std::sync::Arc;

use super::prompt::{self, aligned, choose};
use super::{output, run, shell};
use crate::inquiry::{Inquiry, Pin, Seen, describe, fitting};
use crate::sweep::{Site, Subject};
use crate::trace::{BOLD, DIM, Fault, Scenario, shell_words};
use crate::workflow::{Document, Repository};
use crate::{Error, Result, report};

/// What the user wants next.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Fault,
    Call,
    Table,
    Shell,
    Save,
    RustTest,
    Step,
    Workflow,
    Quit,
}

pub struct Picker<'a> {
    pub repository: &'a Repository,
    /// The flags of the command.
    pub given: &'a Scenario,
    pub full: bool,
}

impl<'a> Picker<'a> {
    pub fn run(&self) -> Result<()> {
        let documents = self.documents()?;
        loop {
            let label = |document: &'_ Arc<Document>| {
                let path = self.repository.relative(document.path());
                let file =
                    path.strip_prefix(".github/workflows").unwrap_or(&path).display().to_string();
                (
                    file,
                    document.as_workflow().and_then(|it| it.name.clone()).unwrap_or_default(),
                    document.clone(),
                )
            };
            let Some(document) =
                choose("Which workflow?", aligned(documents.iter().map(label).collect()))?
            else {
                return Ok(());
            };
            let subjects = run::subjects(self.repository, &document, self.given)?;
            let mut next = Next::Step;
            while next == Next::Step {
                let Some(subject) = choose("Which step?", step_choices(&subjects))? else {
                    return Ok(());
                };
                let ways_out = [
                    (subjects.len() > 1, "Pick another step", Next::Step),
                    (documents.len() > 1, "Pick another workflow", Next::Workflow),
                    (true, "Quit", Next::Quit),
                ];
                next = match self.drill(subject, &ways_out) {
                    Err(error @ Error::Unsupported(_)) => {
                        output::print_error(&error);
                        menu(&ways_out)?
                    }
                    next => next?,
                };
            }
            if next == Next::Quit {
                return Ok(());
            }
        }
    }

    /// The workflows and actions that have a script to drill.
    fn documents(&self) -> Result<Vec<Arc<Document>>> {
        let files = [self.repository.workflow_files()?, self.repository.action_files()].concat();
        let load = |file| self.repository.load(file).inspect_err(output::print_error).ok();
        let has_script =
            |it: &Arc<Document>| run::subjects(self.repository, it, self.given).is_ok();
        let documents: Vec<_> = files.iter().filter_map(load).filter(has_script).collect();
        match documents.is_empty() {
            true => Err(Error::Usage(format!(
                "{} has no workflow with a `run:` step to pick; name a file, as in `stepdrill run path/to/ci.yml`",
                self.repository.root().join(Path::new(".github/workflows")).display()
            ))),
            false => Ok(documents),
        }
    }

    /// Drills one step until the user takes one of the ways out.
    fn drill(&self, subject: Subject<'_>, ways_out: &[(bool, &str, Next)]) -> Result<Next> {
        let inquiry = Inquiry::of(subject, self.given)?;
        let calls = inquiry.calls();
        let (mut site, mut seen, mut next) = (None, None, Next::Call);
        loop {
            match (next, site, &seen) {
                (Next::Call, ..) if calls.is_empty() => {
                    seen = Some(self.show(inquiry.unharmed()?)?);
                    output::print_text(
                        "The step made no call that can fail, so that is how it runs with nothing wrong.",
                    )?;
                }
                (Next::Call, ..) => {
                    let Some(picked) = choose("Which call should fail?", call_choices(&inquiry))?
                    else {
                        return Ok(Next::Quit);
                    };
                    (site, next) =
                        (picked, if picked.is_some() { Next::Fault } else { Next::Table });
                    continue;
                }
                (Next::Fault, Some(site), _) => {
                    let question =
                        format!("What happens to {}?", crate::trace::visible(&site.name()));
                    let Some(faults) = choose(&question, fault_choices(site))? else {
                        return Ok(Next::Quit);
                    };
                    seen = Some(self.show(inquiry.harm(site, &faults)?.0)?);
                }
                (Next::Table, ..) => {
                    let tables = report::fault_tables(
                        &[inquiry.table()?],
                        output::palette(),
                        output::width(),
                    );
                    output::print_text(&format!("\n{tables}"))?;
                    let alone =
                        Seen::play(subject.repository, subject.document, subject.aim(self.given))?;
                    print_command(&format!("{} --each-fault", alone.steadied().command()))?;
                    seen = None;
                }
                (Next::Shell | Next::Save | Next::RustTest, _, Some(seen)) => {
                    self.act_on(seen, next).unwrap_or_else(|error| output::print_error(&error));
                    output::print("")?;
                }
                _ => return Ok(next),
            }
            let has_result = seen.is_some();
            let own = [
                (site.is_some(), "Try another fault", Next::Fault),
                (calls.len() > usize::from(site.is_some()), "Pick a call", Next::Call),
                (has_result && !calls.is_empty(), "Show every fault in one table", Next::Table),
                (has_result, "Open a shell in the sandbox", Next::Shell),
                (has_result, "Save this as a drill", Next::Save),
                (has_result, "Print this as a Rust test", Next::RustTest),
            ];
            next = menu(&[&own, ways_out].concat())?;
        }
    }

    fn act_on(&self, seen: &Seen<'_>, action: Next) -> Result<()> {
        if action == Next::Shell {
            return shell::open(seen);
        }
        let pin = Pin::of(seen, self.given, None)?;
        let Some(name) = prompt::text("Name:", &pin.name)? else { return Ok(()) };
        run::keep(&Pin::of(seen, self.given, Some(&name))?, action == Next::RustTest)
    }

    fn show<'s>(&self, seen: Seen<'s>) -> Result<Seen<'s>> {
        let seen = seen.trimmed(self.given).steadied();
        output::print_text(&format!("\n{}", run::timeline(&seen.trace, self.full)))?;
        print_command(&seen.command())?;
        Ok(seen)
    }
}

/// It is never wrapped, so that it can be copied.
fn print_command(command: &str) -> Result<()> {
    let palette = output::palette();
    output::print(&format!(
        "\n{}\n  {}",
        palette.paint(DIM, "The same as a command:"),
        palette.paint(BOLD, command)
    ))?;
    output::print("")
}

fn menu(entries: &[(bool, &str, Next)]) -> Result<Next> {
    let offered: Vec<_> = entries.iter().filter(|it| it.0).map(|it| (it.1.into(), it.2)).collect();
    Ok(if offered.len() > 1 { choose("What next?", offered)? } else { None }.unwrap_or(Next::Quit))
}

fn step_choices<'a>(subjects: &[Subject<'a>]) -> Vec<(String, Subject<'a>)> {
    let job_of = |it: &Subject<'a>| it.job.map(|job| &job.id);
    let is_one_job = subjects.iter().all(|it| job_of(it) == subjects.first().and_then(job_of));
    let row = |it: &Subject<'a>| {
        let job =
            job_of(it).filter(|_| !is_one_job).map(|id| format!("{id} › ")).unwrap_or_default();
        (format!("{job}{}", it.step.title()), format!("line {}", it.step.place.line), *it)
    };
    aligned(subjects.iter().map(row).collect())
}

/// `None` stands for all of them.
fn call_choices<'s>(inquiry: &'s Inquiry<'_>) -> Vec<(String, Option<&'s Site>)> {
    let row = |site: &'s Site| {
        let (file, line) = inquiry.place_of(site);
        let place = if site.script == 0 { "line ".into() } else { format!("{file}:") };
        (format!("{}, {place}{line}", site.name()), shell_words(&site.call.argv), Some(site))
    };
    let all = ("Each of them".into(), "every fault, in one table".into(), None);
    let calls = inquiry.calls();
    let several = calls.len() > 1;
    aligned(calls.into_iter().map(row).chain(several.then_some(all)).collect())
}

fn fault_choices(site: &Site) -> Vec<(String, Vec<Fault>)> {
    let row = |faults: Vec<Fault>| {
        let spelt = faults.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
        (format!("It {}", describe(&faults)), spelt, faults)
    };
    aligned(fitting(site).into_iter().map(row).collect())
}
