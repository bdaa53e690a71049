//! A workflow that other runs start, and which of its jobs and steps a given run would reach.

use serde_json::{Value, json};

use super::{Conclusion, Name, Run};
use crate::queue::{names_workflow, passes, takes_branch};
use crate::runner::{Needs, Planner};
use crate::trace::{self, Scenario};
use crate::workflow::{Document, Event, If, Job, Step, Workflow};

pub struct Listener<'a> {
    document: &'a Document,
    workflow: &'a Workflow,
    file: &'a str,
    event: &'a Event,
    pub points: Vec<Point<'a>>,
    /// The paths in a run that its conditions read, in lower case.
    pub reads: Vec<Vec<String>>,
}

/// A job, or a step that asks for the conclusion itself.
pub struct Point<'a> {
    pub job: &'a Job,
    /// With a job that has the step's condition, for the planner.
    pub step: Option<(&'a Step, Job)>,
}

/// What a run does to a listener.
pub struct Response {
    /// For each point, whether it is reached.
    pub reached: Vec<bool>,
    /// The fields that a condition reads and the run lacks.
    pub lacks: Vec<String>,
    /// Values that had to be invented, and conditions that could not be evaluated.
    pub doubts: Vec<String>,
}

/// All of a run that a listener's conditions can tell apart.
pub type Looks<'r> = (Option<Conclusion>, u32, Option<u64>, [Option<&'r Name>; 5]);

impl Point<'_> {
    pub fn condition(&self) -> Option<&If> {
        self.step.as_ref().map_or(self.job, |(_, job)| job).condition.as_ref()
    }
}

impl<'a> Listener<'a> {
    /// `None` unless the end of a run starts it.
    pub fn of(document: &'a Document, file: &'a str) -> Option<Self> {
        let workflow = document.as_workflow()?;
        let event = workflow.event("workflow_run")?;
        if !event.types.is_empty() && event.types.iter().all(|it| it != "completed") {
            return None;
        }
        let points: Vec<Point> = workflow.jobs.iter().flat_map(points_of).collect();
        let conditions = points.iter().flat_map(|it| [it.job.condition.as_ref(), it.condition()]);
        let paths = conditions.flatten().flat_map(|it| it.condition.written().paths());
        let mut reads: Vec<_> = paths.filter_map(|path| in_run(&path)).collect();
        reads.sort();
        reads.dedup();
        Some(Self { document, workflow, file, event, points, reads })
    }

    pub fn watches(&self, name: &str) -> bool {
        passes(self.event.workflows.iter().map(|it| &it.0), |it| names_workflow(it, name))
    }

    /// A branch that is not known counts as watched.
    pub fn watches_branch(&self, branch: Option<&str>) -> bool {
        branch.is_none_or(|branch| takes_branch(self.event, branch))
    }

    pub fn looks<'r>(&self, run: &'r Run) -> Looks<'r> {
        let reads = |is_key: fn(&str) -> bool| {
            self.reads.iter().any(|path| path.first().is_none_or(|key| key == "*" || is_key(key)))
        };
        let texts = [
            run.name.as_ref().filter(|_| reads(|key| key == "name")),
            run.path.as_ref().filter(|_| reads(|key| key == "path")),
            run.event.as_ref().filter(|_| reads(|key| key == "event")),
            run.head_branch.as_ref().filter(|_| reads(|key| key == "head_branch")),
            run.extra.as_ref(),
        ];
        let id = reads(|key| key == "id" || key.ends_with("_at")).then_some(run.id);
        (run.conclusion, run.run_attempt, id, texts)
    }

    /// Plays the job graph as if every job that runs succeeded.
    pub fn respond(&self, run: &Run) -> Response {
        let mut fields = json!(run);
        if let Value::Object(fields) = &mut fields {
            fields.retain(|_, value| !value.is_null());
            if let Some(Ok(Value::Object(extra))) = run.extra.as_deref().map(serde_json::from_str) {
                fields.extend(extra);
            }
        }
        let lacking = self.reads.iter().filter(|path| !has(&fields, path));
        let lacks = lacking.map(|path| path.join(".")).collect();
        let payload = json!({
            "action": "completed", "workflow_run": fields, "workflow": {"name": run.name, "path": run.path},
            "repository": fields["repository"], "sender": fields["triggering_actor"],
        });
        let scenario = Scenario {
            event: Some("workflow_run".into()),
            payload: Some(payload),
            ..Scenario::default()
        };
        match Planner::new(self.document, self.file, &scenario) {
            Ok(planner) => self.play(planner, lacks),
            Err(error) => Response {
                reached: vec![false; self.points.len()],
                lacks,
                doubts: vec![error.to_string()],
            },
        }
    }

    fn play(&self, mut planner: Planner<'_>, lacks: Vec<String>) -> Response {
        let (mut needs, mut doubts) = (Needs::default(), Vec::new());
        let mut holds = |job: &Job, needs: &Needs| {
            let failed = |error| doubts.push(format!("the condition cannot be evaluated: {error}"));
            planner.runs(job, needs, false).map_err(failed).unwrap_or(false)
        };
        let is_ready = |job: &Job, needs: &Needs| {
            needs.result(&job.id).is_none() && job.needs.iter().all(|id| needs.result(id).is_some())
        };
        while let Some(job) = self.workflow.jobs.iter().find(|job| is_ready(job, &needs)) {
            let runs = holds(job, &needs);
            needs.record(
                job,
                if runs { trace::Conclusion::Success } else { trace::Conclusion::Skipped },
            );
        }
        let is_reached = |point: &Point| {
            needs.result(&point.job.id) == Some(trace::Conclusion::Success)
                && point.step.as_ref().is_none_or(|(_, step)| holds(step, &needs))
        };
        let reached = self.points.iter().map(is_reached).collect();
        doubts.extend(planner.into_assumptions().into_iter().map(|it| format!("assumed: {it}")));
        Response { reached, lacks, doubts }
    }
}

fn points_of(job: &Job) -> Vec<Point<'_>> {
    let asks = |step: &&Step| {
        let paths =
            step.condition.as_ref().map(|it| it.condition.written().paths()).unwrap_or_default();
        paths.iter().any(|path| in_run(path).is_some_and(|path| path == ["conclusion"]))
            && paths
                .iter()
                .all(|path| path.first().is_some_and(|it| it == "github" || it == "vars"))
    };
    let point = |step| {
        let Step { condition, .. } = Step::clone(step);
        Point { job, step: Some((step, Job { condition, needs: Vec::new(), ..job.clone() })) }
    };
    let steps: Vec<Point> = job.steps().iter().filter(asks).map(point).collect();
    let own = (steps.is_empty() || job.condition.is_some()).then_some(Point { job, step: None });
    own.into_iter().chain(steps).collect()
}

/// Where in a run's record a context's path finds its value.
fn in_run(path: &[String]) -> Option<Vec<String>> {
    let path: Vec<String> = path.iter().map(|key| key.to_ascii_lowercase()).collect();
    let keys: Vec<&str> = path.iter().map(String::as_str).collect();
    let found = match &keys[..] {
        ["github", "event", "workflow_run" | "workflow", rest @ ..] => rest.to_vec(),
        ["github", "event", "repository", rest @ ..] => [&["repository"], rest].concat(),
        ["github", "event", "sender", rest @ ..] => [&["triggering_actor"], rest].concat(),
        ["github", "repository" | "repository_owner"] => vec!["repository", "full_name"],
        ["github", "actor" | "triggering_actor"] => vec!["triggering_actor", "login"],
        _ => return None,
    };
    Some(found.into_iter().map(String::from).collect())
}

/// Whether the data answers for this path. A null or a list on the way is an answer.
fn has(value: &Value, path: &[String]) -> bool {
    match (value, path.split_first()) {
        (Value::Object(fields), Some((key, rest))) if key != "*" => {
            fields.get(key).is_some_and(|inner| has(inner, rest))
        }
        _ => true,
    }
}
