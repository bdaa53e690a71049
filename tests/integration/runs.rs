//! Jobs together: `needs`, outputs, matrices, called workflows and the run's conclusion.

use serde_json::{Value, json};

use crate::common::{Repo, WORKFLOW, log};
use crate::steps::{column, job, mentions, printed};

/// A workflow with a job for each `(id, keys, script)`.
fn graph(jobs: &[(&str, &str, &str)]) -> Repo {
    let job = |(id, keys, script): &(&str, &str, &str)| {
        format!("  {id}: {{runs-on: ubuntu-latest, steps: [{{id: s, run: {script:?}}}], {keys}}}\n")
    };
    Repo::with_workflow(&format!("on: push\njobs:\n{}", jobs.iter().map(job).collect::<String>()))
}

fn jobs(trace: &Value, field: &str) -> String {
    column(trace["jobs"].as_array().unwrap(), field)
}

fn said(trace: &Value, job: usize) -> String {
    log(&trace["jobs"][job]["steps"][0]).join("\n")
}

#[test]
fn jobs_share_one_clock_and_see_only_their_direct_needs() {
    let trace = graph(&[
        (
            "last",
            "needs: [short, long]",
            "echo ${{ join(needs.*.result) }} [${{ needs.first.result }}]; date +%M:%S",
        ),
        ("first", "", "sleep 5"),
        ("short", "needs: first", "sleep 10"),
        ("long", "needs: first", "sleep 60"),
    ])
    .run(&[]);
    assert_eq!((jobs(&trace, "at_s"), &trace["elapsed_s"]), ("65 0 5 5".into(), &json!(65)));
    assert_eq!(said(&trace, 0), "success,success []\n01:05");
}

#[test]
fn status_functions_look_at_all_ancestors() {
    let repo = graph(&[
        ("a", "", "true"),
        ("b", "needs: a, if: always()", "true"),
        ("c", "needs: b", "true"),
        ("d", "needs: b, if: failure()", "true"),
    ]);
    assert_eq!(
        jobs(&repo.run(&["--replace-job", "a=skipped"]), "result"),
        "skipped success skipped skipped"
    );
    let trace = repo.run(&["--set", "needs.a.result=failure"]);
    assert_eq!(jobs(&trace, "result"), "failure success skipped success");
    assert_eq!(trace["jobs"][2]["skipped_because"], "a job further up its `needs` did not succeed");
}

#[test]
fn a_cancellation_spares_always_jobs_and_keeps_an_ancestors_failure() {
    let trace = graph(&[
        ("failed", "", "exit 1"),
        ("slow", "", "sleep 100"),
        ("spared", "if: always()", "sleep 900"),
        ("alert", "needs: [failed, slow], if: failure()", "true"),
    ])
    .run(&["--cancel-at", "10s"]);
    assert_eq!(jobs(&trace, "result"), "failure cancelled success success");
    assert_eq!((&trace["conclusion"], &trace["elapsed_s"]), (&json!("cancelled"), &json!(900)));
}

#[test]
fn a_jobs_continue_on_error_hides_a_failure_but_not_its_timeout() {
    let repo = graph(&[
        ("a", "continue-on-error: true, timeout-minutes: 1", "make"),
        ("b", "needs: a", "echo ${{ needs.a.result }}"),
    ]);
    let trace = repo.run(&["--fail", "make=1"]);
    assert_eq!(
        (jobs(&trace, "result"), said(&trace, 1)),
        ("failure success".into(), "success".into())
    );
    assert_eq!(trace["conclusion"], "success");
    assert_eq!(repo.run(&["--fail", "make=hang"])["conclusion"], "cancelled");
    let step_timeout = job("continue-on-error: true", "- {run: sleep 99, timeout-minutes: 1}");
    assert_eq!(step_timeout.run(&[])["conclusion"], "success");
}

#[test]
fn unknown_or_cyclic_needs_are_refused() {
    for needs in ["needs: nobody", "needs: b"] {
        graph(&[("a", needs, "true"), ("b", "needs: a", "true")])
            .command()
            .args(["run", WORKFLOW])
            .assert()
            .code(2);
    }
}

#[test]
fn outputs_survive_a_failure_unless_empty_or_secret() {
    let outputs =
        "outputs: {kept: '${{ steps.s.outputs.x }}', empty: '', secret: 'a${{ secrets.TOKEN }}'}";
    let trace = graph(&[
        ("a", outputs, "echo x=1 >> $GITHUB_OUTPUT; exit 1"),
        ("b", "needs: a, if: always()", "echo ${{ join(needs.a.outputs.*) }}"),
        ("c", "outputs: {bad: '${{ fromJSON(steps.s.outputs.x) }}'}", "true"),
    ])
    .run(&[]);
    assert_eq!(
        (&trace["jobs"][0]["outputs"], said(&trace, 1)),
        (&json!({"kept": "1"}), "1".into())
    );
    assert!(mentions(&trace["jobs"][0]["messages"], "Skip output 'secret'"));
    assert_eq!(jobs(&trace, "result"), "failure success failure");
}

#[test]
fn of_a_matrixs_outputs_the_last_written_wins() {
    let trace = graph(&[
        (
            "a",
            "strategy: {matrix: {t: [2, 9, 5]}}, outputs: {t: '${{ matrix.t }}'}",
            "sleep ${{ matrix.t }}",
        ),
        ("b", "needs: a", "echo ${{ needs.a.outputs.t }}"),
    ])
    .run(&[]);
    assert_eq!(said(&trace, 3), "9");
}

fn matrix(matrix: &str) -> Value {
    job(&format!("strategy:\n  matrix: {matrix}"), "- uses: a/b@v1").run(&[])
}

#[test]
fn a_matrix_is_crossed_then_excluded_then_included() {
    assert_eq!(
        jobs(&matrix("{a: [1, 2], b: [x, y]}"), "name"),
        "job (1, x) job (1, y) job (2, x) job (2, y)"
    );
    let trace =
        matrix("{a: [1, 2], b: [{os: x, v: 1}, {os: y}], exclude: [{a: '2'}, {b: {os: Y}}]}");
    assert_eq!(jobs(&trace, "name"), "job (1, x, 1)");
    let trace = matrix(
        "{a: [1, 2], exclude: [a: 2], include: [{c: all}, {a: 1, c: one}, {a: 2}, {a: 2, d: x}]}",
    );
    assert_eq!(jobs(&trace, "matrix"), r#"{"a":1,"c":"one"} {"a":2} {"a":2,"d":"x"}"#);
    assert_eq!(jobs(&trace, "name"), "job (1) job (2) job (2, x)");
    assert_eq!(jobs(&matrix("{include: [a: 1, b: 2]}"), "name"), "job (1) job (2)");
    let long = jobs(&matrix(&format!("{{a: [{}]}}", "x".repeat(120))), "name");
    assert!(long.len() == 100 && long.ends_with("x..."));
}

#[test]
fn a_bad_matrix_fails_its_job() {
    let many = format!(r#"{{"a":{:?}}}"#, (0..257).collect::<Vec<_>>());
    for (json, why) in [
        (r#"{"a":[]}"#, "does not contain any values"),
        (r#"{"a":[1],"exclude":[{"b":1}]}"#, "exclude key 'b'"),
        (&many, "at most 256"),
    ] {
        let trace = matrix(&format!("${{{{ fromJSON('{json}') }}}}"));
        assert_eq!(trace["conclusion"], "failure");
        assert!(mentions(&trace["jobs"][0]["messages"], why), "{why}");
    }
}

#[test]
fn a_matrix_from_an_output_is_real_or_else_one_assumed_leg() {
    let repo = graph(&[
        (
            "a",
            "outputs: {list: '${{ steps.s.outputs.list }}'}",
            "echo 'list=[1,2]' >> $GITHUB_OUTPUT",
        ),
        (
            "b",
            "needs: a, strategy: {matrix: {port: '${{ fromJSON(needs.a.outputs.list) }}'}}",
            "echo ${{ matrix.port }}",
        ),
    ]);
    assert_eq!(jobs(&repo.run(&[]), "name"), "a b (1) b (2)");
    let alone = repo.run(&["--job", "b"]);
    assert_eq!((jobs(&alone, "name"), said(&alone, 0)), ("b".into(), "8080".into()));
}

#[test]
fn fail_fast_cancels_running_and_queued_legs() {
    let script = "[ ${{ matrix.t }} != 10 ] || { sleep 10; exit 1; }; exec sleep ${{ matrix.t }}";
    let play = |keys: &str, strategy: &str| {
        let keys = format!("strategy: {{matrix: {{t: [100, 10, 5]}}, {strategy}}}, {keys}");
        graph(&[
            ("a", &keys, script),
            ("b", "needs: a, if: always()", "echo ${{ needs.a.result }}"),
        ])
        .run(&[])
    };
    let trace = play("", "");
    assert_eq!(
        (jobs(&trace, "result"), jobs(&trace, "took_s")),
        ("cancelled failure success success".into(), "10 10 5 0".into())
    );
    assert_eq!(said(&trace, 3), "failure");
    assert_eq!(jobs(&play("", "max-parallel: 2"), "result"), "cancelled failure cancelled success");
    let trace = play("", "max-parallel: 2, fail-fast: false");
    assert_eq!(
        (jobs(&trace, "result"), jobs(&trace, "at_s")),
        ("success failure success success".into(), "0 0 10 100".into())
    );
    assert_eq!(
        jobs(&play("continue-on-error: true", ""), "result"),
        "success failure success success"
    );
}

#[test]
fn one_leg_that_times_out_makes_the_matrix_cancelled() {
    let trace = graph(&[
        ("a", "strategy: {matrix: {t: [1, 99]}}, timeout-minutes: 1", "sleep ${{ matrix.t }}"),
        ("b", "needs: a, if: always()", "echo ${{ needs.a.result }}"),
    ])
    .run(&[]);
    assert_eq!(said(&trace, 2), "cancelled");
}

#[test]
fn the_runs_conclusion_follows_its_worst_job() {
    let repo = graph(&[("a", "", "true"), ("b", "", "true")]);
    for (a, b, conclusion) in [
        ("failure", "hang", "failure"),
        ("success", "hang", "cancelled"),
        ("skipped", "skipped", "skipped"),
        ("skipped", "success:5m", "success"),
    ] {
        let trace =
            repo.run(&["--replace-job", &format!("a={a}"), "--replace-job", &format!("b={b}")]);
        assert_eq!((&trace["conclusion"], &trace["sandbox"]), (&json!(conclusion), &Value::Null));
        assert_eq!(mentions(&trace["assumptions"], "not known"), a == "failure");
    }
}

#[test]
fn a_job_can_be_replaced_by_a_script_or_played_alone() {
    let repo = graph(&[
        ("a", "outputs: {v: x}", "exit 1"),
        (
            "b",
            "needs: a, if: needs.a.outputs.v == '2'",
            "echo ${{ needs.a.result }} ${{ needs.a.outputs.v }}",
        ),
    ]);
    assert_eq!(
        said(&repo.run(&["--replace-job", "a=run:echo v=2 >> $GITHUB_OUTPUT"]), 1),
        "success 2"
    );
    assert_eq!(said(&repo.run(&["--replace-job", "a=success"]), 1), "success 2");
    let alone = repo.run(&[
        "--job",
        "b",
        "--set",
        "needs.a.result=failure",
        "--set",
        "needs.a.outputs.v=3",
    ]);
    assert_eq!(printed(&alone), ["failure 3"]);
}

const CALLED: &str = "name: Called
on:
  workflow_call:
    inputs: {n: {type: number, required: true}, flag: {type: boolean}}
    secrets: {KEY: {}, OTHER: {}}
    outputs: {out: {value: '${{ jobs.inner.outputs.out }}'}}
jobs:
  inner:
    runs-on: ubuntu-latest
    outputs: {out: '${{ inputs.n }}'}
    steps:
      - run: sleep 9; echo ${{ github.workflow }} ${{ inputs.flag }} [$OUTER] ${{ secrets.KEY }} [${{ secrets.OTHER }}]; make -s
";

fn calling(keys: &str) -> Repo {
    let caller = format!(
        "name: Caller\non: push\nenv: {{OUTER: x}}\njobs:
  call: {{uses: ./.github/workflows/called.yml, {keys}}}
  after: {{needs: call, runs-on: x, steps: [run: 'echo ${{{{ needs.call.outputs.out }}}}']}}"
    );
    Repo::with_workflow(&caller).file(".github/workflows/called.yml", CALLED)
}

#[test]
fn a_called_workflow_gets_only_what_it_is_passed() {
    let repo = calling("with: {n: 7}, secrets: {KEY: '${{ secrets.A_TOKEN }}'}");
    let trace = repo.run(&[]);
    assert_eq!(
        (jobs(&trace, "id"), jobs(&trace, "at_s")),
        ("call/inner after".into(), "0 9".into())
    );
    assert_eq!((printed(&trace)[0], said(&trace, 1)), ("Caller false [] *** []", "7".into()));
    assert_eq!(jobs(&repo.run(&["--fail", "make=1"]), "result"), "failure skipped");
    assert!(printed(&calling("with: {n: 7}, secrets: inherit").run(&[]))[0].ends_with("[***]"));
}

#[test]
fn a_call_that_github_would_refuse_is_refused() {
    let endless = "on: [push, workflow_call]\njobs: {a: {uses: ./.github/workflows/test.yml}}";
    for repo in [calling(""), calling("with: {n: 1, other: 2}"), Repo::with_workflow(endless)] {
        repo.command().args(["run", WORKFLOW]).assert().code(2);
    }
}

#[test]
fn the_payload_fits_the_trigger() {
    let show = |on: &str, expression: &str, args: &[&str]| {
        let yaml = format!(
            "on: {on}\njobs: {{a: {{runs-on: x, steps: [run: \"echo ${{{{ {expression} }}}}\"]}}}}"
        );
        said(&Repo::with_workflow(&yaml).run(args), 0)
    };
    let listener = "{push: , workflow_run: {workflows: [Build], types: [completed]}}";
    let ended =
        "format('{0} {1}', github.event.workflow_run.name, github.event.workflow_run.conclusion)";
    assert_eq!(
        show(listener, ended, &["--set", "github.event.workflow_run.conclusion=cancelled"]),
        "Build cancelled"
    );
    assert_eq!(show(listener, ended, &[]), "");
    assert_eq!(show("{push: {tags: ['v*']}}", "github.ref", &[]), "refs/tags/v1.2.3");
    assert_eq!(
        show("[push, pull_request]", "github.ref", &["--event", "pull_request"]),
        "refs/pull/42/merge"
    );
    assert_eq!(show("{schedule: [cron: '5 4 1 1 1']}", "github.event.schedule", &[]), "5 4 1 1 1");
    assert_eq!(show("push", "github.repository == 'some/project'", &[]), "true");
}
