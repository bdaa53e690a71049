//! A wait that takes a failed call for the end of what it waits for.

use std::rc::Rc;

use super::attempts::first_passes;
use super::swallowed::{Suspect, level_of};
use super::syntax::is_output_read;
use crate::check::finding::Level;
use crate::check::graph::has_word;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::fails_on_http_error;
use crate::sweep::{Retry, Run, Site, Study, is_failing_exit};
use crate::trace::Fault;

pub const RULE: Rule = Rule {
    name: "error-ends-wait",
    summary: "A wait ends as if done, because its call failed",
    why: "A loop that goes on while the answer is \"pending\" also ends when there is no answer. One failed request, \
          and the script goes on while the work is still running. It is a warning where the call uses the network, and \
          a note where curl without `-f` takes a health endpoint's 503 for ready.",
    fix: "leave the loop only on the answer that means done, and go round again when the call fails",
    examples: examples!("error-ends-wait"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let waits = retries.iter().filter(|retry| {
        retry.facts().is_some_and(|facts| facts.sleeps) && !study.subject.may_fail()
    });
    waits
        .filter_map(|wait| {
            wait.probes.iter().find_map(|site| {
                drill(wait, Suspect::of(study, site)).or_else(|| when_unhealthy(study, wait, site))
            })
        })
        .collect()
}

/// A health endpoint says "not yet" with HTTP 503, for which curl without `-f` exits 0.
fn when_unhealthy(study: &Study, wait: &Retry, site: &Site) -> Option<Draft> {
    let asks_health = |word: &str| {
        word.contains("://")
            && word
                .splitn(4, '/')
                .nth(3)
                .is_some_and(|path| has_word(path, "health* ready readyz readiness"))
    };
    if site.program() != "curl"
        || fails_on_http_error(site.words())
        || is_output_read(study.command_of(site))
        || !site.words().any(asks_health)
    {
        return None;
    }
    let scenario = study.with_outage(study.failing(site), site, Fault::Http(503));
    let ends_at_once = |run: &Run| run.is_green() && study.calls_of(site, run).len() == 1;
    let run = study.prove(scenario, ends_at_once)?;
    let draft = Draft::at_site(
        Level::Note,
        study,
        site,
        "`curl` gets HTTP 503, and the wait ends as if the service were ready",
    )
    .related(wait.line, "this waits for it")
    .injected_at(site, Fault::Http(503))
    .promised("the script goes on only when the service is healthy")
    .happened("it went on after one bad answer, and the step exited 0")
    .fix("add `-f` to curl, which otherwise exits 0 on an HTTP error")
    .cause("unhealthy");
    Some(draft.proved_by(&run))
}

fn drill(wait: &Retry, it: Suspect) -> Option<Draft> {
    let Suspect { study, site, script, command } = it;
    if !is_output_read(command) || !site.profile.network || site.is_local() || it.does_work() {
        return None;
    }
    let ends_at_once =
        |run: &Run| run.is_green() && it.has_failed_in(run) && study.calls_of(site, run).len() == 1;
    study
        .drill(first_passes(study, wait, site, study.failing(site)))
        .filter(|run| ends_at_once(run))?;
    let mut pending =
        wait.commands.iter().map(|&id| script.command(id)).filter_map(|it| match it.program()? {
            "sleep" => Some(study.approaching(script, it)),
            "exit" | "return" if !is_failing_exit(it) => Some(study.passing_by(script, it)),
            _ => None,
        });
    let keeps_waiting = |run: Rc<Run>| {
        study.calls_of(site, &run).iter().filter(|call| call.exit_code == Some(0)).count() > 1
    };
    pending.find(|scenario| {
        study.drill(first_passes(study, wait, site, scenario.clone())).is_some_and(keeps_waiting)
    })?;
    let run = study.prove(study.failing(site), ends_at_once)?;
    // A wait for something to be gone ends rightly when the tool cannot find it.
    let level = level_of(study, !site.profile.status_is_answer && !it.is_noticed_in(&run));
    let draft = Draft::at_site(
        level,
        study,
        site,
        format!("`{}` fails, and the wait ends as if done", site.name()),
    )
    .related(wait.line, "this waits while the answer says so")
    .injected_at(site, site.usual_failure())
    .promised("the script goes on only when the wait is over")
    .happened("it went on after one failed call, and the step exited 0");
    Some(draft.proved_by(&run))
}
