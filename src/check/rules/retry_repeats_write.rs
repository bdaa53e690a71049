//! A retry that does again what may already have been done.

use crate::check::finding::Level;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::{self, Effect};
use crate::sweep::{Retry, Run, Site, Study};
use crate::trace::Fault;

pub const RULE: Rule = Rule {
    name: "retry-repeats-write",
    summary: "A retry repeats a request that may already have taken effect",
    why: "A request can arrive and be served while its reply is lost. Sending it again then starts the work twice, or \
          opens a second issue. It is a warning for a POST with no idempotency key and for commands that create \
          something each time. A repeated chat message is a note.",
    fix: "send an `Idempotency-Key` header that is the same for all attempts, or look for the result before trying again",
    examples: examples!("retry-repeats-write"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    let probes = retries
        .iter()
        .filter(|retry| retry.is_few_attempts())
        .flat_map(|retry| retry.probes.iter().map(move |site| (retry, site)));
    let in_loops = probes
        .filter(|(_, site)| creates(site))
        .filter_map(|(retry, site)| drill(study, retry, site));
    let by_curl = study
        .sites
        .iter()
        .filter(|site| creates(site))
        .filter_map(|site| drill_own_retry(study, site));
    in_loops.chain(by_curl).collect()
}

fn creates(site: &Site) -> bool {
    site.profile.effect == Effect::Creates && !site.is_local() && !only_asks(site)
}

/// Some APIs take their questions by POST.
fn only_asks(site: &Site) -> bool {
    const QUESTIONS: [&str; 8] =
        ["graphql", "search", "query", "chat", "completions", "embeddings", "generate", "token"];
    let urls =
        fakes::request(&site.call.argv, None).map(|request| request.urls).unwrap_or_default();
    let last_part = |url: &String| {
        url.split('?')
            .next()
            .and_then(|path| path.rsplit('/').next())
            .is_some_and(|it| QUESTIONS.contains(&it))
    };
    urls.iter().any(last_part) && !site.call.argv.iter().any(|word| word.contains("mutation"))
}

fn drill(study: &Study, retry: &Retry, site: &Site) -> Option<Draft> {
    let once = study.calls_of(site, study.baseline(site)).len();
    let repeats = |run: &Run| {
        let calls = study.calls_of(site, run);
        // A call in between may be the look for the result.
        let is_blind = |first: u32, second: u32| {
            run.step().calls.iter().all(|call| !(first + 1..second).contains(&call.order))
        };
        calls.len() > once
            && calls.len() >= 2
            && calls[0].argv.len() == calls[1].argv.len()
            && is_blind(calls[0].order, calls[1].order)
    };
    let run = study.prove(study.harmed(site, &[Fault::Lost, Fault::Ok]), repeats)?;
    Some(draft(study, site, &run).related(retry.line, "this repeats it"))
}

/// curl's own `--retry` leaves a broken connection alone, unless it is told to retry every error.
fn drill_own_retry(study: &Study, site: &Site) -> Option<Draft> {
    site.words().find(|&word| word == "--retry-all-errors")?;
    let faults = [Fault::Lost, Fault::Ok];
    let repeats = |run: &Run| study.calls_of(site, run).iter().any(|call| call.faults == faults);
    let run = study.prove(study.harmed(site, &faults), repeats)?;
    Some(draft(study, site, &run))
}

fn draft(study: &Study, site: &Site, run: &Run) -> Draft {
    // A registry refuses a second copy of a version.
    let is_refused_twice = fakes::request(&site.call.argv, None).is_none()
        && !site.profile.notifies
        && site.program() != "gh";
    let level = if is_refused_twice || site.profile.notifies && site.program() != "gh" {
        Level::Note
    } else {
        Level::Warning
    };
    let message = match site.name().as_str() {
        name @ "gh release create" => {
            format!("after a lost reply, `{name}` is repeated for a release that exists")
        }
        name => format!("a lost reply makes `{name}` take effect twice"),
    };
    Draft::at_site(level, study, site, message)
        .injected(format!("the first `{}` takes effect, but its reply is lost", site.name()))
        .promised("it is done once")
        .happened("the same request was sent again, with nothing to tell the server so")
        .proved_by(run)
}
