//! Shapes of a step's fault beyond each rule's example. Each is reported, and one edit makes it quiet.

use stepdrill::{Level, run_check};

use crate::common::Repo;

/// `text` raises the rule, and with `mend` applied it does not.
#[track_caller]
pub fn assert_mended(rule: &str, text: &str, (before, after): (&str, &str)) {
    assert!(text.contains(before), "{before}");
    for (text, is_broken) in [(text, true), (&text.replace(before, after), false)] {
        let report = run_check(Repo::with_workflow(text).path()).unwrap();
        let is_raised = report.findings.iter().any(|it| it.rule == rule && it.level > Level::Note);
        assert_eq!(is_raised, is_broken, "{rule} in\n{text}\n{report}");
    }
}

pub fn steps(steps: &str) -> String {
    format!(
        "on: push\nenv: {{GH_TOKEN: '${{{{ github.token }}}}'}}\njobs:\n  a:\n    runs-on: ubuntu-latest
    timeout-minutes: 10\n    steps:\n      - uses: actions/checkout@v4\n{steps}\n"
    )
}

pub fn script(script: &str) -> String {
    steps(&format!("      - run: |\n          {}", script.replace('\n', "\n          ")))
}

#[test]
fn retries() {
    for (rule, text, mend) in [
        (
            "retry-fails-on-last-success",
            "rc=0\nfor try in 1 2 3; do\n  make e2e && break || rc=$?\n  sleep 5\ndone\n(exit $rc)",
            ("&& break", "&& rc=0 && break"),
        ),
        (
            "retry-unbounded",
            "pull() {\n  docker pull shop && return\n  [ $1 -gt 1 ] || return 1\n  sleep 9\n  pull $1\n}\npull 3",
            ("pull $1", "pull $(($1 - 1))"),
        ),
        (
            "retry-misses-failure",
            "for try in 1 2; do\n  curl -fsS https://get.test/i.sh | sh && exit\n  sleep 5\ndone\nexit 1",
            ("for try", "set -o pipefail\n          for try"),
        ),
        (
            "retry-repeats-write",
            "for try in 1 2; do\n  gh workflow run e2e.yml && exit\n  sleep 5\ndone\nexit 1",
            ("workflow run", "workflow enable"),
        ),
        (
            "retry-outlasts-timeout",
            "get() {\n  for try in 1 2; do curl -fsS -m 240 $1 && return; sleep 5; done\n  return 1\n}\nget https://a.test\nget https://b.test",
            ("-m 240", "-m 60"),
        ),
    ] {
        assert_mended(rule, &script(text), mend);
    }
}

#[test]
fn retries_within_retries_and_deadlines() {
    for (rule, text, mend) in [
        (
            "retry-repeats-write",
            "curl -fsS --retry 4 --retry-all-errors -d size=2 https://shop.test/orders",
            (" --retry-all-errors", ""),
        ),
        (
            "retry-defeated-by-hang",
            "end=$((SECONDS + 90))\nfor try in 1 2 3; do\n  [ $SECONDS -lt $end ] || break\n  timeout 90 apt-get update && exit\ndone\nexit 1",
            ("timeout 90", "timeout 25"),
        ),
        (
            "retry-outlasts-timeout",
            "ask() {\n  for pause in 10 5 1; do curl -fs localhost/state && return; sleep $pause; done\n  return 1\n}\nfor i in {1..30}; do\n  if ask; then exit; fi\n  sleep 10\ndone\nexit 1",
            ("{1..30}", "{1..20}"),
        ),
        (
            "retry-fails-on-last-success",
            "push() {\n  local rc=0\n  git push || rc=$?\n  if [ $rc != 0 ] && [ $1 -gt 1 ]; then push $(($1 - 1)); fi\n  return $rc\n}\npush 3",
            ("1)); fi", "1)); rc=$?; fi"),
        ),
    ] {
        assert_mended(rule, &script(text), mend);
    }
}

#[test]
fn gates_that_read_a_flag() {
    for (rule, text, mend) in [
        (
            "missing-tool-passes-guard",
            "found=0\nif rg -q FIXME src; then found=1; fi\nexit $found",
            ("rg -q", "grep -rq"),
        ),
        (
            "error-passes-gate",
            "ok=yes\nif curl -fsS https://scan.test/report | grep -q critical; then ok=no; fi\nif [ $ok = no ]; then exit 1; fi",
            (
                "if curl -fsS https://scan.test/report |",
                "r=$(curl -fsS https://scan.test/report); if echo $r |",
            ),
        ),
    ] {
        assert_mended(rule, &script(text), mend);
    }
}

#[test]
fn a_lost_answer_that_turns_off_later_work() {
    let look = "      - id: look
        run: |
          files=$(gh pr diff 7 --name-only || true)
          if [ -n \"$files\" ]; then echo any=yes >> $GITHUB_OUTPUT; fi\n";
    let step = "      - if: github.actor == 'me' && steps.look.outputs.any == 'yes'\n        run: npm test\n";
    let job = "    outputs: {go: '${{ steps.look.outputs.any }}'}
  b:\n    needs: a\n    if: needs.a.outputs.go\n    runs-on: ubuntu-latest\n    steps: [run: npm test]";
    let instead = "run: npm test\n      - {if: '!steps.look.outputs.any', run: make all}";
    for (later, mend) in [
        (step, (" || true", "")),
        (job, (" || true", "")),
        (step, ("npm test", "echo changed")),
        (step, ("run: npm test", instead)),
        (step, ("== 'yes'", "!= 'no'")),
    ] {
        assert_mended("error-skips-work", &steps(&format!("{look}{later}")), mend);
    }
}

#[test]
fn a_lost_answer_proves_nothing_beside_an_invented_one() {
    for test in [
        "ours=$(make version | tail -1); theirs=$(curl -fs https://a.test | tail -1); if [ \"$ours\" = \"$theirs\" ]",
        "if [[ $(git ls-remote --tags) == *v2 ]]; then echo new=no; elif git ls-remote --exit-code origin up",
    ] {
        let text = steps(&format!(
            "      - id: look
        run: |
          {test}; then echo new=no; else echo new=yes; fi >> $GITHUB_OUTPUT
      - {{if: steps.look.outputs.new == 'yes', run: make test}}"
        ));
        let report = run_check(Repo::with_workflow(&text).path()).unwrap();
        assert!(report.findings.iter().all(|it| it.rule != "error-skips-work"), "{report}");
    }
}

#[test]
fn a_diff_between_commits_that_a_shallow_clone_lacks() {
    let text = steps(
        "      - id: diff
        run: echo \"n=$(git diff --name-only ${{ github.event.before }} HEAD | wc -l)\" >> $GITHUB_OUTPUT
      - {if: steps.diff.outputs.n > 0, run: cargo test}",
    );
    let deep = ("checkout@v4", "checkout@v4\n        with: {fetch-depth: 0}");
    assert_mended("error-skips-work", &text, deep);
}

#[test]
fn a_lookup_that_was_told_to_fail_and_empties_a_path() {
    let text = steps(
        "      - run: echo \"SITE=$(yq -e .name site.yml)\" >> $GITHUB_ENV
      - run: gsutil cp index.html gs://pages/$SITE/index.html",
    );
    assert_mended("substitution-hides-failure", &text, ("yq -e", "yq"));
    assert_mended("substitution-hides-failure", &text, ("gs://pages/$SITE/index.html", "$SITE"));
}

#[test]
fn retry_actions() {
    let action = |command: &str| {
        steps(&format!(
            "      - uses: nick-fields/retry@v3
        with: {{timeout_minutes: 15, max_attempts: 2, command: \"{command}\"}}"
        ))
    };
    let mend = ("timeout_minutes: 15", "timeout_minutes: 4");
    assert_mended("retry-outlasts-timeout", &action("make e2e"), mend);
    let second_is_cut = action("make e2e").replace("15, max_attempts: 2", "5, max_attempts: 3");
    assert_mended("retry-outlasts-timeout", &second_is_cut, ("minutes: 5", "minutes: 3"));
    assert_mended("retry-outlasts-timeout", &second_is_cut, ("minutes: 5", "minutes: 9"));
    let lists = action("docker push shop; docker image ls");
    assert_mended("retry-misses-failure", &lists, ("docker push", "set -e; docker push"));
}

#[test]
fn lost_failures() {
    for (rule, text, mend) in [
        (
            "substitution-hides-failure",
            "key() {\n  id=$(curl -fsS https://ci.test/latest)\n  echo \"s3://b/$id\"\n}\nfrom=$(key)\naws s3 cp app.zip \"$from\"",
            ("key() {", "shopt -s inherit_errexit; key() {"),
        ),
        ("http-error-ignored", "curl -s https://pages.test/hooks/7", ("-s", "-fs")),
        ("http-error-ignored", "curl --retry 9 http://localhost/up", ("--retry", "-f --retry")),
        (
            "closed-pipe-fails",
            "set -o pipefail\nif git diff --name-only HEAD~ | grep -q docs; then echo on=1 >> $GITHUB_OUTPUT; fi",
            ("grep -q docs", "grep docs"),
        ),
        ("pipe-hides-failure", "make test | tee log &\nwait $!", ("make", "set -o pipefail; make")),
        (
            "shell-without-errexit",
            "bash -c 'for f in a b; do pytest $f; done'",
            ("bash -c", "bash -ec"),
        ),
        (
            "error-passes-gate",
            "gone=$(git diff --name-only origin/main...HEAD 2>/dev/null || true)\nwhile read -r f; do all=$all$f; done <<< \"$gone\"\nif [ -n \"$all\" ]; then exit 1; fi",
            (" || true", ""),
        ),
        (
            "pipe-hides-failure",
            "out=$(terraform apply -auto-approve | tail -1)\necho \"$out\"",
            ("out=", "set -o pipefail; out="),
        ),
        (
            "pipe-hides-failure",
            "check() { make lint; make test; }\ncheck | tee log",
            ("check() {", "set -o pipefail; check() {"),
        ),
        (
            "remote-script-without-errexit",
            "docker run shop sh -c 'npm test; chmod -R a+r out'",
            ("sh -c", "sh -ec"),
        ),
        (
            "status-read-too-late",
            "make test || true\nrc=$?\nexit $rc",
            ("true\n          rc=$?", "rc=$?"),
        ),
        (
            "status-read-too-late",
            "try() {\n  if \"$@\"; then return; fi\n  return $?\n}\ntry make test",
            ("return $?", "return 1"),
        ),
        (
            "output-spans-lines",
            "echo \"top=$(head -2 .github/workflows/test.yml)\" >> \"$GITHUB_OUTPUT\"",
            ("head -2", "head -1"),
        ),
        (
            "output-spans-lines",
            "git diff --name-only HEAD~1 -- docs > changed\necho \"docs=$(cat changed)\" >> \"$GITHUB_OUTPUT\"",
            ("cat changed", "xargs < changed"),
        ),
    ] {
        assert_mended(rule, &script(text), mend);
    }
}

#[test]
fn handlers_and_harmless_statuses() {
    let (handler, harmless) = ("handler-never-runs", "harmless-status-fails-step");
    for (rule, text, mend) in [
        (
            handler,
            "code=$(curl -sw '%{http_code}' https://a.test)\nif [ $code != 200 ]; then curl -fsw '%{http_code}' https://b.test; fi",
            ("a.test)", "a.test) || code=000"),
        ),
        (
            harmless,
            "a=$(make a); b=$(make b)\n[ \"$a\" = new ] && echo a\n[ \"$b\" = new ] && echo b",
            ("echo b", "echo b || true"),
        ),
        (
            harmless,
            "set -o pipefail\ndocker ps -q | grep old | xargs -r docker stop",
            ("grep old", "{ grep old || true; }"),
        ),
        (
            handler,
            "code=$(curl -fs -o /dev/null -w '%{http_code}' https://a.test)\nif [ $code != 200 ]; then echo stale; fi",
            ("-fs", "-s"),
        ),
        (
            handler,
            "make e2e &\nwait $!\nrc=$?\nif [ $rc -ne 0 ]; then docker logs shop; fi\nexit $rc",
            ("wait $!\n          rc=$?", "rc=0; wait $! || rc=$?"),
        ),
        (
            harmless,
            "read -r -d '' text <<END\nhello\nEND\necho \"$text\"",
            ("<<END", "<<END || true"),
        ),
        (
            harmless,
            "n=1\ntext=\"$n file$([ $n -gt 1 ] && echo s)\"\necho $text",
            ("echo s", "echo s || true"),
        ),
        (
            harmless,
            "set -o pipefail\nn=$(grep TODO notes | wc -l)\necho n=$n >> $GITHUB_OUTPUT",
            ("set -o pipefail", "true"),
        ),
        (
            harmless,
            "make docs\ngit add docs\ngit commit -m Docs\ngit push",
            ("git commit", "git diff --cached --quiet || git commit"),
        ),
        (
            "closed-pipe-fails",
            "set -o pipefail\ntop=$(tar -tf shop.tar | sed 1q)\necho $top",
            ("sed 1q", "sed -n 1p"),
        ),
        (
            "closed-pipe-fails",
            "set -o pipefail\nnm libshop.so | grep -q shop_open",
            ("grep -q", "grep"),
        ),
    ] {
        assert_mended(rule, &script(text), mend);
    }
}

#[test]
fn output_blocks_that_the_runner_cannot_close() {
    let quoted = script("{\n  echo \"list<<'END'\"\n  echo a\n  echo END\n} >> $GITHUB_OUTPUT");
    assert_mended("output-left-open", &quoted, ("'END'", "END"));
    let named = script(
        "NOTES=$RUNNER_TEMP/notes\nscribe -o $NOTES\n{ echo 'text<<END'; cat \"$NOTES\"; echo END; } >> $GITHUB_OUTPUT",
    );
    let bare = named.replace("scribe -o $NOTES", "printf '%s' a > $NOTES");
    assert_mended("output-lacks-newline", &bare, ("printf '%s'", "echo"));
    assert_mended("output-lacks-newline", &named, ("echo END", "printf '\\nEND\\n'"));
}

#[test]
fn a_wait_for_other_runs_that_passes_a_cancelled_one() {
    let wait = "sleep 30\nred=$(gh api repos/a/b/actions/runs -q '.workflow_runs | map(select(.conclusion == \"failure\")) | length')\nif [ $red -gt 0 ]; then exit 1; fi";
    assert_mended("poll-is-blind", &script(wait), ("== \"failure\"", "!= \"success\""));
}

#[test]
fn a_subshell_that_exits_is_named_as_what_ended_the_step() {
    let (_, printed) =
        Repo::with_script("echo a\n(exit 3)\necho b").printed(&["run", crate::common::WORKFLOW]);
    assert!(printed.contains("-e ended the step at line 8: exit 3"), "{printed}");
}

#[test]
fn a_retry_in_a_sourced_file_is_found_there() {
    let helper = "retry() {\n  for try in 1 2 3; do\n    \"$@\"\n    [ $? -eq 0 ] && return\n    sleep 1\n  done\n  return 1\n}\n";
    let repo =
        Repo::with_workflow(&script("source ci/lib.sh\nretry npm ci")).file("ci/lib.sh", helper);
    let report = run_check(repo.path()).unwrap();
    let found: Vec<_> = report.findings.iter().map(|it| (it.rule, &*it.file, it.line)).collect();
    assert_eq!(found, [("retry-dies-early", "ci/lib.sh", 3)], "{report}");
}

#[test]
fn a_script_of_the_repository_is_blamed_where_its_status_is_lost() {
    for name in ["./Linux-check.sh", "./${{ runner.os }}-check.sh"] {
        let repo = Repo::with_workflow(&script(&format!("{name} | tee log")));
        let repo = repo.executable("Linux-check.sh", "#!/bin/bash -e\nmake test\n");
        let report = run_check(repo.path()).unwrap();
        let message = "`Linux-check.sh` fails, and the pipe into `tee` hides it";
        assert_eq!(report.findings[0].message, message);
    }
}

#[test]
fn sound_scripts_that_look_like_these_shapes_are_left_alone() {
    for text in [
        "bad=0\nfor try in 1 2; do\n  if ! make; then bad=1; sleep 1; continue; fi\n  break\ndone\nif [ $bad = 1 ]; then echo flaky; exit 1; fi",
        "docker run shop bash -o pipefail -ec 'npm test; echo done'",
        "aws cloudformation deploy --stack-name new\naws cloudformation delete-stack --stack-name old",
        "find . -name '*.yml' ! -exec yamllint {} \\; -print > bad",
        "set -o pipefail\nif git diff --name-only HEAD~ -- docs | grep -q .; then echo on=1 >> $GITHUB_OUTPUT; fi",
        "bash -c 'unzip e2etest.zip; ./e2etest'",
        "bash -c 'kubectl apply -f job.yml; kubectl wait job/load'",
        "sweep() { for it in a b c; do aws s3 ls $it >/dev/null && return 1; done; return 0; }\nfor try in 1 2 3; do\n  if sweep; then break; fi\n  sleep 9\ndone\necho swept",
        "curl -m 10 --retry 5 https://beat.test/7",
        "up() { kubectl logs a; }\nup\nfor try in 1 2 3; do\n  if up; then exit 0; fi\n  sleep 5\ndone\nexit 1",
        "all=$(git diff --name-only origin/main..HEAD)\nif git diff --name-only origin/main..HEAD db | grep .; then exit 1; fi",
        "for try in 1 2 3; do\n  apt-get install --dry-run jq && exit\n  sleep 5\ndone\nexit 1",
        "git init\ngit add -A\ngit commit -m Pages",
        "code=$(curl -fs -o /dev/null -w '%{http_code}' https://a.test)\nif [ $code = 204 ]; then echo empty; fi",
        "set -o pipefail\ngit show HEAD:VERSION | head -1",
        "set -o pipefail\nn=$(grep processor cpus | wc -l)\nmake -j$n",
    ] {
        let report = run_check(Repo::with_workflow(&script(text)).path()).unwrap();
        assert!(report.findings.iter().all(|it| it.level == Level::Note), "{text}\n{report}");
    }
}
