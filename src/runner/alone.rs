//! A job or a step without what comes before it, which is assumed to have succeeded.

use super::assignment::Assignment;
use super::composite::action_settings;
use super::contexts::{Contexts, Outputs};
use super::given::given_at;
use super::graph::{Ended, Invocation};
use super::job::{Frame, JobRun};
use super::matrix::{Leg, Strategy};
use super::plan::{Needs, unknown_outputs};
use super::run::Run;
use super::settings::Settings;
use crate::expr::{ExprError, Value};
use crate::trace::Conclusion;
use crate::workflow::{Document, Job, Selected, Step};
use crate::{Error, Result};

/// In lower case, the text whose expressions can reach a step that runs alone.
pub fn text_in_reach(document: &Document, selected: &Selected<'_>) -> String {
    let text = &document.source().text;
    let own = selected.job.and_then(Job::as_steps);
    let envs = document.as_workflow().map(|it| &it.env).into_iter().chain(own.map(|job| &job.env));
    let others = envs
        .flat_map(|env| env.texts())
        .chain(own.and_then(|job| job.defaults.working_directory.as_ref()));
    let step = text.get(selected.step.place.span.clone()).unwrap_or(text);
    others.map(|text| text.raw.as_str()).chain([step]).collect::<String>().to_lowercase()
}

/// The result that the scenario sets at a path, or else success.
fn given_result(run: &Run<'_>, path: &[&str]) -> Result<Option<Conclusion>> {
    let results =
        [Conclusion::Success, Conclusion::Failure, Conclusion::Cancelled, Conclusion::Skipped];
    let parse = |text| {
        results.into_iter().find(|result| result.as_str() == text).ok_or_else(|| {
            let path = path.join(".");
            Error::Usage(format!("{path} is success, failure, cancelled or skipped, not `{text}`"))
        })
    };
    given_at(run.scenario, path).map(parse).transpose()
}

impl Run<'_> {
    pub fn play_job_alone(&mut self, invocation: &Invocation<'_>, job: &Job) -> Result<Ended> {
        let contexts = self.assume_needs(invocation, job)?;
        self.play_legs(&Invocation { contexts, ..invocation.clone() }, job)
    }

    fn assume_needs(&mut self, invocation: &Invocation<'_>, job: &Job) -> Result<Contexts> {
        let mut needs = Needs::default();
        let workflow = invocation.document.as_workflow();
        for need in job.needs.iter().filter_map(|id| workflow?.job(id)) {
            let result = given_result(self, &["needs", &need.id, "result"])?.unwrap_or_else(|| {
                self.note(format!("the job `{}` succeeded", need.id));
                Conclusion::Success
            });
            let mut outputs = unknown_outputs(need, result);
            self.add_given_outputs("needs", &need.id, &mut outputs);
            needs.record_with(need, result, outputs);
        }
        Ok(needs.contexts(&invocation.contexts, job, false))
    }

    pub fn play_step_alone(
        &mut self,
        invocation: &Invocation<'_>,
        selected: &Selected<'_>,
    ) -> Result<Ended> {
        let (document, step) = (invocation.document, &*selected.step);
        let mut invocation = invocation.clone();
        let (steps, leg, settings) = match (selected.job, document) {
            (Some(job), _) => {
                let contexts = self.assume_needs(&invocation, job)?;
                let (leg, settings);
                (invocation.contexts, leg, settings) =
                    self.choose_leg(&contexts, job, step).map_err(|error| {
                        let why = format!(
                            "{}:{}: the job cannot start: {error}",
                            invocation.file, job.place.line
                        );
                        Error::Unsupported(why)
                    })?;
                (job.steps(), leg, settings)
            }
            (None, Document::Action(action)) => {
                (action.steps(), 0, action_settings(action, invocation.file))
            }
            (None, Document::Workflow(_)) => (&[][..], 0, Settings::plain(invocation.file.into())),
        };
        let earlier: Vec<_> =
            steps.iter().flat_map(Step::members).filter(|it| it.number < step.number).collect();
        self.on_runner(&Assignment::new(&invocation, selected.job, leg, settings), |job, frame| {
            if selected.job.is_none() {
                job.enter_action_file(frame);
            }
            job.assume_steps(frame, &earlier)?;
            frame.alone = true;
            Ok((vec![job.play_step(frame, step)?], Some(Outputs::default())))
        })
    }

    /// The first leg in which the step runs, and if possible not on Windows.
    fn choose_leg(
        &mut self,
        job_contexts: &Contexts,
        job: &Job,
        step: &Step,
    ) -> Result<(Contexts, usize, Settings), ExprError> {
        // A matrix that comes from an input or an output is no reason to leave the step undrilled.
        let strategy = self.planner.expand(job, job_contexts).unwrap_or_else(|_| Strategy {
            legs: vec![Leg::new(Value::object::<String>([]))],
            fail_fast: true,
            max_parallel: 1,
            open: true,
        });
        let condition =
            step.condition.as_ref().map(|it| it.condition.written()).filter(|condition| {
                condition
                    .paths()
                    .iter()
                    .filter_map(|path| path.first())
                    .any(|it| it == "matrix" || it == "runner")
            });
        let mut best: Option<((bool, bool), Contexts, usize, Settings)> = None;
        for (index, leg) in strategy.legs.iter().enumerate() {
            let mut contexts = self.planner.leg_contexts(job_contexts, &strategy, index);
            let ledger = &mut self.planner.ledger;
            let settings = Settings::evaluate(job, leg, &mut contexts.view(ledger))?;
            contexts.set(&["runner", "os"], settings.os());
            let runs = condition.is_none_or(|it| {
                it.evaluate(&mut contexts.view(ledger)).is_ok_and(|it| it.truthy())
            });
            let merit = (runs, settings.os() != "Windows");
            if best.as_ref().is_none_or(|(best, ..)| merit > *best) {
                best = Some((merit, contexts, index, settings));
            }
            if merit == (true, true) {
                break;
            }
        }
        let (_, contexts, index, settings) =
            best.ok_or_else(|| ExprError::new("its matrix is empty"))?;
        for (key, value) in
            strategy.legs[index].matrix.as_object().into_iter().flat_map(|it| it.iter())
        {
            if given_at(self.scenario, &["matrix", key]).is_none() {
                let json = || serde_json::Value::from(value).to_string();
                let text = if value.is_primitive() { value.to_text() } else { json() };
                let why = format!(", from leg {} of the matrix", index + 1);
                self.planner.ledger.record(&format!("matrix.{key}"), &text, false, &why);
            }
        }
        Ok((contexts, index, settings))
    }
}

impl JobRun<'_, '_> {
    fn assume_steps(&mut self, frame: &mut Frame, earlier: &[&Step]) -> Result<()> {
        for step in earlier {
            if let Some(id) = &step.id {
                let [outcome, conclusion] = ["outcome", "conclusion"]
                    .map(|key| given_result(self.run, &["steps", id, key]));
                let (outcome, conclusion) = (outcome?, conclusion?);
                let ending = [outcome.or(conclusion), conclusion.or(outcome)]
                    .map(|it| it.unwrap_or(Conclusion::Success));
                let mut outputs =
                    Outputs { all_unknown: ending[0] == Conclusion::Success, ..Outputs::default() };
                self.run.add_given_outputs("steps", id, &mut outputs);
                frame.contexts.set_step(id, ending, &outputs);
            }
            // A checkout whose inputs cannot be evaluated leaves the one below.
            self.check_out_for(frame, step).ok();
            self.assume_env_from(frame, step);
        }
        if self.checkouts.folders.is_empty() {
            self.check_out("");
        }
        Ok(())
    }
}
