//! Reading `on`, and the declarations of inputs and outputs.

use super::contexts::{self, Contexts};
use super::shape::Shape;
use super::{Reader, given};
use crate::Result;
use crate::suggest::did_you_mean;
use crate::workflow::yaml::{Entry, Yaml, YamlKind};
use crate::workflow::{Event, Input, InputKind, Node, NodeKind, Output, Schedule, Secret};

const EVENTS: &[&str] = &[
    "branch_protection_rule",
    "check_run",
    "check_suite",
    "create",
    "delete",
    "deployment",
    "deployment_status",
    "discussion",
    "discussion_comment",
    "fork",
    "gollum",
    "image_version",
    "issue_comment",
    "issues",
    "label",
    "merge_group",
    "milestone",
    "page_build",
    "project",
    "project_card",
    "project_column",
    "public",
    "pull_request",
    "pull_request_comment",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_target",
    "push",
    "registry_package",
    "release",
    "repository_dispatch",
    "schedule",
    "status",
    "watch",
    "workflow_call",
    "workflow_dispatch",
    "workflow_run",
];

fn keys_of(event: &str) -> &'static [&'static str] {
    match event {
        "push" => &["branches", "branches-ignore", "tags", "tags-ignore", "paths", "paths-ignore"],
        "pull_request" | "pull_request_target" => {
            &["types", "branches", "branches-ignore", "paths", "paths-ignore"]
        }
        "merge_group" => &["types", "branches", "branches-ignore"],
        "workflow_run" => &["types", "workflows", "branches", "branches-ignore"],
        "workflow_call" => &["inputs", "secrets", "outputs"],
        "workflow_dispatch" => &["inputs"],
        "image_version" => &["types", "names", "versions"],
        _ => &["types"],
    }
}

impl Reader<'_> {
    pub(super) fn events(&self, root: &Yaml) -> Result<Vec<Event>> {
        let Some(on) = given(root, "on") else {
            self.warn(root, "there is no `on`, so nothing starts this workflow".into());
            return Ok(Vec::new());
        };
        match &on.kind {
            YamlKind::Mapping(all) => all.iter().map(|it| self.event(&it.key, &it.value)).collect(),
            _ => on.items().iter().map(|name| self.event(name, &Yaml::default())).collect(),
        }
    }

    fn event(&self, key: &Yaml, value: &Yaml) -> Result<Event> {
        let name = self.string(key)?;
        let bare = Event { name: name.clone(), ..Event::default() };
        if !EVENTS.contains(&name.as_str()) {
            let near = did_you_mean(&name, EVENTS.iter().copied());
            self.warn(key, format!("unknown event `{name}`{near}"));
            return Ok(bare);
        }
        if name == "schedule" {
            let schedules = value.items().iter().map(|item| self.schedule(item));
            return Ok(Event { schedules: schedules.collect::<Result<_>>()?, ..bare });
        }
        if self.check_keys(value, &format!("`on.{name}`"), keys_of(&name)).is_err() {
            self.warn(value, format!("`on.{name}` should be a mapping"));
        }
        for output in self.mapping(value.get("outputs"))? {
            self.required(&output.value, "value", "an output", &output.key)?;
        }
        let is_call = name == "workflow_call";
        let workflows = value.get("workflows").map_or(&[][..], Yaml::items).iter();
        let secrets = self.mapping(value.get("secrets"))?.iter();
        Ok(Event {
            types: self.strings_at(value, "types")?,
            branches: self.strings_at(value, "branches")?,
            branches_ignore: self.strings_at(value, "branches-ignore")?,
            tags: self.strings_at(value, "tags")?,
            tags_ignore: self.strings_at(value, "tags-ignore")?,
            paths: self.strings_at(value, "paths")?,
            paths_ignore: self.strings_at(value, "paths-ignore")?,
            workflows: workflows
                .map(|it| Ok((self.string(it)?, it.place.line)))
                .collect::<Result<_>>()?,
            inputs: (self.mapping(value.get("inputs"))?.iter())
                .map(|entry| self.workflow_input(entry, is_call))
                .collect::<Result<_>>()?,
            secrets: secrets
                .map(|it| Secret { name: it.name().into(), required: is_required(&it.value) })
                .collect(),
            outputs: self.declared_outputs(value, contexts::WORKFLOW_OUTPUT)?,
            ..bare
        })
    }

    fn schedule(&self, item: &Yaml) -> Result<Schedule> {
        self.check_keys(item, "a schedule", &["cron", "timezone"])?;
        let value = self.required(item, "cron", "a schedule", item)?;
        let cron = self.string(value)?;
        if cron.split_whitespace().count() != 5 {
            self.warn(value, format!("the cron `{cron}` does not have five fields"));
        }
        Ok(Schedule { cron, timezone: self.string_at(item, "timezone")?, line: value.place.line })
    }

    fn workflow_input(&self, entry: &Entry, is_call: bool) -> Result<Input> {
        let value = &entry.value;
        self.check_keys(
            value,
            "an input",
            &["description", "type", "required", "default", "options"],
        )?;
        if is_call {
            self.required(value, "type", "an input of `workflow_call`", &entry.key)?;
        }
        let kind = match (self.string_at(value, "type")?.as_deref(), is_call) {
            (None | Some("string"), _) => InputKind::String,
            (Some("boolean"), _) => InputKind::Boolean,
            (Some("number"), _) => InputKind::Number,
            (Some("choice"), false) => InputKind::Choice,
            (Some("environment"), false) => InputKind::Environment,
            (Some(other), _) => {
                self.warn(&entry.key, format!("an input here cannot have the type `{other}`"));
                InputKind::String
            }
        };
        // The form of a manual run shows a default as it is written.
        let input = self.input(entry, is_call.then_some(contexts::WORKFLOW))?;
        Ok(Input { kind, options: self.strings_at(value, "options")?, ..input })
    }

    /// Without `contexts`, the default holds no expressions.
    pub(super) fn input(&self, entry: &Entry, contexts: Option<Contexts>) -> Result<Input> {
        let default = match (given(&entry.value, "default"), contexts) {
            (Some(value @ Yaml { kind: YamlKind::String(..), .. }), None) => {
                let kind = NodeKind::Text(Box::new(self.literal(value)?));
                Some(Node { kind, place: value.place.clone() })
            }
            _ => {
                self.node_at(&entry.value, "default", Shape::Scalar, contexts.unwrap_or_default())?
            }
        };
        Ok(Input {
            name: entry.name().into(),
            kind: InputKind::String,
            required: is_required(&entry.value),
            default,
            options: Vec::new(),
        })
    }

    pub(super) fn declared_outputs(
        &self,
        holder: &Yaml,
        contexts: Contexts,
    ) -> Result<Vec<Output>> {
        let outputs = self.mapping(holder.get("outputs"))?.iter().map(|entry| {
            self.check_keys(&entry.value, "an output", &["description", "value"])?;
            let value = self.text_at(&entry.value, "value", contexts)?;
            Ok(Output { name: entry.name().into(), value })
        });
        outputs.collect()
    }
}

fn is_required(declaration: &Yaml) -> bool {
    declaration.get("required").and_then(Yaml::text).is_some_and(|text| text == "true")
}
