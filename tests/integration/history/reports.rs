//! What the reports and the limits say.

use super::*;

const CONCLUSION: &str = "github.event.workflow_run.conclusion";

/// These keys of each row.
fn columns(rows: &Value, keys: &[&str]) -> Value {
    let cells = |row: &Value| {
        keys.iter().map(|key| row.pointer(&format!("/{key}")).unwrap().clone()).collect()
    };
    Value::Array(rows.as_array().unwrap().iter().map(cells).map(Value::Array).collect())
}

#[test]
fn three_gates_over_six_weeks_of_runs() {
    let conclusion = |n| match n {
        0..20 => "failure",
        20..35 => "cancelled",
        35..990 => "skipped",
        _ => "success",
    };
    let span = 448 * 24 * HOUR / 10;
    let runs: Vec<_> =
        (0..4461).map(|n| run(n as u64 + 1, span * n / 4460, conclusion(n))).collect();
    let gates = [
        format!("{CONCLUSION} == 'failure'"),
        format!("${{{{ {CONCLUSION} != 'success' }}}}"),
        format!("!contains(fromJSON('[\"success\", \"skipped\"]'), {CONCLUSION})"),
    ];
    let arguments: Vec<&str> = gates.iter().flat_map(|gate| ["--gate", gate]).collect();
    let repo = holding(Repo::empty(), &runs);
    let found = report(&repo, &arguments);
    assert_eq!(
        columns(&found["gates"], &["gate", "raised", "noise", "missed"]),
        json!([[gates[0], 20, 0, {"cancelled": 15}], [gates[1], 990, 955, {}], [gates[2], 35, 0, {}]])
    );
    assert!((found["gates"][1]["per_day"].as_f64().unwrap() - 990.0 / 44.8).abs() < 1e-9);
    let text = printed(&repo, &[&["data.json"], &arguments[..]].concat()).1;
    for row in ["20      0.45", "990     22.1", "35      0.78"] {
        assert!(text.contains(row), "{text}");
    }
}

#[test]
fn a_gate_reads_any_field_and_says_when_the_data_lacks_it() {
    let from = |id, name: &str| {
        with(
            run(id, 0, "failure"),
            json!({"repository": {"full_name": "a/b"}, "head_repository": {"full_name": name}}),
        )
    };
    let repo = holding(Repo::empty(), &[from(1, "a/b"), from(2, "fork/b"), from(3, "a/b")]);
    let own = "github.event.workflow_run.head_repository.full_name == github.repository";
    let found =
        report(&repo, &["--gate", own, "--gate", "github.event.workflow_run.actor.login == 'x'"]);
    assert_eq!(
        columns(&found["gates"], &["raised", "per_day", "doubts"]),
        json!([
            [2, null, []],
            [0, null, ["the data has no `actor.login` for 3 runs, so the figures are a guess"]]
        ])
    );
    let (status, said) = printed(&repo, &["data.json", "--gate", "conclusion == 'failure'"]);
    assert!(status == 2 && said.contains("is not valid"), "{said}");
}

#[test]
fn listeners_are_judged_by_their_filters_jobs_and_steps() {
    let listener = format!(
        "on: {{workflow_run: {{workflows: ['T*'], types: [completed], branches: [main]}}}}
jobs:
  page: {{runs-on: x, if: \"{CONCLUSION} == 'failure'\", steps: [run: page]}}
  deploy: {{runs-on: x, if: \"{CONCLUSION} == 'success'\", steps: [run: deploy]}}
  chat: {{runs-on: x, steps: [{{name: Post, run: post, if: \"{CONCLUSION} != 'success'\"}}]}}"
    );
    let runs = [
        run(1, 0, "success"),
        run(2, 1, "failure"),
        run(3, 2, "cancelled"),
        with(run(4, 3, "failure"), json!({"head_branch": "topic"})),
        with(run(5, 4, "failure"), json!({"name": "Other", "path": ".github/workflows/other.yml"})),
    ];
    let repo = holding(Repo::empty().file(".github/workflows/alarm.yml", &listener), &runs);
    assert_eq!(
        columns(&report(&repo, &[])["alarms"], &["job", "step", "watched", "raised", "missed"]),
        json!([["page", null, 3, 1, {"cancelled": 1}], ["chat", "Post", 3, 2, {}]])
    );
}

#[test]
fn waits_are_those_of_jobs_that_got_a_runner() {
    let mut records: Vec<_> = (1..=20).map(|n| job(n, n, [0, n as i64, 99], "success")).collect();
    let untaken = json!({"runner_name": null, "labels": ["MAC", "self-hosted"]});
    records.push(with(job(30, 30, [0, 0, HOUR], "cancelled"), untaken.clone()));
    records.push(with(job(31, 31, [0, 0, 0], "skipped"), untaken));
    let runner = |name, status| json!({"name": name, "status": status, "labels": [{"name": "self-hosted"}, {"name": "Mac"}]});
    records.push(
        json!({"total_count": 2, "runners": [runner("a", "online"), runner("b", "offline")]}),
    );
    let repo = holding(Repo::empty(), &records);
    let queue = &report(&repo, &[])["queue"];
    assert_eq!(
        queue["wait"],
        json!({"count": 20, "median_s": 10, "p90_s": 18, "p95_s": 19, "worst_s": 20})
    );
    assert_eq!(
        columns(&queue["label_sets"], &["labels", "gave_up/worst_s", "runners_online"]),
        json!([[["self-hosted", "mac"], 3600, 1]])
    );
    for (limit, status) in [
        ("--max-p95-wait=19s", 0),
        ("--max-p95-wait=18s", 1),
        ("--min-online=1", 0),
        ("--min-online=2", 1),
    ] {
        assert_eq!(printed(&repo, &["data.json", limit]).0, status, "{limit}");
    }
}

#[test]
fn runs_alone_do_not_pass_for_waits() {
    let repo = holding(Repo::empty(), &[run(1, 0, "success"), run(2, 9, "cancelled")]);
    assert_eq!(report(&repo, &[])["queue"]["wait"], Value::Null);
    for (limit, status) in [
        ("--max-p95-wait=1h", 2),
        ("--min-online=1", 2),
        ("--max-cancel-rate=50%", 0),
        ("--max-cancel-rate=49", 1),
    ] {
        assert_eq!(printed(&repo, &["data.json", limit]).0, status, "{limit}");
    }
}

#[test]
fn the_age_of_what_is_unfinished_sets_the_exit_status() {
    let queued = |id, run| {
        with(job(id, run, [HOUR, HOUR, 0], ""), json!({"status": "queued", "completed_at": null}))
    };
    let records = [
        open_run(1, 0, "in_progress"),
        queued(1, 1),
        open_run(2, HOUR / 2, "in_progress"),
        open_run(3, -9 * HOUR, "waiting"),
        // The run has ended, so this record of its job is stale.
        run(4, -HOUR, "success"),
        with(queued(2, 4), json!({"created_at": at(-HOUR)})),
    ];
    let (repo, now) = (holding(Repo::empty(), &records), at(2 * HOUR));
    for (limit, status) in [
        ("--max-queue-age=1h", 0),
        ("--max-queue-age=59m", 1),
        ("--max-run-age=90m", 0),
        ("--max-run-age=89m", 1),
    ] {
        assert_eq!(printed(&repo, &["data.json", "--now", &now, limit]).0, status, "{limit}");
    }
    let old = with(open_run(1, 0, "queued"), json!({"run_started_at": "2020-01-01T00:00:00Z"}));
    let stuck = holding(Repo::empty(), &[with(old, json!({"updated_at": "2020-01-01T00:00:00Z"}))]);
    assert_eq!(
        printed(&stuck, &["data.json", "--max-queue-age=1h"]).0,
        1,
        "the clock is the default"
    );
}

#[test]
fn evictions_are_told_from_stopped_jobs() {
    let until = |run, end| with(run, json!({"updated_at": at(end)}));
    let mut runs = vec![run(1, -HOUR, "success"), until(run(2, 0, "success"), 8 * HOUR + 600)];
    runs.extend(
        (1..8).map(|n| until(run(n as u64 + 10, n * HOUR, "cancelled"), (n + 1) * HOUR + 1)),
    );
    runs.push(until(run(20, 8 * HOUR, "success"), 8 * HOUR + 900));
    // With nothing before it, this one was stopped by the run that follows.
    runs.extend([run(21, 9 * HOUR, "cancelled"), run(22, 9 * HOUR + 58, "success")]);
    let row = |data: Value| report(&holding(Repo::empty(), &[data]), &[])["workflows"][0].clone();
    let counts = |row: &Value| {
        columns(
            &json!([row["cancellations"]]),
            &["evicted", "likely_evicted", "running", "unknown"],
        )
    };

    let without_jobs = row(page(&runs));
    assert_eq!(counts(&without_jobs), json!([[0, 7, 0, 1]]));
    assert_eq!(
        columns(&json!([without_jobs["longest_gap"]]), &["length_s", "cancelled"]),
        json!([[9 * HOUR + 540, 7]])
    );
    let stopped = job(1, 21, [9 * HOUR, 9 * HOUR + 2, 9 * HOUR + 60], "cancelled");
    assert_eq!(
        counts(&row(json!({"workflow_runs": runs, "jobs": [stopped]}))),
        json!([[7, 0, 1, 0]])
    );
}

#[test]
fn only_a_runner_that_chance_does_not_explain_is_named() {
    let named = |failures: [u64; 5]| {
        let jobs = (0..300).map(|n: u64| {
            let conclusion = if n / 5 < failures[n as usize % 5] { "failure" } else { "success" };
            with(
                job(n + 1, n + 1, [0, 1, 2], conclusion),
                json!({"runner_name": format!("r{}", n % 5)}),
            )
        });
        let found = report(&holding(Repo::empty(), &jobs.collect::<Vec<_>>()), &[]);
        columns(
            &found["runner_failures"]["standing_out"],
            &["runner", "own/failures", "others/jobs"],
        )
    };
    assert_eq!(named([0, 0, 6, 1, 0]), json!([["r2", 6, 240]]));
    assert_eq!(named([3, 2, 6, 4, 3]), json!([]));
}

#[test]
fn scheduled_runs_are_matched_with_their_times() {
    let workflow =
        "on: {schedule: [cron: '0 */6 * * *']}\njobs: {a: {runs-on: x, steps: [run: a]}}";
    let starts = [600, 8 * HOUR, 18 * HOUR + 1200].into_iter().zip(1..);
    let runs: Vec<_> = starts
        .map(|(time, id)| with(run(id, time, "success"), json!({"event": "schedule"})))
        .collect();
    let repo =
        holding(Repo::with_workflow(workflow).file(".github/workflows/z.yml", workflow), &runs);
    // The run of the next midnight may still come.
    let found = &report(&repo, &["--now", &at(25 * HOUR + 1800)])["schedules"];
    assert_eq!(
        columns(&json!([found[0]]), &["late/median_s", "late/worst_s", "never_started"]),
        json!([[1200, 7200, [at(12 * HOUR)]]])
    );
    assert!(
        found[1]["unanswered"]
            .as_str()
            .unwrap()
            .starts_with("4 due, but the data has no scheduled run")
    );
}

#[test]
fn durations_are_held_against_the_limits_in_the_file() {
    let workflow = "name: Test
on: push
env: {LIMIT: 120}
jobs:
  build:
    runs-on: x
    strategy: {matrix: {minutes: [4, 30]}}
    timeout-minutes: ${{ matrix.minutes }}
    steps:
      - name: Collect ${{ matrix.minutes }}
        run: curl -m \"$LIMIT\" \"$URL\"
      - run: timeout -k 5 10m make
";
    let step = |name, took| json!({"name": name, "conclusion": "success", "started_at": at(0), "completed_at": at(took)});
    let steps = [step("Collect 4", 210), step("Run timeout -k 5 10m make", 6)];
    let done =
        with(job(1, 1, [0, 0, 220], "success"), json!({"name": "build (4)", "steps": steps}));
    let repo = holding(Repo::with_workflow(workflow), &[run(1, 0, "success"), done]);
    assert_eq!(
        columns(
            &report(&repo, &[])["durations"],
            &["successes/worst_s", "ceiling/limit_s", "ceiling/line", "tight"]
        ),
        json!([[210, 120, 11, true], [220, 240, 8, true], [6, 600, 12, false]])
    );
    assert!(
        printed(&repo, &["data.json"])
            .1
            .contains("the slowest success took 3m30s; curl --max-time is 2m")
    );
}

#[test]
fn names_stay_text_and_the_page_has_its_charts() {
    let name = json!({"name": "::error::<script>\u{1b}[2J\n::x ##[group]"});
    let repo = holding(
        Repo::empty(),
        &[with(run(1, 0, "success"), name.clone()), with(job(1, 1, [0, 30, 60], "success"), name)],
    );
    let [text, html] =
        ["text", "html"].map(|format| printed(&repo, &["data.json", "--format", format]).1);
    assert!(text.lines().all(|line| !line.trim_start().starts_with("::")), "{text}");
    assert!(![&text, &html].iter().any(|it| it.contains('\u{1b}') || it.contains("##[")));
    assert!(html.contains("&lt;script&gt;") && !html.contains("<script"));
    assert_eq!(html.matches("<svg").count(), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn the_example_watchdog_passes_the_check() {
    let repo = Repo::with_workflow(include_str!("../../../examples/watchdog/watchdog.yml"));
    let found = repo.json(&["check"]);
    assert_eq!(found["findings"], json!([]));
    assert!(
        found["steps"].as_array().unwrap().iter().all(|step| step["status"] == "drilled"),
        "{found:#}"
    );
}
