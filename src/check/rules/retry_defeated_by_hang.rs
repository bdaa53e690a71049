//! A retry whose first attempt can use up all the time there is.

use super::attempts::recovering;
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::sweep::{Retry, Run, Site, Study};
use crate::trace::{Fault, format_duration};

pub const RULE: Rule = Rule {
    name: "retry-defeated-by-hang",
    summary: "One attempt that hangs uses up the whole timeout",
    why: "The retry guards against a bad network, but an attempt has no time limit of its own, so a stalled connection \
          never becomes a failure that could be retried. It is reported only where the author has set \
          `timeout-minutes`, or one deadline for all attempts: as a warning for a download or a package install, and \
          as a note otherwise.",
    fix: "give each attempt a limit, as in `timeout 120 cmd` or `curl --max-time 120`",
    examples: examples!("retry-defeated-by-hang"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let can_hang = |site: &&&Site| {
        site.profile.network && site.profile.time_limit.is_none() && !site.is_local()
    };
    let real = retries.iter().filter(|retry| {
        let installs = retry.probes.iter().any(|site| site.profile.effect == Effect::Installs);
        (retry.speaks_of_attempts || installs)
            && retry.is_few_attempts()
            && (study.subject.has_timeout() || has_deadline(retry))
    });
    real.filter_map(|retry| drill(study, retry, retry.probes.iter().find(can_hang)?)).collect()
}

fn has_deadline(retry: &Retry) -> bool {
    retry.facts().is_some_and(|facts| facts.is_bounded_by_clock || facts.is_under_timeout)
}

fn drill(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let is_stuck = |run: &Run| {
        let is_out_of_time = match run.timed_out() {
            true => study.subject.has_timeout(),
            false => has_deadline(retry) && run.is_red() && retry.killed_at(run).is_none(),
        };
        is_out_of_time && study.calls_of(site, run).len() == 1
    };
    let run = study.prove(study.harmed(site, &[Fault::Hang, Fault::Ok]), is_stuck)?;
    let limit = if run.timed_out() {
        format!(
            "the timeout of {}",
            format_duration(run.step().timeout.or(run.trace.jobs[0].timeout)?)
        )
    } else {
        // It is the deadline that ends the retry only if a quick failure does not.
        study.drill(study.harmed(site, &recovering(site, 1))).filter(|run| run.is_green())?;
        "the deadline for all of them".into()
    };
    let is_fetch =
        site.profile.stalls && matches!(site.profile.effect, Effect::Installs | Effect::Reads);
    let message = format!("if `{}` hangs, it is never tried again", site.name());
    let draft =
        Draft::at_site(if is_fetch { Level::Warning } else { Level::Note }, study, site, message)
            .related(retry.line, format!("this promises {}", retry.promise(&run)))
            .injected(format!(
                "the first `{}` never gets an answer, and a second would",
                site.name()
            ))
            .promised(retry.promise(&run))
            .happened(format!("the first attempt ran until {limit}"));
    Some(draft.proved_by(&run))
}
