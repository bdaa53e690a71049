//! A step that fails although nothing went wrong.

use super::attempts::is_counting;
use super::handlers::{Handling, holds_for};
use super::syntax::{has_letter, own_frames, substitution_of};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::{Command, CommandKind, Frame, Link, TestKind};
use crate::sweep::{Retry, Run, Script, Study, is_failing_exit};

pub const RULE: Rule = Rule {
    name: "harmless-status-fails-step",
    summary: "A status that means no harm fails the step",
    why: "`((n++))` from 0, a `grep -c` that counts 0 and a `diff` that finds a difference all have status 1, which `-e` \
          takes for a failure. A last line of `[ … ] && cmd` gives the step the status of its test. It is a warning, \
          and an error where the script is written for the very answer that kills it.",
    fix: "keep the status from counting, with `if` or `|| true`",
    examples: examples!("harmless-status-fails-step"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, _: &[Retry]) -> Vec<Draft> {
    let mut drafts: Vec<Draft> = trailing_test(study).into_iter().collect();
    for script in &study.scripts {
        let mut commands = script.hints.commands.iter();
        drafts.extend(commands.clone().find_map(|it| counter(study, script, it)));
        drafts.extend(commands.find_map(|it| answer(study, script, it)));
    }
    drafts
}

fn draft(level: Level, script: &Script, command: &Command, message: String, run: &Run) -> Draft {
    Draft::new(level, &script.file, script.line_of(command), message)
        .promised("the script goes on")
        .happened(format!("the step failed here with status {}", run.step().exit_code.unwrap_or(1)))
        .proved_by(run)
}

fn counter(study: &Study, script: &Script, command: &Command) -> Option<Draft> {
    if !is_counting(command) || !study.is_fatal(script, command) {
        return None;
    }
    let run =
        study.dies_at(script, |stop| stop.id == command.id, study.approaching(script, command))?;
    let name = command.written().into_iter().next()?;
    let level = if script.guards(command).any(|guard| !script.tested_by(&guard).is_empty()) {
        Level::Warning
    } else {
        Level::Error
    };
    let draft = draft(
        level,
        script,
        command,
        format!("counting `{name}` up from 0 has status 1, and `-e` ends the step"),
        &run,
    );
    Some(draft.fix(format!("write `{name}=$(({name} + 1))`")))
}

/// `n=$(grep -c …)` or `changes=$(diff …)`, with a test that expects the answer whose status is 1.
fn answer(study: &Study, script: &Script, command: &Command) -> Option<Draft> {
    let (value, what) = match command.program()? {
        "grep" if has_letter(command.literal_words(), 'c') => ("0", "`grep -c` counts 0"),
        "diff" => ("a difference", "`diff` finds a difference"),
        _ => return None,
    };
    let assignment = script.assignment_of(command).filter(|_| study.is_fatal(script, command))?;
    // A test such as `-gt 1` does not show that the author expects a count of 0.
    let test = script
        .test_after(assignment, value)
        .filter(|test| value != "0" || holds_for(test, "0") != holds_for(test, "1"))?;
    let level = match script.handling(test, value)? {
        Handling::Acts => Level::Error,
        Handling::Explains => Level::Note,
        Handling::Fails => return None,
    };
    let run = study.dies_at(
        script,
        |stop| (assignment.id..=script.printer_of(command).id).contains(&stop.id),
        study.denying(script, command),
    )?;
    let draft = draft(
        level,
        script,
        command,
        format!("{what}, and `-e` takes its status for a failure"),
        &run,
    );
    Some(
        draft
            .injected(what)
            .related(script.line_of(script.command(test.command?)), "this expects that answer")
            .fix("add `|| true` after the assignment"),
    )
}

fn trailing_test(study: &Study) -> Option<Draft> {
    let script = study.scripts.first()?;
    let last = script
        .hints
        .commands
        .iter()
        .rfind(|it| substitution_of(it).is_none())
        .filter(|it| it.function().is_none() && !it.is_nested())?;
    let (left, right) = own_frames(last).find_map(|(frame, _)| match frame {
        Frame::AndOr { before: Some(Link::And), after: None, left, .. } => {
            Some((left, left.end..script.hints.commands.len()))
        }
        _ => None,
    })?;
    let is_test = |it: &Command| matches!(it.kind, CommandKind::Test | CommandKind::Conditional);
    let (tests, actions) = (script.hints.commands_in(left), script.hints.commands_in(&right));
    let test = tests.first().filter(|it| is_test(it) && script.fallback_of(it).is_none())?;
    // `[ -f out ] && echo found` may well be meant to fail the step.
    let only_confirms = |it: &Command| {
        is_test(it)
            || it.runs_any(&["echo", "printf", "ls", "exit"])
                && it.redirects.is_empty()
                && !is_failing_exit(it)
                && !it.frames.iter().any(|frame| matches!(frame, Frame::Redirected(_)))
    };
    if actions.iter().all(only_confirms) || study.subject.may_fail() {
        return None;
    }
    let ends_on_test = |run: &Run| {
        run.is_red()
            && run.step().exit_code == Some(1)
            && run.stop_in(script).is_none_or(|stop| left.contains(&stop.command.id))
            && run.step().log.last().is_none_or(|line| !line.stderr)
            && run.step().calls.last().is_none_or(|call| call.exit_code == Some(0))
    };
    let explored = study.runs_without_failures().map(|run| run.scenario.clone());
    let mut worlds = explored
        .chain([study.avoiding(script.command(right.start)), study.deciding(script, test, false)]);
    let run = worlds.find_map(|scenario| study.prove(scenario, ends_on_test))?;
    // In a loop over a glob, a file test is false only when there was nothing to work on.
    let guards_glob = script.hints.loops_around(test).next().is_some()
        && script.tests_of(test.id).any(|it| matches!(it.kind, TestKind::File(_)));
    let level = if guards_glob { Level::Note } else { Level::Warning };
    let draft = draft(
        level,
        script,
        test,
        "when this test is false, its status fails the step".into(),
        &run,
    );
    Some(
        draft
            .promised("the command after `&&` is skipped")
            .fix("write `if …; then …; fi`, whose status is 0 when the test is false"),
    )
}
