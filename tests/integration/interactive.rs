//! The picker, `--each-fault`, `--shell`, `--save`, and the manners of every command.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use stepdrill::predicates::prelude::*;
use stepdrill::predicates::str::contains;

use crate::common::{Repo, WORKFLOW};
use crate::terminal::{CONTROL_C, ENTER, ESCAPE, Terminal};

const DRILLS: &str = ".github/drills/test.yml";
const PROMPT: &str = " $ ";

const MIRROR: &str = r#"name: Mirror
on: push
jobs:
  mirror:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Prepare
        run: echo "REGION=north" >> "$GITHUB_ENV"
      - name: Copy the index
        env:
          TOKEN: ${{ secrets.TOKEN }}
        run: |
          echo draft > notes.txt
          echo "kind=full" >> "$GITHUB_OUTPUT"
          for try in 1 2 3; do
            echo "Attempt $try/3"
            curl -fsS -m 60 -u "ci:$TOKEN" https://index.test/all && break
            [ "$try" -lt 3 ] || exit 9
            sleep 10
          done
          git push origin main
      - name: Page the team
        if: failure()
        run: curl -fsS -m 5 -d text=broken https://hooks.slack.com/services/x
"#;

fn mirror() -> Repo {
    let other =
        "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: make\n";
    Repo::with_workflow(MIRROR).file(".github/workflows/build.yml", other)
}

fn read(repo: &Repo, path: &str) -> String {
    fs::read_to_string(repo.path().join(path)).unwrap()
}

/// Adds steps that call the same programs, and lines, above and within the drilled step.
fn edit_elsewhere(repo: Repo) -> Repo {
    let steps =
        "    steps:\n      - run: curl -fsS https://other.test/ping\n      - run: sleep 300\n";
    let text = read(&repo, WORKFLOW).replace("    steps:\n", steps);
    repo.file(
        WORKFLOW,
        &format!("# a\n# b\n{}", text.replace("echo draft", "echo more\n          echo draft")),
    )
}

#[test]
fn the_picker_leads_from_nothing_to_a_command_and_a_drill_that_survive_edits() {
    let repo = mirror();
    let mut terminal = Terminal::start(&repo, 200, &[], &["run"]);
    terminal.expect("Which workflow?").line("mirr").expect("Which step?").line("cpyidx");
    terminal.expect("Which call").expect("git push, line 22").line("curl");
    terminal.expect("What happens to curl?").line("no answer");
    terminal.expect("Attempt 3/3").expect("✓ 3. Page the team").expect("run: failure after 3m20s");
    terminal
        .expect("stepdrill run test.yml --job mirror --fail 'curl https://index.test/all=hang'");
    terminal.expect("What next?").send(ENTER).expect("What happens to curl?").line("then succ");
    terminal.expect("run: success after 10s").expect("What next?").line("every fault");
    terminal.expect("fired: Page the team").expect("--step 'Copy the index' --each-fault");
    terminal.expect("What next?").line("another fault").expect("What happens").line("503");
    terminal.expect("What next?").line("save").expect("Name:").line("an outage pages");
    terminal.expect("Saved in").expect("What next?").line("open a shell").expect(PROMPT);
    terminal.line("cat notes.txt; exit").expect("draft").expect("What next?").line("quit");
    assert_eq!(terminal.finish(), 0);
    assert!(read(&repo, DRILLS).contains("name: an outage pages"));
    edit_elsewhere(repo).command().arg("test").assert().success();
}

#[test]
fn escape_and_control_c_leave_the_picker_cleanly() {
    for key in [ESCAPE, CONTROL_C] {
        let repo = mirror();
        let mut terminal = Terminal::start(&repo, 80, &[], &["run"]);
        terminal
            .expect("Which workflow?")
            .line("mirr")
            .expect("Which step?")
            .expect("Esc")
            .send(key);
        assert_eq!(terminal.finish(), 0);
        assert!(!terminal.text().contains("error"), "{}", terminal.text());
    }
}

#[test]
fn without_a_terminal_nothing_is_asked() {
    let repo = mirror();
    let advice = contains("stepdrill run build.yml --each-fault").and(contains("test.yml"));
    repo.command().arg("run").assert().code(2).stdout("").stderr(advice);
    repo.command()
        .args(["run", "test.yml", "--shell"])
        .assert()
        .code(2)
        .stderr(contains("needs a terminal"));
}

fn rows(repo: &Repo, step: &str) -> Vec<Value> {
    let table = repo.run(&["--step", step, "--each-fault"]);
    let brief = |row: &Value| {
        json!(["call", "faults", "attempts", "exit_code", "took_s", "alert"].map(|key| &row[key]))
    };
    table["steps"][0]["rows"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn each_fault_shows_attempts_status_time_and_the_alert() {
    let rows = rows(&mirror(), "2");
    let table = mirror().run(&["--step", "2", "--each-fault"]);
    for row in table["steps"][0]["rows"].as_array().unwrap() {
        assert_eq!(
            row["advertised_attempts"].as_u64(),
            (row["call"] == "curl").then_some(3),
            "{row}"
        );
    }
    for row in [
        json!(["curl", ["http:503"], 3, 9, 20, "fired"]),
        json!(["curl", ["hang"], 3, 9, 200, "fired"]),
        // The job's timeout cancels it, and `failure()` is false.
        json!(["git push", ["hang"], 1, null, 1812.5, "silent"]),
    ] {
        assert!(rows.contains(&row), "{row} is not in {rows:#?}");
    }
    assert!(
        rows.iter().any(|row| row[1][1] == "ok" && row[2] == 2 && row[5] == "silent"),
        "{rows:#?}"
    );
}

#[test]
fn another_step_that_fails_among_fakes_does_not_pass_for_the_alert_firing() {
    let repo = Repo::with_workflow(
        "on: push\njobs:\n  work:\n    runs-on: ubuntu-latest\n    steps:\n      - run: exit 3\n      \
         - run: make || true\n      - run: git push\n      - run: exit 4\n  tell:\n    needs: work\n    if: failure()\n    \
         runs-on: ubuntu-latest\n    steps:\n      - uses: slackapi/slack-github-action@v2\n",
    );
    assert_eq!(rows(&repo, "2")[0][5], "silent");
    assert_eq!(rows(&repo, "3")[0][5], "fired");
    assert_eq!(rows(&Repo::with_script("make"), "1")[0][5], "none");
}

#[test]
fn the_shell_is_where_the_step_failed() {
    let repo = mirror();
    let args = ["run", "test.yml", "--fail", "curl *index*=7,7,7,7,hang,7", "--shell"];
    let mut terminal = Terminal::start(&repo, 120, &[], &args);
    terminal
        .expect("run: failure after 20s")
        .expect("\"Copy the index\" left it")
        .expect("12:00:20");
    terminal
        .expect(PROMPT)
        .line("echo $REGION $TOKEN $(cat notes.txt $GITHUB_OUTPUT) $COLUMNS >/dev/stderr");
    terminal.expect("north placeholder-token draft kind=full 120").expect(PROMPT);
    terminal
        .line("curl -sS https://index.test/x; echo status $?")
        .expect("status 7")
        .expect(PROMPT);
    // The arrows and Ctrl-A edit the line.
    terminal.line("cho $((4*2))\x1b[D\x1b[D1\x01e").expect("84").expect(PROMPT);
    terminal.line("sleep 600").expect("12:10:20").expect(PROMPT);
    terminal.line("curl https://index.test/x").expect("% Total").send(CONTROL_C).expect(PROMPT);
    terminal.line("echo status $?").expect("status 130").expect(PROMPT);
    terminal.line("again").expect("Attempt 3/3").expect("12:10:40").expect(PROMPT).line("exit");
    assert_eq!(terminal.finish(), 1);
    assert!(!repo.path().join("notes.txt").exists());
}

#[test]
fn the_prompt_stops_the_clock_and_has_no_time_limit() {
    let repo = Repo::with_script("true");
    let mut terminal =
        Terminal::start(&repo, 120, &[], &["run", "test.yml", "--shell", "--max-real-time", "1s"]);
    terminal.expect(PROMPT).line("sleep 300 &").expect("[1]").expect(PROMPT);
    let started = std::time::Instant::now();
    while started.elapsed().as_millis() < 1500 {
        terminal.send("z").expect("z").send("\x7f");
    }
    terminal.line("date +at%T").expect("at12:00:00").expect(PROMPT);
    terminal.line("wait; date +at%T").expect("at12:05:00").expect(PROMPT).send("\x04");
    assert_eq!(terminal.finish(), 0);
}

#[test]
fn the_shell_is_confined_and_leaves_nothing_behind() {
    let (repo, scratch) = (Repo::with_script("true"), tempfile::tempdir().unwrap());
    let everyone = std::os::unix::fs::PermissionsExt::from_mode(0o777);
    fs::set_permissions(scratch.path(), everyone).unwrap();
    let env = [("TMPDIR", scratch.path().to_str().unwrap()), ("OF_THE_USER", "x")];
    let mut terminal =
        Terminal::start(&repo, 200, &env, &["run", "test.yml", "--shell", "--sandbox", "basic"]);
    let ours = terminal.device();
    terminal
        .expect(PROMPT)
        .line(&format!("[ $(stat -c %r - <&2) -ne {ours} ]; echo own $? ${{OF_THE_USER:-clean}}"));
    terminal.expect("own 0 clean").expect(PROMPT);
    terminal
        .line(&format!("cat {}; echo read $?", repo.workflow().display()))
        .expect("read 1")
        .expect(PROMPT);
    terminal.line("nohup sleep infinity & echo pid=$!=$((1+1))").expect("=2").expect(PROMPT);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 1);
    terminal.line("exit");
    assert_eq!(terminal.finish(), 0);
    let text = terminal.text();
    let pid: u32 = text.rsplit("pid=").next().unwrap().split('=').next().unwrap().parse().unwrap();
    assert!(!fs::exists(format!("/proc/{pid}")).unwrap());
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
}

#[test]
fn a_saved_drill_survives_edits_and_catches_a_regression() {
    let repo = mirror();
    let secret = ["--set", "secrets.TOKEN=hunter22", "--env", "COPY=is hunter22"];
    repo.command()
        .args(["run", "test.yml", "--fail", "curl@18=hang", "--save"])
        .args(secret)
        .assert()
        .code(1);
    repo.command()
        .args(["run", "test.yml", "--step", "2", "--fail", "git@22=1", "--save", "no push"])
        .assert()
        .code(1);
    let saved = read(&repo, DRILLS);
    for part in [
        "attempts: advertised",
        "exit-code: 9",
        "- Page the team",
        "within: 4m",
        "step: Copy the index",
    ] {
        assert!(saved.contains(part), "no `{part}` in {saved}");
    }
    assert!(!saved.contains("hunter22"), "{saved}");
    let repo = edit_elsewhere(repo);
    repo.command().arg("test").assert().success().stdout(contains("2 passed"));
    let edited = read(&repo, WORKFLOW);
    let mut repo = repo;
    for (from, to) in
        [("if: failure()", "if: cancelled()"), ("-m 60", "-m 90"), (" && break", "; break")]
    {
        repo = repo.file(WORKFLOW, &edited.replace(from, to));
        repo.command().arg("test").assert().code(1).stdout(contains("1 passed, 1 failed"));
    }
}

#[test]
fn a_call_is_told_from_its_twin_by_the_words_that_the_file_spells_out() {
    let script = "ID=7\ncurl -f \"https://a.test/zones/$ID?x=$ID\"\ncurl -f \"https://a.test/zones?name=$ID\"\nmake\nmake";
    let repo = Repo::with_script(script);
    repo.command().args(["run", "test.yml", "--fail", "curl@9=7", "--save"]).assert().code(1);
    let repo = edit_elsewhere(repo);
    repo.command().arg("test").assert().success();
    let twin = repo.command().args(["run", "test.yml", "--fail", "make@15=1", "--save"]).assert();
    twin.code(1).stderr(contains("an edit above `make@15` will break this drill"));
}

#[test]
fn saving_leaves_what_is_there() {
    let head = "\u{feff}# Ours\r\ndrills:\r\n- name: old # why\r\n  workflow: test.yml\r\n  expect: {conclusion: success}\r\n";
    let tail = "\r\n# The usual one\r\nworkflow: build.yml";
    let repo = mirror().file(DRILLS, &format!("{head}{tail}"));
    let save = || {
        repo.command().args(["run", "test.yml", "--fail", "git=1", "--save", "a: b # c"]).assert()
    };
    save().code(1).stderr(contains("Saved in"));
    let saved = read(&repo, DRILLS);
    assert!(saved.starts_with(head) && saved.ends_with(tail), "{saved}");
    assert_eq!(saved.matches('\n').count(), saved.matches("\r\n").count());
    repo.command()
        .arg("test")
        .assert()
        .success()
        .stdout(contains("✓ a: b # c").and(contains("2 passed")));
    save().code(2).stderr(contains("choose another name"));
    assert_eq!(read(&repo, DRILLS), saved);
}

#[test]
fn a_drill_that_would_not_pass_is_not_saved() {
    let repo = mirror();
    repo.command()
        .args(["run", "test.yml", "--fail", "wget=1", "--save"])
        .assert()
        .code(2)
        .stderr(contains("never matched"));
    assert!(!repo.path().join(".github/drills").exists());
    let old = "workflow: test.yml\ndefaults: {fail: {curl: 7}}\ndrills:\n  - {name: old, expect: {conclusion: failure}}\n";
    let repo = repo.file(DRILLS, old);
    repo.command()
        .args(["run", "--save", "test.yml"])
        .assert()
        .code(2)
        .stderr(contains("would not pass"));
    assert_eq!(read(&repo, DRILLS), old);
    assert_eq!(fs::read_dir(repo.path().join(".github/drills")).unwrap().count(), 1);
}

/// The printed test is a file of this suite, so it is compiled and run.
#[test]
fn a_drill_prints_as_a_rust_test() {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_stepdrill"));
    command.args([
        "run",
        "workflows-under-test/retry-dies-early/fixed.yml",
        "--fail",
        "curl@trigger=hang",
    ]);
    command.args([
        "--set",
        "secrets.API_KEY=hunter22",
        "--save",
        "A silent API raises the alert",
        "--rust",
    ]);
    command.assert().stdout(include_str!("snapshots/printed_test.rs"));
}

include!("snapshots/printed_test.rs");

const COMMANDS: [&[&str]; 8] = [
    &["check"],
    &["run", "test.yml", "--fail", "curl=hang"],
    &["run", "test.yml", "--each-fault"],
    &["test"],
    &["budget"],
    &["explain"],
    &["explain", "retry-dies-early"],
    &["completions", "bash"],
];

fn with_drills() -> Repo {
    mirror().file(DRILLS, "workflow: test.yml\ndrills:\n  - name: all is well when nothing at all goes wrong\n    expect: {conclusion: success}\n")
}

#[test]
fn reports_fit_a_narrow_terminal_and_obey_no_color() {
    let repo = with_drills();
    let colour = regex::bytes::Regex::new(r"\x1b\[[0-9;]*m").unwrap();
    for args in COMMANDS.iter().filter(|args| args[0] != "completions") {
        let mut terminal = Terminal::start(&repo, 40, &[("NO_COLOR", "1"), ("TERM", "dumb")], args);
        assert!(terminal.finish() < 2 && !colour.is_match(&terminal.raw), "{args:?}");
        let text = terminal.text();
        let is_wide = |line: &&str| line.chars().count() > 40 && !line.contains("stepdrill run ");
        assert_eq!(text.lines().find(is_wide), None, "{text}");
    }
    for (env, has_colour) in [(&[][..], true), (&[("NO_COLOR", "1")], false)] {
        let mut terminal = Terminal::start(&repo, 40, env, &["run", "--step", "Prepare"]);
        terminal.expect("What next?").expect("Esc").send(ESCAPE).finish();
        assert_eq!(colour.is_match(&terminal.raw), has_colour);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let repo = with_drills();
    for args in COMMANDS.iter().chain(&[&["--help"][..]]) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stepdrill"));
        command.current_dir(repo.path()).args(*args).stderr(Stdio::piped());
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command.stdout(writer).output().unwrap();
        assert!(
            matches!(output.status.code(), Some(0 | 1)) && output.stderr.is_empty(),
            "{args:?}: {output:?}"
        );
    }
}

#[test]
fn every_command_has_examples_and_completions() {
    let repo = Repo::empty();
    let help = String::from_utf8(repo.command().arg("--help").output().unwrap().stdout).unwrap();
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|it| !it.is_empty());
    let names =
        listed.filter(|it| !it.starts_with("   ")).filter_map(|it| it.split_whitespace().next());
    let names: Vec<_> = names.filter(|name| *name != "help").collect();
    assert!(names.contains(&"run"), "{help}");
    for name in names {
        repo.command().args([name, "--help"]).assert().stdout(contains("Examples:"));
    }
    for shell in ["bash", "zsh", "fish"] {
        repo.command()
            .args(["completions", shell])
            .assert()
            .success()
            .stdout(contains("each-fault"));
    }
}
