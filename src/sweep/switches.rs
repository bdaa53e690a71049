//! The later steps and jobs that a step turns on or off by what it hands on.

use super::{Run, Subject};
use crate::expr::{Expr, ExprError, Object, Scope, StatusFunction, Usage, Value};
use crate::workflow::{If, Job, Step};

/// An `if:` that reads an output or a variable of the step's.
pub struct Switch<'a> {
    pub condition: &'a If,
    /// The steps that it decides on.
    pub steps: &'a [Step],
    /// Each path of the condition that leads to the step.
    reads: Vec<(Vec<String>, Handed)>,
}

/// What a step hands on, by its name.
enum Handed {
    Output(String),
    Variable(String),
}

impl<'a> Subject<'a> {
    pub fn switches(&self) -> Vec<Switch<'a>> {
        let of_step = |step: &'a Step| (&step.condition, std::slice::from_ref(step));
        let near = self.neighbours().1.iter().map(of_step);
        let far = self
            .later_jobs()
            .flat_map(|job| job.steps().iter().map(of_step).chain([(&job.condition, job.steps())]));
        let near = near.filter_map(|(condition, steps)| {
            Switch::new(condition.as_ref()?, steps, |path| self.handed_within_job(path))
        });
        let far = far.filter_map(|(condition, steps)| {
            Switch::new(condition.as_ref()?, steps, |path| self.handed_by_job(path))
        });
        near.chain(far).collect()
    }

    /// The jobs that need the step's own.
    pub fn later_jobs(&self) -> impl Iterator<Item = &'a Job> + Clone {
        let jobs = self.document.as_workflow().map_or(&[][..], |workflow| &workflow.jobs);
        jobs.iter().filter(|job| self.job.is_some_and(|own| job.needs.contains(&own.id)))
    }

    fn handed_within_job(&self, path: &[String]) -> Option<Handed> {
        let sets = |name: &str| [name, "GITHUB_ENV"].iter().all(|it| self.script.raw.contains(it));
        match path {
            [context, id, field, name] if context == "steps" && field == "outputs" => {
                (self.step.id.as_ref() == Some(id)).then(|| Handed::Output(name.clone()))
            }
            [context, name] if context == "env" && sets(name) => {
                Some(Handed::Variable(name.clone()))
            }
            _ => None,
        }
    }

    fn handed_by_job(&self, path: &[String]) -> Option<Handed> {
        let [context, id, field, name] = path else { return None };
        let job =
            self.job.filter(|job| context == "needs" && job.id == *id && field == "outputs")?;
        let output = job.as_steps()?.outputs.iter().find(|it| it.name == *name)?;
        self.handed_within_job(&output.value.as_ref()?.template.expr()?.path()?)
    }
}

impl<'a> Switch<'a> {
    fn new(
        condition: &'a If,
        steps: &'a [Step],
        source: impl Fn(&[String]) -> Option<Handed>,
    ) -> Option<Self> {
        let paths = condition.condition.written().paths().into_iter();
        let reads: Vec<_> = paths.filter_map(|path| source(&path).map(|it| (path, it))).collect();
        (!reads.is_empty()).then_some(Self { condition, steps, reads })
    }

    /// Whether what a run handed on lets the steps run. Other terms of an `&&` are taken to hold, and other
    /// values to be null. `None` if the condition fails on it.
    pub fn is_on_after(&self, run: &Run) -> Option<bool> {
        let terms = match self.condition.condition.written() {
            Expr::And(terms) => &terms[..],
            whole => std::slice::from_ref(whole),
        };
        let is_own = |term: &&Expr| term.paths().iter().any(|path| self.source(path).is_some());
        terms.iter().filter(is_own).try_fold(true, |is_on, term| {
            Some(is_on && term.evaluate(&mut Handover { switch: self, run }).ok()?.truthy())
        })
    }

    fn source(&self, path: &[String]) -> Option<&Handed> {
        self.reads.iter().find(|(known, _)| known == path).map(|(_, handed)| handed)
    }
}

/// A scope that holds nothing but what a run handed on.
struct Handover<'a> {
    switch: &'a Switch<'a>,
    run: &'a Run,
}

impl Scope for Handover<'_> {
    fn context(&mut self, _: &str) -> Value {
        Value::Object(Object::default().into())
    }

    fn status(&mut self, function: StatusFunction) -> bool {
        matches!(function, StatusFunction::Success | StatusFunction::Always)
    }

    fn hash_files(&mut self, _: &[String]) -> Result<String, ExprError> {
        Ok(String::new())
    }

    fn missing(&mut self, path: &[String], _: Usage) -> Value {
        let step = self.run.step();
        let text = self.switch.source(path).and_then(|handed| match handed {
            Handed::Output(name) => step.outputs.get(name),
            Handed::Variable(name) => step.env.get(name),
        });
        text.map_or(Value::Null, |text| Value::String(text.as_str().into()))
    }
}
