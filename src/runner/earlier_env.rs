//! The variables that a step which was not run would have put in `GITHUB_ENV`.

use super::contexts::put;
use super::job::{Frame, JobRun};
use crate::expr::{Expr, Usage};
use crate::shell::{Command, Hints, Part};
use crate::workflow::Step;

/// A guess at one of these would break the shell itself.
const VITAL: [&str; 6] = ["PATH", "HOME", "BASH_ENV", "ENV", "LD_PRELOAD", "LD_LIBRARY_PATH"];

/// Each line that the script visibly adds to `GITHUB_ENV`, in pieces.
fn written_lines(script: &str) -> Vec<Vec<Part>> {
    let hints = Hints::recalled(script);
    let source: Vec<&str> = script.lines().collect();
    let is_redirected = |command: &Command| {
        let own = source.iter().skip(command.span.lines.0.saturating_sub(1) as usize);
        let length = (command.span.lines.1 + 1).saturating_sub(command.span.lines.0) as usize;
        // The redirection is on its own lines, or closes the `{ }` that holds it.
        let closing = own
            .clone()
            .map(|line| line.trim())
            .find(|line| line.starts_with('}') || line.ends_with('{'));
        own.take(length).copied().chain(closing).any(|line| line.contains("GITHUB_ENV"))
    };
    let mut lines = Vec::new();
    for command in hints
        .commands
        .iter()
        .filter(|it| it.runs_any(&["echo", "printf", "cat"]) && is_redirected(it))
    {
        let documents = command
            .redirects
            .iter()
            .filter(|it| it.operator.starts_with("<<"))
            .map(|it| &it.target);
        let words = command.arguments().iter().skip_while(|word| word.prefix().starts_with('-'));
        lines.push(Vec::new());
        for (index, word) in words.chain(documents).enumerate() {
            let space = (index > 0).then(|| Part::Text(" ".into()));
            for part in space.iter().chain(&word.parts) {
                let pieces = match part {
                    Part::Text(text) => text.split('\n').map(|it| Part::Text(it.into())).collect(),
                    other => vec![other.clone()],
                };
                for (index, piece) in pieces.into_iter().enumerate() {
                    lines.extend((index > 0 && command.runs_any(&["cat"])).then(Vec::new));
                    lines.last_mut().into_iter().for_each(|line| line.push(piece.clone()));
                }
            }
        }
    }
    lines
}

impl JobRun<'_, '_> {
    pub fn assume_env_from(&mut self, frame: &mut Frame, step: &Step) {
        let Some(run) = step.as_run().filter(|run| run.script.raw.contains("GITHUB_ENV")) else {
            return;
        };
        for line in written_lines(&run.script.raw) {
            self.refresh(frame);
            let (mut text, mut is_known) = (String::new(), true);
            for part in &line {
                let value = self.known_value(frame, part);
                is_known &= value.is_some();
                text.push_str(value.as_deref().unwrap_or("?"));
            }
            let text = text.trim_start();
            let (name, rest) = text.split_at(
                text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(0),
            );
            let literal = rest.strip_prefix('=').filter(|value| is_known && !value.contains("%s"));
            let is_write = !name.is_empty() && (rest.starts_with('=') || rest.starts_with("<<"));
            if !is_write
                || VITAL.contains(&name)
                || (literal.is_none() && self.env.get(name).is_some())
            {
                continue;
            }
            let value = self.given_variable(name).unwrap_or_else(|| {
                let ledger = &mut self.run.planner.ledger;
                let value = literal.map_or_else(|| ledger.invent(name, Usage::Plain), String::from);
                let why = format!(", which step {} would put in GITHUB_ENV", step.number);
                ledger.record(&format!("env.{name}"), &value, literal.is_none(), &why);
                value
            });
            put(&mut self.env, &[name], value.into());
        }
    }

    fn known_value(&mut self, frame: &Frame, part: &Part) -> Option<String> {
        match part {
            Part::Text(text) => Some(text.clone()),
            Part::Expression(source) => Some(
                Expr::parse(source).ok()?.evaluate(&mut self.view(&frame.contexts)).ok()?.to_text(),
            ),
            Part::Variable { name, expansion: crate::shell::Expansion::Plain } => {
                self.process_env(&frame.contexts).remove(name)
            }
            _ => None,
        }
    }
}
