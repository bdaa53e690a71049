//! `stepdrill budget`, and budgets in the library.

use predicates::str::contains;
use serde_json::{Value, json};
use stepdrill::Drill;

use crate::common::{Repo, WORKFLOW};

/// Two attempts of 100 s with a pause of 20 s.
const RETRY: &str = "for i in 1 2; do curl -f -m 100 https://a.test && exit 0; [ $i = 2 ] || sleep 20; done; exit 1";

/// A workflow whose job has these steps, each the inside of a flow mapping. The first is on line 6.
fn with_steps(steps: &[&str]) -> Repo {
    let steps: String = steps.iter().map(|step| format!("      - {{{step}}}\n")).collect();
    Repo::with_workflow(&format!(
        "on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n{steps}"
    ))
}

fn run(script: &str) -> String {
    format!("run: {}", json!(script))
}

/// The budget's jobs, after checking that each replay takes as long as its worst case.
fn jobs(repo: &Repo, args: &[&str]) -> Vec<Value> {
    let jobs =
        repo.json(&[&["budget", WORKFLOW], args].concat())["jobs"].as_array().unwrap().clone();
    for job in jobs.iter().filter(|job| !job["replay"].is_null()) {
        let argv: Vec<_> =
            job["replay"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        let trace = repo.json(&argv[1..]);
        assert_eq!(
            trace["elapsed_s"].as_f64().map(f64::ceil),
            job["worst_case_s"].as_f64(),
            "{job:#}"
        );
        assert_eq!(
            (&trace["unmatched"], &trace["inconclusive"]),
            (&json!([]), &Value::Null),
            "{job:#}"
        );
    }
    jobs
}

fn job(repo: &Repo) -> Value {
    jobs(repo, &[]).remove(0)
}

#[track_caller]
fn assert_exactly(repo: &Repo, seconds: u64) {
    let job = job(repo);
    assert_eq!(
        (&job["worst_case_s"], &job["lower_bound"]),
        (&json!(seconds), &json!(false)),
        "{job:#}"
    );
}

#[test]
fn a_step_that_fails_is_followed_by_its_alert() {
    let alert = "if: failure(), run: 'curl -m 10 https://alert.test'";
    assert_exactly(&with_steps(&[&run(RETRY), "run: sleep 5", alert]), 230);
}

#[test]
fn a_step_that_recovers_on_its_last_attempt_is_followed_by_the_rest() {
    let alert = "if: failure(), run: 'curl -m 10 https://alert.test'";
    assert_exactly(&with_steps(&[&run(RETRY), &run(RETRY), "run: sleep 60", alert]), 500);
}

#[test]
fn a_step_without_waits_can_fail_too() {
    assert_exactly(&with_steps(&["run: sleep 60", "run: make", "if: failure(), run: sleep 7"]), 67);
    let fallback = "if: steps.a.outcome == 'failure', run: sleep 9";
    assert_exactly(
        &with_steps(&["id: a, uses: a/b@v1, continue-on-error: true", "run: make", fallback]),
        9,
    );
}

#[test]
fn each_kind_of_declared_wait_counts() {
    for (script, seconds) in [
        ("curl -m 10 https://a.test\ncurl -m 20 https://b.test", 30),
        ("curl -f -m 10 https://a.test || curl -f -m 20 https://b.test", 30),
        ("curl -m 10 --retry 3 https://a.test", 47),
        ("curl --retry 2 --retry-delay 5 https://a.test", 10),
        ("timeout 90 git fetch\ntimeout 1m make", 150),
        ("timeout 30 curl -m 60 https://a.test\nsleep 1", 31),
        ("timeout 60 bash -c 'until curl -f https://a.test; do sleep 7; done'\nsleep 1", 61),
        ("kubectl wait --for=condition=ready pod/a --timeout=5m", 300),
        ("n=0; until git push; do n=$((n+1)); [ $n -lt 4 ] || exit 1; sleep $((n*n)); done", 14),
        ("for i in $(seq 150); do nc -z a 1 && break; sleep 2; done", 300),
        (
            "get() { for i in 1 2; do curl -f -m 5 $1 && return; sleep 1; done; false; }\n\
          for it in a b c d; do get https://$it.test; done",
            45,
        ),
        (
            "for i in 1 2 3; do s=$(curl -m 4 -o /dev/null -w '%{http_code}' https://a.test)\n\
          [ $s = 200 ] && break; sleep 10; done",
            30,
        ),
        (
            "for i in 1 2 3; do s=$(aws jobs state); [ \"$s\" = pending ] || break; sleep 10; done",
            30,
        ),
    ] {
        let job = job(&Repo::with_script(script));
        assert_eq!(job["worst_case_s"], seconds, "{script}\n{job:#}");
    }
}

#[test]
fn a_steps_timeout_bounds_what_has_no_limit_and_cuts_what_has() {
    let later = "run: sleep 5";
    for step in [
        "run: git fetch",
        "uses: a/b@v1",
        "run: 'until git fetch; do sleep 1; done'",
        &run(RETRY),
        "run: x, shell: pwsh",
    ] {
        let repo = with_steps(&[&format!("timeout-minutes: 2, {step}"), later]);
        assert_exactly(&repo, 125);
        assert_eq!(job(&repo)["unbounded_calls"], json!([]));
    }
    assert_exactly(
        &with_steps(&["timeout-minutes: 2, run: 'curl -m 9 https://a.test'", later]),
        14,
    );
    assert_exactly(&with_steps(&["timeout-minutes: 2, run: echo", later]), 5);
}

#[test]
fn retry_actions_count_with_their_limits_and_pauses() {
    let retry =
        "uses: nick-fields/retry@v3, with: {command: npm ci, timeout_minutes: 2, max_attempts: 3}";
    assert_exactly(&with_steps(&[retry]), 390);
    assert_exactly(&with_steps(&[retry, "run: sleep 100"]), 480);
    let wretry = "uses: Wandalen/wretry.action@v3, with: {action: a/b@v1, attempt_limit: 4, attempt_delay: 5000}";
    assert_exactly(&with_steps(&[wretry, "run: sleep 100"]), 115);
}

#[test]
fn waits_in_local_actions_and_scripts_count() {
    let action = format!("runs: {{using: composite, steps: [{{shell: bash, {}}}]}}", run(RETRY));
    let repo = with_steps(&[
        "uses: actions/checkout@v4",
        "uses: ./ci",
        "run: ./ci/get.sh",
        "run: sleep 1",
    ]);
    assert_exactly(
        &repo
            .file("ci/action.yml", &action)
            .executable("ci/get.sh", &format!("#!/bin/bash\n{RETRY}")),
        441,
    );
}

#[test]
fn what_has_no_limit_is_named_and_takes_no_time() {
    let endless = "run: 'until curl -f -m 3 https://a.test; do sleep 5; done'";
    let job =
        job(&with_steps(&["run: git push", endless, "run: timeout 8 git fetch", "run: sleep 2"]));
    assert_eq!(job["worst_case_s"], 10);
    assert_eq!(
        job["unbounded_calls"],
        json!([format!("git push at {WORKFLOW}:6"), format!("loop at {WORKFLOW}:7")])
    );
}

#[test]
fn a_step_that_cannot_be_drilled_makes_a_lower_bound_and_hides_nothing() {
    for (step, why) in [
        ("shell: pwsh, run: x", "pwsh"),
        ("run: 'echo no luck >&2; exit 3'", "fails with no fault: no luck"),
        ("run: 'while true; do sleep 1; done'", "never ends"),
        ("run: sleep infinity", "never ends"),
        ("run: 'yes'", "printed more than"),
        ("if: github.actor == 'nobody', run: sleep 9", "ran in no drill"),
        ("run: 'if false; then sleep 9; fi'", "no drill came to the sleep"),
    ] {
        let repo = with_steps(&[step, &run(RETRY)]);
        let job = job(&repo);
        assert_eq!(
            (&job["worst_case_s"], &job["lower_bound"]),
            (&json!(220), &json!(true)),
            "{job:#}"
        );
        assert!(job["lower_bound_because"][0].as_str().unwrap().contains(why), "{job:#}");
    }
    let repo = with_steps(&["shell: pwsh, run: x"]);
    repo.command().args(["budget", "--max", "1h"]).assert().code(2).stdout(contains("lower bound"));
    repo.command()
        .args(["budget", "--max", "1h", "--replace-step", "1=success"])
        .assert()
        .success();
    let budget = Drill::open(repo.workflow()).unwrap().budget().unwrap();
    assert!(
        budget.assert().try_worst_case_within("1h").unwrap_err().problem.contains("lower bound")
    );
}

#[test]
fn a_step_that_no_failure_leads_to_leaves_the_figure_exact() {
    let steps = [
        "run: 'curl -m 9 https://a.test || true'",
        "if: failure(), run: sleep 5",
        "if: cancelled(), run: sleep 5",
    ];
    assert_exactly(&with_steps(&steps), 9);
}

#[test]
fn a_job_without_waits_takes_one_drill() {
    let job = job(&with_steps(&["uses: actions/checkout@v4", "run: npm ci", "run: npm test"]));
    assert_eq!((&job["worst_case_s"], &job["drills"]), (&json!(0), &json!(1)));
    assert_eq!(
        (&job["runs_per_day"], &job["billed_minutes_per_day"]),
        (&Value::Null, &Value::Null)
    );
}

const SCHEDULED: &str = "\
on:
  schedule: [{cron: '0 */6 * * *'}, {cron: '0 9 * * 1', timezone: Europe/Paris}]
  push:
jobs:
  legs:
    if: github.event.schedule != '0 9 * * 1'
    strategy: {matrix: {include: [{os: ubuntu-latest, wait: 61}, {os: macos-15, wait: 900}, {os: self-hosted, wait: 5}]}}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps: [{run: 'curl -m ${{ matrix.wait }} https://a.test'}]
  pushed:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps: [{run: sleep 1}]
  big:
    runs-on: big-linux
    steps: [{if: github.event_name == 'push', run: sleep 30}]
";

#[test]
fn the_worst_leg_is_shown_and_every_leg_is_billed() {
    let repo = Repo::with_workflow(SCHEDULED);
    let found = jobs(&repo, &[]);
    let fields = |job: &Value| {
        json!(
            [
                "worst_case_s",
                "timeout_s",
                "times_out",
                "runs_per_day",
                "billed_minutes_per_day",
                "cost_per_day_usd"
            ]
            .map(|key| &job[key])
        )
    };
    assert_eq!(fields(&found[0]), json!([900, 600, true, 4, 48, 2.528]));
    assert_eq!(fields(&found[1]), json!([1, 21600, false, 0, 0, 0]));
    assert_eq!(fields(&found[2]), json!([30, 21600, false, 4.142857, 4.142857, null]));
    let priced = jobs(&repo, &["--price", "*=1", "--price", "MACOS-*=0"]);
    assert_eq!(priced[0]["cost_per_run_usd"], 3);
}

#[test]
fn the_table_shows_each_job_against_its_timeout() {
    let output = Repo::with_workflow(SCHEDULED).command().arg("budget").assert().success();
    insta::assert_snapshot!(String::from_utf8_lossy(&output.get_output().stdout), @r"
    ✗ legs (macos-15, 900) in .github/workflows/test.yml
        cancelled at its 10m timeout, where `if: failure()` steps do not run
        replay: stepdrill run .github/workflows/test.yml --job legs --fail curl@10=hang --lift-timeouts --set 'github.event.schedule=0 */6 * * *' --set matrix.os=macos-15 --set matrix.wait=900 --event schedule

    · pushed in .github/workflows/test.yml
        replay: stepdrill run .github/workflows/test.yml --job pushed --event push

    · big in .github/workflows/test.yml
        no price for `big-linux`; give one with --price
        replay: stepdrill run .github/workflows/test.yml --job big --event push

    job        worst case  timeout  runs/day  min/run  min/day  USD/day
    in .github/workflows/test.yml
    ✗ legs ×3        15m       10m         4       12       48     2.53
    · pushed          1s        6h         0        1        0     0.00
    · big            30s        6h      4.14        1     4.14        ?

    3 jobs, 1 reaching the timeout. Scheduled runs bill 52.14 min a day, at least $2.53.
    ");
}

#[test]
fn the_jobs_of_a_called_workflow_have_their_own_rows() {
    let called = "on: {workflow_call: {inputs: {wait: {type: number}}}}\njobs:
  work: {runs-on: ubuntu-latest, steps: [{run: 'sleep ${{ inputs.wait }}'}]}
  alert: {needs: work, if: failure(), runs-on: ubuntu-latest, steps: [{run: 'curl -m 8 https://a.test'}]}";
    let repo = Repo::with_workflow(
        "on: {schedule: [{cron: '0 0 * * *'}]}\njobs:
  near: {uses: ./.github/workflows/called.yml, with: {wait: 70}}
  far: {uses: a/b/.github/workflows/c.yml@v1}",
    );
    let rows = jobs(&repo.file(".github/workflows/called.yml", called), &[]);
    let rows: Vec<_> = rows
        .iter()
        .map(|it| json!([it["job"], it["worst_case_s"], it["lower_bound"], it["runs_per_day"]]))
        .collect();
    assert_eq!(
        json!(rows),
        json!([["near/work", 70, false, 1], ["near/alert", 8, false, 1], ["far", 0, true, 1]])
    );
}

#[test]
fn max_is_a_limit_that_may_be_met_but_not_passed() {
    let repo = with_steps(&[&run(RETRY)]);
    repo.command().args(["budget", "--max", "220s"]).assert().success();
    repo.command()
        .args(["budget", "--max", "219s"])
        .assert()
        .code(1)
        .stdout(contains("above --max 3m39s"));
}

#[test]
fn bad_input_is_named_and_the_other_files_go_on() {
    let bad = "on:\n  schedule: [{cron: '@daily'}]\njobs: {a: {runs-on: x, steps: [{run: echo}]}}";
    let repo = with_steps(&["run: sleep 75"]).file(".github/workflows/bad.yml", bad);
    repo.command()
        .arg("budget")
        .assert()
        .code(2)
        .stdout(contains("1m15s"))
        .stderr(contains("bad.yml:2: the cron"));
    for args in [["--price", "x=-1"], ["--max", "soon"], ["--fail", "curl=hang"], ["--job", "nope"]]
    {
        repo.command().arg("budget").args(args).assert().code(2).stdout("");
    }
    Repo::empty().command().arg("budget").assert().code(2).stderr(contains("no workflows"));
}

#[test]
fn a_given_secret_is_in_no_report() {
    let repo =
        with_steps(&["run: 'curl -m 5 https://a.test/${{ secrets.KEY }}; git ${{ secrets.KEY }}'"]);
    for format in ["text", "json"] {
        let output = repo
            .command()
            .args(["budget", "--set", "secrets.KEY=opensesame", "--format", format])
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.contains("secrets.KEY=***") && !text.contains("opensesame"), "{text}");
    }
}

#[test]
fn the_library_asserts_on_the_worst_case_and_the_timeout() {
    let repo = Repo::with_workflow(SCHEDULED);
    let budget = Drill::open(repo.workflow()).unwrap().budget().unwrap();
    budget.assert().worst_case_within("15m").every_call_has_a_limit();
    budget.assert().job("big").timeout_above_worst_case();
    let error = budget.assert().try_timeout_above_worst_case().unwrap_err();
    assert_eq!(error.problem, "job `legs` can take 15m, but is cancelled at its 10m timeout");
    assert!(error.timeline.contains("replay: stepdrill run"), "{error}");
    assert!(budget.assert().try_worst_case_within("899s").is_err());
    assert!(budget.assert().try_job("bog").unwrap_err().problem.contains("no job `bog`"));
}
