//! Alerts that are silent, noisy or broken.

use super::*;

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

#[test]
fn a_message_that_tells_the_result_needs_a_status_function() {
    let tell = |condition: &str| {
        let steps = format!(
            "{{run: timeout 9 make}}, {{{condition} uses: a/slack@v1, with: {{status: '${{{{ job.status }}}}'}}}}"
        );
        workflow(NIGHTLY, &[("work", "", &steps)])
    };
    assert_warns(&tell(""), "alert-misses-failure");
    assert_shows(&tell("if: always(),"), &[]);
    assert_shows(&tell("name: Announce success,"), &[]);
}

#[test]
fn an_alert_is_skipped_with_its_job() {
    let ship = format!("{{run: timeout 9 make}}, {{if: failure(), {PAGE}}}");
    let ship = ("ship", "needs: test,", &*ship);
    assert_warns(&workflow("on: push", &[TEST, ship]), "alert-misses-failure");
    assert_shows(&workflow("on: push", &[("test", "", ship.2), ship]), &[]);
}

#[test]
fn an_alert_for_the_whole_workflow_hears_of_every_job() {
    let tell = |keys| {
        let page = format!("{{{PAGE}}}");
        let work = |id| (id, "", "{run: make}");
        workflow(NIGHTLY, &[work("a"), work("b"), work("c"), ("tell", keys, &page)])
    };
    assert_shows(&tell("needs: [a, b, c], if: failure(),"), &[]);
    assert_warns(&tell("needs: [a, b], if: failure(),"), "alert-misses-failure");
    assert_warns(
        &tell("needs: [a, b, c], if: always() && needs.a.result != 'success',"),
        "alert-misses-failure",
    );
}

#[test]
fn a_nightly_alert_need_not_hear_of_a_job_that_the_schedule_skips() {
    let page = format!("{{{PAGE}}}");
    let tell = (
        "tell",
        "needs: [test, merged], if: failure() && github.event_name == 'schedule',",
        &*page,
    );
    let merged = ("merged", "if: github.event_name == 'push',", "{run: make}");
    assert_shows(
        &workflow("on: {push: {}, schedule: [cron: '0 3 * * *']}", &[TEST, merged, tell]),
        &[],
    );
}

#[test]
fn tolerated_work_keeps_a_watched_job_green() {
    let watched = |steps| {
        let page = format!("{{{PAGE}}}");
        workflow(NIGHTLY, &[("work", "", steps), ("tell", "needs: work, if: failure(),", &page)])
    };
    assert_warns(&watched("{run: make, continue-on-error: true}"), "alert-misses-failure");
    assert_shows(&watched("{run: make}, {run: codecov, continue-on-error: true}"), &[]);
}

#[test]
fn a_step_that_hangs_writes_no_output() {
    let steps = format!(
        "{{id: s, run: 'pytest || echo failed=true >> $GITHUB_OUTPUT'}}, \
         {{if: \"always() && steps.s.outputs.failed == 'true'\", {PAGE}}}"
    );
    assert_warns(
        &workflow(NIGHTLY, &[("work", "timeout-minutes: 30,", &steps)]),
        "alert-needs-dead-output",
    );
    assert_shows(&workflow(NIGHTLY, &[("work", "", &steps)]), &[]);
}

#[test]
fn a_dead_output_is_followed_into_the_next_job() {
    let work = (
        "work",
        "outputs: {bad: '${{ steps.s.outputs.failed }}'},",
        "{id: s, run: 'make; pytest || echo failed=true >> $GITHUB_OUTPUT'}",
    );
    let page = format!("{{{PAGE}}}");
    let tell = ("tell", "needs: work, if: always() && needs.work.outputs.bad == 'true',", &*page);
    assert_warns(&workflow(NIGHTLY, &[work, tell]), "alert-needs-dead-output");
}

#[test]
fn a_monitor_is_silent_when_its_probe_dies() {
    let monitor = |fallback: &str| {
        let steps = format!(
            "{{id: s, run: 'state=$(curl -sf -m 9 https://a.test {fallback}); echo state=$state >> $GITHUB_OUTPUT'}}, \
             {{if: steps.s.outputs.state != 'up', {PAGE}}}"
        );
        workflow(NIGHTLY, &[("uptime", "", &steps)])
    };
    assert_warns(&monitor(""), "alert-needs-dead-output");
    assert_shows(&monitor("|| echo gone"), &[]);
}

#[test]
fn a_superseded_run_is_no_bad_news() {
    let listener = |cancels: bool| {
        let tell = (
            "tell",
            "if: github.event.workflow_run.conclusion != 'success',",
            &*format!("{{{PAGE}}}"),
        );
        let head = format!("on: push\nconcurrency: {{group: ci, cancel-in-progress: {cancels}}}");
        with_ci(workflow(LISTENER, &[tell]), &head)
    };
    assert_warns(&listener(true), "alert-is-noisy");
    assert_shows(&listener(false), &[]);
}

#[test]
fn a_listener_must_name_a_workflow() {
    assert_warns(&workflow("on: workflow_run", &[TEST]), "listener-watches-nothing");
}

#[test]
fn an_alert_from_the_repository_needs_a_checkout() {
    let tell = |steps| {
        workflow(NIGHTLY, &[TEST, ("tell", "needs: test, if: failure(),", steps)])
            .file("ci/notify.py", "")
    };
    assert_warns(&tell("{name: Notify, run: python3 ci/notify.py}"), "alert-cannot-send");
    assert_shows(
        &tell("{uses: actions/checkout@v6}, {name: Notify, run: python3 ci/notify.py}"),
        &[],
    );
}

#[test]
fn an_action_opens_no_issue_with_a_token_that_may_only_read() {
    let tell = |secret: &str| {
        let steps =
            format!("{{uses: a/create-issue@v1, with: {{token: '${{{{ secrets.{secret} }}}}'}}}}");
        workflow(
            "on: push\npermissions: {contents: read}",
            &[TEST, ("tell", "needs: test, if: failure(),", &steps)],
        )
    };
    assert_warns(&tell("GITHUB_TOKEN"), "alert-cannot-send");
    assert_shows(&tell("BOT"), &[]);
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
fn other_workflows_crowd_a_run_off_the_page() {
    let poll = |filter: &str| {
        Repo::with_workflow(&format!(
            "{NIGHTLY}\njobs:\n  look:\n    runs-on: ubuntu-latest\n    steps:\n      - run: |\n          \
             all=$(gh run list {filter} --json workflowName,conclusion)\n          \
             case $(jq -r 'map(select(.workflowName == \"Soak\"))[0].conclusion' <<<\"$all\") in\n          \
             failure|cancelled) gh issue create --title red --body red ;; esac"
        ))
    };
    assert_warns(&poll(""), "poll-is-blind");
    assert_shows(&poll("--workflow soak.yml"), &[]);
}

#[test]
fn an_alert_that_a_handler_turns_on_needs_a_status_function_too() {
    let job = |status: &str| {
        let steps = format!(
            "{{run: make, timeout-minutes: 5}}, {{id: why, if: failure(), run: 'echo say=yes >> $GITHUB_OUTPUT'}}, \
             {{if: \"{status} steps.why.outputs.say == 'yes'\", {PAGE}}}"
        );
        workflow("on: push", &[("work", "", &steps)])
    };
    assert_warns(&job(""), "alert-misses-failure");
    assert_shows(&job("always() &&"), &[]);
}

#[test]
fn a_checkout_in_a_folder_gives_gh_no_repository() {
    let job = |with: &str| {
        let steps = format!(
            "{{uses: actions/checkout@v4, with: {{repository: a/b, {with}}}}}, {{run: make, timeout-minutes: 5}}, \
             {{if: failure(), run: gh issue create -t red -b red}}"
        );
        workflow("on: push\nenv: {GH_TOKEN: x}", &[("work", "", &steps)])
    };
    assert_shows(&job("path: b"), &[("alert-cannot-send", Level::Error)]);
    assert_shows(&job(""), &[]);
}
