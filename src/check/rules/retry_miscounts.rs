//! A retry that announces more attempts than it makes.

use super::attempts::{exhausted, outage};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::shell::advertised_in_log;
use crate::sweep::{Retry, Run, Shape, Site, Study};

pub const RULE: Rule = Rule {
    name: "retry-miscounts",
    summary: "A retry gives up one attempt before the number that it prints",
    why: "The log says `try 2 of 3`, and there is no third. The usual cause is a counter that starts at 1 and is \
          compared with `-lt`. It is an error for a retry of up to ten attempts. In a longer wait one poll hardly \
          matters, and it is not reported.",
    fix: "compare with `-le`, or count with `for attempt in 1 2 3`",
    examples: examples!("retry-miscounts"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let counted = retries.iter().filter(|retry| {
        matches!(retry.shape, Shape::Loop(..) | Shape::Recursion) && retry.is_few_attempts()
    });
    counted.filter_map(|retry| drill(study, retry, retry.probes.first()?)).collect()
}

fn drill(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let shortfall = |run: &Run| {
        let (announced, made) = (retry.announced(run)?, study.calls_of(site, run).len() as u64);
        let last_printed = *advertised_in_log(run.log())?.attempts.last()?;
        let is_short = made + 1 == announced && u64::from(last_printed) <= made;
        (is_short && retry.killed_at(run).is_none() && !run.timed_out())
            .then_some((made, announced))
    };
    shortfall(&*exhausted(study, retry, site)?)?;
    let run = study.prove(outage(study, site), |run| shortfall(run).is_some())?;
    let (made, announced) = shortfall(&run)?;
    let draft = Draft::new(
        Level::Error,
        &retry.script.file,
        retry.line,
        format!("the loop announces {announced} attempts and makes {made}"),
    )
    .injected_at(site, site.usual_failure())
    .promised(format!("{announced} attempts, as the log says"))
    .happened(format!("it gave up after attempt {made}"));
    Some(draft.proved_by(&run))
}
