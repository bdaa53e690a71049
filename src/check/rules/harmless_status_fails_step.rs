//! A step that fails although nothing went wrong.

use super::attempts::is_counting;
use super::handlers::{Handling, holds_for};
use super::syntax::{own_frames, substitution_of, writes_for_later_steps};
use crate::check::finding::Level;
use crate::check::graph::has_word;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::{Command, CommandKind, Feed, Frame, Host, Link, TestKind, Word, has_letter};
use crate::sweep::{Retry, Run, Runs, Script, Study, Subject, is_failing_exit};
use crate::workflow::Event;

pub const RULE: Rule = Rule {
    name: "harmless-status-fails-step",
    summary: "A status that means no harm fails the step",
    why: "`((n++))` from 0, a `grep -c` that counts 0, a `diff` that finds a difference and `read -d ''` all have \
          status 1, as has `git commit` with nothing to commit, which `-e` takes for a failure. `[ … ] && cmd` at the \
          end of a script or of `X=$(…)` has the status of its test. It is a warning, and an error where the script is \
          written for the very answer that kills it.",
    fix: "keep the status from counting, with `if` or `|| true`",
    examples: examples!("harmless-status-fails-step"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, _: &[Retry]) -> Vec<Draft> {
    let mut drafts: Vec<Draft> = trailing_test(study).into_iter().collect();
    for script in &study.scripts {
        for shape in
            [counter, read_to_end, optional_text, counted_lines, empty_list, empty_commit, answer]
        {
            drafts.extend(script.hints.commands.iter().find_map(|it| shape(study, script, it)));
        }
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

/// `read -d ''` looks for a NUL, and has status 1 when it comes to the end of its input instead.
fn read_to_end(study: &Study, script: &Script, command: &Command) -> Option<Draft> {
    let asks_for_nul = |pair: &[Word]| has_letter([pair[0].prefix()], 'd') && pair[1].is("");
    let is_candidate = command.runs_any(&["read"])
        && command.arguments().windows(2).any(asks_for_nul)
        && command.redirects.iter().any(|it| it.feed() == Some(Feed::HereDocument));
    if !is_candidate || !study.is_fatal(script, command) {
        return None;
    }
    let run =
        study.dies_at(script, |stop| stop.id == command.id, study.approaching(script, command))?;
    let message = "`read -d ''` has status 1 at the end of its input, and `-e` ends the step";
    Some(draft(Level::Error, script, command, message.into(), &run).fix("add `|| true`"))
}

/// `text="item$([ "$n" -gt 1 ] && echo s)"`, whose status is that of the test.
fn optional_text(study: &Study, script: &Script, test: &Command) -> Option<Draft> {
    let [
        Frame::AndOr { before: None, after: Some(Link::And), right, .. },
        Frame::Substitution(Host::Assignment { command: host, .. }),
        ..,
    ] = &test.frames[..]
    else {
        return None;
    };
    let assignment = script.command(*host);
    let only_prints =
        script.hints.commands_in(right).iter().all(|it| it.runs_any(&["echo", "printf"]));
    if !is_test(test)
        || !only_prints
        || script.fallback_of(test).is_some()
        || !study.is_fatal(script, assignment)
    {
        return None;
    }
    let is_there = |stop: &Command| (assignment.id..right.end).contains(&stop.id);
    let explored = study.runs_without_failures().map(|run| run.scenario.clone());
    let mut worlds = explored.chain([study.deciding(script, test, false)]);
    let run = worlds.find_map(|scenario| study.dies_at(script, is_there, scenario))?;
    let message = "when this test is false, the assignment has its status, and `-e` ends the step";
    let draft = draft(Level::Warning, script, test, message.into(), &run);
    Some(draft.fix("end the substitution with `|| true`"))
}

/// `n=$(grep … | wc -l)` under `pipefail`, where the script goes on with 0 or hands the count on.
fn counted_lines(study: &Study, script: &Script, grep: &Command) -> Option<Draft> {
    let is_count = grep.runs_any(&["grep"]) && script.printer_of(grep).runs_any(&["wc"]);
    let assignment =
        script.assignment_of(grep).filter(|_| is_count && study.is_fatal(script, grep))?;
    let handling = script.test_after(assignment, "0").and_then(|test| script.handling(test, "0"));
    let mut users = script.flow(grep.id, false).commands.into_iter().map(|id| script.command(id));
    if !handling.map_or_else(|| users.any(writes_for_later_steps), |it| it == Handling::Acts) {
        return None;
    }
    let is_there = |stop: &Command| (assignment.id..=script.printer_of(grep).id).contains(&stop.id);
    let run = study.dies_at(script, is_there, study.denying(script, grep))?;
    let message = "when the count would be 0, `pipefail` takes the status of `grep` for a failure";
    let draft = draft(Level::Warning, script, grep, message.into(), &run);
    Some(draft.injected("`grep` finds nothing").fix("write `{ grep … || true; } | wc -l`"))
}

/// `call | grep … | while read` under `pipefail`, where a list with no match is nothing to do.
fn empty_list(study: &Study, script: &Script, grep: &Command) -> Option<Draft> {
    let Some(Frame::Pipeline { left, right, .. }) = grep.frames.first() else { return None };
    let consumer = script.hints.commands_in(right).first().filter(|_| grep.runs_any(&["grep"]))?;
    let takes_each = consumer.runs_any(&["read"])
        || consumer.words.first().is_some_and(|it| it.is("xargs"))
            && consumer.literal_words().any(|it| it == "-r" || it == "--no-run-if-empty");
    let is_of_call = script.hints.commands_in(left).iter().any(|it| script.runs(it) == Runs::Fake);
    if !takes_each || !is_of_call || !study.is_fatal(script, grep) || study.subject.may_fail() {
        return None;
    }
    let is_there = |stop: &Command| (left.start..right.end).contains(&stop.id);
    let run = study.dies_at(script, is_there, study.denying(script, grep))?;
    let message = "when the list is empty, `pipefail` takes the status of `grep` for a failure";
    let draft = draft(Level::Warning, script, grep, message.into(), &run);
    Some(draft.injected("`grep` finds nothing").fix("write `{ grep … || true; }`"))
}

/// Whether a step commits in a job that runs by itself, with no look at whether anything changed.
pub fn commits_blindly(subject: &Subject) -> bool {
    let is_routine =
        |event: &Event| event.name == "schedule" || event.name == "push" && event.tags.is_empty();
    let looks = ["diff", "git status", "--allow-empty", "--amend", "git init", "--orphan"];
    subject.script.raw.contains("commit")
        && subject.step.condition.is_none()
        && subject.job.is_some_and(|job| job.condition.is_none())
        && subject.document.as_workflow().is_some_and(|it| it.on.iter().any(is_routine))
        && !looks.iter().any(|it| subject.document.source().text.contains(it))
}

/// A commit of what the job has generated, which may be the same as before.
fn empty_commit(study: &Study, script: &Script, command: &Command) -> Option<Draft> {
    let mut sites = study.sites_in(script);
    let site =
        sites.find(|site| site.command == command.id).filter(|site| site.name() == "git commit")?;
    let is_always_new = has_word(script.source(command), "bump* release* version*")
        || script.hints.commands.iter().any(|it| it.runs_any(&["date"]));
    let is_unguarded =
        script.is_step() && command.frames.is_empty() && study.is_fatal(script, command);
    if is_always_new
        || !is_unguarded
        || study.subject.may_fail()
        || !commits_blindly(&study.subject)
    {
        return None;
    }
    let run = study.dies_at(script, |stop| stop.id == command.id, study.failing(site))?;
    let message = "when nothing has changed, `git commit` has status 1, and `-e` ends the step";
    let draft = draft(Level::Warning, script, command, message.into(), &run);
    Some(
        draft
            .injected("there is nothing to commit")
            .fix("write `git diff --cached --quiet || git commit …`"),
    )
}

fn is_test(command: &Command) -> bool {
    matches!(command.kind, CommandKind::Test | CommandKind::Conditional)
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
        Handling::Explains | Handling::Collects => Level::Note,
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
    // Not so the last of several such lines, since the tests of the others decide nothing.
    let is_one_of_several = script.hints.commands[..test.id].last().is_some_and(|before| {
        matches!(&before.frames[..], [Frame::AndOr { before: Some(Link::And), after: None, left, .. }] if script.hints.commands_in(left).iter().all(is_test))
    }) && !script.tests_of(test.id).any(|it| matches!(it.kind, TestKind::File(_)));
    if actions.iter().all(only_confirms) && !is_one_of_several || study.subject.may_fail() {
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
