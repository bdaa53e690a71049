//! A poll of the runs API that cannot see some of the runs that went wrong.

use serde_json::{Value, json};

use crate::check::finding::Level;
use crate::check::graph::{Deed, Graph, Spot};
use crate::check::rule::{Draft, Examine, Rule, examples};
use crate::fakes::{self, RUN_STATUSES};
use crate::sweep::Run;
use crate::trace::{self, Call, Match};

pub const RULE: Rule = Rule {
    name: "poll-is-blind",
    summary: "A poll of past runs cannot see some that went wrong",
    why: "The API answers a `status=` that does not exist with an empty list, which is an error here. Runs that time \
          out or are evicted are `cancelled`, so an alarm that looks only for `failure` is a warning. One page holds \
          30 runs unless told otherwise: reading only that is a note, or a warning where one workflow is picked from \
          the runs of all.",
    fix: "ask for `status=completed` with `--paginate`, and keep the runs whose conclusion is neither `success` nor \
          `skipped`",
    examples: examples!("poll-is-blind"),
    examine: Examine::Workflow(examine),
};

const WITHIN_ANY_WINDOW: &str = "2099-01-01T00:00:00Z";

fn examine(graph: &Graph) -> Vec<Draft> {
    let may_poll = |spot: &Spot| {
        spot.script().is_some_and(|it| it.contains("/runs") || it.contains("run list"))
    };
    let polls = |deed: &Deed| lists_runs(&deed.argv);
    let steps = graph.spots().filter(may_poll).filter(|it| graph.deeds(*it).iter().any(polls));
    steps.filter_map(|spot| drill(graph, spot)).collect()
}

fn lists_runs(argv: &[String]) -> bool {
    let is_list = |word: &String| {
        word.contains("actions/")
            && word.split('?').next().is_some_and(|path| path.ends_with("/runs"))
    };
    argv.iter().any(is_list) || argv.starts_with(&["gh", "run", "list"].map(String::from))
}

/// The value of the call's status filter.
fn status(call: &Call) -> Option<&str> {
    let in_query = call
        .argv
        .iter()
        .flat_map(|word| word.split(['?', '&']))
        .find_map(|it| it.trim_start_matches('-').strip_prefix("status="));
    let is_option =
        |word: &&String| call.argv[0] == "gh" && matches!(word.as_str(), "--status" | "-s");
    in_query.or_else(|| call.argv.iter().skip_while(|it| !is_option(it)).nth(1).map(String::as_str))
}

fn drill(graph: &Graph, spot: Spot) -> Option<Draft> {
    let run = graph.play_step(spot, graph.setting.base)?;
    let calls: Vec<_> = run.step().calls.iter().filter(|call| lists_runs(&call.argv)).collect();
    let draft = |level, call: &Call, message: &str| {
        Some(
            Draft::new(level, &graph.file, call.line?, message)
                .within(spot)
                .promised("the poll finds the runs that went wrong"),
        )
    };
    let is_unknown = |value: &&str| {
        !RUN_STATUSES.split(' ').any(|it| it == *value)
            && graph.text(spot).contains(*value)
            && !value.is_empty()
    };
    if let Some((call, value)) =
        calls.iter().find_map(|call| Some((call, status(call).filter(is_unknown)?)))
    {
        let draft =
            draft(Level::Error, call, &format!("`{value}` is not a status, so this finds no run"))?;
        return Some(draft.happened(format!("it asked for the status `{value}`")).proved_by(&run));
    }
    let is_alarm = graph.workflow.event("schedule").is_some() && !graph.alerts().is_empty()
        || graph.is_monitor(spot.job);
    let is_gate = graph.text(spot).contains("sleep") && graph.text(spot).contains("exit 1");
    let call = *calls.first().filter(|_| is_alarm || is_gate)?;
    if !graph.text(Spot::job(spot.job)).contains("cancelled") {
        let message =
            "this looks only for `failure`, and misses runs that timed out or were cancelled";
        if calls.iter().all(|call| status(call) == Some("failure")) {
            return Some(
                draft(Level::Warning, call, message)?
                    .happened("it asked only for failed runs")
                    .proved_by(&run),
            );
        }
        if let Some(run) = overlooks(graph, spot, call, wanted_run(spot, call), "cancelled") {
            let draft =
                draft(Level::Warning, call, message)?.injected("the list holds a cancelled run");
            return Some(
                draft
                    .happened("the step did just what it does for a successful one")
                    .proved_by(&run),
            );
        }
    }
    let is_one_page = calls.len() == 1 && !call.argv.iter().any(|it| it == "--paginate");
    if !is_alarm || !is_one_page {
        return None;
    }
    if let Some(run) = crowded_out(graph, spot, call) {
        let message =
            "this looks for one workflow among the latest runs of all, so others can crowd it out";
        let draft = draft(Level::Warning, call, message)?
            .injected("the page holds only runs of other workflows")
            .happened("the step did just what it does for a successful run")
            .fix(
                "ask for that workflow's runs: `--workflow FILE`, or `actions/workflows/FILE/runs`",
            );
        return Some(draft.proved_by(&run));
    }
    let wants_more = fakes::request(&call.argv, None).is_some()
        && !call.argv.iter().any(|it| it.ends_with("per_page=1"));
    let draft = draft(Level::Note, call, "this reads only the first page of runs")
        .filter(|_| wants_more)?;
    Some(draft.happened("it made one request, without `--paginate`").proved_by(&run))
}

/// A finished run that has the values by which the step selects runs, as in `select(.name == "Backup")`.
fn wanted_run(spot: Spot, call: &Call) -> Value {
    let mut run = json!({"id": 7, "databaseId": 7, "name": "CI", "workflowName": "CI"});
    for key in ["createdAt", "updatedAt", "created_at", "updated_at"] {
        run[key] = WITHIN_ANY_WINDOW.into();
    }
    let script = spot.script().unwrap_or_default().replace('\\', "");
    let filters = call.argv.iter().chain([&script]);
    for (left, right) in filters.rev().flat_map(|it| it.split("==").zip(it.split("==").skip(1))) {
        let key = left.trim_end().rsplit_once('.').map(|(_, key)| key);
        let value = right.trim_start().strip_prefix('"').and_then(|it| it.split('"').next());
        if let Some((key, value)) = key.zip(value) {
            run[key] = value.into();
        }
    }
    run["status"] = "completed".into();
    run
}

fn listing(
    graph: &Graph,
    spot: Spot,
    call: &Call,
    mut run: Value,
    conclusion: &str,
) -> Option<Run> {
    run["conclusion"] = conclusion.into();
    let reply = match fakes::request(&call.argv, None) {
        Some(_) => json!({"total_count": 1, "workflow_runs": [run]}),
        None => json!([run]),
    };
    let target = Match {
        program: call.argv[0].clone(),
        place: call.line.map(trace::Place::Line),
        words: Vec::new(),
    };
    let mut scenario = graph.setting.base.clone();
    scenario.reply.push(trace::Rule { target, sequence: vec![reply.to_string()] });
    graph.play_step(spot, &scenario)
}

/// The drill with this run in the list, if the step takes it as a success and does act on a failure.
fn overlooks(graph: &Graph, spot: Spot, call: &Call, run: Value, conclusion: &str) -> Option<Run> {
    let conduct = |run: &Run| {
        let step = run.step();
        (step.outcome, step.calls.len(), step.outputs.clone(), step.env.clone())
    };
    let wanted = |conclusion| listing(graph, spot, call, wanted_run(spot, call), conclusion);
    let (fine, drill) =
        (conduct(&wanted("success")?), listing(graph, spot, call, run, conclusion)?);
    (conduct(&drill) == fine && conduct(&wanted("failure")?) != fine).then_some(drill)
}

fn crowded_out(graph: &Graph, spot: Spot, call: &Call) -> Option<Run> {
    let narrows = |word: &String| {
        ["--workflow", "-w", "--commit", "-c", "--created"].iter().any(|it| word.starts_with(it))
            || ["workflows/", "head_sha=", "created="].iter().any(|it| word.contains(it))
    };
    let mut stranger = wanted_run(spot, call);
    let names = ["name", "workflowName", "path"];
    let picks_one = |key: &&str| graph.text(spot).contains(&format!("select(.{key}"));
    names.iter().copied().find(picks_one).filter(|_| !call.argv.iter().any(narrows))?;
    for key in names {
        stranger[key] = "Another".into();
    }
    // A step that acts on this failure does not pick a workflow after all.
    overlooks(graph, spot, call, stranger, "failure")
}
