//! Where `check` draws the line between a warning, a note and nothing to drill.

use std::fs;

use stepdrill::{Level, run_check};

use crate::check::ENDS_GREEN;
use crate::common::Repo;

const LOOK_UP: &str = r#"      - id: look
        run: |
          digest=$(curl -fsS https://registry.test/latest | cut -d' ' -f1)
          echo "digest=$digest" >> "$GITHUB_OUTPUT"
"#;

pub fn job(steps: &str) -> Repo {
    Repo::with_workflow(&format!(
        "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n{steps}"
    ))
}

#[track_caller]
fn level(repo: &Repo, rule: &str) -> Level {
    let report = run_check(repo.path()).unwrap();
    let found = report.findings.iter().find(|finding| finding.rule == rule);
    found.unwrap_or_else(|| panic!("no {rule} in\n{report}")).level
}

#[test]
fn an_empty_output_is_a_note_where_its_reader_would_refuse_it() {
    for (reader, expected) in [
        ("run: cosign sign shop@${{ steps.look.outputs.digest }}", Level::Note),
        ("run: sed -i 's/@.*/@${{ steps.look.outputs.digest }}/' app.yml", Level::Warning),
        (
            "run: if [ \"${{ steps.look.outputs.digest }}\" != \"$(cat pin)\" ]; then exit 1; fi",
            Level::Note,
        ),
        ("if: steps.look.outputs.digest != ''\n        run: echo new", Level::Warning),
    ] {
        let repo = job(&format!("{LOOK_UP}      - {reader}\n"));
        assert_eq!(level(&repo, "pipe-hides-failure"), expected, "{reader}");
    }
}

#[test]
fn an_error_page_is_a_note_where_later_work_would_choke_on_it() {
    let fetch = "      - run: curl -Lo rates.csv https://bank.test/rates.csv\n";
    assert_eq!(level(&job(fetch), "http-error-ignored"), Level::Warning);
    let used = job(&format!("{fetch}      - run: python3 import.py rates.csv\n"));
    assert_eq!(level(&used, "http-error-ignored"), Level::Note);
}

#[test]
fn a_wait_that_runs_out_is_a_note_where_retried_work_follows() {
    let wait = "for i in 1 2 3; do\n  curl -sf http://localhost:8080 && break\n  sleep 1\ndone\n";
    assert_eq!(level(&Repo::with_script(wait), "retry-ends-green"), Level::Warning);
    let work = "for try in 1 2; do\n  docker pull shop && exit 0\n  sleep 5\ndone\nexit 1";
    let repo = Repo::with_script(&format!("{wait}{work}"));
    assert_eq!(level(&repo, "retry-ends-green"), Level::Note);
}

#[test]
fn a_retry_action_that_ends_with_dependent_work_loses_nothing() {
    for (last, expected) in
        [("apt-get install -y make", Level::Note), ("echo done", Level::Warning)]
    {
        let repo = job(&format!(
            "      - uses: nick-fields/retry@v3
        with:
          timeout_minutes: 1
          max_attempts: 3
          command: |
            apt-get update
            {last}\n"
        ));
        assert_eq!(level(&repo, "retry-misses-failure"), expected, "{last}");
    }
}

#[test]
fn a_script_of_the_repository_is_drilled_wherever_it_is_checked_out() {
    let steps = "      - uses: actions/checkout@v4
        with:
          path: shop
      - run: ./ci/push.sh
        working-directory: shop\n";
    let repo = job(steps).executable("ci/push.sh", &format!("#!/bin/bash\n{ENDS_GREEN}\n"));
    assert_eq!(level(&repo, "retry-ends-green"), Level::Error);
}

#[test]
fn a_failure_that_the_last_pass_cannot_reach_does_not_excuse_a_loop() {
    let script = "for i in {0..29}; do
  curl -sf http://localhost:8080 && break
  if [ $i -eq 30 ]; then exit 1; fi
  sleep 1
done";
    assert_eq!(level(&Repo::with_script(script), "retry-ends-green"), Level::Warning);
}

#[test]
fn a_silent_timeout_is_a_warning_where_the_job_may_well_meet_it() {
    for (limit, work, expected) in [
        ("", "make test", Level::Note),
        ("", "curl -f https://api.test/run", Level::Warning),
        ("    timeout-minutes: 30\n", "make test", Level::Warning),
        ("    timeout-minutes: 30\n", "python3 report.py", Level::Note),
    ] {
        let repo = job(&format!(
            "      - run: {work}
      - if: failure()
        run: curl -f -d broken https://hooks.slack.com/services/x\n{limit}"
        ));
        assert_eq!(level(&repo, "alert-misses-timeout"), expected, "{work}");
    }
}

#[test]
fn a_poll_that_dies_is_a_warning_and_a_retry_of_work_an_error() {
    for (call, expected) in
        [("az resource list", Level::Warning), ("terraform apply", Level::Error)]
    {
        let script = format!(
            "for attempt in 1 2 3; do\n  out=$({call})\n  [ -n \"$out\" ] && exit 0\n  sleep 5\ndone\nexit 1"
        );
        assert_eq!(level(&Repo::with_script(&script), "retry-dies-early"), expected, "{call}");
    }
}

#[test]
fn a_gate_is_not_blamed_for_an_outage_that_the_next_call_would_show() {
    let gate = "n=$(curl -s https://api.test/errors | wc -l)\nif [ $n -gt 0 ]; then exit 1; fi\n";
    assert_eq!(level(&Repo::with_script(gate), "error-passes-gate"), Level::Warning);
    let again = Repo::with_script(&format!("{gate}curl -s https://api.test/errors"));
    assert_eq!(run_check(again.path()).unwrap().findings, []);
}

#[test]
fn a_lost_installer_is_a_note_only_where_its_program_is_needed() {
    let install = "      - run: curl -sSL https://get.test/helm.sh | bash\n";
    for (next, expected) in [("echo ready", Level::Warning), ("helm upgrade shop .", Level::Note)] {
        let repo = job(&format!("{install}      - run: {next}\n"));
        assert_eq!(level(&repo, "pipe-hides-failure"), expected, "{next}");
    }
}

#[test]
fn work_that_an_exhausted_wait_skips_does_not_excuse_it() {
    let script = r#"for i in {1..12}; do
  key=$(aws s3 ls s3://builds/) || true
  [ -n "$key" ] && break
  sleep 60
done
if [ -z "$key" ]; then echo "Error: no build"; else aws s3 cp "s3://builds/$key" .; fi"#;
    assert_eq!(level(&Repo::with_script(script), "retry-ends-green"), Level::Warning);
}

#[test]
fn a_step_is_not_excused_by_a_twin_whose_result_is_asked_for() {
    let watch = "      - run: gh run watch 7\n        env: {GH_TOKEN: x}\n";
    let ask = "      - run: gh run view 7 --json conclusion\n        env: {GH_TOKEN: x}\n";
    assert_eq!(
        level(&job(&format!("{watch}{ask}{watch}")), "watch-ignores-result"),
        Level::Warning
    );
}

#[test]
fn a_silent_timeout_is_a_note_in_a_workflow_that_is_started_by_hand() {
    let repo = job("      - run: curl -f https://api.test/run
      - if: failure()
        run: curl -f -d broken https://hooks.slack.com/services/x\n");
    let by_hand = fs::read_to_string(repo.workflow()).unwrap().replace("push", "workflow_dispatch");
    assert_eq!(level(&Repo::with_workflow(&by_hand), "alert-misses-timeout"), Level::Note);
}

#[test]
fn a_rejected_message_is_a_note_unless_it_is_the_only_sign_of_a_failure() {
    let post = "curl -d done https://hooks.slack.com/services/x";
    for (step, expected) in [
        (format!("run: {post}"), Level::Note),
        ("name: Tell Slack\n        run: curl -d done https://relay.test".into(), Level::Note),
        (format!("name: Alert\n        run: {post}"), Level::Warning),
        (format!("if: steps.probe.outcome == 'failure'\n        run: {post}"), Level::Warning),
        (format!("if: failure() && github.ref_name == 'main'\n        run: {post}"), Level::Note),
        (format!("name: Alert\n        run: for team in a b; do {post}/$team; done"), Level::Note),
    ] {
        assert_eq!(
            level(&job(&format!("      - {step}\n")), "http-error-ignored"),
            expected,
            "{step}"
        );
    }
}

#[test]
fn a_pipe_that_waives_or_only_saves_is_no_warning() {
    assert_eq!(
        level(&Repo::with_script("make test | tee log"), "pipe-hides-failure"),
        Level::Warning
    );
    assert_eq!(run_check(Repo::with_script("make test | true").path()).unwrap().findings, []);
    let saved = Repo::with_script("gpg --export ABC | tee key.asc > /dev/null\napt-get update");
    assert_eq!(level(&saved, "pipe-hides-failure"), Level::Note);
    let read = Repo::with_script("helm push a.tgz oci://r.test | tee out\ncosign sign $(cat out)");
    assert_eq!(level(&read, "pipe-hides-failure"), Level::Note);
}

#[test]
fn a_loop_that_only_looks_as_if_it_gave_up_is_reported() {
    let probe = "curl -sf http://localhost:8080";
    for script in [
        // The flag is tested for the wrong value, or set whatever happens.
        format!(
            "up=0\nfor i in 1 2 3; do\n  if {probe}; then up=1; break; fi\n  sleep 1\ndone\nif [ $up -eq 2 ]; then exit 1; fi"
        ),
        format!(
            "up=0\nfor i in 1 2 3; do\n  up=1\n  if {probe}; then break; fi\n  sleep 1\ndone\nif [ $up -eq 0 ]; then exit 1; fi"
        ),
        // The loop ends before its own failure is due.
        format!(
            "n=0\nwhile [ $n -lt 3 ]; do\n  {probe} && break\n  if [ $n -gt 5 ]; then exit 1; fi\n  n=$((n+1))\n  sleep 1\ndone"
        ),
        format!(
            "n=0\nuntil {probe}; do\n  if [ $n -gt 5 ]; then exit 1; fi\n  if [ $n -ge 5 ]; then break; fi\n  n=$((n+1))\n  sleep 1\ndone"
        ),
    ] {
        assert_eq!(
            level(&Repo::with_script(&script), "retry-ends-green"),
            Level::Warning,
            "{script}"
        );
    }
}

#[test]
fn a_health_check_that_takes_any_answer_is_a_note() {
    let wait = "timeout 9 bash -c 'until curl -s http://localhost/health; do sleep 1; done'";
    assert_eq!(level(&Repo::with_script(wait), "error-ends-wait"), Level::Note);
    let checked = Repo::with_script(&format!("{wait}\ncurl -f http://localhost/health"));
    assert_eq!(run_check(checked.path()).unwrap().findings, []);
}

#[test]
fn a_step_is_not_excused_by_a_twin_in_other_surroundings() {
    let commit = "run: git commit -am Docs";
    let lint = "      - run: ./lint.sh\n";
    let ping = "run: curl https://cache.test/warm || true";
    for (rule, steps) in [
        (
            "harmless-status-fails-step",
            format!("      - if: github.ref_name != ''\n        {commit}\n      - {commit}\n"),
        ),
        (
            "missing-tool-passes-guard",
            format!(
                "      - run: make tools\n{lint}  b:\n    runs-on: ubuntu-latest\n    steps:\n{lint}"
            ),
        ),
        (
            "optional-call-hangs",
            format!(
                "      - name: Debug\n        {ping}\n      - {ping}\n      - run: make\n    timeout-minutes: 5\n"
            ),
        ),
    ] {
        let repo = job(&steps).executable("lint.sh", "#!/bin/bash\nif rg TODO; then exit 1; fi\n");
        level(&repo, rule);
    }
}

#[test]
fn calls_that_follow_a_failure_are_seen_behind_a_negated_test() {
    let script = "make e2e\nrc=$?\nif ! [ $rc -eq 0 ]; then docker logs shop; exit 1; fi";
    assert_eq!(level(&Repo::with_script(script), "handler-never-runs"), Level::Warning);
}

#[test]
fn a_lost_installer_is_a_note_where_a_later_task_is_named_after_its_maker() {
    for (task, expected) in [("mesh-up", Level::Note), ("docs", Level::Warning)] {
        let repo = job(&format!(
            "      - run: curl -sL https://get.mesh.test | sh\n      - run: make {task}\n"
        ));
        assert_eq!(level(&repo, "pipe-hides-failure"), expected, "{task}");
    }
}

#[test]
fn a_pipe_that_only_informs_is_no_warning() {
    for (call, expected) in [("make sizes", Level::Note), ("make test", Level::Warning)] {
        let repo = Repo::with_script(&format!("{call} | sed 's/^/- /' >> $GITHUB_STEP_SUMMARY"));
        assert_eq!(level(&repo, "pipe-hides-failure"), expected, "{call}");
    }
    let profile = Repo::with_script("go tool pprof -top cpu.out | tee top.txt");
    assert_eq!(run_check(profile.path()).unwrap().findings, []);
}
