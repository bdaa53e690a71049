//! `stepdrill check --fix` and `--diff`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::common::{Repo, WORKFLOW};

const COUNTING: &str = "n=0\n((n++))\necho \"$n\"";

fn check(repo: &Repo, flag: &str) -> (String, Option<i32>) {
    let output = repo.command().args(["check", flag]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    (String::from_utf8(output.stdout).unwrap(), output.status.code())
}

fn text_of(repo: &Repo) -> String {
    fs::read_to_string(repo.workflow()).unwrap()
}

fn with_steps(steps: &str) -> String {
    format!("on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n{steps}")
}

/// Also asserts that the result passes a strict check, so that a second `--fix` has nothing to do.
#[track_caller]
fn assert_file_becomes(before: &str, after: &str) {
    let repo = Repo::with_workflow(before);
    let (printed, _) = check(&repo, "--fix");
    assert_eq!(text_of(&repo), after, "{printed}");
    let (printed, status) = check(&repo, "--strict");
    assert_eq!(status, Some(0), "{printed}");
}

/// Lines that start with `-` are in the script before the fix, and those with `+` after it.
#[track_caller]
fn assert_patch(patch: &str) {
    let side = |absent: char| {
        let lines = patch.lines().skip(1).filter(|line| !line.starts_with(absent));
        let script: Vec<_> = lines.map(|line| &line[1..]).collect();
        text_of(&Repo::with_script(&script.join("\n")))
    };
    assert_file_becomes(&side('+'), &side('-'));
}

#[track_caller]
fn assert_left_alone(repo: Repo, reason: &str) {
    let before = text_of(&repo);
    let (printed, _) = check(&repo, "--fix");
    assert!(printed.contains(reason) && printed.contains("Fixed 0 findings"), "{printed}");
    assert_eq!(text_of(&repo), before);
}

#[test]
fn a_failed_call_leads_to_the_next_attempt_and_the_last_one_fails_the_step() {
    assert_patch(
        r#"
 for attempt in 1 2 3; do
-    code=$(curl -s -m 5 -o /dev/null -w '%{http_code}' https://shop.test/up) # cold start
+    code=$(curl -s -m 5 -o /dev/null -w '%{http_code}' https://shop.test/up) || code=000 # cold start
     if [ "$code" = 200 ]; then
         break
     fi
+    if [ "$attempt" -eq 3 ]; then
+        echo "Gave up on curl" >&2
+        exit 1
+    fi
     sleep 5
 done"#,
    );
}

#[test]
fn a_failed_call_is_jumped_over_where_its_value_would_reach_another_call() {
    assert_patch(
        r#"
 n=0
 while [ "$n" -lt 4 ]; do
-  pod=$(kubectl get pods -o name)
+  pod=$(kubectl get pods -o name) || { n=$((n + 1)); sleep 3; continue; }
   if kubectl exec "$pod" -- true; then
     exit 0
   fi
   n=$((n + 1))
   sleep 3
 done
 exit 1"#,
    );
}

#[test]
fn a_status_becomes_readable() {
    assert_patch(
        r#"
-make lint
-if [ $? -ne 0 ]; then
+if ! make lint; then
   echo "clean=false" >> "$GITHUB_OUTPUT"
 fi"#,
    );
    assert_patch(
        r#"
-make lint
-rc=$? # 2 means style only
+rc=0
+make lint || rc=$? # 2 means style only
 echo "rc=$rc" >> "$GITHUB_OUTPUT""#,
    );
    assert_patch(
        r#"
-( make lint )
-rc=$?
+rc=0
+( make lint ) || rc=$?
 echo "rc=$rc" >> "$GITHUB_OUTPUT""#,
    );
    assert_patch(
        r#"
-psql <<SQL
+RC=0
+psql <<SQL || RC=$?
 select 1;
 SQL
-RC=$?
 echo "rc=$RC" >> "$GITHUB_OUTPUT""#,
    );
}

#[test]
fn exhaustion_fails_in_each_shape_of_loop() {
    assert_patch(
        r#"
 n=0
+succeeded=false
 while [ "$n" -lt 3 ]; do
-  git push && break
+  git push && { succeeded=true; break; }
   n=$((n + 1))
   sleep 1
 done # three is plenty
+if [ "$succeeded" != true ]; then
+  echo "Gave up on git push" >&2
+  exit 1
+fi
 echo pushed"#,
    );
    assert_patch(
        r#"
 for attempt in 1 2 3; do
   git push && exit 0
   sleep 1
 done
+echo "Gave up on git push" >&2
+exit 1"#,
    );
    assert_patch(
        r#"
 n=0
 until git push; do
   n=$((n + 1))
-  [ "$n" -lt 3 ] || break
+  [ "$n" -lt 3 ] || { echo "Gave up on git push" >&2; exit 1; }
   sleep 1
 done"#,
    );
}

#[test]
fn all_counters_of_a_script_are_rewritten_unless_their_status_is_used() {
    assert_patch(
        r#"
 good=0 bad=0 first=0
-((good++))
+good=$((good + 1))
-[ "$good" -gt 0 ] || ((bad++))
+[ "$good" -gt 0 ] || bad=$((bad + 1))
 ((first++)) || echo first"#,
    );
}

#[test]
fn a_patch_holds_under_sh() {
    let step = |script: &str| {
        text_of(&Repo::with_script(script)).replace("- run:", "- shell: sh\n        run:")
    };
    assert_file_becomes(
        &step("for _ in 1 2 3; do git push && break; sleep 1; done"),
        &step(
            "succeeded=false\nfor _ in 1 2 3; do git push && { succeeded=true; break; }; sleep 1; done\n\
             if [ \"$succeeded\" != true ]; then\n  echo \"Gave up on git push\" >&2\n  exit 1\nfi",
        ),
    );
}

#[test]
fn an_alert_hears_of_a_timeout() {
    let workflow = |gate: &str| {
        with_steps(&format!(
            "      - run: ssh db backup\n      - name: Alert\n        if: ${{{{ {gate} && github.event_name == 'schedule' }}}}\n        \
             run: curl -fsS -m 9 -d text=failed https://hooks.slack.com/services/x\n"
        ))
        .replace("on: push", "on:\n  schedule:\n    - cron: 0 3 * * *")
    };
    assert_file_becomes(&workflow("failure()"), &workflow("(failure() || cancelled())"));
}

#[test]
fn a_loop_that_would_misread_the_failure_never_end_or_write_twice_is_left_alone() {
    let misreads = "n=0\nwhile true; do\n  left=$(kubectl get pods -o name)\n  [ -z \"$left\" ] && break\n  \
                    [ \"$n\" -lt 3 ] || exit 1\n  n=$((n + 1))\n  sleep 5\ndone";
    assert_left_alone(Repo::with_script(misreads), "take the failure for an answer");
    let endless = "while true; do\n  state=$(gh run view 7 --json status -q .status)\n  \
                   [ \"$state\" = completed ] && break\n  sleep 60\ndone";
    assert_left_alone(Repo::with_script(endless), "until a limit ends it");
    let creates = "for attempt in 1 2 3; do\n  gh issue create -t a -b b\n  \
                   if [ $? -eq 0 ]; then exit 0; fi\n  sleep 1\ndone\nexit 1";
    assert_left_alone(Repo::with_script(creates), "would uncover retry-repeats-write");
}

#[test]
fn a_handler_that_only_complains_does_not_turn_the_step_green() {
    let script = "out=$(make test)\nif [ $? -ne 0 ]; then\n  echo \"the tests failed: $out\"\nfi";
    let config = "format: 1\nrules:\n  handler-never-runs: warning\n";
    let repo = Repo::with_script(script).file(".github/stepdrill.yml", config);
    assert_left_alone(repo, "would succeed although");
}

#[test]
fn pipefail_is_only_suggested() {
    assert_left_alone(Repo::with_script("cargo test | tee test.log"), "suggestion ");
}

#[test]
fn an_ignored_finding_is_not_repaired() {
    let script = "n=0\n((n++)) # stepdrill: ignore[harmless-status-fails-step] on purpose";
    assert_left_alone(Repo::with_script(script), "1 ignored");
}

#[test]
fn a_byte_order_mark_and_line_endings_are_kept() {
    let saved = |script: &str| {
        let script = format!("# café\n{script}\necho \"rc=$rc\" >> \"$GITHUB_OUTPUT\"");
        format!("\u{feff}{}", text_of(&Repo::with_script(&script)).replace('\n', "\r\n"))
    };
    assert_file_becomes(&saved("make lint\nrc=$?"), &saved("rc=0\nmake lint || rc=$?"));
}

#[test]
fn quoted_folded_and_aliased_scripts_are_patched_where_they_are_written() {
    for steps in [
        "      - run: n=0; COUNT; echo $n\n",
        "      - run: 'echo ''go''; n=0; COUNT; echo $n'\n",
        "      - run: \"echo \\\"go\\\"\\nn=0\\nCOUNT\\necho $n\"\n",
        "      - run: >\n          n=0;\n          COUNT;\n          echo $n\n",
        "      - run: &count |\n          n=0\n          COUNT\n          echo $n\n      - run: *count\n",
    ] {
        let [before, after] =
            ["((n++))", "n=$((n + 1))"].map(|it| with_steps(&steps.replace("COUNT", it)));
        assert_file_becomes(&before, &after);
    }
    let folded = "      - run: >\n          for i in 1 2 3; do git push && break; sleep 1; done\n";
    assert_left_alone(Repo::with_workflow(&with_steps(folded)), "write it as a `|` block");
}

#[test]
fn a_repositorys_script_is_repaired_and_keeps_its_mode() {
    let script = format!("#!/bin/bash\nset -e\n{COUNTING}\n");
    let repo = Repo::with_script("./ci/count.sh").executable("ci/count.sh", &script);
    let (printed, status) = check(&repo, "--fix");
    let path = repo.path().join("ci/count.sh");
    let wanted = script.replace("((n++))", "n=$((n + 1))");
    assert_eq!((fs::read_to_string(&path).unwrap(), status), (wanted, Some(0)), "{printed}");
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn a_link_stays_a_link_and_none_is_followed_out_of_the_repository() {
    let linked = |target: &std::path::Path, repo: &Repo| {
        fs::rename(repo.workflow(), target).unwrap();
        symlink(target, repo.workflow()).unwrap();
        check(repo, "--fix");
        assert!(repo.workflow().is_symlink());
        fs::read_to_string(target).unwrap().contains("n=$((n + 1))")
    };
    let (inside, outside) = (Repo::with_script(COUNTING), Repo::with_script(COUNTING));
    assert!(linked(&inside.path().join("real.yml"), &inside));
    assert!(!linked(&inside.path().join("foreign.yml"), &outside));
}

#[test]
fn a_preview_writes_nothing_and_fails_while_there_is_something_to_fix() {
    let repo = Repo::with_script(&format!("{COUNTING}\n::stop-commands::x || true # \u{202e}"));
    let before = text_of(&repo);
    let (printed, status) = check(&repo, "--diff");
    assert!(printed.starts_with(&format!("--- a/{WORKFLOW}\n+++ b/{WORKFLOW}\n@@ ")), "{printed}");
    assert!(printed.contains("\n-          ((n++))\n+          n=$((n + 1))\n"), "{printed}");
    assert!(!printed.contains(" ::stop") && !printed.contains('\u{202e}'), "{printed}");
    assert_eq!((text_of(&repo), status), (before, Some(1)));
    assert_eq!(check(&repo, "--fix").1, Some(0));
    assert_eq!(check(&repo, "--diff"), ("Would fix 0 findings in 0 files\n".into(), Some(0)));
}
