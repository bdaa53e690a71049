//! The rules about whole workflows, on the near misses of their examples.

use stepdrill::{Level, run_check};

use crate::common::Repo;

const PAGE: &str = "run: curl -fsS --max-time 9 -d down https://hooks.slack.com/x";

/// A workflow from its triggers and each job's keys and steps, all in flow style.
fn workflow(head: &str, jobs: &[(&str, &str, &str)]) -> Repo {
    let job = |(id, keys, steps): &(&str, &str, &str)| {
        format!("  {id}: {{{keys} runs-on: ubuntu-latest, steps: [{steps}]}}\n")
    };
    Repo::with_workflow(&format!("{head}\njobs:\n{}", jobs.iter().map(job).collect::<String>()))
}

#[track_caller]
fn assert_shows(repo: &Repo, expected: &[(&str, Level)]) {
    let report = run_check(repo.path()).unwrap();
    let shown = report.findings.iter().filter(|it| it.level > Level::Note);
    assert_eq!(shown.map(|it| (it.rule, it.level)).collect::<Vec<_>>(), expected, "{report}");
}

fn nightly(work: &str) -> Repo {
    let steps = format!("{{run: {work}}}, {{if: failure(), {PAGE}}}");
    workflow("on: push", &[("work", "timeout-minutes: 10,", &steps)])
}

#[test]
fn a_missed_timeout_is_judged_by_the_worst_case() {
    assert_shows(&nightly("timeout 300 make"), &[]);
    assert_shows(&nightly("make"), &[("alert-misses-timeout", Level::Warning)]);
    assert_shows(&nightly("timeout 900 make"), &[("alert-misses-timeout", Level::Error)]);
}

#[test]
fn a_listener_that_hears_of_the_timeout_is_enough() {
    let listener = format!(
        "on: {{workflow_run: {{workflows: ['.github/workflows/*']}}}}\njobs:\n  tell:\n    \
         if: github.event.workflow_run.conclusion != 'success'\n    runs-on: ubuntu-latest\n    steps:\n      - {PAGE}"
    );
    assert_shows(&nightly("make").file(".github/workflows/alarm.yml", &listener), &[]);
}

#[test]
fn an_alert_is_tried_under_the_values_that_its_condition_asks_for() {
    let condition = "if: \"failure() && github.event_name == 'push' && github.ref == 'refs/heads/live' && vars.MODE == 'loud'\"";
    let steps = format!("{{run: make}}, {{{condition}, {PAGE}}}");
    let repo = workflow("on: [pull_request, push]", &[("work", "timeout-minutes: 9,", &steps)]);
    assert_shows(&repo, &[("alert-misses-timeout", Level::Warning)]);
}

#[test]
fn an_alert_may_wait_for_two_failures() {
    let both = "needs: [a, b], if: \"always() && needs.a.result == 'failure' && needs.b.result == 'failure'\",";
    let (work, page) = ("{run: timeout 60 make}", format!("{{{PAGE}}}"));
    assert_shows(
        &workflow("on: push", &[("a", "", work), ("b", "", work), ("tell", both, &page)]),
        &[],
    );
}

#[test]
fn an_alert_may_watch_a_script_that_calls_nothing() {
    let steps = format!("{{run: test -d /tmp}}, {{if: failure(), {PAGE}}}");
    assert_shows(
        &workflow("on: push", &[("a", "", "{run: make}"), ("b", "needs: a,", &steps)]),
        &[],
    );
}

#[test]
fn logging_in_again_before_a_retry_is_no_second_try() {
    let steps = "{uses: a/login@v1}, {id: work, continue-on-error: true, run: make}, \
                 {name: Log in again, if: steps.work.outcome == 'failure', uses: a/login@v1}";
    assert_shows(&workflow("on: push", &[("work", "", steps)]), &[]);
}

#[test]
fn a_gate_without_a_condition_is_skipped_and_so_passes() {
    let jobs = [("unit", "", "{run: make}"), ("all-green", "needs: unit,", "{run: echo fine}")];
    assert_shows(&workflow("on: pull_request", &jobs), &[("gate-passes", Level::Warning)]);
    assert_shows(&workflow("on: push", &jobs), &[]);
}

#[test]
fn cancelling_stale_pull_request_runs_is_right() {
    let head = |cancels| {
        format!(
            "on: [push, pull_request]\nconcurrency:\n  group: x-${{{{ github.ref }}}}\n  cancel-in-progress: {cancels}"
        )
    };
    let jobs = [("deploy", "", "{run: terraform apply}")];
    assert_shows(&workflow(&head("${{ github.event_name == 'pull_request' }}"), &jobs), &[]);
    assert_shows(&workflow(&head("true"), &jobs), &[("deploy-cancelled-midway", Level::Warning)]);
}

#[test]
fn a_poll_that_acts_only_on_failures_is_blind() {
    let poll = |test: &str| {
        Repo::with_workflow(&format!(
            "on: {{schedule: [cron: '0 * * * *']}}\njobs:\n  look:\n    runs-on: ubuntu-latest\n    \
             env: {{GH_TOKEN: x, GH_REPO: a/b}}\n    steps:\n      - run: |\n          \
             bad=$(gh run list --json conclusion --jq '.[] | select(.conclusion {test})')\n          \
             if [ -n \"$bad\" ]; then gh issue create --title red --body red; fi"
        ))
    };
    assert_shows(&poll("== \"failure\""), &[("poll-is-blind", Level::Warning)]);
    assert_shows(&poll("!= \"success\""), &[]);
}

#[test]
fn the_configuration_names_more_alerts() {
    let repo = workflow(
        "on: push",
        &[("work", "timeout-minutes: 9,", "{run: make}, {if: failure(), run: ring-bell}")],
    );
    assert_shows(&repo, &[]);
    let repo = repo.file(".github/stepdrill.yml", "alerts: [ring-bell]");
    assert_shows(&repo, &[("alert-misses-timeout", Level::Warning)]);
}

#[test]
fn the_table_of_endings_is_there_when_nothing_is_wrong() {
    let report = nightly("timeout 300 make").json(&["check", "--endings"]);
    assert_eq!(report["endings"][0]["hears"], serde_json::json!(["failure"]));
    assert_eq!(report["endings"][0]["misses"][0], "timeout");
}
