//! Makes a failed call in a loop lead to the next attempt.

use super::counter::as_assignment;
use super::edit::Patch;
use super::statement::Statement;
use crate::shell::{Command, Frame, Loop, LoopKind, prints_http_status};
use crate::sweep::Script;

/// The smaller patch comes first: a value that the loop takes for "not yet", and then a jump.
pub fn patches(statement: &Statement) -> Vec<Patch> {
    let fallbacks = [no_answer(statement), jump(statement)];
    fallbacks.into_iter().flatten().map(|it| vec![statement.or_else(&it)]).collect()
}

/// Whatever a failed call printed is dropped: curl can print `200` and then time out.
pub fn no_answer(statement: &Statement) -> Option<String> {
    let commands = statement.script.hints.commands_in(&statement.ids);
    let asks_for_status = |it: &Command| prints_http_status(it.texts());
    let value = if commands.iter().any(asks_for_status) { "000" } else { "\"\"" };
    Some(format!("{}={value}", statement.assigned()?))
}

/// `continue`, after the counting and the pause that it would skip.
fn jump(statement: &Statement) -> Option<String> {
    let script = statement.script;
    let repeated = script.hints.loops_around(statement.first).next()?;
    let body = script.hints.commands_in(&repeated.body);
    let (before, after): (Vec<_>, Vec<_>) = body.iter().partition(|it| it.id < statement.ids.start);
    let is_pause = |it: &&Command| it.runs_any(&["sleep"]);
    let has_paused = before.iter().any(|it| is_pause(it) && is_directly_in(it, repeated));
    let pause = after.iter().copied().rfind(is_pause).filter(|_| !has_paused);
    let mut steps = counting(script, repeated, &after)?;
    let is_worked_out = |name: &str| {
        let sets = |it: &&Command| it.written().iter().any(|written| written == name);
        after.iter().any(sets) && !steps.iter().any(|step| step.starts_with(&format!("{name}=")))
    };
    // A growing pause needs lines that the jump would skip.
    if pause.is_some_and(|it| it.variables().any(is_worked_out)) {
        return None;
    }
    steps.extend(pause.map(|it| script.source(it).into()));
    Some(match steps.is_empty() {
        true => "continue".into(),
        false => format!("{{ {}; continue; }}", steps.join("; ")),
    })
}

/// `None` unless the loop's first line ends it: a jump would skip a test of the limit in its body.
fn counting(script: &Script, repeated: &Loop, skipped: &[&Command]) -> Option<Vec<String>> {
    if !matches!(repeated.kind, LoopKind::While | LoopKind::Until) {
        return Some(Vec::new());
    }
    let facts = script.hints.loop_facts(repeated, &script.environment);
    let condition = script.hints.commands_in(&repeated.condition);
    let is_tested =
        |name: &&String| condition.iter().flat_map(Command::variables).any(|it| it == *name);
    let counters: Vec<_> = facts.counters.iter().filter(is_tested).collect();
    let count = |name: &&String| {
        let source = script.source(skipped.iter().rfind(|it| it.written().contains(name))?);
        Some(as_assignment(source).unwrap_or_else(|| source.into()))
    };
    (!counters.is_empty()).then(|| counters.iter().filter_map(count).collect())
}

pub fn is_directly_in(command: &Command, repeated: &Loop) -> bool {
    command.frames.first() == Some(&Frame::LoopBody(repeated.index))
}
