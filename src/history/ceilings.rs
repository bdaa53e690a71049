//! The time limits that a workflow's file sets, and the names under which GitHub lists its jobs and steps.

use std::time::Duration;

use serde::Serialize;
use wildmatch::WildMatch;

use super::Seconds;
use crate::expr::Part;
use crate::fakes::profile;
use crate::runner::{Needs, Planner};
use crate::shell::{Command, Environment, Hints};
use crate::trace::{Conclusion, Scenario, parse_duration};
use crate::workflow::{Document, Job, Node, NodeKind, Step, Text};

#[derive(Debug, Clone, Serialize)]
pub struct Ceiling {
    /// `timeout-minutes`, or the program and its option.
    pub what: String,
    pub limit_s: Seconds,
    pub file: String,
    pub line: u32,
}

/// A job in its file.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub file: &'a str,
    pub document: &'a Document,
    pub job: &'a Job,
}

impl<'a> Written<'a> {
    /// The job that GitHub lists under this name.
    pub fn find(file: &'a str, document: &'a Document, listed: &str) -> Option<Self> {
        let pattern = |job: &Job| job.name.as_ref().map_or(job.id.clone(), pattern_of);
        let fitting = document.as_workflow()?.jobs.iter().filter(|job| {
            let pattern = pattern(job);
            fits(&pattern, listed)
                || job.strategy.is_some() && fits(&format!("{pattern} (*"), listed)
        });
        let job = fitting.max_by_key(|job| pattern(job).replace('*', "").len())?;
        Some(Self { file, document, job })
    }

    /// The limit of the leg of this name, or else the one that all legs share.
    pub fn timeout(self, listed: &str) -> Option<Ceiling> {
        let (scenario, mut needs) = (Scenario::default(), Needs::default());
        self.document
            .as_workflow()?
            .jobs
            .iter()
            .for_each(|job| needs.record(job, Conclusion::Success));
        let mut planner = Planner::new(self.document, self.file, &scenario).ok()?;
        let strategy = planner.strategy(self.job, &needs).ok()?;
        let legs = (0..strategy.legs.len())
            .filter_map(|leg| planner.settings(self.job, &needs, &strategy, leg).ok());
        let legs: Vec<_> = legs.map(|(settings, _)| settings).collect();
        let written = self.job.as_steps()?.timeout_minutes.as_ref();
        let paths =
            written.and_then(|it| Some(it.as_text()?.template.expr()?.paths())).unwrap_or_default();
        // Any other context would hold an invented value.
        let is_settled = paths.iter().all(|path| path.first().is_some_and(|it| it == "matrix"));
        let own = legs.iter().find(|leg| leg.name == listed).filter(|_| is_settled);
        let limit = own.or(legs.first().filter(|_| paths.is_empty()))?.timeout;
        Some(match written {
            Some(node) => self.ceiling("timeout-minutes", limit, node.place.line),
            None => self.ceiling("default timeout", limit, self.job.place.line),
        })
    }

    /// The limits of the step that GitHub lists under this name, unless several steps have it.
    pub fn of_step(self, listed: &str) -> Vec<Ceiling> {
        let pattern = |step: &Step| step.name.as_ref().map_or(step.title(), pattern_of);
        let named = self
            .job
            .steps()
            .iter()
            .filter(|step| step.title() == listed || fits(&pattern(step), listed));
        let named: Vec<_> = named.filter(|step| pattern(step) != "*").collect();
        let [step] = named[..] else { return Vec::new() };
        let timeout = step.timeout_minutes.as_ref().and_then(|node| {
            let limit =
                Duration::try_from_secs_f64(literal(node)?.parse::<f64>().ok()? * 60.0).ok()?;
            Some(self.ceiling("timeout-minutes", limit, node.place.line))
        });
        timeout.into_iter().chain(self.longest_call(step)).collect()
    }

    /// A step's time says nothing about its shorter calls.
    fn longest_call(self, step: &Step) -> Option<Ceiling> {
        let script = &step.as_run()?.script;
        let scopes = [&self.document.as_workflow()?.env, &self.job.as_steps()?.env, &step.env];
        let mut environment = Environment::new();
        for (name, node) in scopes.into_iter().flat_map(Node::entries) {
            for key in [name.raw.clone(), format!("env.{}", name.raw)] {
                match literal(node) {
                    Some(value) => environment.insert(key, value),
                    None => environment.remove(&key),
                };
            }
        }
        let hints = Hints::of(&script.raw);
        let of_command = |command: &Command| {
            let value = |word| hints.value_of(word, command.id, &environment).unwrap_or("?".into());
            let (what, limit) =
                limit_of(command, &command.words.iter().map(value).collect::<Vec<_>>())?;
            Some(self.ceiling(&what, limit, script.file_line(command.span.lines.0)))
        };
        hints.commands.iter().filter_map(of_command).max_by_key(|ceiling| ceiling.limit_s)
    }

    fn ceiling(self, what: &str, limit: Duration, line: u32) -> Ceiling {
        Ceiling { what: what.into(), limit_s: Seconds(limit), file: self.file.into(), line }
    }
}

/// A limit that the command's own words set.
fn limit_of(command: &Command, words: &[String]) -> Option<(String, Duration)> {
    let (wrappers, argv) = words.split_at_checked(command.program_at)?;
    if wrappers.iter().any(|word| word == "timeout") {
        let limit = wrappers.iter().rev().find_map(|word| parse_duration(word).ok())?;
        return Some(("timeout".into(), limit));
    }
    let program = command.program()?;
    let option = match program {
        "curl" => "--max-time",
        _ => argv
            .iter()
            .find(|word| word.starts_with('-') && word.contains("time"))?
            .split('=')
            .next()?,
    };
    Some((format!("{program} {option}"), profile(argv).time_limit?))
}

fn literal(node: &Node) -> Option<String> {
    match &node.kind {
        NodeKind::Number(number) => Some(number.to_string()),
        _ => node.as_text()?.template.as_literal().map(String::from),
    }
}

/// The text, with a star for each expression.
fn pattern_of(text: &Text) -> String {
    let piece = |part: &Part| match part {
        Part::Literal { text, .. } => text.clone(),
        Part::Expr { .. } => "*".into(),
    };
    text.template.parts().iter().map(piece).collect()
}

fn fits(pattern: &str, name: &str) -> bool {
    WildMatch::new(pattern).matches(name)
}
