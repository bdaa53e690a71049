//! Turns what was seen into a promise: a steady scenario, and the facts that matter about its result.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::{Seen, alerts, describe};
use crate::check::Watch;
use crate::drill::{append_drill, scenario_file};
use crate::runner::secrets_of;
use crate::trace::{Conclusion, Fault, JobTrace, Scenario, StandIn, StepTrace, format_duration};
use crate::{Error, Result};

/// Stands in for each secret that the user gave.
const NO_SECRET: &str = "not-the-real-secret";
/// A shorter secret turns up by chance in other words, so only a whole value counts as it.
const SHORTEST_SOUGHT: usize = 4;

pub struct Pin<'a> {
    pub(super) seen: Seen<'a>,
    pub name: String,
    /// In the words of a drill file.
    pub(super) expect: Map<String, Value>,
    /// What the user should know about it.
    pub notes: Vec<String>,
}

impl<'a> Pin<'a> {
    /// `given` is what the user asked for, with their secrets.
    pub fn of(seen: &Seen<'a>, given: &Scenario, name: Option<&str>) -> Result<Self> {
        if let Some(doubt) = seen.trace.doubt() {
            return Err(Error::Usage(format!("nothing was saved: {doubt}")));
        }
        let endings = |seen: &Seen<'_>| {
            seen.steps().map(|(_, it)| (it.outcome, it.exit_code)).collect::<Vec<_>>()
        };
        let public = seen.again(without_secrets(&seen.scenario, given))?;
        if endings(&public) != endings(seen) || public.trace.doubt().is_some() {
            return Err(Error::Usage(
                "nothing was saved: the result depends on a secret that you gave, and a drill may not hold it".into(),
            ));
        }
        let seen = public.steadied();
        let moves = |what| {
            format!(
                "an edit above {what} will break this drill: no step id, name or word of the call sets it apart"
            )
        };
        let notes = seen.unsteady().into_iter().map(moves).collect();
        let name = name.map_or_else(|| seen.title(), |name| hide(name, given));
        let mut pin = Self { seen, name, expect: Map::new(), notes };
        pin.expect = pin.expectations()?;
        Ok(pin)
    }

    fn expectations(&mut self) -> Result<Map<String, Value>> {
        let seen = &self.seen;
        let mut expect = Map::from_iter([("conclusion".into(), json!(seen.trace.conclusion))]);
        let Some((job, step)) = seen.focus() else { return Ok(expect) };
        let name = step.id.clone().unwrap_or_else(|| step.name.clone());
        let is_alone = seen.scenario.step.is_some() || seen.scenario.between.is_some();
        let is_one_job = seen.trace.jobs.iter().all(|other| other.id == job.id);
        let in_job = job.id.as_deref().filter(|_| !is_one_job);
        let whole = seen.trace.assert();
        let scope = in_job.map_or(Ok(whole.clone()), |id| whole.try_job(id));
        let Ok(it) = scope.and_then(|scope| scope.try_step(&name)) else { return Ok(expect) };

        // The legs of a matrix share the step's name, and a fact must hold for them all.
        let mut facts = Map::new();
        let mut add =
            |key: &str, value, holds: bool| facts.extend(holds.then(|| (key.into(), value)));
        add(
            "outcome",
            json!(step.outcome),
            (!is_alone || step.outcome != step.conclusion) && it.try_outcome(step.outcome).is_ok(),
        );
        if let Some(code) = step.exit_code {
            add("exit-code", json!(code), it.try_exit_code(code).is_ok());
        }
        if let Some((made, promised)) = seen.attempts(step).filter(|_| seen.faulted().is_some()) {
            match it.try_makes_advertised_attempts().is_ok() {
                true => add("attempts", json!("advertised"), true),
                false => add("attempts", json!(made), it.try_attempts(made).is_ok()),
            }
            if let Some(promised) =
                promised.filter(|it| made < *it && step.outcome != Conclusion::Success)
            {
                self.notes.push(format!(
                    "this pins {made} of {promised} advertised attempts; to demand them all, expect `attempts: advertised`"
                ));
            }
        }
        // A tenth more, in whole minutes, leaves room for a pause to be tuned.
        let bound = Duration::from_mins(step.took.as_secs() * 11 / 600 + 1);
        add("within", json!(format_duration(bound)), it.try_within(bound).is_ok());
        if is_alone {
            expect.extend(facts);
            return Ok(expect);
        }

        let mut ran = seen.alerts_after(step)?;
        ran.retain(|name| whole.try_ran(name).is_ok());
        expect.extend((!ran.is_empty()).then(|| ("ran".into(), json!(ran))));
        let steps = json!({ name: facts });
        expect.extend((!facts.is_empty()).then(|| match in_job {
            Some(id) => ("jobs".into(), json!({ id: { "steps": steps } })),
            None => ("steps".into(), steps),
        }));
        Ok(expect)
    }

    /// The options that are not defaults. `folder` leads from where they are written to the repository's root.
    pub(super) fn options(&self, folder: &str) -> Result<Map<String, Value>> {
        let mut scenario = Scenario { sandbox: None, ..self.seen.scenario.clone() };
        for file in scenario.stub.values_mut() {
            *file = Path::new(folder).join(self.seen.repository.relative(file));
        }
        serde_json::from_str(&scenario_file(&scenario))
            .map_err(|error| Error::Usage(error.to_string()))
    }

    /// Adds it to the workflow's drill file. Gives that file, relative to the repository, and the entry's text.
    pub fn save(&self) -> Result<(PathBuf, String)> {
        let workflow = Path::new(&self.seen.trace.file);
        let is_action = self.seen.document.as_action().is_some();
        let stem = workflow
            .parent()
            .and_then(Path::file_name)
            .filter(|_| is_action)
            .or(workflow.file_stem());
        let file =
            PathBuf::from(format!(".github/drills/{}.yml", stem.unwrap_or_default().display()));
        let mut entry = Map::from_iter([("name".into(), json!(self.name))]);
        entry.extend(self.options("../..")?);
        entry.insert("expect".into(), self.expect.clone().into());
        let (repository, sandbox) = (self.seen.repository, self.seen.scenario.sandbox);
        let text = append_drill(repository, &file, self.seen.workflow(), entry, sandbox)?;
        Ok((file, text))
    }
}

impl Seen<'_> {
    /// The step that the drill is about.
    fn focus(&self) -> Option<(&JobTrace, &StepTrace)> {
        let is_bad =
            |step: &StepTrace| matches!(step.outcome, Conclusion::Failure | Conclusion::Cancelled);
        let only = || self.steps().next().filter(|_| self.steps().count() == 1);
        self.faulted().or_else(|| self.steps().find(|(_, step)| is_bad(step))).or_else(only)
    }

    /// The ids or names of the alerts that followed a step.
    fn alerts_after(&self, step: &StepTrace) -> Result<Vec<String>> {
        let own =
            |it: &&StepTrace| super::seen::with_inner(it).iter().any(|it| std::ptr::eq(*it, step));
        let line = self.trace.jobs.iter().flat_map(|job| &job.steps).find(own).map(|it| it.line);
        let Some((job, step)) =
            self.document.steps().into_iter().find(|(_, it)| Some(it.place.line) == line)
        else {
            return Ok(Vec::new());
        };
        let watch = Watch::over(self.repository, self.document, job, step, &self.scenario)?;
        let id_of = |name: String| {
            let step = self.steps().find(|(_, step)| step.name == name);
            step.and_then(|(_, step)| step.id.clone()).unwrap_or(name)
        };
        Ok(alerts::fired(self, &watch.alerts).into_iter().map(|(name, _)| id_of(name)).collect())
    }

    fn title(&self) -> String {
        let harm =
            self.scenario.fail.iter().rfind(|rule| rule.sequence != [Fault::Ok]).map(|rule| {
                let words = std::iter::once(&rule.target.program).chain(&rule.target.words);
                format!(
                    "{} {}",
                    words.cloned().collect::<Vec<_>>().join(" "),
                    describe(&rule.sequence)
                )
            });
        let result = format!("ends in {}", self.trace.conclusion.as_str());
        let place = self.focus().map_or("The run", |(_, step)| &step.name);
        match harm {
            Some(harm) => format!("{place}, when {harm}"),
            None => format!("{place} {result}"),
        }
    }
}

fn hide(text: &str, given: &Scenario) -> String {
    secrets_of(given).fold(text.into(), |text, secret| {
        match secret.len() >= SHORTEST_SOUGHT || text == secret {
            true => text.replace(secret, NO_SECRET),
            false => text,
        }
    })
}

fn without_secrets(scenario: &Scenario, given: &Scenario) -> Scenario {
    let mut public = scenario.clone();
    let replies =
        public.reply.iter_mut().flat_map(|it| it.sequence.iter_mut().chain(&mut it.target.words));
    let scripts =
        public.replace_step.iter_mut().chain(&mut public.replace_job).filter_map(
            |it| match &mut it.1 {
                StandIn::Script(script) => Some(script),
                _ => None,
            },
        );
    let texts = (public.set.iter_mut().map(|(_, value)| value))
        .chain(public.env.values_mut())
        .chain(public.file.values_mut())
        .chain(public.fail.iter_mut().flat_map(|rule| &mut rule.target.words))
        .chain(replies)
        .chain(scripts);
    texts.for_each(|text| *text = hide(text, given));
    public.payload.iter_mut().for_each(|payload| hide_in_json(payload, given));
    public
}

fn hide_in_json(value: &mut Value, given: &Scenario) {
    match value {
        Value::String(text) => *text = hide(text, given),
        Value::Array(items) => items.iter_mut().for_each(|item| hide_in_json(item, given)),
        Value::Object(fields) => fields.values_mut().for_each(|item| hide_in_json(item, given)),
        _ => {}
    }
}
