//! An alert that hears of a failure, but not of the job's timeout.

use crate::budget;
use crate::check::finding::Level;
use crate::check::graph::{Alert, Deed, Ending, Graph, Source, Spot};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::Effect;
use crate::sweep::Run;
use crate::trace::{Scenario, StandIn, format_duration};
use crate::workflow::Job;

pub const RULE: Rule = Rule {
    name: "alert-misses-timeout",
    summary: "Nobody hears when a job times out",
    why: "A job that reaches `timeout-minutes` is cancelled, not failed, so `failure()` and `result == 'failure'` are \
          false. It is an error where the job's own waits add up to its timeout, and one warning for the workflow where \
          a call has no time limit. A job whose worst case is bounded and fits is not reported.",
    fix: "use `if: failure() || cancelled()` on a step and `if: always() && needs.JOB.result != 'success'` on a job, \
          or give the slow step its own `timeout-minutes`",
    examples: examples!("alert-misses-timeout"),
    examine: Examine::Workflow(examine),
};

fn examine(graph: &Graph) -> Vec<Draft> {
    let (mut drafts, mut seen, mut has_warned) = (Vec::new(), Vec::new(), false);
    for alert in graph.alerts() {
        for (source, world) in &alert.heard {
            let Some(job) = source.spot().filter(|it| !it.may_fail()).map(|it| it.job) else {
                continue;
            };
            if seen.contains(&&job.id)
                || !alert.decider(*source).is_aftermath()
                    && !Spot::job(alert.spot.job).is_aftermath()
            {
                continue;
            }
            seen.push(&job.id);
            let has_waits = declares_waits(graph, job);
            if has_warned && !has_waits || graph.anyone_hears(*source, Ending::Timeout) {
                continue;
            }
            let case = Case { graph, alert, source: *source, job, world };
            if let Some(error) = has_waits.then(|| case.overrun()).flatten() {
                drafts.push(error);
            } else if !has_warned && let Some(warning) = case.hang() {
                drafts.push(warning);
                has_warned = true;
            }
        }
    }
    drafts
}

/// Whether a budget, which takes many drills, could reach the job's timeout.
fn declares_waits(graph: &Graph, job: &Job) -> bool {
    let waits = |spot: Spot| {
        let text = graph.text(spot);
        ["sleep ", "timeout", "retry"].iter().any(|it| text.contains(it))
            || graph.deeds(spot).iter().any(|it| it.is_limited)
    };
    job.as_steps().is_some_and(|job| job.timeout_minutes.is_some()) && Spot::all_in(job).any(waits)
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
        let repository = graph.setting.repository;
        let document = repository.load(graph.document.path()).ok()?;
        let budget =
            budget::of(repository, &document, &Spot::job(job).alone(graph.setting.base), &[])
                .ok()?;
        let worst = budget.jobs.into_iter().find(|it| it.times_out)?;
        let scenario = Scenario { lift_timeouts: false, ..worst.scenario? };
        let run =
            Run { trace: crate::runner::play(repository, &document, &scenario).ok()?, scenario };
        let leg = run.trace.jobs.iter().find(|leg| leg.timed_out)?;
        // A step that merely has a generous limit of its own has not been seen to take that long.
        let is_hung_step = |(_, it): &(String, StandIn)| !matches!(it, StandIn::Success(time) | StandIn::Failure(time) if time.is_zero());
        if run.scenario.replace_step.iter().any(is_hung_step) || self.alert.spot.ran(&run) {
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

    fn hang(&self) -> Option<Draft> {
        let Self { graph, alert, job, .. } = self;
        let is_own_job = alert.spot.job.id == job.id;
        let before =
            Spot::all_in(job).filter(|it| !is_own_job || it.number() < alert.spot.number());
        let unlimited: Vec<_> =
            before.filter_map(|it| Some((it, self.unlimited_call(it)?))).collect();
        unlimited.into_iter().rev().find_map(|(spot, call)| {
            let source = if is_own_job { Source::Here(spot) } else { self.source };
            let run = graph
                .end(alert.spot, source, Ending::Timeout, self.world)
                .filter(|run| !alert.spot.ran(run))?;
            let message =
                format!("nobody hears if `{}` times out, and `{call}` has no time limit", job.id);
            let draft =
                self.draft(Level::Warning, message).related(spot.first_line(), "this can hang");
            Some(draft.injected(format!("`{call}` hangs")).proved_by(&run))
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
                    || it.profile.effect == Effect::LocalWork && it.program() != "git")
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
