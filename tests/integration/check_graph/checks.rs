//! Gates, second tries and other tests of how something ended.

use super::*;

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
fn a_job_that_only_joins_others_is_a_gate_whatever_its_name() {
    let join = |id| {
        let jobs = [
            TEST,
            ("lint", "", "{run: make lint}"),
            (id, "needs: [test, lint],", "{run: echo fine}"),
        ];
        workflow("on: pull_request", &jobs)
    };
    assert_warns(&join("verify"), "gate-passes");
    assert_shows(&join("summary"), &[]);
}

#[test]
fn a_gate_may_fail_through_an_action() {
    let gate = |test: &str| {
        let steps = format!(
            "{{if: needs.test.result {test}, uses: actions/github-script@v8, with: {{script: core.setFailed('red')}}}}"
        );
        workflow("on: pull_request", &[TEST, ("ci", "needs: test, if: always(),", &steps)])
    };
    assert_warns(&gate("== 'failure'"), "gate-passes");
    assert_shows(&gate("!= 'success'"), &[]);
}

#[test]
fn a_gate_whose_program_is_faked_is_judged_only_by_its_skip() {
    let gate = |keys| {
        workflow(
            "on: pull_request",
            &[TEST, ("gate", keys, "{run: 'python3 gate.py ${{ needs.test.result }}'}")],
        )
    };
    assert_warns(&gate("needs: test,"), "gate-passes");
    assert_shows(&gate("needs: test, if: always(),"), &[]);
}

#[test]
fn a_bare_failure_is_about_the_only_work_that_can_fail() {
    let after = |first: &str| {
        let steps = format!(
            "{{run: {first}}}, {{run: make fast, continue-on-error: true}}, {{if: failure(), run: make slow}}"
        );
        workflow("on: push", &[("work", "", &steps)])
    };
    assert_warns(&after("npm ci"), "check-misses-failure");
    assert_shows(&after("npm test"), &[]);
}

#[test]
fn a_job_that_awaits_a_failure_needs_a_status_function() {
    let undo = |keys| workflow("on: push", &[TEST, ("undo", keys, "{run: make undo}")]);
    assert_warns(&undo("needs: test, if: needs.test.result == 'failure',"), "check-misses-failure");
    assert_shows(&undo("needs: test, if: always() && needs.test.result == 'failure',"), &[]);
}

#[test]
fn a_gate_may_run_an_expression_as_its_test() {
    let gate = |test: &str| {
        let step = format!("{{run: \"if ${{{{ needs.test.result {test} }}}}; then exit 1; fi\"}}");
        workflow("on: pull_request", &[TEST, ("gate", "needs: test, if: always(),", &step)])
    };
    assert_warns(&gate("== 'failure'"), "gate-passes");
    assert_shows(&gate("!= 'success'"), &[]);
}
