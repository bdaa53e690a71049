//! A job's steps together: statuses, timeouts, cancellation, background steps and actions.

use serde_json::{Value, json};

use crate::common::{Repo, log};
use crate::steps::{column, job, mentions, printed, steps};

/// A step that hangs, then a step and a job under each condition.
fn interrupted(job_keys: &str, step_keys: &str, args: &[&str]) -> Value {
    let conditions = ["success()", "failure()", "cancelled()", "'!cancelled()'", "always()"];
    let later_steps: String =
        conditions.map(|it| format!("      - {{if: {it}, run: 'true'}}\n")).concat();
    let later_jobs: String = (conditions.iter().enumerate())
        .map(|(index, it)| {
            format!("  j{index}: {{needs: job, if: {it}, runs-on: x, steps: [run: 'echo ${{{{ needs.job.result }}}}']}}\n")
        })
        .collect();
    let workflow = format!(
        "on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n    {job_keys}\n    steps:\n      \
         - {{name: Call, run: 'curl -s https://api.test; true', {step_keys}}}\n{later_steps}{later_jobs}"
    );
    Repo::with_workflow(&workflow).run(&[&["--fail", "curl=hang"], args].concat())
}

fn job_results(trace: &Value) -> String {
    column(trace["jobs"].as_array().unwrap(), "result")
}

fn needs_result(trace: &Value) -> &str {
    log(&trace["jobs"][5]["steps"][0])[0]
}

#[test]
fn a_step_timeout_is_a_failure() {
    let trace = interrupted("", "timeout-minutes: 2", &[]);
    assert_eq!(
        steps(&trace)[0]["messages"],
        json!(["The action 'Call' has timed out after 2 minutes."])
    );
    assert_eq!(column(steps(&trace), "outcome"), "failure skipped success skipped success success");
    assert_eq!(job_results(&trace), "failure skipped success skipped success success");
    assert_eq!((needs_result(&trace), &trace["conclusion"]), ("failure", &json!("failure")));
    // SIGINT is ignored, SIGTERM comes after 7.5 s, and curl holds the pipes for 5 s more.
    assert_eq!(steps(&trace)[0]["took_s"], 132.5);
}

#[test]
fn a_job_timeout_is_a_cancellation_of_that_job_only() {
    let trace = interrupted("timeout-minutes: 45", "", &[]);
    assert_eq!(steps(&trace)[0]["messages"], json!(["The operation was canceled."]));
    assert_eq!(
        trace["jobs"][0]["messages"],
        json!(["The job has exceeded the maximum execution time of 45m0s"])
    );
    assert_eq!(
        column(steps(&trace), "outcome"),
        "cancelled skipped skipped success skipped success"
    );
    assert_eq!(job_results(&trace), "cancelled skipped skipped skipped success success");
    assert_eq!((needs_result(&trace), &trace["conclusion"]), ("cancelled", &json!("cancelled")));
    assert!(mentions(&trace["assumptions"], "known from reports only"));
    assert_eq!(steps(&trace)[2]["skipped_because"], "`if: failure()` is false: the job timed out");
}

#[test]
fn a_cancelled_run_cancels_the_job_and_those_after_it() {
    let trace = interrupted("", "", &["--cancel-at", "1m"]);
    assert_eq!(steps(&trace)[0]["messages"], json!(["The operation was canceled."]));
    assert_eq!(
        column(steps(&trace), "outcome"),
        "cancelled skipped skipped success skipped success"
    );
    assert_eq!(job_results(&trace), "cancelled skipped skipped success skipped success");
    assert_eq!((needs_result(&trace), &trace["conclusion"]), ("cancelled", &json!("cancelled")));
}

#[test]
fn continue_on_error_covers_a_step_timeout_but_no_cancellation() {
    let key = "continue-on-error: true";
    for (trace, ending) in [
        (interrupted("", &format!("timeout-minutes: 1, {key}"), &[]), "failure success"),
        (interrupted("timeout-minutes: 1", key, &[]), "cancelled cancelled"),
        (interrupted("", key, &["--cancel-at", "1m"]), "cancelled cancelled"),
    ] {
        let step = &steps(&trace)[..1];
        assert_eq!(format!("{} {}", column(step, "outcome"), column(step, "conclusion")), ending);
        assert_eq!(trace["conclusion"], step[0]["conclusion"]);
        assert_eq!(steps(&trace)[2]["outcome"], "skipped");
    }
}

#[test]
fn env_comes_before_if_and_its_errors_are_not_covered() {
    let trace = job(
        "",
        "- {env: {GO: yes}, if: env.GO == 'yes', run: 'true'}
- {env: {A: \"${{ fromJSON('') }}\"}, if: false, continue-on-error: true, run: 'true'}",
    )
    .run(&[]);
    assert_eq!(column(steps(&trace), "conclusion"), "success failure");
}

#[test]
fn a_cancellation_overwrites_a_failure_and_not_the_reverse() {
    let trace = job(
        "timeout-minutes: 1",
        "- run: exit 1\n- {if: failure(), run: sleep 600}\n- {if: always(), run: 'echo ${{ job.status }}; exit 1'}",
    )
    .run(&[]);
    assert_eq!((printed(&trace), job_results(&trace)), (vec!["cancelled"], "cancelled".into()));
}

#[test]
fn timeouts_are_cut_to_whole_minutes_and_to_the_runners_limit() {
    assert_eq!(
        job("", "- {run: sleep 45, timeout-minutes: 0.5}").run(&[])["conclusion"],
        "success"
    );
    for (label, minutes, seconds) in [
        ("ubuntu-latest", "600", 6 * 3600),
        ("ubuntu-slim", "60", 15 * 60),
        ("self-hosted", "600", 36_000),
        ("self-hosted", "99999", 5 * 86_400),
    ] {
        let yaml = format!(
            "on: push\njobs:\n  a: {{runs-on: {label}, timeout-minutes: {minutes}, steps: [uses: a/b@v1]}}"
        );
        let trace = Repo::with_workflow(&yaml).run(&["--fail", "a/b=hang"]);
        assert_eq!(
            (&trace["elapsed_s"], &trace["jobs"][0]["timeout_s"]),
            (&json!(seconds), &json!(seconds))
        );
    }
    assert_eq!(job("", "- uses: a/b@v1").run(&["--fail", "a/b=hang"])["elapsed_s"], 360 * 60);
}

#[test]
fn an_always_step_is_not_signalled_until_the_grace_runs_out() {
    let repo = job(
        "",
        "- {if: always(), run: sleep 120; echo done}\n- {if: always(), run: sleep 900}\n- {if: always(), run: echo never}",
    );
    let trace = repo.run(&["--cancel-at", "1m"]);
    assert_eq!(column(steps(&trace), "outcome"), "success cancelled skipped");
    assert_eq!((printed(&trace), &trace["elapsed_s"]), (vec!["done"], &json!(360)));
}

#[test]
fn the_shell_dies_of_sigterm_and_a_late_finish_still_counts_as_stopped() {
    let traps = "trap 'echo exit' EXIT; trap 'echo int' INT";
    let hung = job("", &format!("- run: {traps}; sleep 600")).run(&["--cancel-at", "10s"]);
    assert!(printed(&hung).contains(&"exit"));
    let late = job("", "- run: sleep 13; echo went on").run(&["--cancel-at", "10s"]);
    assert_eq!(
        (printed(&late), &steps(&late)[0]["outcome"]),
        (vec!["went on"], &json!("cancelled"))
    );
}

#[test]
fn a_process_outlives_its_step_and_holds_it_for_five_seconds() {
    let trace = job("", "- run: (sleep 30; touch late; echo unheard) &\n- uses: a/b@v1\n- run: ls")
        .run(&["--fail", "a/b=slow:1m"]);
    assert_eq!((column(steps(&trace), "took_s"), printed(&trace)), ("5 60 0".into(), vec!["late"]));
}

#[test]
fn background_steps_show_their_results_only_when_waited_for() {
    let trace = job(
        "",
        "- {id: a, background: true, run: 'echo x=1 >> $GITHUB_OUTPUT; sleep 10; exit 1'}
- {id: server, background: true, run: exec sleep 900}
- run: sleep 20; echo \"[${{ steps.a.outputs.x }}]\"
- cancel: server
- wait: a
- {if: failure(), run: 'echo [${{ steps.a.outputs.x }}]'}",
    )
    .run(&[]);
    assert_eq!(
        column(steps(&trace), "outcome"),
        "failure cancelled success success failure success"
    );
    assert_eq!((printed(&trace), job_results(&trace)), (vec!["[]", "[1]"], "failure".into()));
    assert_eq!((&steps(&trace)[0]["took_s"], &trace["elapsed_s"]), (&json!(10), &json!(20)));
}

#[test]
fn a_job_waits_for_background_steps_and_ten_run_at_once() {
    assert_eq!(
        job("", "- {background: true, run: sleep 9; exit 1}").run(&[])["conclusion"],
        "failure"
    );
    let group = format!("- parallel:\n{}", "    - run: sleep 10\n".repeat(11));
    assert_eq!(job("", &group).run(&[])["elapsed_s"], 20);
}

#[test]
fn the_workspace_is_empty_until_a_checkout() {
    let repo = job(
        "",
        "- run: ls; echo \"[${{ hashFiles('**/*.txt') }}]\"
- {uses: actions/checkout@v4, with: {path: own}}
- {uses: actions/checkout@v4, with: {repository: other/tools, path: tools}}
- run: cat own/a.txt; ls tools; echo ${{ hashFiles('**/*.txt', '!own/b.txt') }}",
    );
    let trace = repo.file("a.txt", "hello\n").file("b.txt", "").run(&[]);
    assert_eq!(
        printed(&trace),
        ["[]", "hello", "ecb65bb98f9d905b70458986c39fcbad7715e5f2fcc3b1f07767d7c83e2438cc"]
    );
}

#[test]
fn any_step_can_be_mocked_without_editing_the_file() {
    let repo = job(
        "",
        "- {id: a, uses: Some/node@v1}
- {id: b, name: Build, run: exit 1}
- {if: always(), run: 'echo \"${{ steps.a.outputs.version }}|${{ steps.b.outputs.version }}\"'}",
    );
    for (args, outcomes, line) in [
        (&["--fail", "node=1"][..], "success failure success", "1.2.3|"),
        (&["--fail", "some/node=1"], "failure skipped success", "|"),
        (
            &["--set", "steps.a.outputs.version=9", "--set", "steps.b.outcome=success"],
            "success success success",
            "9|1.2.3",
        ),
        (
            &["--replace-step", "job/Build=run:echo version=7 >> $GITHUB_OUTPUT"],
            "success success success",
            "1.2.3|7",
        ),
    ] {
        let trace = repo.run(args);
        assert_eq!(
            (&*column(steps(&trace), "outcome"), printed(&trace)),
            (outcomes, vec![line]),
            "{args:?}"
        );
    }
    assert_eq!(repo.run(&["--replace-step", "typo=hang"])["unmatched"], json!(["typo=hang"]));
}

fn with_action(caller: &str, action_steps: &str) -> Repo {
    let action = format!(
        "inputs: {{n: {{default: 1}}, must: {{required: true}}}}
outputs: {{out: {{value: '${{{{ steps.in.outputs.out }}}}'}}}}
runs:\n  using: composite\n  steps:\n{action_steps}"
    );
    job("", caller).file("act/action.yml", &action)
}

#[test]
fn an_action_has_its_own_status_steps_and_inputs() {
    let trace = with_action(
        "- uses: actions/checkout@v4
- {id: outer, run: exit 1}
- {id: a, if: always(), uses: ./act, env: {FROM: caller}}
- {if: always(), run: 'echo ${{ steps.a.outputs.out }} $KEPT [${{ steps.in.outcome }}$FROM]'}",
        "  - {id: in, shell: bash, run: 'echo out=${{ inputs.n }}$FROM$INPUT_N${{ steps.outer.outcome }} >> $GITHUB_OUTPUT; echo KEPT=k >> $GITHUB_ENV; exit 2'}
  - {shell: bash, run: 'true'}
  - {if: failure(), shell: bash, run: 'true'}",
    )
    .run(&[]);
    assert_eq!(
        column(steps(&trace)[2]["steps"].as_array().unwrap(), "outcome"),
        "failure skipped success"
    );
    assert_eq!(log(&steps(&trace)[3]), ["1caller k []"]);
}

#[test]
fn the_calling_steps_timeout_covers_the_whole_action() {
    let trace = with_action(
        "- uses: actions/checkout@v4\n- {uses: ./act, timeout-minutes: 1}",
        "  - {shell: bash, run: sleep 40}\n  - {shell: bash, run: sleep 40}",
    )
    .run(&[]);
    assert_eq!(steps(&trace)[1]["steps"][1]["messages"], json!(["The action has timed out."]));
    assert_eq!(trace["conclusion"], "failure");
}

#[test]
fn a_local_action_needs_a_checkout_and_cannot_nest_for_ever() {
    let trace = with_action("- uses: ./act", "  - {shell: bash, run: 'true'}").run(&[]);
    assert!(mentions(&steps(&trace)[0]["messages"], "Did you forget to run actions/checkout"));
    let trace =
        with_action("- uses: actions/checkout@v4\n- uses: ./act", "  - uses: ./act").run(&[]);
    assert!(trace.to_string().contains("exceeded max depth"));
}

/// The number of calls, the seconds, the exit code and the outcome.
fn retried(action: &str, with: &str, faults: &str) -> String {
    let step =
        job("", &format!("- uses: {action}@v3\n  with: {{{with}}}")).step(&["--fail", faults]);
    let calls = step["calls"].as_array().unwrap().len();
    format!(
        "{calls} {} {} {}",
        step["took_s"],
        step["exit_code"],
        step["outcome"].as_str().unwrap()
    )
}

#[test]
fn nick_fields_retry_follows_its_source() {
    for (with, faults, expected) in [
        ("timeout_minutes: 1", "make=2", "3 33 2 failure"),
        ("timeout_minutes: 1, retry_wait_seconds: 0", "make=2,ok", "2 12 0 success"),
        ("timeout_minutes: 1.5, max_attempts: 2", "make=hang", "2 140 1 failure"),
        ("timeout_minutes: 0.5", "make=2", "0 0 1 failure"),
        ("timeout_minutes: 1, timeout_seconds: 1", "make=2", "0 0 1 failure"),
        ("timeout_seconds: 5, retry_on: timeout", "make=2", "1 11 2 failure"),
        ("timeout_seconds: 5, retry_on: error", "make=hang", "1 15 1 failure"),
        ("timeout_seconds: 5, retry_on_exit_code: 3", "make=3,2", "2 22 2 failure"),
        ("timeout_seconds: 5, retry_on_exit_code: 3", "make=hang", "1 15 1 failure"),
        ("timeout_seconds: 5, continue_on_error: true", "make=2", "3 33 0 success"),
        ("timeout_seconds: 5, on_retry_command: make clean", "make=2", "5 33 2 failure"),
        ("timeout_seconds: 5, new_command_on_retry: 'true'", "make=2", "1 12 0 success"),
    ] {
        assert_eq!(
            retried("nick-fields/retry", &format!("command: make, {with}"), faults),
            expected,
            "{with}"
        );
    }
    let without_errexit = "command: make; true, timeout_minutes: 1";
    assert_eq!(retried("a-fork/retry", without_errexit, "make=2"), "1 1 0 success");
}

#[test]
fn a_retry_action_reports_its_attempts_and_obeys_the_steps_timeout() {
    let repo = job(
        "",
        "- uses: nick-fields/retry@v3\n  timeout-minutes: 2\n  with:\n    timeout_minutes: 9\n    command: |\n      true\n      make",
    );
    let step = repo.step(&["--fail", "make=2"]);
    assert_eq!(step["calls"][0]["line"], 12);
    assert!(mentions(
        &step["log"],
        "Attempt 2 failed. Reason: Child_process exited with error code 2"
    ));
    assert_eq!(
        (&step["outputs"]["total_attempts"], &step["outputs"]["exit_code"]),
        (&json!("3"), &json!("2"))
    );
    let step = repo.step(&["--fail", "make=hang"]);
    assert_eq!((&step["timed_out"], &step["took_s"]), (&json!(true), &json!(120)));
}

#[test]
fn wretry_follows_its_source() {
    for (with, faults, expected) in [
        ("command: make; true", "make=2", "2 0 1 failure"),
        ("command: make, attempt_limit: 4, attempt_delay: 1500", "make=2,2,ok", "3 3 0 success"),
        ("command: make, attempt_limit: 4, time_out: 60000", "make=hang", "1 60 1 failure"),
        ("command: make, retry_condition: github.ref_name == 'other'", "make=2", "1 0 1 failure"),
        (
            "command: make, attempt_limit: 4, pre_retry_command: make clean",
            "make=2",
            "2 0 1 failure",
        ),
        ("action: a/b@v1, attempt_delay: 2000", "a/b=1,ok", "0 2 0 success"),
        ("action: a/b@v1", "a/b=1", "0 0 1 failure"),
    ] {
        assert_eq!(retried("Wandalen/wretry.action", with, faults), expected, "{with}");
    }
}
