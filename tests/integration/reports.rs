//! In every report, a file's text stays text and a given secret stays hidden.

use serde_json::json;

use crate::common::{Repo, WORKFLOW};

/// Something for a runner, a terminal, a browser, an XML parser and a Markdown renderer to obey.
const HOSTILE: &str = "::stop-commands::a\u{1b}]0;b\u{7}\u{9b}2J\r\n::add-mask::c ##[group]\u{202e}\
    \u{ffff}<script>]]>&d;[e](f)";
const SECRET: &str = "hunter2-Zq9";

/// Each command that reports, with its formats.
const REPORTS: [(&[&str], &str); 6] = [
    (&["run", "test.yml", "--full", "--fail", "curl=7"], "text json html"),
    (&["run", "test.yml", "--each-fault"], "text json"),
    (&["check", "--notes", "--undrilled", "--endings"], "text json github sarif junit html"),
    (&["budget", "--full"], "text json"),
    (&["simulate", "--full", "--for", "3h"], "text json html"),
    (&["test"], "text json junit"),
];

fn each_report(repo: &Repo, options: &[&str], inspect: impl Fn(&str, &str)) {
    for (command, formats) in REPORTS {
        let options = if command == ["test"] { &[] } else { options };
        for format in formats.split(' ') {
            let (_, printed) = repo.printed(&[command, options, &["--format", format]].concat());
            assert!(!printed.starts_with("error: "), "{printed}");
            inspect(format, &printed);
        }
    }
}

/// A broken retry loop that hands `$VALUE` to all that a trace records, and an alert.
fn workflow(name: &str, value: &str) -> String {
    let script = r#"echo "$VALUE"; echo "::warning::$VALUE"; cat "$VALUE" || true
printf %s "$VALUE" | base64
for i in 1 2 3; do
  echo "Attempt $i/3"
  result=$(echo "$VALUE" | curl -f -m 5 -d @- -H "Key: $VALUE" https://x.test)
  if [ $? -eq 0 ]; then break; fi
  sleep 1
done
echo "result=$result" >> "$GITHUB_OUTPUT""#;
    let steps = json!([
        {"name": name, "run": script, "env": {"VALUE": value}},
        {"name": name, "run": "Write-Host a", "shell": "pwsh", "if": "false"},
        {"name": name, "if": "failure()", "uses": "slackapi/slack-github-action@v2", "with": {"payload": value}},
    ]);
    let job = json!({"name": name, "runs-on": ["self-hosted", name], "steps": steps, name: 1});
    let on = json!({"push": null, "schedule": [{"cron": "0 * * * *"}]});
    as_yaml(&json!({"name": name, "on": on, "concurrency": name, "jobs": {"job": job}}))
}

/// YAML wants more escaped than JSON does.
fn as_yaml(value: &serde_json::Value) -> String {
    format!("{value:#}").replace('\u{9b}', "\\x9b").replace('\u{ffff}', "\\uffff")
}

#[track_caller]
fn assert_inert(format: &str, printed: &str) {
    let is_live = |c: char| c.is_control() && c != '\n' || "\u{202e}\u{ffff}".contains(c);
    assert!(!printed.contains(is_live) && !printed.contains("##["), "{format}: {printed:?}");
    for line in printed.lines().filter(|line| line.trim_start().starts_with("::")) {
        let is_ours = ["error", "warning", "notice"].map(|it| format!("::{it} file=.github/"));
        assert!(format == "github" && is_ours.iter().any(|it| line.starts_with(it)), "{line}");
    }
    match format {
        "html" | "junit" => assert!(!printed.contains("<script") && !printed.contains("&d;")),
        "sarif" => {
            let mut messages = printed.lines().filter(|line| line.contains("\"text\":"));
            assert!(!messages.any(|line| line.contains("[e](f)")), "{printed}");
        }
        _ => {}
    }
    if matches!(format, "json" | "sarif") {
        serde_json::from_str::<serde_json::Value>(printed).unwrap();
    }
}

#[test]
fn a_files_text_stays_text() {
    let drill = json!({"name": HOSTILE, "env": {"A": HOSTILE}, "expect": {"log-lacks": "Attempt", "ran": HOSTILE}});
    let drills = as_yaml(&json!({"workflow": "test.yml", "drills": [drill]}));
    let repo = Repo::with_workflow(&workflow(HOSTILE, HOSTILE))
        .file(".github/workflows/::a\u{1b}[2J\n::b ##[c].yml", &workflow("a", "b"))
        .file(".github/drills/d.yml", &drills);
    each_report(&repo, &[], assert_inert);
    assert_inert("text", &repo.printed(&["check", "--diff"]).1);
    assert_inert("text", &repo.printed(&["run", WORKFLOW, "--step", "absent"]).1);
    assert!(repo.printed(&["run", WORKFLOW]).1.contains(r"a\u{1b}]0;b\u{7}"));
    assert_eq!(repo.run(&[])["jobs"][0]["steps"][0]["name"], HOSTILE);
}

#[test]
fn a_historys_text_stays_text() {
    let mut runs = include_str!("../../examples/watchdog/outage.json").to_owned();
    for name in ["Digest", "send", "box-1", "self-hosted"] {
        runs = runs.replace(&json!(name).to_string(), &json!(HOSTILE).to_string());
    }
    let repo = Repo::empty().file("runs.json", &runs);
    for format in ["text", "json", "html"] {
        let (status, printed) = repo.printed(&["history", "runs.json", "--format", format]);
        assert!(status == 0 && printed.contains("stop-commands"), "{printed}");
        assert_inert(format, &printed);
    }
}

#[test]
fn a_replay_that_is_pasted_into_bash_gives_the_same_values() {
    let value = "a'b\" $(echo c) `echo d`\n\u{1b}[2J\te";
    let drill = json!({"name": "a", "env": {"A": value}, "expect": {"conclusion": "failure"}});
    let repo = Repo::with_script("npm \"$A\"").file(
        ".github/drills/d.yml",
        &json!({"workflow": "test.yml", "drills": [drill]}).to_string(),
    );
    let printed = repo.printed(&["test"]).1;
    let replay = printed.lines().find_map(|line| line.trim().strip_prefix("replay: ")).unwrap();
    let script = format!("stepdrill() {{ \"$0\" \"$@\" --format json; }}; {replay}");
    let mut bash = std::process::Command::new("bash");
    bash.args(["-c", &script, env!("CARGO_BIN_EXE_stepdrill")]).current_dir(repo.path());
    let trace: serde_json::Value = serde_json::from_slice(&bash.output().unwrap().stdout).unwrap();
    assert_eq!(trace["jobs"][0]["steps"][0]["calls"][0]["argv"], json!(["npm", value]));
}

#[track_caller]
fn assert_hidden(format: &str, printed: &str) {
    let in_base64 = "aHVudGVyMi1acTk";
    assert!(!printed.contains(SECRET) && !printed.contains(in_base64), "{format}: {printed}");
}

#[test]
fn a_given_secret_is_in_no_report() {
    for path in ["secrets.TOKEN", "secrets.RESULT", "Secrets.BUILD_RESULT_KEY", "github.token"] {
        let drill = json!({"name": "a", "set": {path: SECRET}, "expect": {"log": SECRET}});
        let repo = Repo::with_workflow(&workflow("a", &format!("${{{{ {path} }}}}"))).file(
            ".github/drills/d.yml",
            &json!({"workflow": "test.yml", "drills": [drill]}).to_string(),
        );
        let set = ["--set", &format!("{path}={SECRET}")];
        each_report(&repo, &set, assert_hidden);
        assert_hidden("text", &repo.printed(&[&["check", "--diff"][..], &set].concat()).1);
        assert_eq!(repo.step(&set)["log"][0], "***");
    }
}

#[test]
fn a_secret_is_masked_in_each_option_of_a_replay() {
    let drill = json!({
        "name": "a",
        "set": {"secrets.TOKEN": SECRET, "vars.URL": format!("https://{SECRET}@x.test")},
        "env": {"A": SECRET},
        "file": {"-a": SECRET},
        "fail": {format!("curl *{SECRET}*"): 7},
        "reply": {format!("gh {SECRET}"): SECRET},
        "payload": {"key": SECRET},
        "replace-step": {"2": format!("run:echo {SECRET}")},
        "expect": {"conclusion": "success"},
    });
    let repo = Repo::with_workflow(&workflow("a", "${{ secrets.TOKEN }}")).file(
        ".github/drills/d.yml",
        &json!({"workflow": "test.yml", "drills": [drill]}).to_string(),
    );
    let replay = repo.json(&["test"])["drills"][0]["replay"].to_string();
    assert!(replay.contains("curl *****=7") && replay.contains("--file=-a=***"), "{replay}");
    assert_hidden("json", &replay);
}
