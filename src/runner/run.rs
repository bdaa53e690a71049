//! One drill, from its scenario to its trace.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use super::assignment::{Cancellation, Cause};
use super::given::given;
use super::graph::Invocation;
use super::hash_files::Hashes;
use super::mask::Masker;
use super::mock::Director;
use super::plan::Planner;
use super::scene::Visit;
use crate::trace::{Conclusion, JobTrace, Sandbox, Scenario, StepTrace, Trace, format_duration};
use crate::workflow::{Document, Repository, Selected, Source};
use crate::{Error, Result};

/// Actions and workflows that call each other can multiply without bound.
const MOST_STEPS_AND_JOBS: usize = 250_000;

/// What all jobs of a drill share.
pub struct Run<'a> {
    pub repository: &'a Repository,
    pub document: &'a Document,
    pub scenario: &'a Scenario,
    pub director: &'a mut Director<'a>,
    pub planner: Planner<'a>,
    /// The secrets that the scenario gives.
    pub masker: Masker,
    /// The indexes of the `fail` rules that have matched.
    pub matched: BTreeSet<usize>,
    /// The replacements that have found their step or job.
    pub replaced: BTreeSet<&'a str>,
    pub sandbox: Option<Sandbox>,
    pub hashes: Rc<Hashes>,
    pub visit: Option<Visit<'a>>,
    /// Whether scripts are only filled in, and succeed without running.
    pub is_rehearsal: bool,
    played: usize,
}

/// The step that the scenario asks for alone, if it does.
pub fn select<'a>(document: &'a Document, scenario: &Scenario) -> Result<Option<Selected<'a>>> {
    let job = scenario.job.as_deref();
    match (&scenario.step, &scenario.between) {
        (Some(_), Some(_)) => Err(Error::Usage("give a step or two markers, not both".into())),
        (Some(step), None) => document.select_step(job, step).map(Some),
        (None, Some((start, end))) => document.select_between(job, start, end).map(Some),
        (None, None) => Ok(None),
    }
}

pub fn file_name(repository: &Repository, source: &Source) -> String {
    repository.relative(&source.path).display().to_string()
}

impl<'a> Run<'a> {
    pub fn new(
        repository: &'a Repository,
        document: &'a Document,
        scenario: &'a Scenario,
        director: &'a mut Director<'a>,
        planner: Planner<'a>,
    ) -> Self {
        Self {
            repository,
            document,
            scenario,
            director,
            planner,
            masker: Masker::of(scenario),
            matched: BTreeSet::new(),
            replaced: BTreeSet::new(),
            sandbox: None,
            hashes: Rc::default(),
            visit: None,
            is_rehearsal: false,
            played: 0,
        }
    }

    pub fn note(&mut self, sentence: impl Into<String>) {
        self.planner.ledger.note(sentence);
    }

    /// Counts a step or a job against the most that one drill plays.
    pub fn count(&mut self) -> Result<()> {
        self.played += 1;
        match self.played > MOST_STEPS_AND_JOBS {
            true => Err(Error::Unsupported(format!(
                "the run has more than {MOST_STEPS_AND_JOBS} steps and jobs; drill one job or step"
            ))),
            false => Ok(()),
        }
    }

    /// Lists a file's warnings, and gives its name.
    pub fn enter(&mut self, source: &Source) -> String {
        let file = file_name(self.repository, source);
        let warnings =
            source.warnings.iter().map(|it| format!("{file}:{}: {}", it.line, it.message));
        self.planner.ledger.warnings.extend(warnings);
        file
    }

    pub fn play(mut self, alone: Option<&Selected<'_>>) -> Result<Trace> {
        let file = self.enter(self.document.source());
        let invocation = Invocation {
            document: self.document,
            file: &file,
            prefix: "",
            name_prefix: "",
            contexts: self.planner.base.clone(),
            start: Duration::ZERO,
            cancellation: self.scenario.cancel_at.map(|at| Cancellation { at, cause: Cause::Run }),
            depth: 0,
        };
        let ended = match (alone, &self.scenario.job, self.document) {
            (Some(selected), ..) => self.play_step_alone(&invocation, selected),
            (None, Some(job), _) => {
                self.play_job_alone(&invocation, self.document.select_job(job)?)
            }
            (None, None, Document::Workflow(workflow)) => {
                self.play_graph(&invocation, workflow).map(|it| it.0)
            }
            (None, None, Document::Action(action)) => self.play_action_file(&invocation, action),
        };
        let ended = ended.map_err(|mut error| {
            if let Error::Unsupported(text) | Error::Sandbox(text) = &mut error {
                self.masker.mask(text);
            }
            error
        })?;

        let inconclusive = ended.traces.iter().find_map(why_inconclusive);
        let conclusion = match self.scenario.cancel_at {
            _ if inconclusive.is_some() => Conclusion::Inconclusive,
            Some(at) if at <= ended.at => Conclusion::Cancelled,
            Some(at) => {
                let warning =
                    format!("the run ended before the cancellation at {}", format_duration(at));
                self.planner.ledger.warnings.insert(warning);
                ended.result
            }
            None => ended.result,
        };
        self.warn_of_idle_values(&ended.traces);
        let unmatched = self.unmatched();
        let warnings = std::mem::take(&mut self.planner.ledger.warnings).into_iter().collect();
        let (assumptions, assumed) = self.planner.ledger.close();
        let mut trace = Trace {
            file,
            conclusion,
            elapsed: ended.at,
            jobs: ended.traces,
            assumptions,
            assumed,
            warnings,
            unmatched,
            inconclusive,
            sandbox: self.sandbox,
        };
        trace
            .jobs
            .iter_mut()
            .for_each(|job| self.masker.mask_job(job, &self.document.source().text));
        let lists = [&mut trace.assumptions, &mut trace.warnings, &mut trace.unmatched];
        self.masker.mask_all(lists.into_iter().flatten().chain(&mut trace.inconclusive));
        self.masker.mask_all(trace.assumed.iter_mut().flat_map(|it| [&mut it.path, &mut it.value]));
        Ok(trace)
    }

    /// A value for a step or a job that does not exist is most likely a typing mistake.
    fn warn_of_idle_values(&mut self, played: &[JobTrace]) {
        for context in ["steps", "needs"] {
            for id in given(self.scenario, &[context]).iter().filter_map(|(path, _)| path.first()) {
                let is = |own: &Option<String>| {
                    own.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(id))
                };
                let exists = match context {
                    "steps" => {
                        self.document.steps().iter().any(|(_, step)| is(&step.id))
                            || played.iter().flat_map(|job| &job.steps).any(|step| is(&step.id))
                    }
                    _ => {
                        self.document.select_job(id).is_ok() || played.iter().any(|job| is(&job.id))
                    }
                };
                if !exists {
                    let warning =
                        format!("a value is set for `{context}.{id}`, but nothing has that id");
                    self.planner.ledger.warnings.insert(warning);
                }
            }
        }
    }

    fn unmatched(&self) -> Vec<String> {
        let rules = self.scenario.fail.iter().enumerate();
        let replacements = self.scenario.replace_step.iter().chain(&self.scenario.replace_job);
        (rules.filter(|(index, _)| !self.matched.contains(index)).map(|(_, rule)| rule.to_string()))
            .chain(
                replacements
                    .filter(|(wanted, _)| !self.replaced.contains(wanted.as_str()))
                    .map(|(wanted, stand_in)| format!("{wanted}={stand_in}")),
            )
            .collect()
    }
}

fn why_inconclusive(job: &JobTrace) -> Option<String> {
    fn within(step: &StepTrace) -> Option<String> {
        step.steps.iter().find_map(within).or_else(|| {
            let why = step.messages.last().filter(|_| step.outcome == Conclusion::Inconclusive)?;
            Some(format!("{}:{}: {why}", step.file, step.line))
        })
    }
    job.steps.iter().find_map(within)
}
