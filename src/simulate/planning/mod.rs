//! Asks the runner's planner about each distinct case, and remembers its answers.

mod job;

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use job::Context;

use super::case::{Case, News};
use super::catalogue::Shape;
use super::model::Model;
use super::plan::{Lock, Need, Plan};
use super::stamp::Form;
use crate::queue::{names_workflow, passes, takes_branch};
use crate::runner::{LegOf, Needs, Planner, Strategy};
use crate::trace::Conclusion::{self, Cancelled, Failure};
use crate::workflow::JobKind;
use crate::{Error, Result};

/// Each takes a few kilobytes, and a hundred times as long as a remembered job.
const MOST_FRAMES: usize = 100_000;

/// A workflow as a case, or a job of another frame, starts it.
pub struct Frame {
    pub shape: Arc<Shape>,
    pub case: Arc<Case>,
    /// `Err` if its `concurrency` cannot be evaluated.
    pub lock: Result<Option<Arc<Lock>>, ()>,
    /// The outermost first.
    callers: Vec<Arc<Caller>>,
    /// For each job, by what is [`Known`].
    plans: Vec<HashMap<Box<Known>, Arc<Plan>>>,
    listeners: HashMap<News, Arc<[u32]>>,
}

/// The results of a job's ancestors, and then `Cancelled` if the run is.
pub type Known = [Conclusion];

struct Caller {
    shape: Arc<Shape>,
    job: usize,
    needs: Needs,
    strategy: Strategy,
    leg: usize,
    name: String,
    called: Arc<Shape>,
    follows_trouble: bool,
}

pub struct Planning<'m> {
    model: &'m Model,
    pub frames: Vec<Frame>,
    /// By their labels, sorted and in lower case.
    pub needs: IndexMap<Vec<String>, Need>,
    /// The values that were invented.
    pub invented: IndexSet<String>,
    pub warnings: IndexSet<String>,
    /// The workflows with a job whose duration nobody gave.
    pub untimed: IndexSet<String>,
}

impl<'m> Planning<'m> {
    pub fn new(model: &'m Model) -> Self {
        let (frames, needs, invented, warnings, untimed) = Default::default();
        Self { model, frames, needs, invented, warnings, untimed }
    }

    /// The frame of runs that start so.
    pub fn frame(&mut self, case: Case) -> Result<u32> {
        let shape = Arc::clone(&self.model.catalogue.shapes[case.workflow]);
        self.add_frame(shape, Arc::new(case), Vec::new())
    }

    /// The frames of the runs that this news of a run starts.
    pub fn listeners(&mut self, frame: u32, news: News) -> Result<Arc<[u32]>> {
        let own = &self.frames[frame as usize];
        if let Some(known) = own.listeners.get(&news) {
            return Ok(Arc::clone(known));
        }
        let (shape, case) = (Arc::clone(&own.shape), Arc::clone(&own.case));
        let mut frames = Vec::new();
        for (index, listener) in self.model.catalogue.shapes.iter().enumerate() {
            let Some(trigger) = listener.workflow().event("workflow_run") else { continue };
            let patterns = trigger.workflows.iter().map(|(pattern, _)| pattern);
            let is_heard = match &trigger.types[..] {
                [] => news != News::InProgress,
                types => types.iter().any(|it| it == news.action()),
            };
            if is_heard
                && passes(patterns, |it| names_workflow(it, &shape.name))
                && takes_branch(trigger, &case.branch)
            {
                let mut heard = Case::new(index, "workflow_run", None, &self.model.default_branch);
                heard.tell_of(&case, &shape, news);
                frames.push(self.frame(heard)?);
            }
        }
        let listeners = &mut self.frames[frame as usize].listeners;
        Ok(Arc::clone(listeners.entry(news).or_insert(frames.into())))
    }

    pub fn plan(&mut self, frame: u32, job: usize, known: &Known) -> Result<Arc<Plan>> {
        let own = &self.frames[frame as usize];
        if let Some(plan) = own.plans[job].get(known) {
            return Ok(Arc::clone(plan));
        }
        let (shape, case, callers) = (own.shape.clone(), own.case.clone(), own.callers.clone());
        let ancestors = &shape.ancestors[job];
        let (results, cancellation) = known.split_at(ancestors.len());
        let mut needs = Needs::default();
        for (ancestor, result) in ancestors.iter().zip(results) {
            needs.record(&shape.jobs()[*ancestor as usize], *result);
        }
        let follows_trouble = results.iter().any(|it| matches!(it, Failure | Cancelled))
            || callers.last().is_some_and(|it| it.follows_trouble);
        let context =
            Context { shape: &shape, case: &case, callers: &callers, job, follows_trouble };
        let plan = self.with_planner(&case, &callers, |this, planner| {
            this.decide(planner, context, &needs, !cancellation.is_empty())
        })?;
        let plans = &mut self.frames[frame as usize].plans[job];
        Ok(Arc::clone(plans.entry(known.into()).or_insert(Arc::new(plan))))
    }

    fn add_frame(
        &mut self,
        shape: Arc<Shape>,
        case: Arc<Case>,
        callers: Vec<Arc<Caller>>,
    ) -> Result<u32> {
        if self.frames.len() >= MOST_FRAMES {
            return Err(Error::Usage(format!(
                "more than {MOST_FRAMES} runs need to be evaluated one by one, such as those of {}; \
                 shorten `for` or lower a rate",
                shape.file
            )));
        }
        let group = match &shape.workflow().concurrency {
            Some(it) => {
                self.with_planner(&case, &callers, |_, planner| Ok(planner.group(it).map(Some)))?
            }
            None => Ok(None),
        };
        let lock = group.map(|it| it.map(|group| Arc::new(group.into()))).map_err(|error| {
            self.warnings.insert(format!("{} fails on its `concurrency`: {error}", shape.file));
        });
        let plans = shape.jobs().iter().map(|_| HashMap::default()).collect();
        self.frames.push(Frame {
            shape,
            case,
            lock,
            callers,
            plans,
            listeners: HashMap::default(),
        });
        Ok(self.frames.len() as u32 - 1)
    }

    /// A planner is large and quickly made, so none is kept.
    fn with_planner<T>(
        &mut self,
        case: &Case,
        callers: &[Arc<Caller>],
        ask: impl FnOnce(&mut Self, &mut Planner<'_>) -> Result<T>,
    ) -> Result<T> {
        let top = &self.model.catalogue.shapes[case.workflow];
        let scenario = case.scenario(&self.model.set);
        let mut planner = Planner::new(&top.document, &top.path, &scenario)?;
        for caller in callers {
            let job = &caller.shape.jobs()[caller.job];
            let leg =
                LegOf { job, needs: &caller.needs, strategy: &caller.strategy, index: caller.leg };
            let trigger = caller.called.workflow().event("workflow_call");
            if let (JobKind::Call(call), Some(trigger)) = (&job.kind, trigger)
                && let Err(error) = planner.enter_call(leg, call, trigger)
            {
                let place = format!("{}/{}", caller.shape.file, job.id);
                self.warnings
                    .insert(format!("the inputs that {place} passes are not known: {error}"));
            }
        }
        let answer = ask(self, &mut planner);
        // The first is about the event, which the world has chosen.
        let notes = planner.into_assumptions().into_iter().skip(1);
        self.invented
            .extend(notes.map(|it| format!("{}: {}", top.file, Form::new(&it).describe())));
        answer
    }
}
