//! `check` as a guard: ignores, the configuration, the baseline, shards, CI's formats and the action.

use std::fs;

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};
use stepdrill::{Drill, Level, run_check};

use crate::check::{ENDS_GREEN, column, stdout, workflow};
use crate::common::{Repo, WORKFLOW};

const IGNORE: &str = "# stepdrill: ignore[retry-ends-green] a preview may be missing";
const CONFIG: &str = ".github/stepdrill.yml";
const BASELINE: &str = ".github/stepdrill-baseline.json";

/// The rule and line of each error and warning.
fn raised(repo: &Repo) -> Vec<(&'static str, u32)> {
    let findings = run_check(repo.path()).unwrap().findings;
    findings.iter().filter(|it| it.level > Level::Note).map(|it| (it.rule, it.line)).collect()
}

/// Two jobs with the same faulty loop, at lines 7 and 15.
fn two_jobs() -> String {
    let first = workflow(ENDS_GREEN);
    format!("{first}{}", first.split_once("jobs:\n").unwrap().1.replace("job:", "other:"))
}

#[test]
fn an_ignore_covers_its_line_step_job_or_file_and_no_more() {
    let with =
        |old: &str, new: String| raised(&Repo::with_workflow(&two_jobs().replacen(old, &new, 1)));
    let after = |old: &str| with(old, format!("{old} {IGNORE}"));
    let above = |old: &str| {
        with(old, format!("{}{IGNORE}\n{old}", &old[..old.len() - old.trim_start().len()]))
    };
    for place in ["; do", "- run: |", "job:"] {
        assert_eq!(after(place), [("retry-ends-green", 15)], "{place}");
    }
    for place in ["          for", "      - run", "  job:"] {
        assert_eq!(above(place), [("retry-ends-green", 16)], "{place}");
    }
    assert_eq!(above("on: push"), []);
    let missed = |line, second| {
        [("retry-ends-green", 7), ("unused-ignore", line), ("retry-ends-green", second)]
    };
    assert_eq!(after("sleep 5"), missed(9, 15));
    assert_eq!(with("done\n", format!("done\n          {IGNORE}\n")), missed(11, 16));
}

#[test]
fn an_ignore_works_in_a_script_and_on_the_step_that_runs_it() {
    let script = |text: String| raised(&Repo::with_script("bash -e ci.sh").file("ci.sh", &text));
    assert_eq!(script(format!("make\n{ENDS_GREEN}")), [("retry-ends-green", 2)]);
    assert_eq!(script(format!("make\n{IGNORE}\n{ENDS_GREEN}")), []);
    assert_eq!(script(format!("#!/bin/bash\n{IGNORE}\n\necho\n{ENDS_GREEN}")), []);
    assert_eq!(script(format!("{IGNORE}\nmake")), [("unused-ignore", 1)]);
    let step = workflow("bash -e ci.sh").replace("run: |", &format!("run: | {IGNORE}"));
    assert_eq!(raised(&Repo::with_workflow(&step).file("ci.sh", ENDS_GREEN)), []);
}

#[test]
fn an_ignore_on_one_step_does_not_speak_for_another_that_runs_the_same_script() {
    let steps = |first: &str, second: &str| {
        let text = workflow("bash -e ci.sh").replace("run: |", &format!("run: | {first}"));
        let text = format!("{text}      - run: bash -e ci.sh {second}\n");
        raised(&Repo::with_workflow(&text).file("ci.sh", ENDS_GREEN))
    };
    for (first, second) in [("", ""), (IGNORE, ""), ("", IGNORE)] {
        assert_eq!(steps(first, second), [("retry-ends-green", 1)]);
    }
    assert_eq!(steps(IGNORE, IGNORE), []);
}

#[test]
fn an_ignore_without_a_reason_or_a_known_rule_silences_nothing() {
    for (comment, why) in [
        ("ignore[retry-ends-green]", "gives no reason"),
        ("ignore[retry-end-green] why", "did you mean `retry-ends-green`"),
        ("ignore this one", "names no rule"),
    ] {
        let repo = Repo::with_script(&format!("# stepdrill: {comment}\n{ENDS_GREEN}"));
        repo.command()
            .assert()
            .code(1)
            .stdout(contains("warning[invalid-ignore]").and(contains(why)));
    }
}

#[test]
fn an_ignore_is_not_called_unused_in_a_string_or_where_nothing_was_drilled() {
    let steps = format!("      - {{run: dir, shell: pwsh}} {IGNORE}\n");
    assert_eq!(
        raised(&Repo::with_workflow(&(workflow(&format!("echo \"a {IGNORE}\"")) + &steps))),
        []
    );
}

#[test]
fn the_configuration_sets_levels_and_strict_fails_on_warnings() {
    let at = |level| {
        Repo::with_script(ENDS_GREEN)
            .file(CONFIG, &format!("format: 1\nrules:\n  retry-ends-green: {level}\n"))
    };
    at("warning").command().assert().success().stdout(contains("warning[retry-ends-green]"));
    at("warning").command().arg("--strict").assert().code(1);
    assert!(!stdout(&at("off"), &["--notes"]).contains("retry-ends-green"));
    Repo::with_script(ENDS_GREEN).file(CONFIG, "# Nothing yet.\n").command().assert().code(1);
}

#[test]
fn the_configurations_values_reach_the_drills_and_flags_win() {
    let config = "set: {vars.IMAGE: cart}\nenv: {TAG: 1.10, ZONE: a}\nreply: {git: '@head.txt'}\nalerts: [pager send]";
    let repo = Repo::with_script(
        &ENDS_GREEN.replace("shop", "${{ vars.IMAGE }}:$TAG-$ZONE-$(git rev-parse HEAD)"),
    )
    .file(CONFIG, config)
    .file(".github/head.txt", "abc");
    let trace = run_check(repo.path()).unwrap().findings[0].trace().unwrap().to_string();
    assert!(trace.contains("cart:1.10-a-abc"), "{trace}");
    assert!(stdout(&repo, &["--env", "ZONE=b"]).contains("--env ZONE=b"));
}

fn refuses(config: &str, why: &str) {
    let repo = Repo::with_script("make").file(CONFIG, config);
    repo.command().assert().code(2).stderr(contains("stepdrill.yml").and(contains(why)));
}

#[test]
fn a_mistake_in_the_configuration_is_named_with_its_line() {
    refuses("format: 1\nrule: {}", ":2: unknown key `rule`; did you mean `rules`");
    refuses(
        "rules:\n  retry-ends-gren: off",
        ":2: there is no rule `retry-ends-gren`; did you mean",
    );
    refuses("rules:\n  retry-ends-green: warn", ":2: unknown value `warn`; did you mean `warning`");
    refuses("\nformat: 2", ":2: this stepdrill reads format 1");
    refuses("alerts: ['curl@']", "is not a match");
}

#[test]
#[cfg(unix)]
fn a_checkout_cannot_widen_the_sandbox_or_show_other_files() {
    let private = Repo::empty().executable("bin/tool", "private: words");
    let tool = private.path().join("bin/tool");
    for key in ["sandbox: basic", "stub: {make: x}", "max-real-time: 9h"] {
        refuses(key, "unknown key");
    }
    refuses(&format!("real: {}", tool.display()), "pass `--real");
    refuses(&format!("reply: {{make: '@{}'}}", tool.display()), "outside the repository");
    let repo = Repo::with_script("tool").file(CONFIG, "real: [tool, perl]");
    let command = || {
        let mut command = repo.command();
        command.env("PATH", tool.parent().unwrap());
        command
    };
    command().assert().code(2).stderr(contains("pass `--real tool` yourself"));
    command().args(["--real", "tool"]).assert().stderr(contains("yourself").not());
    for name in [CONFIG, BASELINE] {
        let repo = Repo::with_script("make");
        std::os::unix::fs::symlink(&tool, repo.path().join(name)).unwrap();
        repo.command().assert().code(2).stderr(contains("leads outside the repository"));
    }
}

#[test]
fn a_baseline_survives_moves_and_fails_only_on_new_findings() {
    let repo = Repo::with_script(ENDS_GREEN);
    repo.command().arg("--update-baseline").assert().success();
    let moved = format!(
        "# A new header.\n{}",
        workflow(&format!("echo\n{ENDS_GREEN}")).replace("  ", "    ").replace("-    ", "- ")
    );
    let repo = repo.file(WORKFLOW, &moved.replace("job:", "renamed:"));
    repo.command().assert().success().stdout(contains("1 in the baseline"));
    repo.command().arg("--no-baseline").assert().code(1);
    // A copy is new, and it is the copy that is blamed.
    let copied = two_jobs().replace("job:", "copy:").replace("other:", "job:");
    assert_eq!(raised(&repo.file(WORKFLOW, &copied)), [("retry-ends-green", 7)]);
}

#[test]
fn stale_entries_are_mentioned_and_an_update_keeps_what_it_did_not_check() {
    const OTHER: &str = ".github/workflows/other.yml";
    let repo = Repo::with_script(ENDS_GREEN).file(OTHER, &workflow(ENDS_GREEN));
    repo.command().arg("--update-baseline").assert().success();
    let repo = repo.file(WORKFLOW, &workflow("make"));
    repo.command()
        .assert()
        .success()
        .stdout(contains("gone: retry-ends-green in .github/workflows/test.yml"));
    assert_eq!(repo.json(&["check", OTHER])["stale"], json!([]));
    repo.command().args(["check", WORKFLOW, "--update-baseline"]).assert().success();
    let baseline = fs::read_to_string(repo.path().join(BASELINE)).unwrap();
    assert_eq!(column(&serde_json::from_str(&baseline).unwrap(), "findings", "file"), [OTHER]);
    assert_eq!(fs::read_dir(repo.path().join(".github")).unwrap().count(), 2);
    fs::remove_file(repo.path().join(OTHER)).unwrap();
    assert_eq!(column(&repo.json(&["check"]), "stale", "file"), [OTHER]);
    repo.file(BASELINE, "{\n<<<<<<<")
        .command()
        .assert()
        .code(2)
        .stderr(contains("baseline.json:2"));
}

#[test]
fn shards_add_up_to_the_whole_check() {
    let name = |name: &str| format!(".github/workflows/{name}.yml");
    let repo = Repo::with_script(ENDS_GREEN)
        .file(&name("ignored"), &workflow(&format!("{IGNORE}\n{ENDS_GREEN}")))
        .file(&name("script"), &workflow("bash -e ci.sh"))
        .file("ci.sh", &format!("{IGNORE}\n{ENDS_GREEN}"));
    repo.command().arg("--update-baseline").assert().success();
    let repo = repo
        .file(&name("new"), &two_jobs())
        .file(&name("idle"), &workflow(&format!("make {IGNORE}")))
        .file(&name("invalid"), "jobs: [");
    let shards = ["1/3", "2/3", "3/3"].map(|shard| repo.json(&["check", "--shard", shard]));
    let whole = [repo.json(&["check"])];
    for list in ["findings", "steps", "stale"] {
        let sorted = |reports: &[Value]| {
            let items = reports.iter().flat_map(|report| report[list].as_array().unwrap());
            let mut items: Vec<_> = items.map(Value::to_string).collect();
            items.sort();
            items
        };
        assert_eq!(sorted(&shards), sorted(&whole), "{list}");
    }
    assert!(shards.iter().all(|shard| shard["files"].as_u64() < Some(6)));
    repo.command().args(["--shard", "1000/1000"]).assert().success().stdout(contains("0 files"));
    for shard in ["0/2", "3/2", "1/0", "1"] {
        repo.command().args(["--shard", shard]).assert().code(2).stderr(contains("not a shard"));
    }
}

/// A repository in which the file's name and the guilty line are awkward for every format.
fn awkward() -> Repo {
    let script = ENDS_GREEN.replace("; do", "; do # ``` ]]> <b>");
    Repo::empty().file(
        ".github/workflows/a,b: 5%&.yml",
        &(workflow(&script) + "      - {run: dir, shell: pwsh}\n"),
    )
}

#[test]
fn github_gets_one_line_for_each_finding_and_a_summary() {
    let repo = awkward().file("summary.md", "Earlier.\n");
    let mut command = repo.command();
    let output = command
        .args(["--format", "github"])
        .env("GITHUB_STEP_SUMMARY", "summary.md")
        .assert()
        .code(1);
    let text = String::from_utf8_lossy(&output.get_output().stdout);
    let commands: Vec<_> =
        text.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    let start = "::error file=.github/workflows/a%2Cb%3A 5%25&.yml,line=7,title=stepdrill%3A retry-ends-green::";
    assert!(
        matches!(commands[..], [it] if it.starts_with(start) && it.contains("%0Areplay: ")),
        "{text}"
    );
    let summary = fs::read_to_string(repo.path().join("summary.md")).unwrap();
    assert!(summary.starts_with("Earlier.\n## stepdrill"), "{summary}");
    assert!(summary.contains("````text\nerror[retry-ends-green]"), "{summary}");
}

#[test]
fn sarif_has_a_result_for_each_finding_with_a_fingerprint_that_survives_a_move() {
    let run = |repo: Repo| {
        serde_json::from_str::<Value>(&stdout(&repo, &["--format", "sarif"])).unwrap()["runs"][0]
            .clone()
    };
    let awkward = run(awkward());
    let place = json!({"artifactLocation": {"uri": ".github/workflows/a%2Cb%3A%205%25%26.yml"}, "region": {"startLine": 7}});
    assert_eq!(awkward["results"][0]["locations"][0]["physicalLocation"], place);
    assert_eq!(column(&awkward, "results", "level"), ["error"]);
    assert!(
        column(&awkward["tool"]["driver"], "rules", "id")
            .contains(&awkward["results"][0]["ruleId"])
    );
    let prints =
        |text: &str| column(&run(Repo::with_workflow(text)), "results", "partialFingerprints");
    let before = prints(&two_jobs());
    assert_ne!(before[0], before[1]);
    assert_eq!(before, prints(&format!("\n\n{}", two_jobs())));
}

#[test]
fn junit_fails_a_finding_and_skips_what_was_not_drilled() {
    let xml = stdout(&awkward().file(WORKFLOW, &workflow("make")), &["--format", "junit"]);
    assert_eq!(
        ["<testcase ", "<failure ", "<skipped "].map(|tag| xml.matches(tag).count()),
        [3, 1, 1],
        "{xml}"
    );
    assert!(xml.contains("5%&amp;.yml") && xml.contains("]]&gt; &lt;b&gt;"), "{xml}");
}

#[test]
fn the_action_passes_its_inputs_on_as_words_and_fails_with_the_check() -> stepdrill::Result<()> {
    let check = Drill::open("action.yml")?.step("check");
    let given = check
        .clone()
        .set("inputs.paths", "a b\n$(make)\n")
        .set("inputs.strict", true)
        .set("inputs.shard", "1/2");
    let trace = given.fail("stepdrill", "1").run()?;
    trace.assert().failure();
    let argv = [
        "check",
        "--format",
        "github",
        "--undrilled",
        "--strict",
        "--shard=1/2",
        "--",
        "a b",
        "$(make)",
    ];
    assert_eq!(trace.jobs[0].steps[0].calls[0].argv[1..], argv);
    check.set("inputs.strict", "yes").run()?.assert().exit_code(2).calls("stepdrill", 0);
    Ok(())
}

#[test]
fn the_action_builds_only_on_a_cache_miss_and_with_a_compiler_that_will_do() -> stepdrill::Result<()>
{
    let with = |version: &str| {
        Ok::<_, stepdrill::Error>(
            // The first step hashes all of the source, which is slow on a busy machine.
            Drill::open("action.yml")?
                .max_real_time("2m")
                .reply("rustc", &format!("rustc {version} (abc)")),
        )
    };
    with("1.100.0")?
        .run()?
        .assert()
        .success()
        .calls("rustup", 0)
        .calls("cargo install", 1)
        .calls("stepdrill check", 1);
    with("1.80.1")?.run()?.assert().success().calls("rustup toolchain install", 1);
    with("1.100.0")?
        .fail("cargo", "101")
        .run()?
        .assert()
        .failure()
        .skipped("Save the build")
        .calls("stepdrill", 0);
    let cached = with("1.100.0")?.set("steps.cache.outputs.cache-hit", true);
    cached.run()?.assert().success().calls("cargo", 0).calls("stepdrill check", 1);
    Ok(())
}
