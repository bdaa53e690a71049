//! A failed call that reads as "nothing to do".

use super::swallowed::{Suspect, gravest, is_check, is_work, level_of, required, suspects};
use super::syntax::{is_output_read, substitution_of, writes_for_later_steps};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::{self, Effect};
use crate::shell::{Command, CommandKind, TestKind};
use crate::sweep::{Retry, Run, Runs, Script, Site, Study, Switch, is_failing_exit};
use crate::workflow::Step;

pub const RULE: Rule = Rule {
    name: "error-skips-work",
    summary: "A failed call reads as an empty list, and the checks or the deploy are skipped",
    why: "The script asks what there is to do, loses the status, and takes no answer for \"nothing\". A `git diff` \
          between commits fails like this in a shallow clone. It is a warning where a test, a linter or a deploy is \
          skipped, or where an output turns off a later step or job that builds, tests or deploys.",
    fix: "save the answer on a line of its own, as in `files=$(cmd)`, before filtering or testing it",
    examples: examples!("error-skips-work"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let is_question = |it: &Suspect| {
        is_output_read(it.command)
            && it.is_unreliable()
            && !it.site.profile.status_is_answer
            && !it.ends_script()
    };
    let within = required(study, retries).filter(is_question).filter_map(drill);
    let may_switch = |it: &Suspect| {
        is_output_read(it.command) && takes_failure_for_answer(it) && !it.ends_script()
    };
    let beyond = suspects(study, retries).filter(may_switch).filter_map(drill_switches);
    gravest(within.chain(beyond))
}

/// The first check or deploy that is made only if the call's answer says so.
fn dependent_work<'s>(it: &Suspect<'s>) -> Option<&'s Site> {
    let Suspect { study, site, script, command } = *it;
    let flow = script.flow(command.id, false);
    let depends = |it: &Command| script.depends_on(it, &flow);
    let leaves = |it: &Command| it.runs_any(&["exit"]) && !is_failing_exit(it) && depends(it);
    let is_dependent = |work: &&Site| {
        let between = script.hints.commands.get(command.id..work.command).unwrap_or_default();
        !between.is_empty() && (depends(study.command_of(work)) || between.iter().any(leaves))
    };
    let matters = |work: &&Site| {
        let work = Suspect::of(study, work);
        (is_check(&work.site.call.argv) || work.site.profile.effect == Effect::Deploys)
            && work.does_work()
            && !work.is_accepted()
            && !study.is_handler(work.site)
    };
    study.sites.iter().filter(|work| work.script == site.script).filter(matters).find(is_dependent)
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let work = dependent_work(&it)?;
    let run = it.lost().filter(|run| it.study.calls_of(work, run).is_empty())?;
    // A script that does other work instead has fallen back, and has not given up.
    let failed = it.study.calls_of(it.site, &run).last()?.order;
    if run.step().calls.iter().any(|call| call.order > failed && is_check(&call.argv)) {
        return None;
    }
    let level = level_of(it.study, true);
    let message = format!(
        "`{}` fails, and `{}` is skipped as if there were nothing to do",
        it.site.name(),
        work.name()
    );
    let draft = it
        .draft(level, message, &run)
        .related(it.script.line_of(it.study.command_of(work)), "this is skipped")
        .happened(format!("`{}` never ran, and the step exited 0", work.name()));
    Some((level, draft))
}

/// Whether the script loses the call's status, or only puts a value in place of the answer.
fn takes_failure_for_answer(it: &Suspect) -> bool {
    let Suspect { study, site, script, command } = *it;
    let only_stands_in = |fallback: &Command| {
        fallback.runs_any(&["true", ":"])
            || fallback.kind == CommandKind::Assignment
            || fallback.runs_any(&["echo", "printf"]) && substitution_of(fallback).is_some()
    };
    let is_lost = match script.fallback_of(command) {
        Some(ids) => {
            it.is_unreliable() && script.hints.commands_in(&ids).iter().all(only_stands_in)
        }
        None => it.is_fallible() && !it.is_accepted(),
    };
    is_lost
        && !it.is_status_asked()
        && !site.profile.status_is_answer
        && !study.is_handler(site)
        && !study.subject.may_fail()
}

/// The first program behind a switch that does local work, tests or deploys.
fn work_behind(switch: &Switch) -> Option<String> {
    let matters = |command: &&Command| {
        let argv = command.known_argv();
        let profile = fakes::profile(&argv);
        let builds = matches!(profile.effect, Effect::LocalWork | Effect::Deploys)
            && !command.runs_any(&["git"]);
        profile.can_fail && is_work(&argv, profile) && (builds || is_check(&argv))
    };
    switch.steps.iter().filter_map(Step::as_run).find_map(|run| {
        let script = Script::new(String::new(), run.script.raw.clone(), None, [].into());
        let mut calls = script.hints.commands.iter().filter(|it| script.runs(it) == Runs::Fake);
        calls.find(matters)?.program().map(String::from)
    })
}

/// Two drills: with an answer the later work is on, and with none it is off.
fn drill_switches(it: Suspect) -> Option<(Level, Draft)> {
    let Suspect { study, site, script, command } = it;
    let switches = study.subject.switches();
    let guarded: Vec<_> = switches.iter().filter_map(|it| Some((it, work_behind(it)?))).collect();
    if guarded.is_empty() {
        return None;
    }
    let flow = script.flow(command.id, false);
    let hands_on = |it: &&Command| {
        script.hints.reached_from(&(it.id..it.id + 1)).into_iter().any(writes_for_later_steps)
    };
    let depends = |it: &&Command| script.depends_on(it, &flow);
    let deciding = || script.hints.commands.iter().filter(hands_on).filter(depends);
    // Beside another call's answer, which is invented, an empty one proves nothing.
    let is_rival = |other: &Site| {
        let theirs = script.flow(other.command, false);
        let is_related =
            flow.commands.contains(&other.command) || theirs.commands.contains(&command.id);
        let mut tests = flow.commands.intersection(&theirs.commands);
        !is_related
            && tests.any(|&id| {
                script.tests_of(id).any(|test| matches!(test.kind, TestKind::Compare { .. }))
            })
    };
    if study.sites_in(script).any(is_rival) {
        return None;
    }
    let failed = it.lost()?;
    let worlds = || {
        let steered = deciding().flat_map(|it| [study.reaching(site, it), study.sparing(site, it)]);
        steered.chain([study.answering(site, "a:1")])
    };
    // Steering may have changed other calls too, and it may be those that turn the work on.
    let is_its_doing = |switch: &Switch, answered: &Run| {
        let scenario = study.with_outage(answered.scenario.clone(), site, site.usual_failure());
        study.drill(scenario).is_some_and(|run| switch.is_on_after(&run) == Some(false))
    };
    let is_turned_off = |switch: &Switch, answered: &Run| {
        let is_turned = |switch: &Switch, to: bool| {
            switch.is_on_after(answered) == Some(!to) && switch.is_on_after(&failed) == Some(to)
        };
        // A job that does other work instead has fallen back, and has not given up.
        answered.is_green()
            && !it.has_failed_in(answered)
            && is_turned(switch, false)
            && is_its_doing(switch, answered)
            && !guarded.iter().any(|(other, _)| is_turned(other, true))
    };
    let mut off = guarded.iter().filter(|(switch, _)| switch.is_on_after(&failed) == Some(false));
    let (switch, work) = off.find(|(switch, _)| {
        worlds().filter_map(|it| study.drill(it)).any(|answered| is_turned_off(switch, &answered))
    })?;
    let level = level_of(study, !(it.needs_history() && study.subject.has_whole_history()));
    let message =
        format!("`{}` fails, and `{work}` is skipped as if there were nothing to do", site.name());
    let condition = switch.condition.raw.split_whitespace().collect::<Vec<_>>().join(" ");
    let draft = it
        .draft(level, message, &failed)
        .happened(format!("the step exited 0, and `{condition}` is then false"))
        .fix("let the call's failure fail the step, or turn the work on when there is no answer");
    Some(match script.is_step() {
        true => (level, draft.related(switch.condition.place.line, "this skips the work")),
        false => (level, draft),
    })
}
