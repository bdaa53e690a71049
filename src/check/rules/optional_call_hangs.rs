//! A call that may fail, but that can use up the job by never answering.

use super::swallowed::{Suspect, level_of, suspects};
use super::syntax::substitution_of;
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::sweep::{Retry, Run, Study};
use crate::trace::{Fault, format_duration};

pub const RULE: Rule = Rule {
    name: "optional-call-hangs",
    summary: "An optional request with no time limit uses up the job",
    why: "`|| true` covers a request that fails, but not one that never answers, and curl has no limit of its own once \
          it has connected. The job then times out before its real work. It is reported where the job or step has a \
          `timeout-minutes`: as a warning where work follows in the same step, and otherwise as a note.",
    fix: "give the call a limit: `curl --max-time 20`, or `timeout 20` before it",
    examples: examples!("optional-call-hangs"),
    examine: Examine::Step(examine),
};

fn examine(study: &Study, retries: &[Retry]) -> Vec<Draft> {
    if !study.subject.has_timeout() || study.subject.may_fail() || study.subject.is_sideline() {
        return Vec::new();
    }
    let is_unbounded = |it: &Suspect| {
        matches!(it.site.program(), "curl" | "wget")
            && !it.site.is_local()
            && !study.is_handler(it.site)
    };
    let is_optional = |it: &Suspect| {
        let only_says_so = |fallback| {
            it.script
                .hints
                .commands_in(&fallback)
                .iter()
                .all(|it| it.runs_any(&["true", ":", "echo"]))
        };
        it.script.fallback_of(it.command).is_some_and(only_says_so)
            && substitution_of(it.command).is_none()
    };
    suspects(study, retries)
        .filter(|it| is_unbounded(it) && is_optional(it))
        .find_map(drill)
        .into_iter()
        .collect()
}

fn drill(it: Suspect) -> Option<Draft> {
    let Suspect { study, site, .. } = it;
    let later = study
        .sites
        .iter()
        .filter(|other| other.spot() > site.spot())
        .map(|other| Suspect::of(study, other));
    let work = later.into_iter().find(|other| other.does_work() && !other.is_accepted());
    if work.is_none() && study.subject.neighbours().1.is_empty() {
        return None;
    }
    let is_stuck =
        |run: &Run| run.timed_out() && study.calls_of(site, run).iter().any(|call| call.unbounded);
    let run = study.prove(study.harmed(site, &[Fault::Hang]), is_stuck)?;
    let skipped = work.map_or("the later steps".into(), |work| format!("`{}`", work.site.name()));
    let draft = Draft::at_site(
        level_of(study, work.is_some()),
        study,
        site,
        format!("the optional `{}` has no time limit, and can use up the job", site.name()),
    )
    .injected_at(site, Fault::Hang)
    .promised("the work goes on without this call")
    .happened(format!(
        "the timeout came after {}, and {skipped} never ran",
        format_duration(run.step().took)
    ));
    Some(draft.proved_by(&run))
}
