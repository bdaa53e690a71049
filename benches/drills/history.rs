//! Reading a long history, beside jq counting its conclusions.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Map, Value, json};

use crate::contender::{Contender, command, expect};
use crate::race::{race_for, skip};
use crate::{Result, memory, scratch};

/// Set it to measure another number of runs. It is rounded down to whole pages.
const RUNS_VARIABLE: &str = "STEPDRILL_BENCH_RUNS";
const PAGE: u64 = 100;
/// jq takes half a minute for one round.
const ROUNDS: usize = 3;
const COUNT: &str = "reduce (inputs.workflow_runs[].conclusion) as $it ({}; .[$it] += 1)";
const GATE: &str = "github.event.workflow_run.conclusion != 'success'";
const API: &str = "https://api.github.com";

const USER_LINKS: &str = "avatar html followers following gists starred subscriptions organizations repos events \
    received_events";
const RUN_LINKS: &str = "html jobs logs check_suite artifacts cancel rerun workflow";
const REPOSITORY_LINKS: &str = "html forks keys collaborators teams hooks issue_events events assignees branches tags \
    blobs git_tags git_refs trees statuses languages stargazers contributors subscribers subscription commits \
    git_commits comments issue_comment contents compare merges archive downloads issues pulls milestones \
    notifications labels releases deployments";

pub fn run() -> Result<()> {
    let pages = std::env::var(RUNS_VARIABLE).map_or(Ok(100_000), |it| it.parse::<u64>())? / PAGE;
    let folder = scratch()?;
    let file = folder.path().join("runs.json");
    write(&file, pages)?;
    println!("{} runs in {:.0} MB\n", pages * PAGE, file.metadata()?.len() as f64 / 1e6);

    let stepdrill = || {
        let mut command = command(env!("CARGO_BIN_EXE_stepdrill"));
        command.current_dir(folder.path()).arg("history").arg(&file);
        command.args(["--gate", GATE, "--format", "json"]);
        command
    };
    let jq = || {
        let mut command = command("jq");
        command.args(["-n", COUNT]).arg(&file);
        command
    };
    let mut tools: Vec<(&str, &dyn Fn() -> Command)> = vec![("stepdrill", &stepdrill)];
    match command("jq").arg("--version").output() {
        Ok(_) => tools.push(("jq", &jq)),
        Err(error) => skip("jq", &error.to_string()),
    }
    let counts = [format!("\"failure\": {}", pages * 5), format!("\"success\": {}", pages * 70)];
    let check = |output: &Output| expect(output, 0, &[&counts[0], &counts[1]]);
    let contenders =
        tools.iter().map(|(name, tool)| Contender::new(name, || Ok(tool().output()?), check));
    race_for(ROUNDS, &contenders.collect::<Vec<_>>(), 1)?;

    println!("\n| Contender | Peak RSS (MB) |\n|---|--:|");
    for (name, tool) in &tools {
        println!("| {name} | {:.1} |", memory::once(&mut tool())?.all as f64 / 1e6);
    }
    Ok(())
}

/// Pages back to back, as `gh api --paginate` prints them.
fn write(file: &Path, pages: u64) -> Result<()> {
    let mut out = BufWriter::new(File::create(file)?);
    for page in 0..pages {
        let runs: Vec<Value> = (0..PAGE).map(|n| record(page * PAGE + n)).collect();
        serde_json::to_writer(
            &mut out,
            &json!({"total_count": pages * PAGE, "workflow_runs": runs}),
        )?;
    }
    Ok(out.flush()?)
}

/// A run with all the fields of the REST API.
fn record(n: u64) -> Value {
    let time =
        |after: u64| jiff::Timestamp::from_second((1_780_000_000 - n * 75 + after) as i64).ok();
    let conclusion = match n % 20 {
        0 => "failure",
        1 => "cancelled",
        2..6 => "skipped",
        _ => "success",
    };
    let (id, sha) = (20_000_000_000 - n, format!("{:040x}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    let repository_url = format!("{API}/repos/example-organisation/example-application");
    let user = linked(
        &format!("{API}/users/example-user-{}", n % 50),
        USER_LINKS,
        json!({
            "login": format!("example-user-{}", n % 50), "id": n % 50, "node_id": "MDQ6VXNlcjAwMDAwMDA=",
            "gravatar_id": "", "type": "User", "site_admin": false,
        }),
    );
    let repository = linked(
        &repository_url,
        REPOSITORY_LINKS,
        json!({
            "id": 2001, "node_id": "R_kgDOAAAAAA", "name": "example-application", "private": false,
            "full_name": "example-organisation/example-application", "owner": user, "fork": false,
            "description": "An application that exists only in this benchmark",
        }),
    );
    let author = json!({"name": "Example User", "email": "user@example.test"});
    linked(
        &format!("{repository_url}/actions/runs/{id}"),
        RUN_LINKS,
        json!({
            "id": id, "name": format!("Workflow {}", n % 13), "node_id": format!("WFR_{id}"),
            "head_branch": format!("topic-{}", n / 40), "head_sha": sha,
            "path": format!(".github/workflows/w{}.yml", n % 13), "display_title": format!("Change {n}"),
            "run_number": n / 13, "event": "push", "status": "completed", "conclusion": conclusion,
            "workflow_id": n % 13, "check_suite_id": id, "check_suite_node_id": format!("CS_{id}"),
            "pull_requests": [], "created_at": time(0), "updated_at": time(60 + n % 600), "actor": user,
            "run_attempt": 1, "referenced_workflows": [], "run_started_at": time(0),
            "triggering_actor": user, "previous_attempt_url": null,
            "head_commit": {
                "id": sha, "tree_id": sha, "message": format!("Change {n}\n\nIt says \"why\" here."),
                "timestamp": time(0), "author": author, "committer": author,
            },
            "repository": repository, "head_repository": repository,
        }),
    )
}

fn linked(url: &str, links: &str, fields: Value) -> Value {
    let mut all = if let Value::Object(fields) = fields { fields } else { Map::new() };
    all.insert("url".into(), url.into());
    all.extend(
        links.split(' ').map(|link| (format!("{link}_url"), format!("{url}/{link}").into())),
    );
    all.into()
}
