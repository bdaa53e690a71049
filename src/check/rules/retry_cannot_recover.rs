//! A retry that trips over what its own first attempt left behind.

use super::attempts::recovering;
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::{Retry, Run, Site, Study};
use crate::trace::{Call, Fault};

pub const RULE: Rule = Rule {
    name: "retry-cannot-recover",
    summary: "After one failure, every further attempt fails of its own accord",
    why: "The first attempt got half-way and left something, such as the folder of a clone, that makes the next \
          attempts fail although the outage is over. It is an error.",
    fix: "undo the attempt's work at the start of each pass, as with `rm -rf DIR`",
    examples: examples!("retry-cannot-recover"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let in_stages =
        retries.iter().filter(|retry| retry.is_few_attempts() && retry.probes.len() > 1);
    in_stages.filter_map(|retry| drill(study, retry, retry.probes.last()?)).collect()
}

/// A call that failed although it was given no fault.
fn stumble(run: &Run) -> Option<&Call> {
    run.step().calls.iter().find(|call| {
        call.exit_code.is_some_and(|status| status != 0)
            && call.faults.iter().all(|fault| *fault == Fault::Ok)
    })
}

fn drill(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let healthy = study.baseline(site);
    (healthy.is_green() && stumble(healthy).is_none()).then_some(())?;
    let is_stuck = |run: &Run| {
        stumble(run).is_some()
            && study.calls_of(site, run).iter().all(|call| call.exit_code != Some(0))
    };
    let run = study.prove(study.harmed(site, &recovering(site, 1)), is_stuck)?;
    let stuck = retry
        .probes
        .iter()
        .find(|probe| study.calls_of(probe, &run).contains(&stumble(&run).unwrap_or(&site.call)))?;
    let complaint =
        run.step().log.iter().find(|line| {
            line.stderr && stumble(&run).is_some_and(|call| line.order > call.order)
        })?;
    let draft = Draft::at_site(
        Level::Error,
        study,
        stuck,
        format!("`{}` can only work on the first attempt", stuck.name()),
    )
    .related(retry.script.line_of(study.command_of(site)), "this fails once")
    .injected(format!("`{}` fails once", site.name()))
    .promised("the next attempt starts afresh")
    .happened(format!("every later attempt failed with: {}", complaint.text));
    Some(draft.proved_by(&run))
}
