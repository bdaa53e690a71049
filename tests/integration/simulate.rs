//! `stepdrill simulate`: the example worlds, queueing theory, and GitHub's rules between runs.

use predicates::prelude::PredicateBooleanExt;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::common::Repo;

const JOB: &str = "runs-on: ubuntu-latest, steps: [run: make]";
const OWN_JOB: &str = "runs-on: [self-hosted, gpu], steps: [run: make]";
const ALERT: &str = "uses: slackapi/slack-github-action@v2";

fn example(name: &str, args: &[&str]) -> Value {
    let world = format!("{}/examples/worlds/{name}/world.yml", env!("CARGO_MANIFEST_DIR"));
    Repo::empty().json(&[&["simulate", &world], args].concat())
}

fn repo(workflows: &[(&str, &str)], world: &str) -> Repo {
    let add = |repo: Repo, (name, text): &(&str, &str)| {
        let text = text.replace("OWN_JOB", OWN_JOB).replace("JOB", JOB).replace("ALERT", ALERT);
        repo.file(&format!(".github/workflows/{name}.yml"), &text)
    };
    workflows.iter().fold(Repo::empty().file("world.yml", world), add)
}

fn play(workflows: &[(&str, &str)], world: &str) -> Value {
    repo(workflows, world).json(&["simulate", "world.yml"])
}

/// One field of each record.
fn column(records: &Value, field: &str) -> Value {
    records.as_array().unwrap().iter().map(|it| it[field].clone()).collect()
}

/// One time of each record, as `HH:MM`.
fn times(records: &Value, field: &str) -> String {
    let all = records.as_array().unwrap().iter();
    all.map(|it| it[field].as_str().map_or("-", |it| &it[11..16])).collect::<Vec<_>>().join(" ")
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

const THREE_PUSHES: &str = "events: [{event: push, at: [0s, 1m, 2m]}]\n";

#[test]
fn a_run_that_waits_all_night_evicts_seven_and_the_alarm_skips_each() {
    let result = example("evicted-runs", &[]);
    let (single, queued) = (&result["summary"], &result["variants"][0]["summary"]);
    assert_eq!(single["workflows"]["digest.yml"]["causes"], json!({"evicted": 7}));
    assert_eq!(single["alarms"], json!({"alarm.yml": {"sent": 0, "skipped": 7, "lost": 0}}));
    assert_eq!(single["total"]["unheard"], 7);
    assert_eq!(queued["workflows"]["digest.yml"]["success"], 10);
    assert_eq!((&queued["total"]["cancelled"], &queued["alarms"]), (&json!(0), &json!({})));
}

#[test]
fn only_a_hosted_watchdog_tells_of_a_dead_pool() {
    let result = example("dead-pool", &[]);
    assert_eq!(result["summary"]["outages"][0]["alerts"], 0);
    assert!(number(&result["summary"]["workflows"]["watchdog.yml"]["cancelled"]) > 20.0);
    let hosted = &result["variants"][0]["summary"]["outages"][0];
    assert!((900.0..3600.0).contains(&number(&hosted["first_alert_after_s"])), "{hosted}");
}

#[test]
fn the_remedies_shorten_the_stall_and_waits_ring_before_depth() {
    let result = example("load-spike", &["--summary-only"]);
    let (reactive, remedied) = (&result["summary"], &result["variants"][0]["summary"]);
    let stall = |summary: &Value| number(&summary["wait_alert"]["ringing_s"]);
    assert!(stall(reactive) > 3600.0 && stall(remedied) < stall(reactive) / 2.0, "{result}");
    let first = |alert: &str| reactive[alert]["first_at"].as_str().unwrap();
    assert!(first("wait_alert") < first("depth_alert"));
}

#[test]
fn a_fixed_pool_waits_as_long_as_erlang_c_says() {
    for (runners, per_minute, minutes) in [(1, 5.0, 0.1), (4, 5.0, 0.6)] {
        let load: f64 = per_minute * minutes;
        let blocked = (1..=runners).fold(1.0, |b, n| load * b / (f64::from(n) + load * b));
        let share = load / f64::from(runners);
        let waits = blocked / (1.0 - share * (1.0 - blocked));
        let expected = waits * minutes * 60.0 / (f64::from(runners) - load);
        let world = format!(
            "for: 120d\npools: [{{labels: [self-hosted, gpu], runners: {runners}}}]\n\
             events: [{{event: push, rate: {per_minute}/m}}]\ndurations: {{a.yml: exponential {}}}",
            minutes * 60.0
        );
        let result = repo(&[("a", "on: push\njobs: {a: {OWN_JOB}}")], &world).json(&[
            "simulate",
            "world.yml",
            "--summary-only",
        ]);
        let found = number(&result["summary"]["wait"]["mean_s"]);
        assert!((found / expected - 1.0).abs() < 0.03, "{found} against {expected}");
    }
}

#[test]
fn history_reads_a_simulated_night() {
    let result = example("evicted-runs", &[]);
    let history =
        Repo::empty().file("night.json", &result.to_string()).json(&["history", "night.json"]);
    assert_eq!(history["conclusions"], json!({"success": 3, "cancelled": 7, "skipped": 10}));
    assert_eq!(history["queue"], result["analysis"]["queue"]);
}

#[test]
fn a_group_is_shared_only_by_runs_that_give_it_the_same_name() {
    for (concurrency, causes) in [
        ("${{ github.ref }}", json!([null, "evicted", null])),
        ("{group: a, cancel-in-progress: true}", json!(["superseded", "superseded", null])),
        (
            "{group: a, cancel-in-progress: \"${{ github.ref_name != 'main' }}\"}",
            json!([null, "evicted", null]),
        ),
        ("{group: a, queue: max}", json!([null, null, null])),
        ("${{ github.head_ref || github.run_id }}", json!([null, null, null])),
        ("a-${{ github.sha }}", json!([null, null, null])),
        (
            "{group: a, cancel-in-progress: '${{ github.run_number == 2 }}'}",
            json!(["superseded", null, null]),
        ),
    ] {
        for workflow in [
            format!("on: push\nconcurrency: {concurrency}\njobs: {{a: {{JOB}}}}"),
            format!(
                "on: push\njobs:\n  a:\n    concurrency: {concurrency}\n    runs-on: ubuntu-latest\n    steps: [run: make]"
            ),
        ] {
            let runs = &play(&[("a", &workflow)], THREE_PUSHES)["workflow_runs"];
            assert_eq!(column(runs, "cause"), causes, "{workflow}");
        }
    }
}

#[test]
fn workflows_of_one_commit_meet_in_its_group_whatever_the_case() {
    let with = |group: &str| {
        format!("on: push\nconcurrency: {group}-${{{{ github.sha }}}}\njobs: {{a: {{JOB}}}}")
    };
    let result = play(&[("a", &with("site")), ("b", &with("SITE"))], THREE_PUSHES);
    assert_eq!(
        times(&result["workflow_runs"], "updated_at"),
        "00:05 00:10 00:06 00:11 00:07 00:12"
    );
}

#[test]
fn a_full_queue_drops_the_newcomers() {
    let workflow = "on: push\nconcurrency: {group: a, queue: max}\njobs: {a: {JOB}}";
    let result = play(&[("a", workflow)], "events: [{event: push, every: 1s, to: 105s}]");
    assert_eq!(result["summary"]["total"]["causes"], json!({"queue_full": 4}));
}

#[test]
fn pull_requests_cancel_only_their_own_runs() {
    let workflow = "on: pull_request\nconcurrency: {group: '${{ github.ref }}', cancel-in-progress: true}\njobs: {a: {JOB}}";
    let cancelled = |keys: &str| {
        let world = format!("events: [{{event: pull_request, at: [0s, 1m, 2m]{keys}}}]");
        play(&[("a", workflow)], &world)["summary"]["total"]["cancelled"].clone()
    };
    assert_eq!([cancelled(""), cancelled(", subjects: 1")], [0, 2]);
}

#[test]
fn a_job_with_always_keeps_the_group_from_the_newcomer() {
    let workflow = "on: push\nconcurrency: {group: a, cancel-in-progress: true}\njobs: {a: {JOB}, b: {needs: a, if: always(), JOB}}";
    let result = play(&[("a", workflow)], "events: [{event: push, at: [0s, 1m]}]");
    assert_eq!(
        column(&result["jobs"], "conclusion"),
        json!(["cancelled", "success", "success", "success"])
    );
    assert_eq!(times(&result["jobs"], "started_at"), "00:00 00:01 00:06 00:11");
}

#[test]
fn a_job_in_the_group_of_its_own_run_is_a_deadlock() {
    let result =
        play(&[("a", "on: push\nconcurrency: a\njobs: {a: {concurrency: a, JOB}}")], THREE_PUSHES);
    assert_eq!(result["summary"]["total"]["causes"], json!({"deadlock": 3}));
}

#[test]
fn a_matrix_keeps_to_max_parallel_and_fails_fast() {
    let workflow = "on: push\njobs:\n  a: {strategy: {max-parallel: 2, matrix: {n: [1, 2, 3]}}, JOB}\n  \
                    b: {needs: a, JOB}\n  c: {needs: b, if: failure(), JOB}";
    let push = "events: [{event: push, at: 0s}]\n";
    let jobs = &play(&[("a", workflow)], push)["jobs"];
    assert_eq!(column(jobs, "name"), json!(["a (1)", "a (2)", "a (3)", "b", "c"]));
    assert_eq!(times(jobs, "completed_at"), "00:05 00:05 00:10 00:15 00:15");
    let jobs = &play(&[("a", workflow)], &format!("{push}failures: {{a.yml/a: 100%}}"))["jobs"];
    assert_eq!(
        column(jobs, "conclusion"),
        json!(["failure", "cancelled", "cancelled", "skipped", "success"])
    );
}

#[test]
fn a_called_workflow_gets_its_inputs() {
    let caller = "on: push\njobs: {ship: {uses: ./.github/workflows/b.yml, with: {pool: gpu}}, then: {needs: ship, JOB}}";
    let called = "on: {workflow_call: {inputs: {pool: {type: string}}}}\njobs: {build: {runs-on: '${{ inputs.pool }}', steps: [run: make]}}";
    let world = "pools: [{labels: GPU, runners: 1}]\nevents: [{event: push, at: 0s}]\ndurations: {b.yml/build: 7m}";
    let jobs = &play(&[("a", caller), ("b", called)], world)["jobs"];
    assert_eq!(column(jobs, "name"), json!(["ship / build", "then"]));
    assert_eq!(column(jobs, "runner_name"), json!(["GPU 1", "GitHub Actions 1"]));
    assert_eq!(times(jobs, "completed_at"), "00:07 00:12");
}

#[test]
fn a_timeout_is_not_heard_by_an_alert_for_failures() {
    let workflow = "on: push\njobs: {a: {runs-on: ubuntu-latest, timeout-minutes: 20, steps: [run: make, {if: failure(), ALERT}]}}";
    let total = |keys: &str| {
        play(&[("a", workflow)], &format!("{THREE_PUSHES}{keys}"))["summary"]["total"].clone()
    };
    let (hung, failed) = (total("durations: {a.yml: hang}"), total("failures: {default: 100%}"));
    assert_eq!((&hung["causes"], &hung["unheard"]), (&json!({"timeout": 3}), &json!(3)));
    assert_eq!((&failed["failure"], &failed["unheard"]), (&json!(3), &json!(0)));
}

#[test]
fn an_assumed_duration_never_times_a_job_out() {
    let result = play(&[("a", "on: push\njobs: {a: {timeout-minutes: 2, JOB}}")], THREE_PUSHES);
    assert_eq!(result["summary"]["total"]["success"], 3);
}

#[test]
fn the_page_has_charts_and_names_stay_text() {
    let workflow = "on: push\njobs: {a: {runs-on: '<script>', steps: [run: make]}, b: {JOB}}";
    let repo = repo(&[("a", workflow)], THREE_PUSHES);
    let page = repo.command().args(["simulate", "world.yml", "--format", "html"]).assert();
    page.success().stdout(contains("<svg").count(3).and(contains("<script>").not()));
}

#[test]
fn a_job_that_no_pool_serves_is_cancelled_after_a_day() {
    let world =
        "for: 2d\npools: [{labels: [self-hosted], runners: 9}]\nevents: [{event: push, at: 1h}]";
    let result = play(&[("a", "on: push\njobs: {a: {timeout-minutes: 5, OWN_JOB}}")], world);
    assert_eq!(result["workflow_runs"][0]["updated_at"], "2026-01-06T01:00:00Z");
    assert_eq!(result["workflow_runs"][0]["cause"], "queue_limit");
    assert!(
        result["summary"]["warnings"][0]
            .as_str()
            .unwrap()
            .starts_with("no pool serves `self-hosted,gpu`")
    );
    assert_eq!(result["summary"]["wait_alert"]["first_at"], "2026-01-05T01:10:00Z");
}

#[test]
fn runs_are_limited_in_length_and_in_rate() {
    let workflow = "on: push\nconcurrency: {group: a, queue: max}\njobs: {a: {timeout-minutes: 7200, OWN_JOB}}";
    let world = "for: 40d\nunlisted_runners: unlimited\ndurations: {a.yml: 4d}\nevents: [{event: push, every: 1s, to: 10s}]";
    assert_eq!(
        play(&[("a", workflow)], world)["summary"]["total"]["causes"],
        json!({"run_limit": 2})
    );
    let burst = play(
        &[("a", "on: push\njobs: {a: {JOB}}")],
        "events: [{event: push, every: 10ms, to: 6s}]",
    );
    assert_eq!(burst["summary"]["total"]["runs"], 500);
}

#[test]
fn listeners_go_three_levels_deep_and_see_the_run_before() {
    let after = |own: &str, other: &str| {
        format!(
            "name: {own}\non: {{workflow_run: {{workflows: ['{other}'], types: [completed]}}}}\n\
             concurrency: {own}-${{{{ github.event.workflow_run.id }}}}\n\
             jobs: {{a: {{if: \"github.event.workflow_run.conclusion == 'success'\", JOB}}}}"
        )
    };
    let [b, c, d, e] =
        [("B", "A*"), ("C", "B"), ("D", "C"), ("E", "D")].map(|(own, other)| after(own, other));
    let all = [
        ("a", "name: App\non: push\njobs: {a: {JOB}}"),
        ("b", &b),
        ("c", &c),
        ("d", &d),
        ("e", &e),
    ];
    let summary = &play(&all, THREE_PUSHES)["summary"];
    assert_eq!(
        (&summary["total"]["success"], &summary["workflows"]["e.yml"]),
        (&json!(12), &Value::Null)
    );
}

#[test]
fn the_runner_that_lacks_a_tool_fails_the_jobs_that_call_it() {
    let workflow = "on: push\njobs: {a: {runs-on: gpu, steps: [run: az login]}, b: {runs-on: gpu, steps: [run: make]}}";
    let world = "pools: [{labels: gpu, runners: 4}, {name: new, labels: gpu, runners: 1, lacks: az}]\n\
                 events: [{event: push, every: 15m}]";
    let result = play(&[("a", workflow)], world);
    for job in result["jobs"].as_array().unwrap() {
        assert_eq!(
            job["conclusion"] == "failure",
            job["runner_name"] == "new 1" && job["name"] == "a"
        );
    }
    assert_eq!(result["analysis"]["runner_failures"]["standing_out"][0]["runner"], "new 1");
}

#[test]
fn schedules_drift_the_same_way_for_the_same_seed() {
    let repo =
        repo(&[("a", "on: {schedule: [cron: 0 */6 * * *]}\njobs: {a: {JOB}}")], "drift: 10m..50m");
    let created = |args: &[&str]| {
        times(&repo.json(&[&["simulate"], args].concat())["workflow_runs"], "created_at")
    };
    assert_eq!(created(&[]), "00:00 06:00 12:00 18:00");
    let late = created(&["world.yml"]);
    assert!(late.split(' ').all(|it| ("10".."50").contains(&&it[3..])), "{late}");
    assert!(late == created(&["world.yml"]) && late != created(&["world.yml", "--seed", "2"]));
}

#[test]
fn durations_come_from_a_history() {
    let workflows = [("a", "on: push\njobs: {a: {JOB}, b: {JOB}}")];
    let past = play(&workflows, &format!("{THREE_PUSHES}durations: {{a.yml/a: 7m, a.yml/b: 9m}}"));
    let repo = repo(&workflows, "events: [{event: push, at: 0s}]\nhistory: past.json")
        .file("past.json", &past.to_string());
    assert_eq!(
        times(&repo.json(&["simulate", "world.yml"])["jobs"], "completed_at"),
        "00:07 00:09"
    );
}

#[test]
fn an_outage_needs_no_file_and_must_touch_a_job() {
    let repo = repo(&[("a", "on: push\njobs: {a: {OWN_JOB}, b: {JOB}}")], "");
    let queues = &repo.json(&["simulate", "--outage", "gpu=6h"])["summary"]["queues"];
    assert_eq!(
        [&queues["self-hosted,gpu"]["worst_s"], &queues["ubuntu-latest"]["worst_s"]],
        [21_600, 0]
    );
    let lost = repo.json(&["simulate", "--outage", "gpu=6h@62m"]);
    assert_eq!(lost["summary"]["total"]["causes"], json!({"runner_lost": 1}));
    repo.command()
        .args(["simulate", "--outage", "gup=6h"])
        .assert()
        .code(2)
        .stderr(contains("`self-hosted,gpu`"));
}

#[test]
fn the_smallest_pool_is_found_or_said_not_to_exist() {
    let world = "pools: [{labels: [self-hosted, gpu], runners: 1}]\nevents: [{event: push, every: 1m}]\ndurations: {a.yml: 10m30s}";
    let repo = repo(&[("a", "on: push\njobs: {a: {OWN_JOB}}")], world);
    let args = ["simulate", "world.yml", "--smallest", "gpu=1m"];
    assert_eq!(repo.json(&args)["sizing"]["smallest"], 11);
    repo.command()
        .args(args)
        .args(["--outage", "gpu=6h"])
        .assert()
        .code(1)
        .stdout(contains("no size of"));
}

#[test]
fn a_bad_world_is_refused_with_its_line() {
    for (line, message) in [
        ("pool: []", "unknown key `pool`; did you mean `pools`?"),
        ("format: 2", "this stepdrill reads format 1, not 2"),
        (
            "durations: {biuld.yml: 1m}",
            "there is no workflow `biuld.yml`; did you mean `build.yml`?",
        ),
        ("durations: {build.yml/tset: 1m}", "`build.yml` has no job `tset`; did you mean `test`?"),
        ("durations: {build.yml: soon}", "`soon` is not a duration"),
        ("events: [{event: psuh, at: 0s}]", "no workflow listens for `psuh`; did you mean `push`?"),
        ("events: [{event: push}]", "an event needs just one of"),
        (
            "events: [{event: push, at: 2030-01-01T00:00:00Z}]",
            "2030-01-01T00:00:00Z is outside the world",
        ),
        ("events: [{event: push, rate: 1e9/s}]", "this world has more than 5000000 jobs"),
        ("outages: [{labels: a, from: 2h, to: 1h}]", "`to` must be later"),
        ("for: 1000d", "a world lasts"),
    ] {
        let repo = repo(
            &[("build", "on: push\njobs: {test: {JOB}}")],
            &format!("\u{feff}seed: 1\r\n{line}\r\n"),
        );
        let refusal = repo.command().args(["simulate", "world.yml"]).assert().code(2);
        refusal.stderr(contains(format!("world.yml:2: {message}")));
    }
}
