//! Reading the steps of a job or of a composite action.

use std::collections::HashSet;

use super::shape::Shape;
use super::{Reader, contexts, given, misspelt};
use crate::Result;
use crate::suggest::did_you_mean;
use crate::workflow::yaml::{Entry, Yaml, YamlKind};
use crate::workflow::{NodeKind, Run, Step, StepKind, Uses};

const KINDS: &[&str] = &["run", "uses", "wait", "wait-all", "cancel", "parallel"];
const KEYS: &[&str] = &["name", "id", "if", "env", "continue-on-error", "background"];

/// What the steps belong to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Job,
    Action,
}

/// What the earlier steps of the list leave to the next.
struct Earlier {
    host: Host,
    count: usize,
    /// In lower case.
    ids: HashSet<String>,
}

impl Reader<'_> {
    pub(super) fn steps(&self, steps: &Yaml, host: Host) -> Result<Vec<Step>> {
        self.step_list(steps, &mut Earlier { host, count: 0, ids: HashSet::new() })
    }

    fn step_list(&self, steps: &Yaml, earlier: &mut Earlier) -> Result<Vec<Step>> {
        let YamlKind::Sequence(items) = &steps.kind else {
            return Err(self.expected("a sequence of steps", steps));
        };
        items.iter().map(|step| self.step(step, earlier)).collect()
    }

    fn step(&self, step: &Yaml, earlier: &mut Earlier) -> Result<Step> {
        let entry = self.kind_entry(step, earlier.host)?;
        let (contexts, if_contexts) = match earlier.host {
            Host::Job => (contexts::STEP, contexts::STEP_IF),
            Host::Action => (contexts::ACTION, contexts::ACTION_IF),
        };
        let number = earlier.count + 1;
        let kind = match &*entry.name() {
            "run" => {
                let mut shell_contexts = contexts::NONE;
                if earlier.host == Host::Action {
                    self.required(step, "shell", "a `run` step of a composite action", step)?;
                    shell_contexts = contexts;
                }
                StepKind::Run(Box::new(Run {
                    line: entry.key.place.line,
                    script: self.text(&entry.value, contexts)?,
                    shell: self.text_at(step, "shell", shell_contexts)?,
                    working_directory: self.text_at(step, "working-directory", contexts)?,
                }))
            }
            "uses" => StepKind::Uses {
                uses: self.uses(&entry.value)?,
                with: self.scalars_at(step, "with", contexts)?,
            },
            "wait" => {
                let targets = entry.value.items().iter().map(|id| self.target(id, earlier));
                StepKind::Wait(targets.collect::<Result<_>>()?)
            }
            "wait-all" => StepKind::WaitAll,
            "cancel" => StepKind::Cancel(self.target(&entry.value, earlier)?),
            _ => self.parallel(&entry.value, earlier)?,
        };
        earlier.count += usize::from(!matches!(kind, StepKind::Parallel(_)));
        let background = self.node_at(step, "background", Shape::Boolean, contexts::NONE)?;
        Ok(Step {
            number,
            place: step.place.clone(),
            id: self.step_id(step, earlier)?,
            name: self.text_at(step, "name", contexts)?,
            condition: self.condition(step, if_contexts)?,
            env: self.scalars_at(step, "env", contexts)?,
            timeout_minutes: match earlier.host {
                Host::Job => self.node_at(step, "timeout-minutes", Shape::Number, contexts)?,
                Host::Action => None,
            },
            continue_on_error: self.node_at(step, "continue-on-error", Shape::Boolean, contexts)?,
            background: background.is_some_and(|it| matches!(it.kind, NodeKind::Bool(true))),
            kind,
        })
    }

    /// The one key that says what the step does, once its other keys are checked against it.
    fn kind_entry<'y>(&self, step: &'y Yaml, host: Host) -> Result<&'y Entry> {
        let mut kinds = self.mapping(Some(step))?.iter().filter(|it| KINDS.contains(&&*it.name()));
        let Some(entry) = kinds.next() else {
            let slip = misspelt(step, KINDS);
            return Err(self.error(step, format!("a step needs `run` or `uses`{slip}")));
        };
        let kind = entry.name();
        if let Some(other) = kinds.next() {
            let message = format!("a step cannot have both `{kind}` and `{}`", other.name());
            return Err(self.error(&other.key, message));
        }
        let own: &[&str] = match &*kind {
            "run" => &["shell", "working-directory"],
            "uses" => &["with"],
            _ => &[],
        };
        let (timeout, of): (&[&str], _) = match host {
            Host::Job => (&["timeout-minutes"], ""),
            Host::Action => (&[], " of a composite action"),
        };
        let known = [&[&*kind], KEYS, own, timeout].concat();
        self.check_keys(step, &format!("a `{kind}` step{of}"), &known)?;
        Ok(entry)
    }

    fn step_id(&self, step: &Yaml, earlier: &mut Earlier) -> Result<Option<String>> {
        let Some(value) = given(step, "id") else { return Ok(None) };
        let id = self.string(value)?;
        // The runner does not check the ids in an action.
        if earlier.host == Host::Job {
            self.check_id(&id, value)?;
        }
        if !earlier.ids.insert(id.to_lowercase()) && earlier.host == Host::Job {
            return Err(self.error(value, format!("an earlier step already has the id `{id}`")));
        }
        Ok(Some(id))
    }

    fn target(&self, value: &Yaml, earlier: &Earlier) -> Result<String> {
        let id = self.string(value)?;
        if !earlier.ids.contains(&id.to_lowercase()) {
            let near = did_you_mean(&id, earlier.ids.iter().map(String::as_str));
            return Err(self.error(value, format!("no earlier step has the id `{id}`{near}")));
        }
        Ok(id)
    }

    fn parallel(&self, steps: &Yaml, earlier: &mut Earlier) -> Result<StepKind> {
        let members = self.step_list(steps, earlier)?;
        for (member, at) in members.iter().zip(steps.items()) {
            if !matches!(member.kind, StepKind::Run(_) | StepKind::Uses { .. }) {
                return Err(self.error(at, "`parallel` takes only `run` and `uses` steps"));
            }
        }
        Ok(StepKind::Parallel(members))
    }

    pub(super) fn uses(&self, value: &Yaml) -> Result<Uses> {
        let raw = self.fixed(value)?;
        Uses::parse(raw.trim(), value.place.line).ok_or_else(|| {
            self.expected("`owner/repo@version`, `./path` or `docker://image`", value)
        })
    }
}
