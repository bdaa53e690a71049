//! A composite action of the repository.

use super::action::With;
use super::assignment::Assignment;
use super::contexts::{Contexts, Outputs};
use super::graph::{Ended, Invocation};
use super::job::{Frame, JobRun};
use super::run::Run;
use super::settings::Settings;
use super::step::{Abort, Underway, Why, Work};
use crate::expr::ExprError;
use crate::trace::Conclusion;
use crate::workflow::{Action, Runs, Uses};
use crate::{Error, Result};

const DEEPEST: usize = 9;
/// Where an action that is named with `$/` is, which needs no checkout.
const OWN_REPOSITORY: &str = "/home/runner/work/_actions/self";

impl Run<'_> {
    /// Plays an action's file as one job on a runner that has the repository checked out.
    pub fn play_action_file(
        &mut self,
        invocation: &Invocation<'_>,
        action: &Action,
    ) -> Result<Ended> {
        if let Runs::Other(using) = &action.runs {
            let file = invocation.file;
            return Err(Error::Unsupported(format!(
                "{file} runs on {using}, and has no steps to drill"
            )));
        }
        let assignment =
            Assignment::new(invocation, None, 0, action_settings(action, invocation.file));
        self.on_runner(&assignment, |job, frame| {
            job.check_out("");
            job.enter_action_file(frame);
            let steps = job.play_steps(frame, action.steps())?;
            let outputs = job.view(&frame.contexts).outputs(&action.outputs).unwrap_or_else(|_| {
                frame.merge(Conclusion::Failure);
                Outputs::default()
            });
            Ok((steps, Some(outputs)))
        })
    }
}

/// The job that an action's file is drilled in.
pub fn action_settings(action: &Action, file: &str) -> Settings {
    let name = action.name.as_deref().unwrap_or(file).into();
    Settings { labels: vec!["ubuntu-latest".into()], ..Settings::plain(name) }
}

impl JobRun<'_, '_> {
    /// Sets `github.action_path` to the folder of the frame's file.
    pub fn enter_action_file(&self, frame: &mut Frame) {
        let folder = frame.file.rsplit_once('/').map_or("", |(folder, _)| folder);
        frame.contexts.set(&["github", "action_path"], self.in_workspace(folder));
    }

    /// `None` if the action has no steps that can be played.
    pub fn play_local(
        &mut self,
        frame: &Frame,
        underway: &mut Underway<'_>,
        uses: &Uses,
        path: &str,
        with: &With<'_>,
    ) -> Result<Option<Work>, Abort> {
        let folder = self.in_workspace(path);
        if uses.raw.starts_with('$') {
            self.machine.check_out(OWN_REPOSITORY.into());
        } else if self.checkouts.folders.is_empty()
            && !self.may_have_files
            && self.assignment.settings.is_hosted()
        {
            return Err(Abort::Failed(format!(
                "Can't find 'action.yml', 'action.yaml' or 'Dockerfile' under '{folder}'. \
                 Did you forget to run actions/checkout before running your local action?"
            )));
        }
        let inside = self.checkouts.folders.iter().filter_map(|folder| path.strip_prefix(folder));
        let inside = inside.min_by_key(|path| path.len()).unwrap_or(path);
        let document = match Uses::parse(&format!("./{inside}"), uses.line) {
            Some(uses) => self.run.repository.resolve(&uses)?,
            None => None,
        };
        let Some((document, action)) = document.as_ref().and_then(|it| Some((it, it.as_action()?)))
        else {
            self.run.note(format!("`{}` is not in the checkout, and succeeds at once", uses.raw));
            return Ok(None);
        };
        if matches!(action.runs, Runs::Other(_)) {
            return Ok(None);
        }
        if frame.depth >= DEEPEST {
            return Err(Abort::Failed(format!(
                "Composite action depth exceeded max depth {DEEPEST}"
            )));
        }
        self.run.planner.ledger.visit(document);

        let stop = underway.stop;
        let mut inner = Frame {
            file: self.run.enter(&action.source),
            contexts: self.action_contexts(&frame.contexts, action, with, underway)?,
            status: Conclusion::Success,
            depth: frame.depth + 1,
            step_ids: frame.step_ids.iter().chain(&underway.step.id).cloned().collect(),
            env: [&frame.env[..], &underway.env].concat(),
            deadline: matches!(stop.why, Why::Timeout | Why::ActionTimeout).then_some(stop.at),
            began_cancelled: self.cancelled,
            ..Frame::default()
        };
        let folder =
            if uses.raw.starts_with('$') { format!("{OWN_REPOSITORY}/{path}") } else { folder };
        inner.contexts.set(&["github", "action_path"], folder);
        underway.trace.steps = self.play_steps(&mut inner, action.steps())?;
        self.refresh(&mut inner);
        underway.outputs = self.view(&inner.contexts).outputs(&action.outputs)?;
        underway.trace.timed_out = underway.trace.steps.iter().any(|step| step.timed_out);
        Ok(Some(Work::Over(if self.halted { Conclusion::Inconclusive } else { inner.status })))
    }

    /// Inputs are text, `required` is not enforced, and `steps` starts empty.
    fn action_contexts(
        &mut self,
        outer: &Contexts,
        action: &Action,
        with: &With<'_>,
        underway: &mut Underway<'_>,
    ) -> Result<Contexts, ExprError> {
        let mut contexts = outer.clone();
        contexts.reset("steps");
        contexts.reset("inputs");
        let is_passed =
            |name: &str| with.values.iter().any(|(key, _)| key.eq_ignore_ascii_case(name));
        for input in action.inputs.iter().filter(|input| !is_passed(&input.name)) {
            let default = input.default.as_ref().map(|it| it.evaluate(&mut self.view(outer)));
            contexts
                .set(&["inputs", &input.name], default.transpose()?.unwrap_or_default().to_text());
        }
        for (name, value) in &with.values {
            if !action.inputs.iter().any(|input| input.name.eq_ignore_ascii_case(name)) {
                underway.trace.messages.push(format!("Unexpected input(s) '{name}'"));
            }
            contexts.set(&["inputs", name], value.as_str());
        }
        Ok(contexts)
    }
}
