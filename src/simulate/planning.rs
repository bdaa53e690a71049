//! Asks the runner's planner about each distinct case, and remembers its answers.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use super::case::{Case, News};
use super::catalogue::Shape;
use super::habits::{DEFAULT_DURATION, Who};
use super::model::{Model, group_label};
use super::plan::{LegPlan, Lock, Need, Plan, Steps, Work};
use super::stamp::Form;
use super::values::{Lasting, ms};
use crate::queue::{names_workflow, passes, takes_branch};
use crate::runner::{LegOf, MOST_LEVELS, Needs, Planner, Settings, Strategy};
use crate::trace::Conclusion::{self, Cancelled, Failure, Success};
use crate::workflow::{Job, JobKind, Step};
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

/// The job that is being planned.
#[derive(Clone, Copy)]
struct Context<'a> {
    shape: &'a Arc<Shape>,
    case: &'a Arc<Case>,
    callers: &'a [Arc<Caller>],
    job: usize,
    follows_trouble: bool,
}

impl Context<'_> {
    fn full_name(self, own: &str) -> String {
        self.callers.last().map_or(own.into(), |caller| format!("{} / {own}", caller.name))
    }

    fn leg(self, name: &str, lock: Option<Lock>, work: Work) -> Arc<LegPlan> {
        let name = self.full_name(name);
        Arc::new(LegPlan { name_form: Form::new(&name), name: name.into(), lock, work })
    }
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

    fn decide(
        &mut self,
        planner: &mut Planner<'_>,
        context: Context<'_>,
        needs: &Needs,
        is_cancelled: bool,
    ) -> Result<Plan> {
        let job = &context.shape.jobs()[context.job];
        let single = |leg| Plan {
            legs: vec![leg],
            fail_fast: false,
            max_parallel: 1,
            outlives_cancellation: false,
        };
        let runs = planner.runs(job, needs, is_cancelled);
        let strategy =
            match runs.and_then(|it| it.then(|| planner.strategy(job, needs)).transpose()) {
                Ok(Some(strategy)) => strategy,
                Ok(None) => return Ok(single(context.leg(written_name(job), None, Work::Skipped))),
                Err(error) => return Ok(single(self.broken(context, &error))),
            };
        if strategy.open {
            let place = format!("{}: the matrix of `{}`", context.shape.file, job.id);
            self.invented.insert(format!("{place} is not known, so one leg stands for it"));
        }
        let mut leg =
            |index| self.leg(planner, context, LegOf { job, needs, strategy: &strategy, index });
        Ok(Plan {
            legs: (0..strategy.legs.len()).map(&mut leg).collect::<Result<_>>()?,
            fail_fast: strategy.fail_fast,
            max_parallel: strategy.max_parallel.min(strategy.legs.len()) as u32,
            outlives_cancellation: planner.runs(job, needs, true).unwrap_or(false),
        })
    }

    fn broken(&mut self, context: Context<'_>, why: &dyn std::fmt::Display) -> Arc<LegPlan> {
        let job = &context.shape.jobs()[context.job];
        self.warnings
            .insert(format!("{}/{} fails before it starts: {why}", context.shape.file, job.id));
        context.leg(written_name(job), None, Work::Broken)
    }

    fn leg(
        &mut self,
        planner: &mut Planner<'_>,
        context: Context<'_>,
        leg: LegOf<'_>,
    ) -> Result<Arc<LegPlan>> {
        let (settings, group) = match planner.settings(leg.job, leg.needs, leg.strategy, leg.index)
        {
            Ok(evaluated) => evaluated,
            Err(error) => return Ok(self.broken(context, &error)),
        };
        let called = match &leg.job.kind {
            JobKind::Call(call) => {
                self.model.catalogue.repository.resolve_call(context.shape.document.source(), call)
            }
            JobKind::Steps(_) => Ok(None),
        };
        let work =
            match called.map(|it| it.and_then(|document| self.model.catalogue.called(document))) {
                Err(error) => return Ok(self.broken(context, &error)),
                Ok(None) => Work::Steps(self.steps(planner, context, leg, &settings)),
                Ok(Some(_)) if context.callers.len() + 1 >= MOST_LEVELS => {
                    return Ok(self.broken(context, &"workflows call each other too deeply"));
                }
                Ok(Some(called)) => {
                    let mut callers = context.callers.to_vec();
                    callers.push(Arc::new(Caller {
                        shape: Arc::clone(context.shape),
                        job: context.job,
                        needs: leg.needs.clone(),
                        strategy: leg.strategy.clone(),
                        leg: leg.index,
                        name: context.full_name(&settings.name),
                        called: Arc::clone(&called),
                        follows_trouble: context.follows_trouble,
                    }));
                    Work::Call(self.add_frame(called, Arc::clone(context.case), callers)?)
                }
            };
        Ok(context.leg(&settings.name, group.map(Lock::from), work))
    }

    fn steps(
        &mut self,
        planner: &mut Planner<'_>,
        context: Context<'_>,
        leg: LegOf<'_>,
        settings: &Settings,
    ) -> Steps {
        let Model { habits, catalogue, pools, .. } = self.model;
        let callers =
            context.callers.iter().rev().map(|it| (&*it.shape.file, &*it.shape.jobs()[it.job].id));
        let places: Vec<_> =
            [(&*context.shape.file, &*leg.job.id)].into_iter().chain(callers).collect();
        let top = &catalogue.shapes[context.case.workflow];
        let who = Who { places: &places, top, name: &context.full_name(&settings.name) };
        let role = &context.shape.roles(&catalogue.repository)[context.job];
        let steps = || leg.job.steps().iter().flat_map(Step::members);
        let mut alerts_after = vec![Success, Failure, Cancelled];
        alerts_after.retain(|ending| {
            let mut alerts = steps().filter(|step| role.alerts.contains(&Some(step.number)));
            *ending == Success && (habits.is_alert(who) || role.alerts.contains(&None))
                || alerts.any(|step| planner.reaches(leg, step, *ending))
        });
        let is_scarce = |tool: &&String| pools.iter().any(|pool| pool.lacks.contains(tool));
        Steps {
            need: self.need(settings),
            lasting: habits.duration(who).unwrap_or_else(|| {
                self.untimed.insert(top.file.clone());
                // A guess of ours must not make a job time out.
                Lasting::Exactly(DEFAULT_DURATION.min(ms(settings.timeout) / 2))
            }),
            timeout: ms(settings.timeout),
            failures: habits.failures(who),
            continue_on_error: settings.continue_on_error,
            scarce_tools: role.programs.iter().filter(is_scarce).cloned().collect(),
            watchdog: habits.watchdog(who),
            alerts_after,
            follows_trouble: context.follows_trouble,
        }
    }

    fn need(&mut self, settings: &Settings) -> u32 {
        let mut labels: Vec<_> =
            settings.labels.iter().map(|it| Form::new(it).describe()).collect();
        labels.extend(settings.group.as_deref().map(group_label));
        let mut key: Vec<_> = labels.iter().map(|it| it.to_lowercase()).collect();
        key.sort_unstable();
        let is_hosted = settings.is_hosted() || labels.is_empty();
        let entry = self.needs.entry(key);
        let index = entry.index();
        entry.or_insert(Need { labels, is_hosted });
        index as u32
    }
}

fn written_name(job: &Job) -> &str {
    job.name.as_ref().map_or(&job.id, |name| &name.raw)
}
