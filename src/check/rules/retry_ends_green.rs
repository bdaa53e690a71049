//! A retry that runs out of attempts and carries on as if one had worked.

use super::attempts::{exhausted, is_excused, outage};
use super::giving_up::gives_up_loudly;
use super::swallowed::only_asks;
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::shell::Frame;
use crate::sweep::{Retry, Run, Shape, Site, Study};
use crate::trace::counted;

pub const RULE: Rule = Rule {
    name: "retry-ends-green",
    summary: "Every attempt fails, and the step still succeeds",
    why: "A loop's status is that of its last command, which is usually `sleep` or `echo`. With nothing after the loop \
          to notice, a push that never landed or a service that never came up looks like success. It is an error for a \
          retry of a write, a warning for other retries and for waits, and a note where the script says that it is \
          carrying on, or goes straight on to work that would fail without what it waited for.",
    fix: "`exit 0` or set a flag on success, and `exit 1` after the loop otherwise",
    examples: examples!("retry-ends-green"),
    examine: Examine::Step(examine),
};

/// What a script prints when it means to go on without what it waited for.
const CARRYING_ON: [&str; 14] = [
    "warn",
    "⚠",
    "notice",
    "continu",
    "proceed",
    "anyway",
    "skip",
    "ignor",
    "non-fatal",
    "best effort",
    "best-effort",
    "fall",
    "might",
    " may ",
];

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let is_candidate = |retry: &&Retry| {
        !matches!(retry.shape, Shape::Action | Shape::Chain(_))
            && !retry.has_no_bound()
            && !gives_up_loudly(retry)
    };
    let drilled = |retry: &Retry| {
        retry.probes.iter().rev().find_map(|site| drill(study, retries, retry, site))
    };
    let (mild, grave): (Vec<_>, Vec<_>) = retries.iter().filter(is_candidate).partition(|retry| {
        retry.probes.iter().all(|site| !next_work(study, retries, retry, site).is_empty())
    });
    let mut drafts: Vec<_> = grave.into_iter().filter_map(drilled).collect();
    if drafts.is_empty() {
        // These mostly give a note, which is not worth a long run where the script asks again afterwards.
        let is_asked_again = |retry: &Retry| {
            retry.probes.iter().any(|site| outage(study, site) != study.failing(site))
        };
        let first = mild.first().filter(|it| it.is_few_attempts() || !is_asked_again(it));
        drafts.extend(first.copied().and_then(drilled));
    }
    // Waits in a row are one habit, with one fix.
    drafts.into_iter().map(|draft| draft.cause(study.subject.step.place.line.to_string())).collect()
}

fn drill(study: &Study, retries: &[Retry], retry: &Retry, site: &Site) -> Option<Draft> {
    let ends_green = |run: &Run| {
        let calls = study.calls_of(site, run);
        run.is_green()
            && calls.len() >= 2
            && retry.advertised(run).is_none_or(|count| calls.len() as u64 + 1 >= count)
            && (has_paused(run) || retry.facts().is_none_or(|facts| !facts.sleeps))
            && !was_rescued(study, retry, site, run)
    };
    let exhaustion = exhausted(study, retry, site).filter(|run| ends_green(run))?;
    // A loop that goes round as often when nothing fails is not waiting for this call.
    let healthy = study.baseline(site);
    let run = study.prove(exhaustion.scenario.clone(), ends_green)?;
    let made = study.calls_of(site, &run).len();
    if study.calls_of(site, healthy).len() >= made
        && healthy.step().limit.is_none()
        && !retry.speaks_of_attempts
    {
        return None;
    }
    let is_write =
        matches!(site.profile.effect, Effect::IdempotentWrite | Effect::Creates | Effect::Deploys);
    let is_made = |later| !study.calls_of(later, &run).is_empty();
    let level = match is_deliberate(study, retry, site, &run) {
        true => Level::Note,
        false if next_work(study, retries, retry, site).into_iter().any(is_made) => Level::Note,
        false if is_write && retry.is_few_attempts() => Level::Error,
        false => Level::Warning,
    };
    let message = format!("all {made} attempts at `{}` fail, and the step succeeds", site.name());
    let draft = Draft::new(level, &retry.script.file, retry.line, message)
        .related(retry.script.line_of(study.command_of(site)), "this never succeeds")
        .injected_at(site, site.usual_failure())
        .promised("the script goes on only once the call has worked")
        .happened(format!("{} failed, and the step exited 0", counted(made, "attempt")));
    Some(draft.proved_by(&run))
}

/// Without a pause, the calls were those of an inner loop, within one pass.
fn has_paused(run: &Run) -> bool {
    !run.step().sleeps.is_empty() || run.step().calls.iter().any(|call| call.argv[0] == "sleep")
}

/// The work and the checks after a wait that would fail without what it waited for, although a fake does not.
fn next_work<'s>(study: &'s Study, retries: &[Retry], retry: &Retry, site: &Site) -> Vec<&'s Site> {
    let is_retried_work = |later: &Site| {
        later.profile.effect != Effect::Reads
            && retries.iter().flat_map(|it| &it.probes).any(|probe| probe.spot() == later.spot())
    };
    let is_checked = |later: &Site| {
        let rest = later.command..retry.script.hints.commands.len();
        later.is_local() && site.is_local() && retry.script.fails_in(&rest)
    };
    let is_work = |later: &&Site| {
        let (command, end) =
            (study.command_of(later), retry.commands.last().copied().unwrap_or_default());
        later.script == site.script
            && later.command > end
            && later.profile.can_fail
            && later.profile.effect != Effect::Diagnostics
            && (is_retried_work(later)
                || is_checked(later)
                || !command.frames.iter().any(|frame| {
                    matches!(
                        frame,
                        Frame::Background
                            | Frame::Condition { .. }
                            | Frame::AndOr { .. }
                            | Frame::Substitution(_)
                    )
                }))
    };
    let is_wait = site.profile.effect == Effect::Reads || only_asks(&site.call.argv);
    study.sites.iter().filter(is_work).filter(|later| is_wait && !study.is_handler(later)).collect()
}

/// Whether the loop was left by another of its probes, as when it accepts either of two answers.
fn was_rescued(study: &Study, retry: &Retry, site: &Site, run: &Run) -> bool {
    let last = study.calls_of(site, run).last().map_or(0, |call| call.order);
    retry.probes.iter().any(|other| {
        other.name() == site.name()
            && study
                .calls_of(other, run)
                .iter()
                .any(|call| call.order > last && call.exit_code == Some(0))
    })
}

fn is_deliberate(study: &Study, retry: &Retry, site: &Site, run: &Run) -> bool {
    let (step, healthy) = (run.step(), study.baseline(site).step());
    let calls = study.calls_of(site, run);
    let (before_last, last) = (calls[calls.len() - 2].order, calls[calls.len() - 1].order);
    let letters = |text: &str| {
        text.chars().filter(|c| !c.is_ascii_digit()).collect::<String>().to_lowercase()
    };
    let routine: Vec<String> = step
        .log
        .iter()
        .filter(|line| line.order < last && line.order > before_last)
        .map(|line| letters(&line.text))
        .collect();
    let is_new = |text: &String| {
        !routine.contains(text) && healthy.log.iter().all(|line| letters(&line.text) != *text)
    };
    let mut parting = step
        .log
        .iter()
        .filter(|line| line.order > last)
        .map(|line| letters(&line.text))
        .filter(is_new);
    let says_so = parting.any(|text| CARRYING_ON.iter().any(|word| text.contains(word)));
    let warns = step.annotations.iter().any(|it| {
        it.level != "error"
            && is_new(&letters(&it.message))
            && routine.iter().all(|line| !line.contains(&letters(&it.message)))
    });
    let tells_later_steps = step.outputs.iter().any(|(name, value)| {
        healthy.outputs.get(name) != Some(value) || matches!(value.as_str(), "" | "false")
    }) || step.env.iter().any(|(name, value)| {
        !value.is_empty() && healthy.env.get(name) != Some(value) && value.parse::<u32>().is_err()
    });
    let is_status_probe = retry.script.flow(site.command, false).variables.is_empty();
    let is_tidying = study.subject.is_aftermath() || site.profile.effect == Effect::TearsDown;
    says_so
        || warns
        || tells_later_steps
        || is_tidying
        || study.subject.may_fail()
        || is_status_probe && is_excused(study, site)
}
