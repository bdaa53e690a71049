//! `stepdrill history`: its inputs, its reports and its limits.

mod fetching;
mod inputs;
mod reports;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::common::Repo;

const HOUR: i64 = 3600;

/// Seconds after the midnight that starts 1 September 2026.
fn at(seconds: i64) -> String {
    Timestamp::from_second(1_788_220_800 + seconds).unwrap().to_string()
}

/// A run of `test.yml` that took a minute.
fn run(id: u64, created: i64, conclusion: &str) -> Value {
    json!({
        "id": id, "name": "Test", "path": ".github/workflows/test.yml", "event": "push",
        "head_branch": "main", "run_attempt": 1, "status": "completed", "conclusion": conclusion,
        "created_at": at(created), "run_started_at": at(created), "updated_at": at(created + 60),
    })
}

fn open_run(id: u64, created: i64, status: &str) -> Value {
    with(
        run(id, created, ""),
        json!({"status": status, "conclusion": null, "updated_at": at(created)}),
    )
}

/// A job that was queued, started and ended at these times.
fn job(id: u64, run: u64, [queued, started, ended]: [i64; 3], conclusion: &str) -> Value {
    json!({
        "id": id, "run_id": run, "run_attempt": 1, "name": "build", "workflow_name": "Test",
        "status": "completed", "conclusion": conclusion, "created_at": at(queued),
        "started_at": at(started), "completed_at": at(ended), "labels": ["self-hosted", "mac"],
        "runner_name": "mac-1", "steps": [],
    })
}

fn with(mut record: Value, changes: Value) -> Value {
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    record
}

fn page(runs: &[Value]) -> Value {
    json!({"total_count": runs.len(), "workflow_runs": runs})
}

/// The repository with these records in `data.json`.
fn holding(repo: Repo, records: &[Value]) -> Repo {
    repo.file("data.json", &json!(records).to_string())
}

fn report(repo: &Repo, arguments: &[&str]) -> Value {
    repo.json(&[&["history", "data.json"], arguments].concat())
}

/// The exit status, and stdout followed by stderr.
fn printed(repo: &Repo, arguments: &[&str]) -> (i32, String) {
    let output = repo.command().arg("history").args(arguments).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}
