//! Concurrency groups.

use super::*;

const CANCELS: &str = "concurrency: {group: 'x-${{ github.ref }}', cancel-in-progress: true}";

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
fn a_job_cannot_opt_out_of_its_workflows_group() {
    let site = |keys| {
        workflow(
            &format!("on: push\n{CANCELS}"),
            &[("site", keys, "{uses: actions/deploy-pages@v4}")],
        )
    };
    assert_warns(
        &site("concurrency: {group: site, cancel-in-progress: false},"),
        "deploy-cancelled-midway",
    );
    assert_shows(&site(""), &[]);
}

#[test]
fn a_release_in_two_parts_can_be_cut_in_half() {
    let release = |steps| workflow(&format!("on: push\n{CANCELS}"), &[("release", "", steps)]);
    assert_warns(&release("{run: npm publish}, {run: cargo publish}"), "deploy-cancelled-midway");
    assert_shows(&release("{run: npm publish}"), &[]);
}

#[test]
fn a_queue_drops_pushes_that_each_have_their_own_diff() {
    let head = "on: [push, pull_request]\nenv: {BASE: '${{ github.event.before }}'}\n\
                concurrency: {group: '${{ github.ref }}', cancel-in-progress: \"${{ github.event_name != 'push' }}\"}";
    assert_warns(&workflow(head, &[("test", "", "{run: make SINCE=$BASE}")]), "group-drops-runs");
    assert_shows(&workflow(head, &[TEST]), &[]);
}

#[test]
fn a_listeners_ref_is_the_same_for_every_pull_request() {
    let fetch =
        ("comment", "", "{run: 'gh run download -R a/b ${{ github.event.workflow_run.id }}'}");
    let listener = || workflow(&format!("{LISTENER}\n{CANCELS}"), &[fetch]);
    assert_warns(&with_ci(listener(), "on: pull_request"), "group-drops-runs");
    assert_shows(&with_ci(listener(), "on: push"), &[]);
}

#[test]
fn a_push_may_cancel_a_scheduled_run_that_does_no_more() {
    let head = format!("on: {{push: {{}}, schedule: [cron: '0 3 * * *']}}\n{CANCELS}");
    let label = ("label", "", "{if: github.event_name == 'schedule', run: echo nightly}");
    let filtered = ("test", "if: vars.CHANGED != 'no',", "{run: make test}");
    assert_shows(&workflow(&head, &[filtered, label]), &[]);
    assert_warns(&workflow(&head, &[TEST]), "group-mixes-events");
    for steps in [
        "{run: make}, {if: github.event_name != 'push', run: make slow}",
        "{run: \"make FULL=${{ github.event_name == 'schedule' }}\"}",
    ] {
        assert_warns(&workflow(&head, &[("build", "", steps)]), "group-mixes-events");
    }
}

#[test]
fn a_copied_group_makes_workflows_cancel_each_other() {
    let head = format!("on: push\n{CANCELS}");
    let report = run_check(with_ci(workflow(&head, &[TEST]), &head).path()).unwrap();
    assert!(report.findings.iter().any(|it| it.rule == "group-mixes-events"), "{report}");
}
