//! The step under study.

use super::Script;
use crate::shell::Environment;
use crate::trace::Scenario;
use crate::workflow::{Defaults, Document, Job, Node, NodeKind, Repository, Step, StepKind, Text};

/// Steps with these words in their names only show things or tidy up.
const SIDELINES: [&str; 14] = [
    "debug", "diagnos", "dump", "print", "show", "display", "list", "log", "logs", "clean",
    "summar", "info", "free", "stat",
];

/// A `run:` step, or a retry action with a `command`.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub repository: &'a Repository,
    pub document: &'a Document,
    pub job: Option<&'a Job>,
    pub step: &'a Step,
    pub script: &'a Text,
}

fn text_of(node: &Node) -> Option<String> {
    match &node.kind {
        NodeKind::Text(text) => text.template.as_literal().map(String::from),
        NodeKind::Number(number) => Some(number.to_string()),
        NodeKind::Bool(value) => Some(value.to_string()),
        _ => None,
    }
}

impl<'a> Subject<'a> {
    /// Every step of a document that has a script.
    pub fn all(repository: &'a Repository, document: &'a Document) -> Vec<Self> {
        let script_of = |step: &'a Step| match &step.kind {
            StepKind::Run(run) => Some(&run.script),
            StepKind::Uses { uses, with } if uses.is_retry() => match &with.get("command")?.kind {
                NodeKind::Text(text) => Some(&**text),
                _ => None,
            },
            _ => None,
        };
        let subject =
            |(job, step)| Some(Self { repository, document, job, step, script: script_of(step)? });
        document.steps().into_iter().filter_map(subject).collect()
    }

    /// The file, relative to the repository.
    pub fn file(&self) -> String {
        self.repository.relative(self.document.path()).to_string_lossy().into()
    }

    pub fn is_retry_action(&self) -> bool {
        self.step.as_run().is_none()
    }

    /// `scenario`, aimed at this step alone.
    pub fn aim(&self, scenario: &Scenario) -> Scenario {
        Scenario {
            job: self.job.map(|job| job.id.clone()),
            step: Some(self.step.number.to_string()),
            ..scenario.clone()
        }
    }

    /// Its script, parsed.
    pub fn parse(&self) -> Script {
        let Text { raw, lines, .. } = self.script;
        Script::new(self.file(), raw.clone(), Some(lines.clone()), self.environment())
    }

    /// The `shell:` that applies.
    pub fn shell(&self) -> Option<&'a Text> {
        self.step.as_run()?.shell.as_ref().or(self.defaults().find_map(|it| it.shell.as_ref()))
    }

    /// The `working-directory:` that applies.
    pub fn directory(&self) -> Option<&'a Text> {
        let inherited = self.defaults().find_map(|it| it.working_directory.as_ref());
        self.step.as_run()?.working_directory.as_ref().or(inherited)
    }

    fn defaults(&self) -> impl Iterator<Item = &'a Defaults> {
        let own = self.job.and_then(Job::as_steps).map(|job| &job.defaults);
        own.into_iter().chain(self.document.as_workflow().map(|it| &it.defaults))
    }

    /// The `env:` maps that apply, outermost first.
    pub fn env_maps(&self) -> impl Iterator<Item = &'a Node> {
        let workflow = self.document.as_workflow().map(|workflow| &workflow.env);
        [workflow, self.job.and_then(Job::as_steps).map(|job| &job.env), Some(&self.step.env)]
            .into_iter()
            .flatten()
    }

    /// The variables whose values the file spells out.
    pub fn environment(&self) -> Environment {
        let mut known = Environment::new();
        for (name, value) in self.env_maps().flat_map(Node::entries) {
            for key in [name.raw.clone(), format!("env.{}", name.raw)] {
                match text_of(value) {
                    Some(text) => known.insert(key, text),
                    None => known.remove(&key),
                };
            }
        }
        known
    }

    /// Whether the author has said that this step, or its whole job, may fail.
    pub fn may_fail(&self) -> bool {
        let job = self.job.and_then(Job::as_steps).and_then(|job| job.continue_on_error.as_ref());
        [self.step.continue_on_error.as_ref(), job]
            .into_iter()
            .flatten()
            .any(|node| matches!(node.kind, NodeKind::Bool(true)))
    }

    /// Whether the author has set `timeout-minutes` on the step or its job.
    pub fn has_timeout(&self) -> bool {
        self.step.timeout_minutes.is_some()
            || self.job.and_then(Job::as_steps).is_some_and(|job| job.timeout_minutes.is_some())
    }

    /// Whether it is there for when something else has gone wrong: its `if:` calls a status function.
    pub fn is_aftermath(&self) -> bool {
        self.step
            .condition
            .as_ref()
            .is_some_and(|condition| condition.condition.written().calls_status_function())
    }

    /// Whether it is there to show things or to tidy up.
    pub fn is_sideline(&self) -> bool {
        let name = self.step.name.as_ref().map(|name| name.raw.to_lowercase()).unwrap_or_default();
        let first = name
            .split(|c: char| !c.is_alphabetic())
            .find(|word| !word.is_empty())
            .unwrap_or_default();
        self.is_aftermath()
            || SIDELINES
                .iter()
                .any(|word| first == *word || word.len() > 4 && first.starts_with(word))
    }

    /// Whether its `if:` or its job's holds only when the run has failed.
    pub fn follows_failure(&self) -> bool {
        let conditions = [Some(&self.step.condition), self.job.map(|job| &job.condition)];
        conditions
            .into_iter()
            .flatten()
            .flatten()
            .any(|it| it.condition.written().requires_failure())
    }

    /// Whether an earlier step checks out every commit.
    pub fn has_whole_history(&self) -> bool {
        let is_zero = |depth: &Node| text_of(depth).is_some_and(|it| it == "0");
        self.neighbours().0.iter().any(|step| {
            matches!(&step.kind, StepKind::Uses { with, .. } if with.get("fetch-depth").is_some_and(is_zero))
        })
    }

    /// The steps of its job or action, before and after it.
    pub fn neighbours(&self) -> (&'a [Step], &'a [Step]) {
        let steps = self.job.map_or_else(
            || self.document.as_action().map_or(&[][..], |action| action.steps()),
            Job::steps,
        );
        let before = steps.partition_point(|step| step.number < self.step.number);
        (&steps[..before], &steps[steps.partition_point(|step| step.number <= self.step.number)..])
    }
}
