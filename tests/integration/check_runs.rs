//! Which steps `check` runs, and how it shows copies.

use std::fs;

use stepdrill::{StepStatus, run_check};

use crate::check::{ENDS_GREEN, column, stdout};
use crate::check_levels::job;
use crate::common::Repo;

/// One of the steps without suspects is always run, so another comes first.
fn after_a_plain_step(script: &str) -> Repo {
    let lines = script.replace('\n', "\n          ");
    job(&format!("      - run: make\n      - run: |\n          {lines}\n"))
}

fn is_inferred(repo: &Repo) -> bool {
    run_check(repo.path()).unwrap().steps[1].inferred
}

#[test]
fn a_step_in_which_no_rule_has_a_suspect_is_not_run() {
    for script in [
        "make lint\nmake test",
        "if [ -f go.mod ]; then go test ./...; else npm test; fi",
        "for os in linux darwin; do GOOS=$os go build; done",
        "sha=$(gh api repos/a/b/commits/main -q .sha)\nif [ -z \"$sha\" ]; then exit 1; fi",
        "set -o pipefail\nmake test | tee log",
        "./absent.sh",
    ] {
        assert!(is_inferred(&after_a_plain_step(script)), "{script}");
    }
}

#[test]
fn a_step_with_a_suspect_or_a_call_that_its_text_hides_is_run() {
    for script in [
        "set -o pipefail\ndocker logs shop | head -1",
        "curl -d x https://api.test/orders",
        "how=-XPOST\ncurl $how https://api.test/orders",
        "$TOOL build",
        "${{ 'make && make' }}",
        "eval \"$COMMAND\"",
        "export PATH=bin:$PATH\nbuild",
        "./present.sh",
        "bash present.sh",
        "source present.sh",
        "cd ci\n./absent.sh",
        "echo make | bash",
        "find . -exec make {} ';'",
    ] {
        let repo = after_a_plain_step(script).executable("present.sh", "#!/bin/bash\nmake\n");
        assert!(!is_inferred(&repo), "{script}");
    }
}

#[test]
fn nothing_is_inferred_about_a_shell_that_cannot_be_drilled() {
    let repo = job("      - run: make\n      - run: make\n        shell: pwsh\n");
    let step = &run_check(repo.path()).unwrap().steps[1];
    assert_eq!((step.status, step.inferred), (StepStatus::Unsupported, false));
}

#[test]
fn the_summary_says_how_many_steps_needed_no_run() {
    let printed = stdout(&after_a_plain_step("make docs"), &["check"]);
    assert!(
        printed.contains("Drilled 2 of 2 steps in 1 file, of which 1 needed no run"),
        "{printed}"
    );
}

#[test]
fn copies_of_a_fault_are_shown_once_and_listed_each() {
    let copy = crate::check::workflow(ENDS_GREEN);
    let repo =
        Repo::empty().file(".github/workflows/a.yml", &copy).file(".github/workflows/b.yml", &copy);
    let printed = stdout(&repo, &["check"]);
    assert_eq!(printed.matches("error[retry-ends-green]").count(), 1, "{printed}");
    assert!(printed.contains("also at: .github/workflows/b.yml:7"), "{printed}");
    assert!(printed.contains("2 errors"), "{printed}");
    assert_eq!(column(&repo.json(&["check"]), "findings", "line"), [7, 7]);
}

#[test]
fn no_shortcut_loses_a_finding() {
    let give_up = "n=$((n+1))\n  if [ $n -ge 3 ]; then";
    for (rule, script) in [
        ("retry-ends-green", format!("n=0\nwhile ! git push; do\n  rc=$?\n  {give_up} exit $rc; fi\n  sleep 2\ndone")),
        ("retry-ends-green", format!("n=0\nuntil git push; do\n  {give_up} exit 1; fi\n  sleep 2\ndone | tee log")),
        ("retry-ends-green", format!("n=0\npush() {{ until git push; do\n  {give_up} return 1; fi\n  sleep 2\ndone; }}\npush | tee log")),
        ("pipe-hides-failure", "npm test | while read -r line; do echo \"$line\"; done".into()),
        ("shell-without-errexit", "bash -uo pipefail release.sh".into()),
        ("http-error-ignored", "base=https://dl.test/v1\ncurl -sSLO \"$base/tool.tgz\"".into()),
        ("http-error-ignored", "api() { curl -X \"$1\" https://api.test/x; }\napi POST".into()),
        ("output-spans-lines", "how=--name-only\nf=$(git diff $how)\necho \"f=$f\" >> \"$GITHUB_OUTPUT\"".into()),
        ("error-passes-gate", "(set -o pipefail; make)\nn=$(gh api x | wc -l)\nif [ $n -gt 0 ]; then exit 1; fi".into()),
        ("retry-outlasts-timeout", "w() { for i in 1 2 3 4; do curl -fsS $1 && return; sleep 50; done; }\nw localhost:1\nw localhost:2".into()),
    ] {
        let repo = after_a_plain_step(&script).file("release.sh", "npm test\nnpm publish\necho done\n");
        let limited = fs::read_to_string(repo.workflow()).unwrap() + "    timeout-minutes: 5\nenv: {GH_TOKEN: x}\n";
        fs::write(repo.workflow(), limited).unwrap();
        let report = run_check(repo.path()).unwrap();
        assert!(report.findings.iter().any(|it| it.rule == rule), "{script}\n{report}");
    }
}

/// Two local actions with the same step, which starts `ci.sh`. Gives each step's status and whether it was inferred.
fn in_two_actions(step: &str, script: &str) -> (Vec<(StepStatus, bool)>, Vec<String>) {
    let action =
        format!("runs:\n  using: composite\n  steps:\n    - run: {step}\n      shell: bash\n");
    let repo = Repo::with_script("make")
        .file(".github/actions/a/action.yml", &action)
        .file(".github/actions/b/action.yml", &action)
        .executable("ci.sh", &format!("#!/bin/bash -e\n{script}\n"));
    let report = run_check(repo.path()).unwrap();
    let steps = report.steps.iter().filter(|it| it.job.is_none());
    let files = report.findings.iter().map(|it| it.file.clone());
    (steps.map(|it| (it.status, it.inferred)).collect(), files.collect())
}

#[test]
fn a_copy_of_a_step_is_drilled_only_if_it_could_add_something() {
    use StepStatus::{Drilled, Partial};
    let never = "if ((RANDOM < 0)); then helm list; fi";
    let in_script = in_two_actions("./ci.sh", ENDS_GREEN);
    assert_eq!(in_script, (vec![(Drilled, false), (Drilled, true)], vec!["ci.sh".into()]));
    assert_eq!(in_two_actions("./ci.sh", never).0, [(Partial, false), (Partial, true)]);
    // Each of these names a line of its own step.
    assert_eq!(in_two_actions(&format!("./ci.sh; {never}"), "make").0, [(Partial, false); 2]);
    assert_eq!(in_two_actions("./ci.sh; ((n++)); echo $n", "make").1.len(), 2);
}

#[test]
fn steps_that_only_look_alike_are_each_drilled() {
    let faulty = format!("#!/bin/bash -e\n{ENDS_GREEN}\n");
    for step in ["./run.sh\n      working-directory: ${{ github.action_path }}", "bash ci.sh"] {
        let action =
            format!("runs:\n  using: composite\n  steps:\n    - run: {step}\n      shell: bash\n");
        let repo = Repo::with_script("make")
            .file("ci.sh", "\"$GITHUB_ACTION_PATH/run.sh\"\n")
            .file(".github/actions/a/action.yml", &action)
            .file(".github/actions/b/action.yml", &action)
            .executable(".github/actions/a/run.sh", "#!/bin/bash -e\nmake\n")
            .executable(".github/actions/b/run.sh", &faulty);
        assert_eq!(
            column(&repo.json(&["check"]), "findings", "file"),
            [".github/actions/b/run.sh"],
            "{step}"
        );
    }
}

#[test]
fn an_ignore_on_one_step_does_not_silence_its_copy() {
    let (plain, last) = ("      - run: ./ci.sh\n", "      - run: make\n");
    let ignored = format!("      # stepdrill: ignore[retry-ends-green] a preview\n{plain}");
    for steps in [[&ignored, plain, last], [plain, &ignored, last]] {
        let repo =
            job(&steps.concat()).executable("ci.sh", &format!("#!/bin/bash -e\n{ENDS_GREEN}\n"));
        assert_eq!(column(&repo.json(&["check"]), "findings", "rule"), ["retry-ends-green"]);
    }
}

#[test]
fn the_limit_that_a_long_step_is_offered_lets_it_end() {
    let repo = Repo::with_script("for n in {1..150}; do make part$n; done");
    let step = |args: &[&str]| repo.json(&[&["check"], args].concat())["steps"][0].clone();
    assert!(step(&[])["reason"].as_str().unwrap().contains("--max-calls 10000 "));
    assert_eq!(step(&["--max-calls", "10000"])["status"], "drilled");
}

const TASKS: &str = r#"#!/bin/bash -e
source "$(dirname "$0")/../ci/lib.sh"
build() { say building; make; }
ship() { if [ "$(id -u)" = 0 ] && ((RANDOM < 0)); then helm list; fi; }
main() {
  task=${1:-}
  case $task in
    build) build ;;
    ship) ship ;;
  esac
}
main "$@"
"#;

fn with_tasks(step: &str, library: &str) -> stepdrill::CheckReport {
    let repo = after_a_plain_step(step).executable("ci/tasks.sh", TASKS).file("ci/lib.sh", library);
    run_check(repo.path()).unwrap()
}

#[test]
fn only_the_subcommand_that_a_step_gives_its_script_has_to_be_reached() {
    let status = |step| with_tasks(step, "say() { echo \"$1\"; }\n").steps[1].status;
    assert_eq!(status("ci/tasks.sh build"), StepStatus::Drilled);
    assert_eq!(status("ci/tasks.sh ship"), StepStatus::Partial);
    assert_eq!(status("task=build; ci/tasks.sh $task"), StepStatus::Partial);
}

#[test]
fn a_sourced_file_is_checked_under_its_plain_name_though_it_makes_no_call() {
    let report = with_tasks("ci/tasks.sh build", "say() {\n  ((said++))\n  echo \"$1\"\n}\n");
    let found: Vec<_> = report.findings.iter().map(|it| (it.rule, &*it.file, it.line)).collect();
    assert_eq!(found, [("harmless-status-fails-step", "ci/lib.sh", 2)], "{report}");
}

#[test]
fn a_step_whose_runs_do_too_much_is_inconclusive_until_the_limit_is_raised() {
    let script = "for n in {1..101}; do\n  for file in {1..1000}; do [ -e $file ] || :; done\n  [ $n != 50 ] || make\ndone\nmake test | tee log";
    let repo = Repo::with_script(script);
    let checked = |args: &[&str]| repo.json(&[&["check", "--max-real-time", "60s"], args].concat());
    assert_eq!(checked(&[])["steps"][0]["status"], "inconclusive");
    assert_eq!(
        column(&checked(&["--max-calls", "9000"]), "findings", "rule"),
        ["pipe-hides-failure"]
    );
}

#[test]
fn a_counter_is_found_however_the_step_leads_to_it() {
    for (step, text) in [
        ("./ci.sh go a", "go() { case $1 in a) COUNT;; esac; }\ntask=$1; shift\n$task \"$@\""),
        ("./ci.sh go", "each() { case $1 in a) COUNT;; esac; }\ntry() { \"$@\"; }\ntry each a"),
        ("./ci.sh go", "case $1 in go) echo ;& a) COUNT;; esac"),
        ("./ci.sh --go", "case ${1#--} in go) COUNT;; esac"),
        ("a=g; ./ci.sh ${a}o", "go() { COUNT; }\n\"$@\""),
        ("cd app; ../ci.sh", ". ./lib.sh"),
    ] {
        let text = format!("#!/bin/bash -e\n{}\n", text.replace("COUNT", "\n((n++))\necho $n"));
        let repo = after_a_plain_step(step).executable("ci.sh", &text);
        let report = run_check(repo.file("app/lib.sh", "((n++))\necho $n\n").path()).unwrap();
        let rules: Vec<_> = report.findings.iter().map(|it| it.rule).collect();
        assert_eq!(rules, ["harmless-status-fails-step"], "{step}\n{text}\n{report}");
    }
}
