//! A job that looks after self-hosted runners, and needs one of them to run.

use crate::check::finding::Level;
use crate::check::graph::{Deed, Graph, Spot, has_word};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::queue::serves;
use crate::trace::StandIn;
use crate::workflow::Job;

pub const RULE: Rule = Rule {
    name: "watchdog-on-own-pool",
    summary: "A watchdog or a repair job runs on the pool that it looks after",
    why: "When the pool is down, the job that should say so waits in the same queue. `timeout-minutes` does not count \
          that wait, and after a day the run is cancelled with no step run. It is a warning.",
    fix: "run it on a hosted runner, and ask the API for the state of the pool",
    examples: examples!("watchdog-on-own-pool"),
    examine: Examine::Workflow(examine),
};

const POOLS: &str = "runner runners pool fleet";
const CARE: &str =
    "watchdog health* monitor* liveness heartbeat repair* heal* recover* revive restart* offline";

fn examine(graph: &Graph) -> Vec<Draft> {
    let minders: Vec<_> =
        graph.workflow.jobs.iter().filter(|job| minds_runners(graph, job)).collect();
    // A probe on the pool is sound if a job elsewhere looks at the pool too.
    if minders.iter().any(|job| pool(job).is_none() && asks_for_runners(graph, job)) {
        return Vec::new();
    }
    minders.into_iter().find_map(|job| drill(graph, job)).into_iter().collect()
}

fn asks_for_runners(graph: &Graph, job: &Job) -> bool {
    let asks = |deed: &Deed| {
        deed.mentions("actions/runners") && !deed.mentions("-token") && !deed.mentions("jitconfig")
            || deed.mentions("status=queued")
    };
    let in_script = |it: Spot| graph.text(it).contains("listSelfHostedRunners");
    Spot::all_in(job).any(|it| in_script(it) || graph.deeds(it).iter().any(asks))
}

fn minds_runners(graph: &Graph, job: &Job) -> bool {
    let is_named = |names: &str| has_word(names, POOLS) && has_word(names, CARE);
    let is_unprompted = graph.workflow.on.iter().all(|it| {
        matches!(
            &*it.name,
            "schedule" | "workflow_dispatch" | "repository_dispatch" | "workflow_run"
        )
    });
    is_unprompted
        && (is_named(graph.name())
            || is_named(&Spot::job(job).names())
            || asks_for_runners(graph, job))
}

/// The labels of a job that asks for a runner of the repository's own.
fn pool(job: &Job) -> Option<Vec<String>> {
    let runs_on = &job.as_steps()?.runs_on;
    let labels: Vec<_> = runs_on.texts().iter().map(|it| it.raw.clone()).collect();
    let is_rented =
        |label: &String| has_word(label, "ubuntu windows macos") || label.contains("${{");
    (labels.iter().any(|it| it == "self-hosted") || !labels.iter().any(is_rented)).then_some(labels)
}

fn drill(graph: &Graph, job: &Job) -> Option<Draft> {
    let own = pool(job)?;
    let pools: Vec<_> =
        graph.others().flat_map(|other| other.workflow.jobs.iter().filter_map(pool)).collect();
    let is_plain = own.iter().all(|it| has_word(it, "hosted linux x64 arm64 windows macos"));
    if !is_plain && !pools.is_empty() && !pools.iter().any(|other| serves(other, &own)) {
        return None;
    }
    let spot = Spot::job(job);
    let run = graph.play(spot, spot.replaced(StandIn::Cancelled, graph.setting.base))?;
    let message = format!(
        "`{}` looks after the runners, but cannot start when `{}` is down",
        job.id,
        own.join(", ")
    );
    let draft =
        Draft::new(Level::Warning, &graph.file, job.as_steps()?.runs_on.place.line, message)
            .within(spot)
            .injected("no runner with these labels is online")
            .promised("an outage of the pool is noticed or repaired")
            .happened("the job is never taken, and ends as cancelled with no step run");
    let (draft, event) = (draft.proved_by(&run), &graph.workflow.on.first()?.name);
    let outage = ["--outage", &format!("{}=30h@0s", own.join(","))];
    let has_only_labels = job.as_steps()?.runs_on.entries().is_empty();
    Some(match has_only_labels && event != "workflow_call" {
        true => draft.simulated(&[(event, "1m")], graph.setting.base, &outage),
        false => draft,
    })
}
