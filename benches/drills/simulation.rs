//! Simulated jobs a second, as a whole process that reads the files, plays the world and prints its summary.

use std::fs;
use std::process::Output;

use crate::Result;
use crate::contender::{Contender, command, expect};

const ROUNDS: usize = 7;
const POOL: &str = "pools: [{labels: [self-hosted, linux], runners: 1000}]\n\
                    durations: {default: median 4m p90 9m}\nfailures: {default: 2%}\n";
const SINGLE: &str = "name: CI\non: pull_request\njobs:\n  \
                      test: {runs-on: [self-hosted, linux], steps: [run: make]}\n";
const PIPELINE: &str = "\
name: CI
on: pull_request
concurrency: {group: '${{ github.workflow }}-${{ github.ref }}', cancel-in-progress: true}
jobs:
  build: {runs-on: [self-hosted, linux], steps: [run: make]}
  test:
    needs: build
    strategy: {matrix: {shard: [1, 2, 3, 4, 5, 6]}}
    runs-on: [self-hosted, linux]
    steps: [run: make test]
  report: {needs: test, if: always(), runs-on: ubuntu-latest, steps: [run: make report]}
";
const ALARM: &str = "\
on: {workflow_run: {workflows: [CI], types: [completed]}}
concurrency: alarm-${{ github.event.workflow_run.id }}
jobs:
  page:
    if: github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    steps: [uses: slackapi/slack-github-action@v2]
";

pub fn run() -> Result<()> {
    println!("| World | Jobs | Median of {ROUNDS} (ms) | Jobs a second |\n|---|--:|--:|--:|");
    measure("one job a run", &[SINGLE], "195/m")?;
    measure("a matrix, groups and a listener", &[PIPELINE, ALARM], "30/m")
}

fn measure(name: &str, workflows: &[&str], rate: &str) -> Result<()> {
    let folder = crate::scratch()?;
    let files = folder.path().join(".github/workflows");
    fs::create_dir(&files)?;
    for (index, text) in workflows.iter().enumerate() {
        fs::write(files.join(format!("{index}.yml")), text)?;
    }
    let events = format!("events: [{{event: pull_request, rate: {rate}, subjects: 5000}}]");
    fs::write(folder.path().join("world.yml"), format!("for: 4d\n{POOL}{events}"))?;
    let simulate = || -> Result<Output> {
        let arguments = ["simulate", "world.yml", "--format", "json", "--summary-only"];
        let mut stepdrill = command(env!("CARGO_BIN_EXE_stepdrill"));
        Ok(stepdrill.current_dir(folder.path()).args(arguments).output()?)
    };
    let result: serde_json::Value = serde_json::from_slice(&simulate()?.stdout)?;
    let jobs = result["summary"]["job_count"].as_u64().ok_or("the summary counts no jobs")?;
    let same_count = format!("\"job_count\": {jobs},");
    let contender = Contender::new(name, simulate, |output| expect(output, 0, &[&same_count]));
    let mut times = (0..ROUNDS).map(|_| (contender.run)()).collect::<Result<Vec<_>>>()?;
    times.sort();
    let median = times[ROUNDS / 2].as_secs_f64();
    println!("| {name} | {jobs} | {:.0} | {:.0} |", median * 1e3, jobs as f64 / median);
    Ok(())
}
