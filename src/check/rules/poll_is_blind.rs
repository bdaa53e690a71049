//! A poll of the runs API that cannot see some of the runs that went wrong.

use serde_json::json;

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
          30 runs unless told otherwise: reading only that is a note.",
    fix: "ask for `status=completed` with `--paginate`, and keep the runs whose conclusion is neither `success` nor \
          `skipped`",
    examples: examples!("poll-is-blind"),
    examine: Examine::Workflow(examine),
};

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
    let is_alarm = graph.workflow.event("schedule").is_some() && !graph.alerts().is_empty();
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
        if let Some(run) = deaf_to_cancelled(graph, spot, call) {
            let draft =
                draft(Level::Warning, call, message)?.injected("the list holds a cancelled run");
            return Some(
                draft
                    .happened("the step did just what it does for a successful one")
                    .proved_by(&run),
            );
        }
    }
    let is_one_page = is_alarm
        && fakes::request(&call.argv, None).is_some()
        && calls.len() == 1
        && !call.argv.iter().any(|it| it == "--paginate" || it.ends_with("per_page=1"));
    let draft = draft(Level::Note, call, "this reads only the first page of runs")
        .filter(|_| is_one_page)?;
    Some(draft.happened("it made one request, without `--paginate`").proved_by(&run))
}

/// The run in which the list holds a cancelled run, if the step acts on a failed one and not on that.
fn deaf_to_cancelled(graph: &Graph, spot: Spot, call: &Call) -> Option<Run> {
    let with = |conclusion: &str| {
        let runs = json!([{"id": 7, "databaseId": 7, "name": "CI", "status": "completed", "conclusion": conclusion}]);
        let reply = if fakes::request(&call.argv, None).is_some() {
            json!({"total_count": 1, "workflow_runs": runs})
        } else {
            runs
        };
        let target = Match {
            program: call.argv[0].clone(),
            place: call.line.map(trace::Place::Line),
            words: Vec::new(),
        };
        let mut scenario = graph.setting.base.clone();
        scenario.reply.push(trace::Rule { target, sequence: vec![reply.to_string()] });
        graph.play_step(spot, &scenario)
    };
    let conduct =
        |run: &Run| (run.step().outcome, run.step().calls.len(), run.step().outputs.clone());
    let (fine, cancelled) = (conduct(&with("success")?), with("cancelled")?);
    (conduct(&cancelled) == fine && conduct(&with("failure")?) != fine).then_some(cancelled)
}
