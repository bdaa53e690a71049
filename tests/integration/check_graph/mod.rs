//! The rules about whole workflows, on the variants and near misses of their examples.

mod alerts;
mod checks;
mod deploys;
mod groups;
mod shapes;

use stepdrill::{Level, run_check};

use crate::common::Repo;

const NIGHTLY: &str = "on: {schedule: [cron: '0 3 * * *']}\nenv: {GH_TOKEN: x, GH_REPO: a/b}";
const LISTENER: &str = "on: {workflow_run: {workflows: [CI], types: [completed]}}";
const TEST: (&str, &str, &str) = ("test", "", "{run: make test}");
const PAGE: &str = "run: curl -fsS --max-time 9 -d down https://hooks.slack.com/x";

/// A workflow from its triggers and each job's keys and steps, all in flow style.
fn workflow(head: &str, jobs: &[(&str, &str, &str)]) -> Repo {
    let job = |(id, keys, steps): &(&str, &str, &str)| {
        format!("  {id}: {{{keys} runs-on: ubuntu-latest, steps: [{steps}]}}\n")
    };
    Repo::with_workflow(&format!("{head}\njobs:\n{}", jobs.iter().map(job).collect::<String>()))
}

#[track_caller]
fn assert_shows(repo: &Repo, expected: &[(&str, Level)]) {
    let report = run_check(repo.path()).unwrap();
    let shown = report.findings.iter().filter(|it| it.level > Level::Note);
    assert_eq!(shown.map(|it| (it.rule, it.level)).collect::<Vec<_>>(), expected, "{report}");
}

/// Adds the workflow `CI`.
fn with_ci(repo: Repo, head: &str) -> Repo {
    let text =
        format!("name: CI\n{head}\njobs: {{a: {{runs-on: ubuntu-latest, steps: [run: make]}}}}");
    repo.file(".github/workflows/watched.yml", &text)
}

#[track_caller]
fn assert_warns(repo: &Repo, rule: &str) {
    assert_shows(repo, &[(rule, Level::Warning)]);
}

#[test]
fn sound_workflows_that_resemble_a_fault_are_left_alone() {
    let timed = "{run: make, timeout-minutes: 5}";
    let tell = format!("{timed}, {{name: Tell of a failed deploy, if: failure(), {PAGE}}}");
    let digest = format!("{{{PAGE}}}");
    let prune = "{run: aws lambda update-function-code --function-name a}, {run: make smoke}, \
                 {run: aws lambda delete-function --function-name a --qualifier 1}";
    let metrics = "{uses: a/e2e@v1}, {run: make stats, continue-on-error: true}, {if: failure(), run: make logs}";
    let retried = "{run: 'for try in 1 2; do npm publish && exit 0; sleep 5; done; exit 1'}";
    let approval = ("gate", "needs: test, environment: staging,", "{run: echo ok}");
    for (head, jobs) in [
        ("on: push", &[TEST, ("deploy", "needs: test,", &tell)][..]),
        (NIGHTLY, &[TEST, ("failure-digest", "needs: test,", &digest)]),
        ("on: push", &[("work", "", prune)]),
        ("on: push", &[("work", "", metrics)]),
        ("on: push\nconcurrency: {group: a, cancel-in-progress: true}", &[("ship", "", retried)]),
        ("on: pull_request", &[TEST, approval, ("try", "needs: gate,", timed)]),
    ] {
        assert_shows(&workflow(head, jobs), &[]);
    }
}
