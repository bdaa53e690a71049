//! A loop that only the runner ends.

use std::rc::Rc;
use std::time::Duration;

use super::attempts::first_passes;
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::{Retry, Run, Shape, Site, Study};
use crate::trace::format_duration;

pub const RULE: Rule = Rule {
    name: "retry-unbounded",
    summary: "A loop has no limit of its own",
    why: "If the answer never comes, the loop runs until the job's timeout, six hours by default. The job then counts \
          as cancelled, so `if: failure()` steps are skipped and the log never says what was wrong. It is a warning, \
          an error where a counter was meant to end the loop and never changes, and a note where the step has a \
          timeout of its own.",
    fix: "count the attempts and `exit 1` after the last, or wrap the loop in `timeout`",
    examples: examples!("retry-unbounded"),
    examine: Examine::Step(examine),
};

/// Each sleep is stretched to this, so that the clock passes any timeout in a few passes.
const STRETCHED_SLEEP: Duration = Duration::from_hours(1);

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let endless =
        retries.iter().filter(|retry| retry.has_no_bound() || recurs_for_ever(study, retry));
    endless
        .filter_map(|retry| retry.probes.iter().find_map(|site| drill(study, retry, site)))
        .collect()
}

/// Whether a function calls itself more often than any number in the script could allow.
fn recurs_for_ever(study: &Study, retry: &Retry) -> bool {
    let (Shape::Recursion, Some(site)) = (&retry.shape, retry.probes.first()) else { return false };
    let outnumbers = |run: Rc<Run>| {
        let texts = [&retry.script.text].into_iter().chain(run.step().numbers_in_env.values());
        let digits = texts.flat_map(|text| text.split(|it: char| !it.is_ascii_digit()));
        let largest = digits.filter_map(|number| number.parse().ok()).max().unwrap_or(0);
        (run.timed_out() || run.step().limit.is_some())
            && study.calls_of(site, &run).len() > largest
    };
    study.drill(study.failing(site)).is_some_and(outnumbers)
}

fn drill(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let failing = (study.failing(site), format!("`{}` keeps failing", site.name()));
    let unanswered = (
        study.answering(site, ""),
        format!("`{}` succeeds, but never gives the answer that is waited for", site.name()),
    );
    let (run, injected) = [failing, unanswered].into_iter().find_map(|(scenario, injected)| {
        // First at its own pace, which shows that it survives many passes.
        let look = study.drill(first_passes(study, retry, site, scenario.clone()))?;
        (study.calls_of(site, &look).len() > 3
            && (look.timed_out() || look.step().limit.is_some()))
        .then_some(())?;
        let never_ends = |run: &Run| run.timed_out() && !study.calls_of(site, run).is_empty();
        Some((study.prove(retry.hurried(site, scenario, STRETCHED_SLEEP), never_ends)?, injected))
    })?;
    let forgotten = retry.facts().and_then(|facts| facts.intended_bound);
    let level = match forgotten {
        Some(_) => Level::Error,
        None if run.step().timeout.is_some() => Level::Note,
        None => Level::Warning,
    };
    let limit =
        format_duration(run.step().timeout.or(run.trace.jobs[0].timeout).unwrap_or_default());
    let ender = match study.subject.job {
        Some(_) => format!("the timeout of {limit}"),
        None => "a timeout of the action's caller".into(),
    };
    let draft = Draft::new(
        level,
        &retry.script.file,
        retry.line,
        format!("nothing ends this loop but {ender}"),
    )
    .related(retry.script.line_of(study.command_of(site)), "it waits for this")
    .injected(injected)
    .promised(forgotten.map_or("the wait ends, one way or the other".into(), |count| {
        format!("at most {count} attempts")
    }))
    .happened(format!("it was still going when the runner stopped it after {limit}"))
    .cause(study.subject.step.place.line.to_string())
    .proved_by(&run);
    Some(if forgotten.is_some() {
        draft.fix("raise the counter in each pass: it never changes")
    } else {
        draft
    })
}
