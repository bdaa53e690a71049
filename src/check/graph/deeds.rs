//! The calls that a step's text shows, with what is known about each tool.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::{Graph, Spot, has_word};
use crate::fakes::{self, Profile};
use crate::shell::{Command, CommandId, Environment, Frame, Part, Word};
use crate::sweep::{Runs, Script, Subject};
use crate::workflow::Node;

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
    /// Whether a `for` loop makes it for every item.
    pub is_for_each: bool,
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
        let is_setting = |word: &&String| word.starts_with('-') && word.contains('=');
        let words = self
            .argv
            .iter()
            .skip(1)
            .skip_while(is_setting)
            .take_while(is_plain)
            .take(2)
            .map(String::as_str);
        std::iter::once(self.program()).chain(words).collect::<Vec<_>>().join(" ")
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.argv.iter().any(|word| word.contains(text))
    }
}

/// By job and step number.
pub type Cache = RefCell<HashMap<(String, Option<usize>), Rc<[Deed]>>>;

impl<'a> Graph<'a> {
    /// The step, if it has a script of its own: under `run:`, or as a retry action's command.
    pub fn subject(&self, spot: Spot<'_>) -> Option<&Subject<'a>> {
        let all =
            self.subjects.get_or_init(|| Subject::all(self.setting.repository, self.document));
        all.iter().find(|it| spot.step.is_some_and(|step| std::ptr::eq(step, it.step)))
    }

    /// The `env:` maps that apply, outermost first.
    pub fn env_maps<'s>(&'s self, spot: Spot<'s>) -> Vec<&'s Node> {
        let inner = [spot.job.as_steps().map(|job| &job.env), spot.step.map(|step| &step.env)];
        std::iter::once(&self.workflow.env).chain(inner.into_iter().flatten()).collect()
    }

    /// The calls of a step's script, or of the scripts of the local action that it uses.
    pub fn deeds(&self, spot: Spot<'_>) -> Rc<[Deed]> {
        let read = || {
            let Some(step) = spot.step else { return Rc::default() };
            let outer = self.env_maps(spot);
            if let Some(subject) = self.subject(spot) {
                return deeds_of(subject, &outer).into();
            }
            let repository = self.setting.repository;
            let action = spot.uses().and_then(|(uses, _)| repository.resolve(uses).ok()?);
            let inner = action.iter().flat_map(|action| Subject::all(repository, action));
            inner
                .flat_map(|it| deeds_of(&it, &[&outer[..], &[&it.step.env]].concat()))
                .map(|deed| Deed { line: step.place.line, ..deed })
                .collect()
        };
        self.deeds
            .borrow_mut()
            .entry((spot.job.id.clone(), spot.number()))
            .or_insert_with(read)
            .clone()
    }
}

fn deeds_of(subject: &Subject<'_>, env: &[&Node]) -> Vec<Deed> {
    if subject.shell().is_some_and(|it| has_word(&it.raw, "python* node perl ruby rscript")) {
        return Vec::new();
    }
    let text = subject.script;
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
        let retries = |it: &Command| it.runs_any(&["break", "sleep", "exit", "return"]);
        let is_for_each = script.hints.loops_around(command).any(|it| {
            it.variable.is_some() && !script.hints.commands_in(&it.body).iter().any(retries)
        });
        Deed {
            argv,
            profile,
            command: command.id,
            line: script.line_of(command),
            is_limited,
            is_for_each,
        }
    };
    let starts_program = |it: &&Command| {
        // `if ${{ a == b }}` runs `true` or `false`.
        let is_comparison = matches!(it.frames.first(), Some(Frame::Condition { .. }))
            && matches!(&it.words[..], [only] if matches!(only.parts[..], [Part::Expression(_)]));
        !is_comparison && matches!(script.runs(it), Runs::Fake | Runs::Unknown)
            || it.runs_any(&["bash", "sh"])
    };
    script.hints.commands.iter().filter(starts_program).map(deed).collect()
}
