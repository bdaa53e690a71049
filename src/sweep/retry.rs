//! The retries and waits in a script, and the calls that decide whether each goes round again.

use std::collections::BTreeSet;

use super::{Guard, Run, Script, Site, Study};
use crate::shell::{
    Command, CommandId, Frame, Ids, Link, Loop, LoopFacts, LoopKind, advertised_in_log,
};

const RETRY_WORDS: [&str; 5] = ["attempt", "retry", "retries", "tries", "try "];

/// A piece of a script that is written to make a call again.
pub struct Retry<'s> {
    pub script: &'s Script,
    pub shape: Shape<'s>,
    /// The line of the file on which it starts.
    pub line: u32,
    /// All that runs in one attempt, functions included.
    pub commands: BTreeSet<CommandId>,
    /// The calls whose status or answer decides whether there is another attempt.
    pub probes: Vec<&'s Site>,
    /// Whether its text speaks of attempts or retries, and not only of waiting.
    pub speaks_of_attempts: bool,
}

pub enum Shape<'s> {
    Loop(&'s Loop, LoopFacts),
    /// A function that calls itself.
    Recursion,
    /// `a || (sleep 5; a)`, with the number of times that `a` is written.
    Chain(u64),
    /// A retry action around the whole script.
    Action,
}

impl Retry<'_> {
    pub fn facts(&self) -> Option<&LoopFacts> {
        match &self.shape {
            Shape::Loop(_, facts) => Some(facts),
            _ => None,
        }
    }

    /// The attempts that a run's log announces, or else that the text allows for.
    pub fn advertised(&self, run: &Run) -> Option<u64> {
        let written = match &self.shape {
            Shape::Loop(_, facts) => facts.intended_bound,
            Shape::Chain(count) => Some(*count),
            Shape::Action => ["max_attempts", "attempt_limit"]
                .iter()
                .find_map(|key| run.step().with.get(*key)?.parse().ok()),
            Shape::Recursion => None,
        };
        written.or_else(|| self.announced(run))
    }

    /// The total in a line such as `Attempt 1/3`, where this is the only retry that could have printed it.
    pub fn announced(&self, run: &Run) -> Option<u64> {
        let is_alone = self
            .script
            .hints
            .loops
            .iter()
            .all(|other| other.commands.clone().all(|id| self.commands.contains(&id)));
        advertised_in_log(run.log()).filter(|_| is_alone).map(|advertised| advertised.total.into())
    }
}

fn speaks_of_attempts(text: &str) -> bool {
    let text = text
        .to_lowercase()
        .replace("registry", "")
        .replace("entry", "")
        .replace("poetry", "")
        .replace("--retry", "");
    RETRY_WORDS.iter().any(|word| text.contains(word))
}

impl Script {
    fn all_reached_from(&self, ids: &Ids) -> BTreeSet<CommandId> {
        self.hints.reached_from(ids).into_iter().map(|command| command.id).collect()
    }

    /// The conditions within `ids` on which leaving it depends.
    fn exit_guards(&self, ids: &Ids, is_exit_variable: impl Fn(&String) -> bool) -> Vec<Guard> {
        let within = self.all_reached_from(ids);
        let steers = |command: &&Command| {
            command.runs_any(&["break", "continue", "exit", "return"])
                || command.written().iter().any(&is_exit_variable)
        };
        let guards = self
            .hints
            .reached_from(ids)
            .into_iter()
            .filter(steers)
            .flat_map(|command| self.guards(command));
        guards
            .filter(|guard| {
                matches!(guard, Guard::Arm { .. })
                    || self.tested_by(guard).all(|id| within.contains(&id))
            })
            .collect()
    }

    fn is_decided_by(&self, guards: &[Guard], id: CommandId) -> bool {
        let flow = self.flow(id, true);
        guards.iter().any(|guard| self.feeds(&flow, guard))
    }
}

impl Study<'_> {
    /// Every retry that has a probe which was reached.
    pub fn retries(&self) -> Vec<Retry<'_>> {
        let mut retries = Vec::new();
        for (index, script) in self.scripts.iter().enumerate() {
            let sites: Vec<&Site> = self
                .sites
                .iter()
                .filter(|site| site.script == index && site.profile.can_fail)
                .collect();
            let deciding = |commands: &BTreeSet<CommandId>, guards: &[Guard]| {
                let decides =
                    |id: CommandId| commands.contains(&id) && script.is_decided_by(guards, id);
                sites
                    .iter()
                    .copied()
                    .filter(|site| decides(site.command) || site.through.is_some_and(decides))
                    .collect::<Vec<_>>()
            };
            for repeated in &script.hints.loops {
                let facts = self.facts_of(script, repeated);
                let in_function = script
                    .command(
                        repeated.commands.start.min(script.hints.commands.len().saturating_sub(1)),
                    )
                    .function();
                let name =
                    in_function.map_or("", |function| &script.hints.functions[function].name);
                let speaks = speaks_of_attempts(
                    script.text.get(repeated.span.bytes.clone()).unwrap_or_default(),
                ) || speaks_of_attempts(name);
                let is_counted = repeated.kind == LoopKind::For
                    && repeated.items.iter().all(|item| {
                        item.text.contains(|c: char| c.is_ascii_digit()) && !item.text.contains('/')
                    });
                if facts.is_over_items && !(speaks && facts.sleeps && is_counted)
                    || !(facts.sleeps || speaks || is_counted && facts.bound.is_some())
                {
                    continue;
                }
                let commands = script.all_reached_from(&repeated.commands);
                let mut guards = script.exit_guards(&repeated.commands, |name| {
                    facts.exit_reads.contains(name) && !facts.counters.contains(name)
                });
                guards.push(Guard::Status {
                    of: repeated.condition.clone(),
                    success: true,
                    depth: 0,
                });
                let (probes, line) =
                    (deciding(&commands, &guards), script.file_line(repeated.span.lines.0));
                retries.push(Retry {
                    script,
                    shape: Shape::Loop(repeated, facts),
                    line,
                    commands,
                    probes,
                    speaks_of_attempts: speaks,
                });
            }
            for function in &script.hints.functions {
                let body = script.hints.commands_in(&function.body);
                let Some(again) = body
                    .iter()
                    .find(|it| it.words.first().is_some_and(|word| word.is(&function.name)))
                else {
                    continue;
                };
                let commands = script.all_reached_from(&function.body);
                let guards: Vec<Guard> = script
                    .exit_guards(&function.body, |_| false)
                    .into_iter()
                    .chain(script.guards(again))
                    .collect();
                let (probes, line) =
                    (deciding(&commands, &guards), script.file_line(function.span.lines.0));
                retries.push(Retry {
                    script,
                    shape: Shape::Recursion,
                    line,
                    commands,
                    probes,
                    speaks_of_attempts: true,
                });
            }
            retries.extend(sites.iter().filter_map(|site| chain_from(script, site)));
        }
        if self.subject.is_retry_action() {
            let script = &self.scripts[0];
            let probes = self
                .sites
                .iter()
                .filter(|site| site.script == 0 && site.profile.can_fail)
                .collect();
            let commands = (0..script.hints.commands.len()).collect();
            retries.push(Retry {
                script,
                shape: Shape::Action,
                line: self.subject.script.line,
                commands,
                probes,
                speaks_of_attempts: true,
            });
        }
        // A call belongs to the innermost retry that it decides.
        for outer in 0..retries.len() {
            let (before, after) = retries.split_at_mut(outer + 1);
            let is_inner = |other: &&Retry| {
                other.commands.len() < before[outer].commands.len()
                    && other.commands.is_subset(&before[outer].commands)
            };
            let taken: Vec<_> = after
                .iter()
                .filter(is_inner)
                .flat_map(|inner| &inner.probes)
                .map(|site| site.spot())
                .collect();
            before[outer].probes.retain(|site| !taken.contains(&site.spot()));
        }
        retries.retain(|retry| !retry.probes.is_empty());
        retries
    }

    /// A bound may be an expression, so the script as it ran is asked too.
    fn facts_of(&self, script: &Script, repeated: &Loop) -> LoopFacts {
        let mut facts = script.hints.loop_facts(repeated, &script.environment);
        if facts.intended_bound.is_none() && script.is_step() && script.text.contains("${{") {
            let rendered = crate::shell::Hints::recalled(
                self.unharmed().step().script.as_deref().unwrap_or_default(),
            );
            if let Some(same) = rendered
                .loops
                .get(repeated.index)
                .filter(|_| rendered.loops.len() == script.hints.loops.len())
            {
                let LoopFacts { bound, intended_bound, .. } =
                    rendered.loop_facts(same, &script.environment);
                (facts.bound, facts.intended_bound) = (bound, intended_bound);
            }
        }
        facts
    }
}

fn chain_from<'s>(script: &'s Script, site: &'s Site) -> Option<Retry<'s>> {
    let first = script.command(site.command);
    let is_same = |other: &&Command| script.source(other) == script.source(first);
    let (left, right) = first.frames.iter().find_map(|frame| match frame {
        Frame::AndOr { after: Some(Link::Or), left, right, .. } => Some((left, right)),
        _ => None,
    })?;
    let again = script.hints.commands_in(right).iter().filter(is_same).count() as u64;
    (again > 0 && !script.hints.commands_in(left).iter().any(|it| is_same(&it))).then(|| Retry {
        script,
        shape: Shape::Chain(again + 1),
        line: script.line_of(first),
        commands: (first.id..right.end).collect(),
        probes: vec![site],
        speaks_of_attempts: true,
    })
}
