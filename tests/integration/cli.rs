//! `stepdrill run`: its flags, its output and its exit status.

use std::process::{Command, Stdio};

use predicates::prelude::*;
use predicates::str::contains;

use crate::common::{Repo, WORKFLOW, log};

fn run(repo: &Repo, flags: &[&str]) -> assert_cmd::assert::Assert {
    repo.command().args(["run", WORKFLOW]).args(flags).assert()
}

#[test]
fn the_exit_status_tells_a_failed_run_from_a_drill_that_was_not_done() {
    let repo = Repo::with_script("curl -f https://x.test\ncurl -f https://x.test");
    run(&repo, &[]).code(0).stdout(contains("run: success").and(contains("sandbox: ")));
    run(&repo, &["--fail", "curl=7"]).code(1).stdout(contains("-e ended the step at line 7"));
    run(&repo, &["--fail", "wget=7"]).code(2).stdout(contains("never matched: wget=7"));
    run(&repo, &["--max-calls", "1"]).code(2).stdout(contains("--max-calls"));
}

#[test]
fn bad_usage_names_its_cause_and_prints_no_report() {
    let repo = Repo::with_script("true").file("list.json", "\n[]");
    for (flags, cause) in [
        (&["--fail", "curl"][..], "MATCH=FAULT"),
        (&["--fail", "curl=hung"], "`hung` is not a fault"),
        (&["--set", "vars.A"], "no `=`"),
        (&["--cancel-at", "soon"], "not a duration"),
        (&["--reply", "gh=@absent.json"], "absent.json"),
        (&["--payload", "list.json"], "list.json:2: not a JSON object"),
        (&["--step", "1", "--between", "a", "b"], "not both"),
        (&["--real", "git push"], "without arguments"),
    ] {
        run(&repo, &[flags, &["--format", "json"]].concat())
            .code(2)
            .stdout("")
            .stderr(contains(cause));
    }
}

#[test]
fn a_bare_name_is_looked_up_among_the_workflows() {
    let repo = Repo::with_script("true");
    repo.command().args(["run", "test.yml"]).assert().success();
    repo.command()
        .args(["run", "tset.yml"])
        .assert()
        .code(2)
        .stderr(contains("did you mean `test.yml`"));
}

#[test]
fn json_is_one_document_with_a_format() {
    let trace = Repo::with_script("echo hi\ncurl -s -m 420 x.test").run(&["--fail", "curl=hang"]);
    assert_eq!((&trace["format"], &trace["elapsed_s"]), (&1.into(), &420.into()));
    let step = &trace["jobs"][0]["steps"][0];
    assert_eq!((log(step), &step["calls"][0]["line"]), (vec!["hi"], &8.into()));
}

#[test]
fn replies_form_a_sequence_of_texts_and_files() {
    let repo = Repo::with_script("for i in 1 2 3 4; do echo \"$(az show)\"; done")
        .file("r.txt", "from a file\n");
    let step = repo.step(&["--reply", "az=a=b", "--reply", "az=@r.txt", "--reply", "az=@@me"]);
    assert_eq!(log(&step), ["a=b", "from a file", "@me", "@me"]);
}

#[test]
fn flags_are_laid_over_a_scenario_file() {
    let repo = Repo::with_script("echo \"$A $B $(az show)\"\ncurl -s x.test")
        .file("drill/r.txt", "beside")
        .file(
            "drill/s.yml",
            "\u{feff}env: {A: 1, B: 2}\r\nreply: {az: '@r.txt'}\r\nfail: {curl: 6}\r\n",
        );
    let flags = ["--scenario", "drill/s.yml", "--env", "B=3", "--fail", "curl=7"];
    run(&repo, &flags).code(1).stdout(contains("1 3 beside").and(contains("exit 7")));
}

#[test]
fn a_scripts_text_cannot_command_the_terminal_or_a_runner() {
    let repo = Repo::with_script(r"printf '\033[2Jwiped\n'; az $'a\n::error::b' '##''[error]c'");
    let output = run(&repo, &[]).success().stdout(contains(r"\u{1b}[2Jwiped")).get_output().clone();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(!text.contains('\u{1b}') && !text.contains("##["), "{text}");
    assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{text}");
    run(&repo, &["--format", "json"]).stdout(contains("##[").not());
    assert_eq!(repo.step(&[])["calls"][0]["argv"][2], "##[error]c");
}

#[test]
fn a_secret_appears_in_no_format() {
    let repo = Repo::with_script("echo ${{ secrets.KEY }}\nX=$(curl -u ${{ secrets.KEY }} x.test)");
    for format in ["text", "json"] {
        run(&repo, &["--set", "secrets.KEY=hunter2", "--fail", "curl=7", "--format", format])
            .stdout(contains("***").and(contains("hunter2").not()));
    }
}

#[test]
fn colour_follows_the_environment() {
    let repo = Repo::with_script("true");
    let forced = |no_color| {
        repo.command()
            .args(["run", WORKFLOW])
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color)
            .assert()
    };
    forced("").stdout(contains("\u{1b}[32m"));
    forced("1").stdout(contains("\u{1b}").not());
}

#[test]
fn a_closed_pipe_is_no_error() {
    let repo = Repo::with_script("echo hi");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_stepdrill"));
    let output = command
        .arg("run")
        .arg(repo.workflow())
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
