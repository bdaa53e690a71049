//! The calls that a step's text shows, with what is known about each tool.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::{Graph, Spot, has_word};
use crate::fakes::{self, Profile};
use crate::shell::{Command, CommandId, Environment, Part, Word};
use crate::sweep::{Runs, Script};
use crate::workflow::{Node, Step, StepKind, Text};

/// A command that starts a faked program.
pub struct Deed {
    /// A variable stands as the text that the file gives it, or else as its name.
    pub argv: Vec<String>,
    pub profile: Profile,
    pub command: CommandId,
    /// Its line in the step's file.
    pub line: u32,
    /// Whether `timeout` or an option of its own ends it.
    pub is_limited: bool,
}

impl Deed {
    pub fn program(&self) -> &str {
        self.argv.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
    }

    /// The program and its subcommands: `terraform apply`.
    pub fn name(&self) -> String {
        let is_plain = |word: &&String| {
            word.starts_with(char::is_alphabetic)
                && word.chars().all(|it| it.is_alphanumeric() || it == '-')
        };
        let words = self.argv.iter().skip(1).take_while(is_plain).take(2).map(String::as_str);
        std::iter::once(self.program()).chain(words).collect::<Vec<_>>().join(" ")
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.argv.iter().any(|word| word.contains(text))
    }
}

/// By job and step number.
pub type Cache = RefCell<HashMap<(String, Option<usize>), Rc<[Deed]>>>;

impl Graph<'_> {
    /// The calls of a step's script, or of the scripts of the local action that it uses.
    pub fn deeds(&self, spot: Spot<'_>) -> Rc<[Deed]> {
        let read = || {
            let Some(step) = spot.step else { return Rc::default() };
            let outer = [Some(&self.workflow.env), spot.job.as_steps().map(|job| &job.env)];
            let of = |step: &Step| {
                let maps: Vec<_> = outer.into_iter().flatten().chain([&step.env]).collect();
                script_of(step).map(|text| deeds_of(text, &maps)).unwrap_or_default()
            };
            let action =
                spot.uses().and_then(|(uses, _)| self.setting.repository.resolve(uses).ok()?);
            let inner = action.iter().flat_map(|action| action.steps()).flat_map(|(_, it)| of(it));
            of(step)
                .into_iter()
                .chain(inner.map(|deed| Deed { line: step.place.line, ..deed }))
                .collect()
        };
        self.deeds
            .borrow_mut()
            .entry((spot.job.id.clone(), spot.number()))
            .or_insert_with(read)
            .clone()
    }
}

fn script_of(step: &Step) -> Option<&Text> {
    match &step.kind {
        StepKind::Uses { uses, with } if uses.name.contains("retry") => {
            with.get("command")?.as_text()
        }
        StepKind::Run(run) => {
            let is_code = run
                .shell
                .as_ref()
                .is_some_and(|it| has_word(&it.raw, "python* node perl ruby rscript"));
            (!is_code).then_some(&run.script)
        }
        _ => None,
    }
}

fn deeds_of(text: &Text, env: &[&Node]) -> Vec<Deed> {
    let script =
        Script::new(String::new(), text.raw.clone(), Some(text.lines.clone()), Environment::new());
    let value_of = |name: &str| {
        let assigned =
            script.hints.assignments().rfind(|(_, it)| it.name == name).map(|(_, it)| &it.value);
        let written = || env.iter().rev().find_map(|map| Some(&map.get(name)?.as_text()?.raw));
        let value =
            assigned.filter(|it| it.commands.is_empty()).map(|it| &it.text).or_else(written);
        format!(
            "${name}{}",
            value.map(|it| format!("={}", it.replace(['"', '\''], ""))).unwrap_or_default()
        )
    };
    let spelt = |word: &Word| {
        let part = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Variable { name, .. } => value_of(name),
            Part::Expression(text) => format!("${{{{{text}}}}}"),
            Part::Commands(_) | Part::Arithmetic(_) => "$()".into(),
        };
        word.literal.clone().unwrap_or_else(|| word.parts.iter().map(part).collect())
    };
    let deed = |command: &Command| {
        let argv: Vec<String> = command.argv().iter().map(spelt).collect();
        let profile = fakes::profile(&argv);
        let is_wrapped =
            command.words.iter().take(command.program_at).any(|word| word.is("timeout"));
        let has_option =
            argv.iter().any(|word| word == "--max-time" || word.starts_with("--timeout"));
        let is_limited = is_wrapped || has_option || profile.time_limit.is_some();
        Deed { argv, profile, command: command.id, line: script.line_of(command), is_limited }
    };
    let starts_program = |it: &&Command| {
        matches!(script.runs(it), Runs::Fake | Runs::Unknown) || it.runs_any(&["bash", "sh"])
    };
    script.hints.commands.iter().filter(starts_program).map(deed).collect()
}
