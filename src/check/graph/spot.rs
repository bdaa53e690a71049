//! A job, or a step of one.

use crate::check::finding::Level;
use crate::check::rule::Draft;
use crate::expr::{Expr, Value};
use crate::sweep::Run;
use crate::trace::{Conclusion, JobTrace, StepTrace};
use crate::workflow::{If, Job, JobKind, Node, NodeKind, Step, StepKind, Uses};

#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub job: &'a Job,
    pub step: Option<&'a Step>,
}

impl PartialEq for Spot<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.job.id == other.job.id && self.number() == other.number()
    }
}

impl<'a> Spot<'a> {
    pub fn job(job: &'a Job) -> Self {
        Self { job, step: None }
    }

    /// A job's steps, or the job itself if it calls a workflow.
    pub fn all_in(job: &'a Job) -> impl Iterator<Item = Self> {
        let steps = job.steps().iter().flat_map(Step::members).map(Some);
        steps.chain(job.as_steps().is_none().then_some(None)).map(move |step| Self { job, step })
    }

    pub fn number(self) -> Option<usize> {
        self.step.map(|step| step.number)
    }

    /// The steps before it, the nearest first.
    pub fn earlier(self) -> impl Iterator<Item = Self> {
        let before = Self::all_in(self.job).take_while(|it| it.number() < self.number());
        before.collect::<Vec<_>>().into_iter().rev()
    }

    pub fn id(self) -> Option<&'a str> {
        self.step.map_or(Some(&self.job.id), |step| step.id.as_deref())
    }

    /// What a message calls it.
    pub fn title(self) -> String {
        let first_line = |step: &Step| step.title().lines().next().unwrap_or_default().to_owned();
        self.step.map_or_else(|| self.job.id.clone(), first_line)
    }

    /// The id and the name that its author gave it.
    pub fn names(self) -> String {
        let name = self.step.map_or(&self.job.name, |step| &step.name);
        format!("{} {}", self.id().unwrap_or_default(), name.as_ref().map_or("", |it| &it.raw))
    }

    pub fn script(self) -> Option<&'a str> {
        Some(&self.step?.as_run()?.script.raw)
    }

    /// The `script` that it gives to an action such as `actions/github-script`.
    pub fn javascript(self) -> Option<&'a str> {
        Some(&self.uses()?.1.get("script")?.as_text()?.raw)
    }

    /// The action or the workflow that it uses, with its inputs.
    pub fn uses(self) -> Option<(&'a Uses, &'a Node)> {
        match (self.step.map(|step| &step.kind), &self.job.kind) {
            (Some(StepKind::Uses { uses, with }), _) => Some((uses, with)),
            (None, JobKind::Call(call)) => Some((&call.uses, &call.with)),
            _ => None,
        }
    }

    /// Its own `if:`.
    pub fn condition(self) -> Option<&'a If> {
        self.step.map_or(&self.job.condition, |step| &step.condition).as_ref()
    }

    /// Each part of its own `if:`.
    pub fn terms(self) -> impl Iterator<Item = &'a Expr> {
        self.condition().into_iter().flat_map(|it| it.condition.written().walk())
    }

    /// The values that its own `if:` reads.
    pub fn reads(self) -> Vec<Vec<String>> {
        self.condition().map(|it| it.condition.written().paths()).unwrap_or_default()
    }

    /// The values under `other`, such as `steps.build.outcome`, that its own `if:` reads.
    pub fn reads_of(self, other: Spot<'_>) -> Vec<Vec<String>> {
        let context = if other.step.is_some() { "steps" } else { "needs" };
        let is_its = |path: &Vec<String>| match &path[..] {
            [own, id, ..] => {
                own == context && other.id().is_some_and(|it| it.eq_ignore_ascii_case(id))
            }
            _ => false,
        };
        self.reads().into_iter().filter(is_its).collect()
    }

    /// Whether its own `if:` spells this value out.
    pub fn mentions(self, word: &str) -> bool {
        self.terms()
            .any(|it| matches!(it, Expr::Literal(Value::String(text)) if text.contains(word)))
    }

    /// Whether its own `if:` lifts the default `success()`.
    pub fn is_aftermath(self) -> bool {
        self.condition().is_some_and(|it| it.condition.written().calls_status_function())
    }

    /// Whether it has a `continue-on-error` that may be true.
    pub fn may_fail(self) -> bool {
        let node = match self.step {
            Some(step) => step.continue_on_error.as_ref(),
            None => self.job.as_steps().and_then(|job| job.continue_on_error.as_ref()),
        };
        node.is_some_and(|node| !matches!(node.kind, NodeKind::Bool(false)))
    }

    /// The line of its `if:`, or else its first.
    pub fn line(self) -> u32 {
        self.condition().map_or(self.first_line(), |it| it.place.line)
    }

    pub fn first_line(self) -> u32 {
        self.step.map_or(&self.job.place, |step| &step.place).line
    }

    pub fn draft(self, level: Level, file: &str, message: impl Into<String>) -> Draft {
        Draft::new(level, file, self.line(), message).within(self)
    }

    /// Its job's legs in a run, or the jobs that it called.
    pub fn legs(self, run: &Run) -> impl Iterator<Item = &JobTrace> {
        let is_its = move |leg: &&JobTrace| {
            leg.id.as_deref().and_then(|id| id.split('/').next()) == Some(&self.job.id)
        };
        run.trace.jobs.iter().filter(is_its)
    }

    /// The step in the first leg that started it.
    pub fn trace(self, run: &Run) -> Option<&StepTrace> {
        let mut steps = self.legs(run).flat_map(|leg| &leg.steps);
        steps.find(|it| Some(it.number) == self.number() && it.outcome != Conclusion::Skipped)
    }

    /// How its job ended.
    pub fn result(self, run: &Run) -> Conclusion {
        crate::runner::conclusion(self.legs(run).map(|leg| leg.result))
    }

    pub fn ran(self, run: &Run) -> bool {
        match self.step {
            Some(_) => self.trace(run).is_some(),
            None => self.result(run) != Conclusion::Skipped,
        }
    }
}
