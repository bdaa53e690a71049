//! Drill files and `stepdrill test`.

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::Value;

use crate::common::Repo;

const DRILLS: &str = ".github/drills/test.yml";

/// A repository with the fixed retry loop. The first of `drills` is on line 3 of their file.
fn repo(drills: &str) -> Repo {
    Repo::with_workflow(include_str!("../../workflows-under-test/retry-dies-early/fixed.yml"))
        .file(DRILLS, &format!("workflow: test.yml\ndrills:\n{drills}"))
}

fn column(report: &Value, key: &str) -> Vec<Value> {
    report["drills"].as_array().unwrap().iter().map(|drill| drill[key].clone()).collect()
}

#[test]
fn a_folder_of_drills_runs_from_cargo_test() {
    stepdrill::assert_drills("workflows-under-test/drills");
}

#[test]
#[should_panic(expected = "the run ended in success, not failure")]
fn a_broken_promise_fails_cargo_test() {
    stepdrill::assert_drills(repo("- {name: a, expect: {conclusion: failure}}").path());
}

#[test]
fn every_expectation_can_hold_and_can_fail() {
    let cases = [
        ("conclusion", "success", "cancelled"),
        ("exit-code", "0", "28"),
        ("attempts", "1-2", "3+"),
        ("attempts", "advertised", "1"),
        ("calls", "{curl POST: 2}", "{curl: 0}"),
        ("log", "[Attempt 1/2, Attempt 2/2]", "Giving up"),
        ("log-lacks", "Giving up", "Attempt"),
        ("log-matches", r"'^Attempt \d/2$'", "'^2'"),
        ("outputs", "{reply: 1.10}", "{reply: 1.1}"),
        ("ran", "[trigger, collect]", "Alert"),
        ("skipped", "2", "collect"),
        ("within", "30s", "29"),
        ("at-least", "30s", "1m"),
        ("takes", "30s", "0s"),
        ("steps", "{trigger: {outcome: success}}", "{trigger: {outcome: failure}}"),
        ("jobs", "{collect: {steps: {Alert: {takes: 0}}}}", "{collect: {}}"),
    ];
    let drill = |key, value| format!("- {{name: {key}, expect: {{{key}: {value}}}}}\n");
    let drills: String =
        cases.iter().map(|(key, good, bad)| drill(key, good) + &drill(key, bad)).collect();
    let repo =
        repo(&format!("{drills}defaults: {{fail: {{curl: [28, ok]}}, reply: {{curl: '1.10'}}}}"));
    let report = repo.json(&["test"]);
    assert_eq!(column(&report, "status"), ["passed", "failed"].repeat(cases.len()), "{report:#}");
    repo.command().arg("test").assert().code(1).stdout(contains("16 passed, 16 failed"));
}

#[test]
fn a_drill_that_proves_nothing_never_passes() {
    for (drill, status, exit, problem) in [
        ("", "failed", 1, "proves nothing"),
        ("expect: {ran: [], calls: {}}", "failed", 1, "proves nothing"),
        ("fail: {wget: hang}, expect: {conclusion: success}", "failed", 2, "never matched"),
        ("fail: {curl: 7}, max-calls: 1, expect: {within: 1h}", "inconclusive", 2, "max-calls"),
        ("step: triger, expect: {within: 1h}", "inconclusive", 2, "trigger"),
        ("sandbox: off, expect: {within: 1h}", "inconclusive", 2, "cannot turn the sandbox off"),
    ] {
        let repo = repo(&format!("- {{name: a, {drill}}}"));
        assert_eq!(column(&repo.json(&["test"]), "status"), [status], "{drill}");
        repo.command().arg("test").assert().code(exit).stdout(contains(problem));
    }
}

#[test]
fn a_drill_file_reads_nothing_outside_its_repository() {
    let elsewhere = Repo::empty().file("private.txt", "private words");
    let path = elsewhere.path().join("private.txt");
    let drill =
        format!("- {{name: a, reply: {{curl: '@{}'}}, expect: {{takes: 1h}}}}", path.display());
    let report = contains("outside the repository").and(contains("private words").not());
    repo(&drill).command().arg("test").assert().code(2).stdout(report);
}

#[test]
fn a_mistake_in_the_file_is_an_error_at_its_line() {
    for (drills, error) in [
        ("- name: a\n  fial: {}", ":4: unknown key `fial`; did you mean `fail`"),
        ("- name: a\n  expects: {}", ":4: unknown key `expects`; did you mean `expect`?"),
        (
            "- name: a\n  expect:\n    exit_code: 1",
            ":5: unknown key `exit_code`; did you mean `exit-code`?",
        ),
        ("- name: a\n  expect:\n    conclusion: failed", ":5: unknown value `failed`"),
        ("- name: a\n  fail:\n    curl: hung", ":5: `hung` is not a fault"),
        ("- name: a\n  fail: {curl: 28,ok}", "quote a text that has a comma"),
        ("- name: a\n  expect:\n    attempts: all", ":5: `all` is not a count"),
        ("- name: a\n  expect:\n    within: soon", ":5: `soon` is not a duration"),
        ("- name: a\n  expect: {takes: 1}\n  expect: {takes: 2}", ":5:"),
        ("- name: a\n  expect:\n    log-matches: (", ":5: `(` is not a regular expression"),
        ("- step: trigger", ":3: missing field `name`"),
        ("- name: a\nformat: 2", ":4: this stepdrill reads format 1"),
        ("  []", "`drills` is empty"),
    ] {
        let message = contains("test.yml:").and(contains(error));
        repo(drills).command().arg("test").assert().code(2).stdout("").stderr(message);
    }
}

#[test]
fn finding_no_drill_is_an_error() {
    Repo::empty().command().arg("test").assert().code(2).stderr(contains("no drill files"));
    let repo = repo("- {name: One, expect: {takes: 0}}\n- {name: Two, expect: {takes: 0}}");
    assert_eq!(column(&repo.json(&["test", "--filter", "two"]), "name"), ["Two"]);
    repo.command().args(["test", "--filter", "three"]).assert().code(2).stderr(contains("`three`"));
}

#[test]
fn a_failed_drill_can_be_replayed() {
    let repo = repo("- {name: a, step: trigger, fail: {curl: hang}, expect: {within: 10m}}");
    let report = repo.json(&["test", DRILLS]);
    assert_eq!(column(&report, "file"), [DRILLS]);
    let replay: Vec<String> =
        serde_json::from_value(report["drills"][0]["replay"].clone()).unwrap();
    repo.command()
        .args(&replay[1..])
        .assert()
        .code(1)
        .stdout(contains("run: failure after 14m30s"));
}

#[test]
fn reports_escape_names_and_hide_secrets() {
    let repo =
        repo("- {name: \"<a> & \\e\", set: {secrets.API_KEY: hunter2}, expect: {log: hunter2}}");
    for format in ["text", "json", "junit"] {
        let report = contains("hunter2").or(contains("\u{1b}")).not().and(contains("***"));
        repo.command()
            .args(["test", "--junit", "out.xml", "--format", format])
            .assert()
            .code(1)
            .stdout(report);
    }
    let xml = std::fs::read_to_string(repo.path().join("out.xml")).unwrap();
    assert!(
        xml.contains(r#"<testcase name="&lt;a&gt; &amp; "#) && xml.contains(r#"failures="1""#),
        "{xml}"
    );
}

#[test]
fn the_committed_schema_is_current() {
    // To renew it: stepdrill test --schema > docs/drill-file.schema.json
    let committed = include_str!("../../docs/drill-file.schema.json");
    Repo::empty().command().args(["test", "--schema"]).assert().success().stdout(committed);
}
