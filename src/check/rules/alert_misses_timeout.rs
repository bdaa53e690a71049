//! An alert that hears of a failure, but not of the job's timeout.

use super::swallowed::gravest;
use crate::budget;
use crate::check::finding::Level;
use crate::check::graph::{Alert, Deed, Ending, Graph, Source, Spot, has_word};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::sweep::Run;
use crate::trace::{Scenario, format_duration};
use crate::workflow::Job;

pub const RULE: Rule = Rule {
    name: "alert-misses-timeout",
    summary: "Nobody hears when a job times out",
    why: "A job that reaches `timeout-minutes` is cancelled, not failed, so `failure()` and `result == 'failure'` are \
          false. It is an error where the job's own waits add up to its timeout. Where a call has no time limit it is \
          one warning for the workflow, or a note if the workflow is only started by hand. It is also a note where the \
          call is not curl, wget or ssh, which never give up, and it runs a script or the job has the default six \
          hours. A job whose worst case is bounded and fits is not reported.",
    fix: "use `if: failure() || cancelled()` on a step and `if: always() && needs.JOB.result != 'success'` on a job, \
          or give the slow step its own `timeout-minutes`",
    examples: examples!("alert-misses-timeout"),
    examine: Examine::Workflow(examine),
};

/// Their work on the runner ends by itself.
const QUICK_TOOLS: &str = "git tar zip unzip gzip zstd md5sum sha* yq";
/// They wait for ever on a connection that has gone quiet.
const TIRELESS: &str = "curl wget ssh scp rsync";
/// What they run may set limits of its own, which a drill cannot see.
const INTERPRETERS: &str = "python python3 node ruby";

fn examine(graph: &Graph) -> Vec<Draft> {
    let (mut drafts, mut seen, mut hangs) = (Vec::new(), Vec::new(), Vec::new());
    let is_for_failures = |it: &&Alert| {
        it.spot.is_aftermath() || it.spot.awaits_failure() || Spot::job(it.spot.job).is_aftermath()
    };
    for alert in graph.alerts().iter().filter(is_for_failures) {
        for (source, world) in &alert.heard {
            let watched = source
                .spot()
                .filter(|it| !Spot::job(it.job).may_fail() && !seen.contains(&&it.job.id));
            let Some(Spot { job, .. }) = watched else { continue };
            seen.push(&job.id);
            if graph.anyone_hears(*source, Ending::Timeout) {
                continue;
            }
            let case = Case { graph, alert, source: *source, job, world };
            match case.overrun() {
                Some(error) => drafts.push(error),
                None => hangs.push(case),
            }
        }
    }
    drafts.extend(gravest(hangs.iter().filter_map(Case::hang)));
    drafts
}

struct Case<'c, 'a> {
    graph: &'c Graph<'a>,
    alert: &'c Alert<'a>,
    source: Source<'a>,
    job: &'a Job,
    world: &'c Scenario,
}

impl Case<'_, '_> {
    fn overrun(&self) -> Option<Draft> {
        let Self { graph, job, .. } = self;
        job.as_steps()?.timeout_minutes.as_ref()?;
        let (open, alone) = (Spot::all_in(job).next()?, Spot::job(job).alone(self.world));
        let outline = graph.play(open, alone.clone())?;
        open.legs(&outline).next().filter(|leg| graph.may_overrun(open, leg))?;
        let repository = graph.setting.repository;
        let document = repository.load(graph.document.path()).ok()?;
        let budget =
            budget::of(repository, &document, &open.first_leg(&outline, &alone), &[]).ok()?;
        let worst = budget.jobs.into_iter().find(|it| it.times_out)?;
        let scenario = Scenario { lift_timeouts: false, ..worst.scenario? };
        let run =
            Run { trace: crate::runner::play(repository, &document, &scenario).ok()?, scenario };
        let leg = run.trace.jobs.iter().find(|leg| leg.timed_out)?;
        if self.alert.spot.ran(&run) {
            return None;
        }
        let (takes, limit) = (format_duration(worst.worst_case), format_duration(leg.timeout?));
        let message = format!(
            "`{}` can take {takes}, and nobody hears when its timeout of {limit} ends it",
            job.id
        );
        Some(
            self.draft(Level::Error, message)
                .injected("each wait takes as long as its limit allows")
                .proved_by(&run),
        )
    }

    fn hang(&self) -> Option<(Level, Draft)> {
        let Self { graph, alert, job, .. } = self;
        let is_own_job = alert.spot.job.id == job.id;
        let before =
            Spot::all_in(job).filter(|it| !is_own_job || it.number() < alert.spot.number());
        let mut unlimited: Vec<_> =
            before.filter_map(|it| Some((it, self.unlimited_call(it)?))).collect();
        let never_gives_up =
            |call: &str| has_word(call.split(' ').next().unwrap_or(call), TIRELESS);
        unlimited.sort_by_key(|(spot, call)| {
            (
                never_gives_up(call),
                !has_word(call, INTERPRETERS),
                spot.uses().is_none_or(|(it, _)| it.name.starts_with('.')),
            )
        });
        // A limit that the author chose is one that the job may meet.
        let has_limit = job.as_steps().is_some_and(|job| job.timeout_minutes.is_some());
        let is_watched = graph.workflow.on.iter().all(|event| event.name == "workflow_dispatch");
        unlimited.into_iter().rev().find_map(|(spot, call)| {
            let source = if is_own_job { Source::Here(spot) } else { self.source };
            let run = graph
                .end(alert.spot, source, Ending::Timeout, self.world)
                .filter(|run| !alert.spot.ran(run))?;
            let message =
                format!("nobody hears if `{}` times out, and `{call}` has no time limit", job.id);
            let is_likely = has_limit && !has_word(&call, INTERPRETERS) || never_gives_up(&call);
            let level = if is_likely && !is_watched { Level::Warning } else { Level::Note };
            let draft = self.draft(level, message).related(spot.first_line(), "this can hang");
            Some((level, draft.injected(format!("`{call}` hangs")).proved_by(&run)))
        })
    }

    fn unlimited_call(&self, spot: Spot) -> Option<String> {
        if spot.step.is_some_and(|step| step.timeout_minutes.is_some())
            || spot.step.is_some() && !self.graph.is_work(spot)
        {
            return None;
        }
        if let Some((uses, with)) = spot.uses() {
            let is_limited = with.entries().iter().any(|(name, _)| name.raw.contains("timeout"));
            return (!is_limited && !uses.name.starts_with("actions/")).then(|| uses.name.clone());
        }
        let deeds = self.graph.deeds(spot);
        let can_hang = |it: &&Deed| {
            !it.is_limited
                && it.profile.can_fail
                && (it.profile.network
                    || it.profile.effect == Effect::LocalWork
                        && !has_word(it.program(), QUICK_TOOLS))
        };
        deeds.iter().filter(|it| !it.program().contains('$')).rfind(can_hang).map(|it| it.name())
    }

    fn draft(&self, level: Level, message: String) -> Draft {
        (self.alert.decider(self.source).draft(level, &self.graph.file, message))
            .promised(format!("someone is told when `{}` goes wrong", self.job.id))
            .happened(format!(
                "the job ended as cancelled, and `{}` was skipped",
                self.alert.spot.title()
            ))
            .endings(self.graph.table(self.alert))
    }
}
