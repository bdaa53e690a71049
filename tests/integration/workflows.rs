//! Reading workflow files, and choosing a step of one, through the command.

use predicates::str::contains;

use crate::common::{Repo, WORKFLOW, log};

const TWO_STEPS: &str = "\
on: push
jobs:
  job:
    runs-on: ubuntu-latest
    steps:
      - id: trigger
        name: Call the API
        run: |
          echo before
          # drill: begin
          echo inside
          curl -s https://example.com
          # drill: end
          echo after
      - run: echo second
";

/// Asserts that `stepdrill run` cannot do the job, and says why.
#[track_caller]
fn assert_refused(repo: &Repo, args: &[&str], why: &str) {
    repo.command().args(["run", WORKFLOW]).args(args).assert().code(2).stderr(contains(why));
}

#[test]
fn a_file_gives_the_same_drill_however_it_is_saved() {
    let clean = Repo::with_workflow(TWO_STEPS).step(&[]);
    assert_eq!(clean["calls"][0]["line"], 12);
    for saved in [TWO_STEPS.replace('\n', "\r\n"), format!("\u{feff}{TWO_STEPS}")] {
        assert_eq!(Repo::with_workflow(&saved).step(&[]), clean);
    }
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let repo = Repo::with_workflow("");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let latin1 = b"on: push\nname: caf\xe9\n".to_vec();
    for (bytes, line) in
        [(utf16(&format!("\u{feff}{TWO_STEPS}")), 1), (utf16(TWO_STEPS), 1), (latin1, 2)]
    {
        std::fs::write(repo.workflow(), bytes).unwrap();
        assert_refused(&repo, &[], &format!("test.yml:{line}: the file is not UTF-8"));
    }
}

#[test]
fn an_invalid_expression_is_refused_at_its_line() {
    let repo = Repo::with_script("echo one\necho ${{ secret.TOKEN }}");
    assert_refused(&repo, &[], "test.yml:8: `secret` is not a context");
}

#[test]
fn an_unknown_step_lists_the_near_matches() {
    assert_refused(&Repo::with_workflow(TWO_STEPS), &["--step", "triger"], "mean `trigger`?");
}

#[test]
fn markers_run_only_what_is_between_them() {
    let trace = Repo::with_workflow(TWO_STEPS).run(&["--between", "drill: begin", "drill: end"]);
    let step = &trace["jobs"][0]["steps"][0];
    assert_eq!(log(step)[0], "inside");
    assert!(!log(step).iter().any(|line| line.contains("after")));
    assert_eq!(step["calls"][0]["line"], 12);
}

#[test]
fn a_missing_or_repeated_marker_is_an_error() {
    let repo = Repo::with_workflow(TWO_STEPS);
    assert_refused(
        &repo,
        &["--between", "# drill: begun", "drill: end"],
        "line 10: # drill: begin",
    );
    assert_refused(&repo, &["--between", "# drill:", "echo after"], "occurs 2 times");
}
