//! A retry that takes a failed attempt for a good one.

use super::attempts::{first_passes, is_excused};
use super::swallowed::{Suspect, gravest, is_check, only_asks};
use super::syntax::substitution_of;
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, described, examples};
use crate::fakes::Effect;
use crate::shell::{Frame, Host, LoopKind, SHELLS};
use crate::sweep::{Retry, Run, Shape, Site, Study};
use crate::trace::Fault;

pub const RULE: Rule = Rule {
    name: "retry-misses-failure",
    summary: "A retry cannot see the failure that it guards against",
    why: "The status that decides on another attempt is not the call's: it is that of `tee`, of a later line in a \
          shell without `-e`, or of a curl that exits 0 on an HTTP error. The first attempt fails, no second is made, \
          and the step is green. It is a warning, and a note where the last call of the attempt would fail instead.",
    fix: "let the call's status decide: `set -o pipefail` for a pipe, `set -e` for several lines, `-f` for curl",
    examples: examples!("retry-misses-failure"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let real = retries.iter().filter(|retry| {
        let pauses = retry.facts().is_some_and(|facts| facts.sleeps);
        (retry.speaks_of_attempts || pauses) && retry.is_few_attempts() && !study.subject.may_fail()
    });
    let of_retry = |retry: &Retry| {
        let probes = retry.probes.iter().rev().filter(|site| is_retried(study, retry, site));
        gravest(probes.filter_map(|site| drill(study, retry, site)))
    };
    real.flat_map(of_retry).collect()
}

/// Whether an action's command ends with a call that builds on this one. That fails in its place, and is retried.
fn is_made_up_for(retry: &Retry, site: &Site) -> bool {
    let commands = &retry.script.hints.commands;
    let last = commands.iter().rfind(|it| substitution_of(it).is_none()).map(|it| it.id);
    // What is created is an end in itself, unless the last call names it.
    let creates = matches!(site.profile.effect, Effect::Creates | Effect::Deploys);
    let names_it = |it: &Site| {
        let mut operands = site.call.argv.iter().skip(3).filter(|word| !word.starts_with('-'));
        operands.any(|word| it.call.argv.contains(word))
    };
    let builds_on_it = |it: &&Site| {
        Some(it.command) == last
            && it.command != site.command
            && !only_asks(&it.call.argv)
            && (!creates || names_it(it))
    };
    matches!(retry.shape, Shape::Action)
        && !is_check(&site.call.argv)
        && retry.probes.iter().any(builds_on_it)
}

/// Whether the retry is there for this call's sake, and waits for it to succeed.
fn is_retried(study: &Study, retry: &Retry, site: &Site) -> bool {
    let command = study.command_of(site);
    let waits_for_absence = matches!(retry.shape, Shape::Loop(repeated, _) if repeated.kind == LoopKind::While && repeated.condition.contains(&command.id));
    let is_question = matches!(retry.shape, Shape::Action)
        && command
            .frames
            .iter()
            .any(|frame| matches!(frame, Frame::Condition { .. } | Frame::AndOr { .. }));
    let readers = retry.script.readers(command);
    let does_work = Suspect::of(study, site).does_work() && site.profile.effect != Effect::Reads
        || is_download(site)
        || site.profile.network && readers.iter().any(|it| it.runs_any(&SHELLS));
    let is_argument =
        command.frames.iter().any(|frame| matches!(frame, Frame::Substitution(Host::Argument(_))));
    does_work
        && !is_argument
        && !site.profile.status_is_answer
        && !waits_for_absence
        && !is_question
        && !is_excused(study, site)
        && !study.is_handler(site)
}

fn is_download(site: &Site) -> bool {
    let saves = site.call.argv.windows(2).any(|pair| {
        pair[0].starts_with('-') && pair[0].ends_with(['o', 'O']) && pair[1] != "/dev/null"
    });
    site.program() == "curl" && saves && !site.is_local()
}

fn drill(study: &Study, retry: &Retry, site: &Site) -> Option<(Level, Draft)> {
    let expected = study.calls_of(site, study.baseline(site)).len();
    let is_unnoticed = |run: &Run| {
        run.is_green()
            && (1..=expected).contains(&study.calls_of(site, run).len())
            && run.step().sleeps.len() <= study.baseline(site).step().sleeps.len()
    };
    let http = (site.program() == "curl").then_some(Fault::Http(503));
    let (fault, run) = std::iter::once(site.usual_failure()).chain(http).find_map(|fault| {
        let scenario = study.harmed(site, &[fault]);
        is_unnoticed(&*study.drill(first_passes(study, retry, site, scenario.clone()))?)
            .then_some(())?;
        Some((fault, study.prove(scenario, is_unnoticed)?))
    })?;
    // A script that says something new has noticed, and has chosen not to try again.
    let says = |run: &Run| {
        run.step()
            .log
            .iter()
            .filter(|line| !line.stderr)
            .map(|line| line.text.clone())
            .collect::<Vec<_>>()
    };
    let healthy = says(study.baseline(site));
    if !matches!(fault, Fault::Http(_))
        && says(&run).iter().any(|line| {
            !healthy.contains(line)
                && !run.step().calls.is_empty()
                && !line.contains(site.program())
        })
    {
        return None;
    }
    let is_mild = is_made_up_for(retry, site) || retry.advertised(&run) == Some(1);
    let level = if is_mild { Level::Note } else { Level::Warning };
    let draft = Draft::at_site(
        level,
        study,
        site,
        format!("`{}` {}, and is not tried again", site.name(), described(fault)),
    )
    .related(retry.line, format!("this promises {}", retry.promise(&run)))
    .injected_at(site, fault)
    .promised(retry.promise(&run))
    .happened("the failed attempt counted as a success, and the step exited 0")
    .proved_by(&run);
    let draft = match (fault, &retry.shape) {
        (Fault::Http(_), _) => {
            draft.fix("add `-f` to curl, which otherwise exits 0 on an HTTP error")
        }
        (_, Shape::Action) => {
            draft.fix("start the command with `set -eo pipefail`: the action's shell has neither")
        }
        _ => draft,
    };
    Some((level, draft))
}
