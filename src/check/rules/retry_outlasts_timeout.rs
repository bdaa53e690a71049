//! A retry whose worst case does not fit in the time that its step or job has.

use std::time::Duration;

use super::attempts::{HURRIED_PASS, MOST_PASSES, first_passes};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::Command;
use crate::sweep::{Retry, Run, Runs, Shape, Site, Study};
use crate::trace::{self, Fault, format_duration};

pub const RULE: Rule = Rule {
    name: "retry-outlasts-timeout",
    summary: "A retry's worst case is longer than the timeout",
    why: "The attempts and waits add up to more than `timeout-minutes`, so the last attempts and the error message \
          after the loop never happen. A job that times out counts as cancelled, which `if: failure()` does not hear. \
          It is an error where a few attempts with declared limits overrun the job, and a warning where they overrun \
          the step's own timeout. A longer wait is a warning against the job's timeout, and a note against the step's.",
    fix: "raise `timeout-minutes` above the worst case, or make fewer or shorter attempts",
    examples: examples!("retry-outlasts-timeout"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let bounded =
        retries.iter().filter(|retry| !retry.has_no_bound() && study.subject.has_timeout());
    let of_retry = |retry: &Retry| {
        let alone = retry.probes.iter().take(2).find_map(|site| drill(study, retry, site));
        alone.or_else(|| limit_comes_too_late(study, retry)).or_else(|| in_series(study, retry))
    };
    bounded.filter_map(of_retry).collect()
}

/// A hang is the worst case only where something cuts it short. A service on this machine refuses at once.
fn may_stall(study: &Study, retry: &Retry, site: &Site) -> bool {
    let may_have_limit = site.profile.time_limit.is_some()
        || retry.facts().is_none()
        || study.script_of(site).runs(study.command_of(site)) != Runs::Fake
        || study.scripts.iter().any(|script| script.text.contains("timeout"));
    // An action's limit on each attempt says that its author expects hangs.
    matches!(retry.shape, Shape::Action)
        || site.profile.network && !site.is_local() && may_have_limit
}

fn drill(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let hanging = may_stall(study, retry, site).then_some(Fault::Hang);
    let failing = (!surely_fits(study, retry, site)).then(|| site.usual_failure());
    let (fault, scenario) = hanging.into_iter().chain(failing).find_map(|fault| {
        let scenario = study.harmed(site, &[fault]);
        let look = study.drill(first_passes(study, retry, site, scenario.clone()))?;
        could_overrun(study, retry, site, &look).then_some((fault, scenario))
    })?;
    let scenario =
        if retry.watches_clock() { retry.hurried(site, scenario, HURRIED_PASS) } else { scenario };
    let is_cut_off = |run: &Run| run.timed_out() && study.calls_of(site, run).len() >= 2;
    let run = study.prove(scenario, is_cut_off)?;
    let made = study.calls_of(site, &run).len().div_ceil(retry.calls_per_pass(site));
    Some(draft(retry, &run, made, level_of(retry, &run, made))?.injected_at(site, fault))
}

/// An action's limit on one attempt is no shorter than the job's, so a hang never gets a second.
fn limit_comes_too_late(study: &Study, retry: &Retry) -> Option<Draft> {
    let site = retry.probes.last().filter(|_| matches!(retry.shape, Shape::Action))?;
    let is_cut_off = |run: &Run| {
        run.timed_out() && study.calls_of(site, run).len() == 1 && retry.advertised(run) > Some(1)
    };
    let run = study.prove(study.harmed(site, &[Fault::Hang, Fault::Ok]), is_cut_off)?;
    // Where the two limits are equal, the author has meant one budget for both.
    let is_longer = attempt_limit(&run) > Some(time_allowed(&run));
    let level = if is_longer { Level::Warning } else { Level::Note };
    Some(draft(retry, &run, 1, level)?.injected_at(site, Fault::Hang))
}

/// A function that retries is called several times, and each call but the last works on its final attempt.
fn in_series(study: &Study, retry: &Retry) -> Option<Draft> {
    let (last, others) = retry.probes.split_last()?;
    let is_function = retry.script.command(*retry.commands.first()?).function().is_some();
    let stalls = retry.probes.iter().all(|site| may_stall(study, retry, site));
    let attempts =
        retry.facts()?.bound.filter(|_| is_function && stalls && retry.is_few_attempts())?;
    let calls = |site: &Site| study.calls_of(site, study.baseline(last)).len();
    let barely = |times: usize| {
        let stalled = std::iter::repeat_n(Fault::Hang, attempts.saturating_sub(1) as usize);
        stalled.chain([Fault::Ok]).collect::<Vec<_>>().repeat(times)
    };
    let earlier =
        others.iter().map(|site| calls(site)).sum::<usize>() + calls(last).checked_sub(1)?;
    let mut scenario = study.harmed(last, &[barely(calls(last) - 1), vec![Fault::Hang]].concat());
    for site in others.iter().filter(|site| calls(site) > 0) {
        scenario
            .fail
            .push(trace::Rule { target: site.target.clone(), sequence: barely(calls(site)) });
    }
    let made =
        |run: &Run| retry.probes.iter().map(|site| study.calls_of(site, run).len()).sum::<usize>();
    let before = (earlier > 0).then_some(earlier * attempts as usize)?;
    let run = study.prove(scenario, |run| run.timed_out() && made(run) > before)?;
    let made = made(&run) - before;
    let draft = draft(retry, &run, made, level_of(retry, &run, made))?;
    Some(draft.injected(format!(
        "`{}` never gets an answer, after earlier calls that needed every attempt",
        last.name()
    )))
}

fn level_of(retry: &Retry, run: &Run, made: usize) -> Level {
    match (run.step().timed_out, retry.is_few_attempts() && retry.facts().is_some()) {
        (true, true) => Level::Warning,
        (true, false) => Level::Note,
        // Several attempts of an action each running into its limit is a remote case.
        (false, false) if retry.facts().is_none() && made > 2 => Level::Note,
        // An attempt that may take most of the job is repeated only for a quick failure.
        (false, false) if attempt_limit(run) > Some(time_allowed(run) / 2) => Level::Note,
        (false, true) => Level::Error,
        (false, false) => Level::Warning,
    }
}

fn draft(retry: &Retry, run: &Run, made: usize, level: Level) -> Option<Draft> {
    let is_steps_own = run.step().timed_out;
    let limit =
        format_duration(run.step().timeout.filter(|_| is_steps_own).or(run.trace.jobs[0].timeout)?);
    let when = retry
        .advertised(run)
        .map_or("before its own deadline".into(), |count| format!("in attempt {made} of {count}"));
    let draft = Draft::new(
        level,
        &retry.script.file,
        retry.line,
        format!("the timeout of {limit} ends this retry {when}"),
    )
    .promised(format!("{}, and then the script's own ending", retry.promise(run)))
    .happened(match is_steps_own {
        true => format!("the step was stopped after {limit}"),
        false => {
            format!("the job was cancelled after {limit}, so `if: failure()` steps are skipped")
        }
    });
    Some(draft.proved_by(run))
}

/// What a retry action gives each attempt.
fn attempt_limit(run: &Run) -> Option<Duration> {
    let minutes: u32 = run.step().with.get("timeout_minutes")?.parse().ok()?;
    Some(Duration::from_mins(minutes.into()))
}

fn time_allowed(run: &Run) -> Duration {
    let limits = [run.step().timeout, run.trace.jobs[0].timeout];
    limits.into_iter().flatten().min().unwrap_or(Duration::MAX)
}

/// Whether the text shows that all its pauses fit, when each call fails at once.
fn surely_fits(study: &Study, retry: &Retry, site: &Site) -> bool {
    let healthy = study.baseline(site);
    let pauses_itself =
        site.program() == "wget" || site.call.argv.iter().any(|it| it.starts_with("--retr"));
    // A function may be called many times, and `continue` may skip the count.
    let has_more_passes = |it: &Command| it.function().is_some() || it.runs_any(&["continue"]);
    let fits = |all: Duration| all.saturating_add(healthy.step().took) < time_allowed(healthy);
    !pauses_itself
        && study.scripts.len() == 1
        && !retry.commands.iter().any(|&id| has_more_passes(retry.script.command(id)))
        && retry.longest_pause().is_some_and(fits)
}

/// Whether the first passes have timed out, or go at a pace that would.
fn could_overrun(study: &Study, retry: &Retry, site: &Site, look: &Run) -> bool {
    let calls = study.calls_of(site, look);
    let passes: Vec<_> = calls.into_iter().step_by(retry.calls_per_pass(site)).collect();
    let [.., before, last] = passes[..] else { return false };
    let limit = time_allowed(look);
    let pace = last.at - before.at;
    let overruns = match retry.advertised(look) {
        Some(count) => pace.saturating_mul(count as u32) > limit,
        None => !retry.facts().is_some_and(|facts| facts.is_under_timeout),
    };
    look.timed_out()
        || look.step().limit.is_some()
            && overruns
            && pace.saturating_mul(MOST_PASSES as u32) > limit
}
