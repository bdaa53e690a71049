//! One step as the runner starts it: its shell, its variables, its commands and its assumed values.

use serde_json::{Value, json};

use crate::common::{Repo, WORKFLOW, log};

/// A workflow with one job. `keys` are the job's own, and `steps` starts on line 6 if there are none.
pub fn job(keys: &str, steps: &str) -> Repo {
    let indented = |text: &str, by: usize| -> String {
        text.lines().map(|line| format!("{:by$}{line}\n", "")).collect()
    };
    let (keys, steps) = (indented(keys, 4), indented(steps, 6));
    Repo::with_workflow(&format!(
        "on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n{keys}    steps:\n{steps}"
    ))
}

pub fn steps(trace: &Value) -> &[Value] {
    trace["jobs"][0]["steps"].as_array().unwrap()
}

/// One field of each step or job, as text with spaces between.
pub fn column(rows: &[Value], field: &str) -> String {
    let text =
        |row: &Value| row[field].as_str().map_or_else(|| row[field].to_string(), String::from);
    rows.iter().map(text).collect::<Vec<_>>().join(" ")
}

/// What all of the first job's steps printed.
pub fn printed(trace: &Value) -> Vec<&str> {
    steps(trace).iter().flat_map(log).collect()
}

pub fn mentions(list: &Value, text: &str) -> bool {
    list.as_array().unwrap().iter().any(|item| item.as_str().unwrap().contains(text))
}

#[test]
fn each_shell_form_gets_its_own_flags() {
    let script = "false | true; echo piped; false; echo went on";
    for (shell, expected) in [
        ("''", &["piped"][..]),
        ("bash", &[]),
        ("sh", &["piped"]),
        ("bash {0}", &["piped", "went on"]),
        ("bash -l {0}", &["piped", "went on"]),
        ("/bin/bash -eo pipefail {0}", &[]),
    ] {
        let step = job("", &format!("- run: {script}\n  shell: {shell}")).step(&[]);
        assert_eq!(log(&step), expected, "{shell}");
    }
}

#[test]
fn a_container_job_runs_sh() {
    let script = "- run: echo \"${BASH_VERSION:+bash}.\"";
    assert_eq!(log(&job("container: alpine", script).step(&[])), ["."]);
    assert_eq!(log(&job("container: ''", script).step(&[])), ["bash."]);
}

#[test]
fn a_custom_shell_without_a_place_for_the_script_fails_the_step() {
    let step = job("", "- {run: echo hi, shell: bash -x}").step(&[]);
    assert_eq!(step["outcome"], "failure");
    assert!(mentions(&step["messages"], "Invalid shell option."));
}

#[test]
fn a_shell_that_cannot_be_drilled_is_never_a_pass() {
    let repo = job("", "- {run: Write-Host hi, shell: pwsh}\n- run: echo next");
    let alone = repo.command().args(["run", WORKFLOW, "--step", "1"]).assert().code(2);
    alone.stderr(predicates::str::contains("unsupported"));
    let whole = repo.run(&[]);
    assert_eq!(whole["conclusion"], "inconclusive");
    assert_eq!(column(steps(&whole), "outcome"), "inconclusive success");
    assert_eq!(repo.run(&["--replace-step", "1=success"])["conclusion"], "success");
}

#[test]
fn shell_and_directory_resolve_separately_and_never_nest() {
    let repo = Repo::with_workflow(
        "on: push
defaults: {run: {shell: bash, working-directory: top}}
jobs:
  job:
    runs-on: ubuntu-latest
    defaults: {run: {working-directory: a}}
    steps:
      - run: mkdir a b
        working-directory: .
      - run: pwd; shopt -qo pipefail
      - {run: pwd, working-directory: b}
      - {run: pwd, working-directory: absent}",
    );
    let trace = repo.run(&[]);
    assert_eq!(printed(&trace), ["/home/runner/work/app/app/a", "/home/runner/work/app/app/b"]);
    assert_eq!(column(steps(&trace), "outcome"), "success success success failure");
    let alone = repo.run(&["--step", "4"]);
    assert_eq!(alone["conclusion"], "success");
    assert!(mentions(&alone["assumptions"], "working directory absent"));
}

#[test]
fn stdin_is_closed_and_sigpipe_is_ignored() {
    let step = Repo::with_script("cat\nyes 2>/dev/null | head -1\necho ${PIPESTATUS[0]}").step(&[]);
    assert_eq!(log(&step), ["y", "1"]);
}

#[test]
fn variables_follow_the_runners_precedence() {
    let repo = Repo::with_workflow(
        "on: push
env: {A: workflow, B: workflow, C: workflow, D: workflow, GITHUB_JOB: mine}
jobs:
  job:
    runs-on: ubuntu-latest
    env: {B: job, C: job, D: job}
    steps:
      - run: printf 'C=file\\nD=file\\n' >> $GITHUB_ENV
      - env: {D: step, E: '$A${{ env.D }}'}
        run: echo $A $B $C $D $E $GITHUB_JOB ${{ env.GITHUB_JOB }} $OWN-${{ env.OWN }}${{ env.a }}",
    );
    assert_eq!(
        printed(&repo.run(&["--env", "OWN=1"])),
        ["workflow job file step $Afile job mine 1-"]
    );
    let trace = repo.run(&["--env", "B=user"]);
    assert!(printed(&trace)[0].starts_with("workflow user file"));
    assert!(mentions(&trace["assumptions"], "the given B wins"));
}

#[test]
fn default_variables_and_the_event_file_are_there() {
    let step = Repo::with_script(
        "echo $CI $GITHUB_ACTIONS $GITHUB_EVENT_NAME $GITHUB_REF_NAME $GITHUB_REF_TYPE $RUNNER_OS \"[$GITHUB_TOKEN]\"
[ \"$PWD\" = \"${{ github.workspace }}\" ] && [ \"$PWD\" = \"$GITHUB_WORKSPACE\" ] && echo same
grep -c '\"forced\": true' \"$GITHUB_EVENT_PATH\"",
    )
    .step(&["--set", "github.ref=refs/tags/v1", "--set", "github.event.forced=true"]);
    assert_eq!(log(&step), ["true true push v1 tag Linux []", "same", "1"]);
}

#[test]
fn command_files_are_read_even_after_a_failure() {
    let trace = job(
        "",
        r#"- id: a
  run: |
    printf 'one=1\nONE=2\ntext<<E\nx\ny\nE\n' >> $GITHUB_OUTPUT
    echo NODE_OPTIONS=x >> $GITHUB_ENV
    printf '/p1\n/p2\n/p1\n' >> $GITHUB_PATH
    exit 3
- if: always()
  run: echo "${{ steps.a.outputs.one }} ${{ steps.a.outputs.text }}$NODE_OPTIONS${{ steps.a.outputs.never }} ${PATH:0:8}""#,
    )
    .run(&[]);
    assert_eq!(printed(&trace), ["2 x", "y /p1:/p2:"]);
    assert_eq!(steps(&trace)[0]["messages"], json!(["Process completed with exit code 3."]));
}

#[test]
fn a_bad_line_in_a_command_file_fails_the_step_despite_exit_0() {
    let step = Repo::with_script("printf 'a=1\\nb\\n' >> $GITHUB_OUTPUT").step(&[]);
    assert_eq!((&step["outcome"], &step["exit_code"]), (&json!("failure"), &json!(0)));
    assert_eq!(step["outputs"], json!({"a": "1"}));
    assert_eq!(
        step["messages"],
        json!(["Unable to process file command 'output' successfully.", "Invalid format 'b'"])
    );
}

#[test]
fn only_some_log_commands_fail_a_step() {
    for (line, outcome) in [
        ("::error::bad", "success"),
        ("::echo::maybe", "failure"),
        ("::set-output::x", "failure"),
        ("::set-env name=A::1", "failure"),
        ("::add-path::/x", "failure"),
        ("::stop-commands::warning", "failure"),
    ] {
        let step = Repo::with_script(&format!("echo '{line}' >&2")).step(&[]);
        assert_eq!(step["outcome"], outcome, "{line}");
    }
    let step = Repo::with_script(
        "echo '::set-output name=a::1'; echo ::set-env name=B::2; for i in {1..12}; do echo ::error::$i; done",
    )
    .step(&["--env", "ACTIONS_ALLOW_UNSECURE_COMMANDS=true"]);
    assert_eq!((&step["outputs"], &step["env"]), (&json!({"a": "1"}), &json!({"B": "2"})));
    assert_eq!(step["annotations"].as_array().unwrap().len(), 1 + 10);
}

#[test]
fn a_given_secret_appears_nowhere() {
    let repo = job(
        "",
        r#"- name: Use ${{ secrets.KEY }}
  env: {KEY: '${{ secrets.KEY }}'}
  run: |
    echo "$KEY"; printf %s "$KEY" | base64; echo "::error::$KEY"
    echo "$KEY" | curl -d @- -H "Key: $KEY" https://api.test
    echo "out=$KEY" >> $GITHUB_OUTPUT; echo "$KEY=$KEY" >> $GITHUB_ENV; echo "$KEY" >> $GITHUB_OUTPUT
    test -z ${{ secrets.KEY }}"#,
    );
    for format in ["json", "text"] {
        let mut command = repo.command();
        command.args(["run", WORKFLOW, "--set", "secrets.KEY=hunter22", "--format", format]);
        let output = command.args(["--fail", "wget *hunter22*=1"]).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains("Key: ***") && !text.contains("hunter22") && !text.contains("aHVudGVy"),
            "{text}"
        );
    }
}

#[test]
fn add_mask_hides_from_then_on_and_placeholders_are_hidden_only_in_the_log() {
    let step = Repo::with_script("echo abc; echo ::add-mask::abc; echo abc ${{ secrets.HOOK }}; curl -s -o /dev/null ${{ secrets.HOOK }}")
        .step(&[]);
    assert_eq!(log(&step), ["abc", "::add-mask::***", "*** ***"]);
    assert_eq!(step["calls"][0]["argv"][4], "https://hook.example.test");
}

#[test]
fn a_call_keeps_its_line_after_a_value_that_spans_lines() {
    let repo = Repo::with_script(": '${{ vars.TEXT }}'\n: ${{ format('{0}',\n  1) }}\nmake");
    assert_eq!(repo.step(&["--set", "vars.TEXT=a\nb\nc\nd"])["calls"][0]["line"], 10);
}

#[test]
fn only_the_script_between_markers_runs() {
    let repo = Repo::with_script("echo before\n# begin\nmake\n# end\necho after");
    let trace = repo.run(&["--between", "# begin", "# end"]);
    assert!(!printed(&trace).iter().any(|line| ["before", "after"].contains(line)));
    assert_eq!(steps(&trace)[0]["calls"][0]["line"], 9);
}

#[test]
fn a_lone_step_gets_assumed_values_and_lists_them() {
    let repo = Repo::with_workflow(
        r#"on:
  workflow_dispatch:
    inputs:
      level: {default: high}
      note: {}
      retries: {required: true, type: number}
      unread: {default: x}
jobs:
  build:
    runs-on: ubuntu-latest
    outputs: {version: x}
    steps: [run: 'true']
  job:
    needs: build
    runs-on: ubuntu-latest
    strategy: {matrix: {db: [pg, mysql]}}
    steps:
      - id: first
        run: |
          echo "MODE=fast-${{ matrix.db }}" >> "$GITHUB_ENV"
          {
            echo "API_PORT=$(find-port)"
          } >> $GITHUB_ENV
          cat >> $GITHUB_ENV <<EOF
          WHERE=$GITHUB_JOB
          PATH=$(pwd)
          EOF
          echo UNRELATED=1
      - id: last
        run: |
          echo "${{ inputs.level }}|${{ inputs.note }}|${{ inputs.retries }}|${{ matrix.db }}"
          echo "${{ steps.first.outputs.url }}|${{ steps.typo.outputs.url }}|${{ vars.X || 'fallback' }}"
          echo "${{ needs.build.outputs.version }}|${{ needs.build.outputs.undeclared }}"
          echo "$MODE|$API_PORT|$WHERE|$UNRELATED|${{ fromJSON(vars.PR).head.number }}""#,
    );
    let trace = repo.run(&["--step", "last"]);
    assert_eq!(
        printed(&trace),
        ["high||3|pg", "https://url.example.test||fallback", "1.2.3|", "fast-pg|8080|job||42"]
    );
    let mut paths: Vec<_> = trace["assumed"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["path"].as_str().unwrap())
        .collect();
    paths.sort_unstable();
    assert_eq!(
        paths.join(" "),
        "env.API_PORT env.MODE env.WHERE inputs.level inputs.note inputs.retries matrix.db \
         needs.build.outputs.version steps.first.outputs.url vars.PR"
    );
    let given = repo.run(&[
        "--step",
        "last",
        "--set",
        "matrix.db=mysql",
        "--set",
        "steps.first.outputs.url=u",
    ]);
    assert_eq!(printed(&given)[..2], ["high||3|mysql", "u||fallback"]);
}

#[test]
fn a_lone_step_takes_a_leg_in_which_it_runs() {
    let repo = Repo::with_workflow(
        "on: push
jobs:
  job:
    runs-on: ${{ matrix.os }}
    strategy: {matrix: {os: [windows-latest, ubuntu-latest]}}
    steps:
      - run: echo $RUNNER_OS
      - {run: Get-Item ., if: runner.os == 'Windows'}",
    );
    assert_eq!(log(&repo.step(&[])), ["Linux"]);
    repo.command().args(["run", WORKFLOW, "--step", "2"]).assert().code(2);
}

#[test]
fn an_actions_file_is_one_job_without_an_id() {
    let repo = Repo::empty().file("ci/data", "kept\n").file(
        "ci/action.yml",
        "inputs: {who: {default: all}}
outputs: {said: {value: '${{ steps.a.outputs.said }}'}}
runs:
  using: composite
  steps:
    - {id: a, shell: bash, run: 'echo said=${{ inputs.who }} >> $GITHUB_OUTPUT'}
    - {shell: bash, run: cat $GITHUB_ACTION_PATH/data}",
    );
    let trace = repo.json(&["run", "ci/action.yml"]);
    assert_eq!(
        (&trace["jobs"][0]["id"], &trace["jobs"][0]["outputs"]),
        (&Value::Null, &json!({"said": "all"}))
    );
    assert_eq!(printed(&repo.json(&["run", "ci/action.yml", "--step", "2"])), ["kept"]);
}

#[test]
fn a_path_outside_every_context_is_refused() {
    let repo = Repo::with_script("true");
    let refused = repo.command().args(["run", WORKFLOW, "--set", "secret.A=1"]).assert().code(2);
    refused.stderr(predicates::str::contains("secrets"));
}

#[test]
fn a_one_letter_secret_spares_the_names_in_the_file() {
    let step =
        job("", "- {name: Pack, run: 'make ${{ secrets.KEY }}'}").step(&["--set", "secrets.KEY=k"]);
    assert_eq!(
        (&step["name"], &step["calls"][0]["argv"]),
        (&json!("Pack"), &json!(["make", "***"]))
    );
}

#[test]
fn a_value_for_a_step_that_does_not_exist_is_a_warning() {
    let trace = Repo::with_script("true").run(&["--set", "steps.typo.outputs.a=1"]);
    assert!(mentions(&trace["warnings"], "steps.typo"));
}

#[test]
fn a_script_that_is_named_like_a_tool_with_known_answers_still_runs() {
    let repo = Repo::with_script("seq 2\n./seq 2\necho {} | ./jq .a")
        .executable("seq", "#!/bin/sh\necho own count\n")
        .executable("jq", "#!/bin/sh\necho own lookup\n");
    assert_eq!(log(&repo.step(&[])), ["1", "2", "own count", "own lookup"]);
}
