//! A check that passes when the call behind it fails.

use super::swallowed::{Suspect, gravest, level_of, suspects};
use super::syntax::{is_output_read, is_silenced, is_tested, substitution_of};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, described, examples};
use crate::shell::{Command, prints_http_status};
use crate::sweep::{Retry, Run, Runs, Study, is_failing_exit};
use crate::trace::Fault;

pub const RULE: Rule = Rule {
    name: "error-passes-gate",
    summary: "A check passes because the call behind it failed",
    why: "A failed call prints nothing, or a fallback such as `|| echo 0` speaks for it, and the check reads that as \
          \"nothing wrong\". Two drills show it: one answer closes the gate, and no answer opens it. It is a warning \
          where the call uses the network, and a note for other calls or where the script says that it could not look.",
    fix: "let the call's failure fail the step before its answer is tested, and test for the good answer, not the bad one",
    examples: examples!("error-passes-gate"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    gravest(
        suspects(study, retries)
            .filter(|it| !study.subject.may_fail() && it.is_fallible())
            .filter_map(drill),
    )
}

/// A failing exit that depends on a call.
#[derive(Clone, Copy)]
pub struct Gate<'s> {
    pub exit: &'s Command,
    /// What a bad answer leads to: the exit itself, or the setting of a flag that it reads.
    pub trigger: &'s Command,
}

impl<'s> Suspect<'s> {
    pub fn gates(&self) -> Vec<Gate<'s>> {
        let (script, flow) = (self.script, self.script.flow(self.command.id, false));
        let is_exit = |it: &&Command| is_failing_exit(it) && !it.runs_any(&["return"]);
        let exits = || script.hints.commands.iter().filter(is_exit);
        let direct = exits().filter(|exit| script.depends_on(exit, &flow));
        let setters = script.hints.commands.iter().filter(|it| {
            script.runs(it) == Runs::Shell
                && !it.written().is_empty()
                && !flow.commands.contains(&it.id)
                && script.depends_on(it, &flow)
        });
        let flagged = setters.filter_map(|trigger| {
            let flag = script.flow(trigger.id, false);
            let exit = exits()
                .find(|exit| flag.commands.contains(&exit.id) || script.depends_on(exit, &flag))?;
            Some(Gate { exit, trigger })
        });
        direct.map(|exit| Gate { exit, trigger: exit }).chain(flagged).collect()
    }

    /// Whether the call was answered in a run, and the step then stopped at a gate.
    pub fn closes(&self, gate: Gate, run: &Run) -> bool {
        let is_answered =
            self.study.calls_of(self.site, run).iter().any(|call| call.exit_code == Some(0));
        run.is_red()
            && is_answered
            && run.stop_in(self.script).is_some_and(|stop| stop.command.id == gate.exit.id)
    }
}

/// Whether a faked program stands between the call and the gate. It answers whatever it is given, as no real one would.
fn passes_through_fake(it: &Suspect, gate: &Command) -> bool {
    let flow = it.script.flow(it.command.id, false).commands;
    let between = flow
        .into_iter()
        .filter(|&id| id != it.command.id && id < gate.id)
        .map(|id| it.script.command(id));
    between
        .filter(|command| it.script.runs(command) == Runs::Fake)
        .any(|command| substitution_of(command).is_some() || command.is_fed() || is_tested(command))
}

fn drill(it: Suspect) -> Option<(Level, Draft)> {
    let Suspect { study, site, script, command } = it;
    let is_read = |it: &Command| {
        is_output_read(it)
            || it.redirects.iter().any(|it| it.operator == ">" && !it.target.is("/dev/null"))
    };
    if !is_read(command) && !script.callers_of(command).into_iter().any(is_read) {
        return None;
    }
    let gates = Some(it.gates())
        .filter(|gates| !gates.is_empty() && !it.is_status_asked() && !it.ends_script())?;
    let prints_status = prints_http_status(site.words());
    let fault = if prints_status { Fault::Refused } else { site.usual_failure() };
    let passes = |run: &Run| run.is_green() && it.has_failed_in(run);
    study.drill(study.with_outage(study.failing(site), site, fault)).filter(|run| passes(run))?;
    // The two drills differ in nothing but what becomes of the call.
    let (gate, run) = gates
        .into_iter()
        .filter(|gate| !passes_through_fake(&it, gate.trigger))
        .find_map(|gate| {
            let mut answers = std::iter::once(study.reaching(site, gate.trigger))
                .chain(prints_status.then(|| study.harmed(site, &[Fault::Http(503)])));
            let scenario = answers.find(|scenario| {
                it.needs_history() && gate.trigger.id == gate.exit.id
                    || study.drill(scenario.clone()).is_some_and(|run| it.closes(gate, &run))
            })?;
            Some((gate, study.prove(study.with_outage(scenario, site, fault), passes)?))
        })?;
    let only_shrugs =
        |fallback| script.hints.commands_in(&fallback).iter().all(|it| it.runs_any(&["true", ":"]));
    let is_best_effort = !it.needs_history()
        && is_silenced(command)
        && script.fallback_of(command).is_some_and(only_shrugs);
    // Where a failure is how the tool says "there is none", passing is right.
    let is_harmful = it.is_unreliable()
        && !site.profile.status_is_answer
        && !is_best_effort
        && !it.is_noticed_in(&run)
        && !script.is_status_read(command);
    let level = level_of(study, is_harmful);
    let draft = Draft::at_site(
        level,
        study,
        site,
        format!("`{}` {}, and the check on its answer passes", site.name(), described(fault)),
    )
    .related(script.line_of(gate.exit), "a bad answer stops here, but no answer does not")
    .injected_at(site, fault)
    .promised("the step passes only if the answer is good")
    .happened("there was no answer, and the step exited 0")
    .proved_by(&run);
    Some(match prints_status && script.fallback_of(command).is_some() {
        true => (level, draft.fix("curl prints `000` itself, so a fallback adds to it: write `code=$(curl …) || code=000`, and test for the good codes")),
        false => (level, draft),
    })
}
