//! A retry whose last attempt works, and is reported as a failure all the same.

use super::attempts::{exhausted, recovering};
use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::{Retry, Run, Shape, Site, Stop, Study};
use crate::trace::ExitCause;

pub const RULE: Rule = Rule {
    name: "retry-fails-on-last-success",
    summary: "Success on the last attempt is reported as failure",
    why: "The script tells exhaustion by the counter, which has the same value whether the last attempt worked or \
          not. The work is done and the step is red. It is an error for a retry of up to ten attempts. In a longer \
          wait one poll hardly matters, and it is not reported.",
    fix: "record success in a flag, or `exit 0` on success, in place of testing the counter",
    examples: examples!("retry-fails-on-last-success"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let counted = retries
        .iter()
        .filter(|retry| matches!(retry.shape, Shape::Loop(..)) && retry.is_few_attempts());
    counted.filter_map(|retry| drill(study, retry, retry.probes.last()?)).collect()
}

fn drill(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let healthy = study.baseline(site);
    (healthy.is_green() && study.calls_of(site, healthy).len() == 1).then_some(())?;
    let exhaustion = exhausted(study, retry, site).filter(|run| run.is_red())?;
    let attempts = study.calls_of(site, &exhaustion).len();
    let Stop { cause: ExitCause::Exit, command: giving_up } =
        exhaustion.stop_in(retry.script).filter(|_| attempts >= 2)?
    else {
        return None;
    };
    // Only an `exit` that some test guards can be reached both ways.
    retry.script.guards(giving_up).next()?;
    let gives_up = |run: &Run| {
        let calls = study.calls_of(site, run);
        let is_same_exit =
            run.stop_in(retry.script).is_some_and(|stop| stop.command.id == giving_up.id);
        run.is_red()
            && is_same_exit
            && calls.len() == attempts
            && calls.last().is_some_and(|call| call.exit_code == Some(0))
    };
    let run = study.prove(study.harmed(site, &recovering(site, attempts - 1)), gives_up)?;
    // One attempt earlier the same answer must do, or it is the answer that is at fault.
    study
        .drill(study.harmed(site, &recovering(site, attempts - 2)))
        .filter(|run| run.is_green())?;
    let message = format!("attempt {attempts} succeeds, and the step fails");
    let draft =
        Draft::new(Level::Error, &retry.script.file, retry.script.line_of(giving_up), message)
            .related(retry.line, format!("this makes {attempts} attempts"))
            .injected(format!("`{}` fails until the last attempt", site.name()))
            .promised("any of the attempts can succeed")
            .happened("the last one did, and the script gave up here");
    Some(draft.proved_by(&run))
}
