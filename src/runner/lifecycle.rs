//! A leg from setting its runner up to its outputs, or an ending in its place.

use super::assignment::Assignment;
use super::contexts::{Outputs, empty_object, put};
use super::environment::TEMP;
use super::given::{apply_given, given};
use super::graph::Ended;
use super::hash_files::Checkouts;
use super::job::{Frame, JobRun};
use super::machine::Machine;
use super::mock::{Given, course};
use super::plan::unknown_outputs;
use super::run::Run;
use super::step::skipped_steps;
use crate::Result;
use crate::expr::{ExprError, Value};
use crate::trace::{Conclusion, RuleCursor, StandIn, StepTrace};
use crate::workflow::{Job, JobKind, Text};

impl<'a> Run<'a> {
    pub fn play_assignment(&mut self, assignment: &Assignment<'_>) -> Result<Ended> {
        self.count()?;
        let cue = assignment.cue();
        let given = self.replacement(cue)?.or_else(|| (self.director)(cue));
        match (given, assignment.job.map(|job| (job, &job.kind))) {
            (Some(given @ Given { ending: StandIn::Script(_), .. }), _) => {
                self.on_runner(assignment, |job, frame| job.play_script_instead(frame, given))
            }
            (Some(given), _) => Ok(self.play_given_job(assignment, &given)),
            (None, Some((job, JobKind::Call(call)))) => self.play_call(assignment, job, call),
            (None, _) => self.on_runner(assignment, |job, frame| {
                let steps = assignment.job.map_or(&[][..], Job::steps);
                Ok((job.play_steps(frame, steps)?, None))
            }),
        }
    }

    pub fn play_given_job(&mut self, assignment: &Assignment<'_>, given: &Given) -> Ended {
        let (status, takes) = course(&given.ending);
        let cancellation = assignment.cancellation(self.scenario.lift_timeouts);
        let end = assignment.invocation.start.saturating_add(takes);
        let (status, cause, at) = match cancellation.is_due(end) {
            true => (Conclusion::Cancelled, Some(cancellation.cause), cancellation.at),
            false => (status, None, end),
        };
        let mut outputs =
            assignment.job.map(|job| unknown_outputs(job, status)).unwrap_or_default();
        outputs.values.clone_from(&given.outputs);
        let (mut trace, ended) = assignment.end(status, cause, at, outputs);
        let steps = assignment.job.map_or(&[][..], Job::steps);
        trace.steps = skipped_steps(&trace.file, steps, "an ending stands in for its job");
        trace.skipped_because = (status == Conclusion::Skipped).then(|| "it was replaced".into());
        Ended { traces: vec![trace], ..ended }
    }

    /// Sets the job up, lets `body` play steps, and winds it up. `body` may give the job's outputs.
    pub fn on_runner(
        &mut self,
        assignment: &Assignment<'_>,
        body: impl FnOnce(&mut JobRun<'_, 'a>, &mut Frame) -> Result<(Vec<StepTrace>, Option<Outputs>)>,
    ) -> Result<Ended> {
        let invocation = assignment.invocation;
        let workspace = invocation.contexts.text(&["github", "workspace"]);
        let mut job = JobRun {
            machine: Machine::new(invocation.start),
            checkouts: Checkouts::new(
                self.repository.root(),
                &self.scenario.file,
                workspace.clone(),
                self.hashes.clone(),
            ),
            workspace,
            cancellation: assignment.cancellation(self.scenario.lift_timeouts),
            cancelled: false,
            env: Value::case_sensitive_object::<String>([]),
            path: Vec::new(),
            masker: self.masker.clone(),
            faults: RuleCursor::new(self.scenario.fail.clone()),
            launches: 0,
            may_have_files: false,
            doubtful: false,
            halted: false,
            assignment,
            run: self,
        };
        let mut frame = Frame {
            file: invocation.file.into(),
            contexts: invocation.contexts.clone(),
            status: Conclusion::Success,
            ..Frame::default()
        };
        let mut messages = Vec::new();
        let (steps, outputs) = match job.set_up(&mut frame) {
            Ok(()) => body(&mut job, &mut frame)?,
            Err(error) => {
                messages.push(format!("The template is not valid. {error}"));
                frame.status = Conclusion::Failure;
                let steps = assignment.job.map_or(&[][..], Job::steps);
                (
                    skipped_steps(&frame.file, steps, "its job could not be set up"),
                    Some(Outputs::default()),
                )
            }
        };
        Ok(job.wind_up(frame, steps, outputs, messages))
    }
}

impl JobRun<'_, '_> {
    fn set_up(&mut self, frame: &mut Frame) -> Result<(), ExprError> {
        let Assignment { invocation, job, settings, .. } = self.assignment;
        let scenario = self.run.scenario;
        let contexts = &mut frame.contexts;
        let runner = [
            ("os", settings.os()),
            ("arch", settings.arch()),
            ("name", "GitHub Actions 1"),
            ("environment", if settings.is_hosted() { "github-hosted" } else { "self-hosted" }),
            ("temp", TEMP),
            ("tool_cache", "/opt/hostedtoolcache"),
            ("workspace", self.workspace.rsplit_once('/').map_or("", |(parent, _)| parent)),
        ];
        contexts.set(&["runner"], Value::object(runner.map(|(key, text)| (key, text.into()))));
        apply_given(scenario, "runner", contexts);
        contexts.set(&["steps"], empty_object());
        contexts.set(&["job", "check_run_id"], 7_000_001.0);
        contexts.set(&["job", "workflow_file_path"], invocation.file);
        contexts.set(&["job", "workflow_repository"], contexts.text(&["github", "repository"]));
        contexts.set(&["job", "workflow_sha"], contexts.text(&["github", "sha"]));
        let workflow_ref = ["repository", "ref"].map(|key| contexts.text(&["github", key]));
        contexts
            .set(&["job", "workflow_ref"], workflow_ref.join(&format!("/{}@", invocation.file)));
        contexts.open("job.services");
        if settings.container.is_some() {
            contexts.open("job.container");
        }
        contexts.set(&["github", "job"], job.map_or("job", |job| &job.id));
        for (name, value) in given(scenario, &["env"]) {
            put(&mut self.env, &[name.join(".")], value.into());
        }

        let workflow = invocation.document.as_workflow();
        let Some((workflow, job)) = workflow.zip(job.and_then(Job::as_steps)) else {
            return Ok(());
        };
        for env in [&workflow.env, &job.env] {
            for (name, value) in self.evaluate_env(env, &frame.contexts)? {
                put(&mut self.env, &[name], value.into());
            }
        }
        self.refresh(frame);
        let view = &mut self.view(&frame.contexts);
        let mut first_given = |choices: [&Option<Text>; 2]| {
            let mut texts = choices.into_iter().flatten().map(|text| text.template.render(view));
            texts.find(|text| !text.as_ref().is_ok_and(String::is_empty)).transpose()
        };
        frame.shell = first_given([&job.defaults.shell, &workflow.defaults.shell])?;
        frame.directory =
            first_given([&job.defaults.working_directory, &workflow.defaults.working_directory])?;
        Ok(())
    }

    fn wind_up(
        mut self,
        mut frame: Frame,
        steps: Vec<StepTrace>,
        outputs: Option<Outputs>,
        mut messages: Vec<String>,
    ) -> Ended {
        self.refresh(&mut frame);
        let declared =
            self.assignment.job.and_then(Job::as_steps).map_or(&[][..], |job| &job.outputs);
        let outputs = outputs.map_or_else(|| self.view(&frame.contexts).outputs(declared), Ok);
        let mut outputs = outputs.unwrap_or_else(|error| {
            messages.push(format!("Fail to evaluate job outputs. {error}"));
            frame.merge(Conclusion::Failure);
            Outputs::default()
        });
        outputs.values.retain(|(name, value)| {
            let is_secret =
                self.masker.finds(value) || self.run.planner.ledger.placeholders.finds(value);
            messages.extend(
                is_secret.then(|| format!("Skip output '{name}' since it may contain secret.")),
            );
            !is_secret && !value.is_empty()
        });

        let mut at = self.machine.now();
        if self.cancelled && at >= self.kill_time() {
            at = at.max(self.cancellation.at + self.assignment.settings.grace);
        }
        let cause = self.cancelled.then_some(self.cancellation.cause);
        let status = if self.halted { Conclusion::Inconclusive } else { frame.status };
        let (mut trace, ended) = self.assignment.end(status, cause, at, outputs);
        if self.doubtful {
            trace.result = Conclusion::Inconclusive;
        }
        trace.steps = steps;
        trace.messages.append(&mut messages);
        self.masker.mask_job(&mut trace, &self.assignment.invocation.document.source().text);
        self.run.sandbox = self.machine.level().or(self.run.sandbox);
        Ended { traces: vec![trace], ..ended }
    }
}
