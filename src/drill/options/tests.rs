use std::path::Path;
use std::time::Duration;

use super::*;
use crate::drill::yaml;
use crate::trace::{Limits, Rule, Scenario};

fn pairs<T: FromIterator<(String, String)>>(pairs: &[(&str, &str)]) -> T {
    pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

/// Sets every field, with texts that flags and YAML could take for something else.
fn awkward() -> Scenario {
    let replies = ["@octocat", "", "a=b\n", "1.10", "null"].map(String::from).into();
    Scenario {
        job: Some("-build".into()),
        step: None,
        between: Some(("- name: a".into(), "# end".into())),
        fail: ["git@31 push=1", "curl *a=b*=28,slow:1m,ok"]
            .map(|rule| rule.parse().unwrap())
            .into(),
        reply: vec![Rule { target: "gh api".parse().unwrap(), sequence: replies }],
        stub: [("az".into(), Path::new("Cargo.toml").canonicalize().unwrap())].into(),
        real: ["python".into(), "git".into()].into(),
        file: pairs(&[("dist/", ""), ("a.txt", "x=1\r\n\u{1b}")]),
        env: pairs(&[("FLAG", "true")]),
        set: pairs(&[("inputs.z", "007"), ("inputs.a", "")]),
        replace_step: vec![("2".into(), "run:echo a=b".parse().unwrap())],
        replace_job: vec![("test".into(), "failure:5m".parse().unwrap())],
        variant: 1,
        event: Some("push".into()),
        payload: Some(serde_json::json!({"ref": null, "commits": [{"id": 1}]})),
        cancel_at: Some(Duration::from_millis(90_500)),
        lift_timeouts: true,
        assume_files: true,
        sandbox: Some(Sandbox::Basic),
        limits: Limits { calls: 9, output: 99, real_time: Duration::from_secs(60) },
    }
}

fn applied(options: Options) -> Scenario {
    let mut scenario = Scenario::default();
    options.apply(&mut scenario, Source::User).unwrap();
    scenario
}

#[test]
fn a_scenario_survives_a_scenario_file() {
    for scenario in [awkward(), Scenario::default()] {
        let options = yaml::parse(&scenario_file(&scenario), Path::new("s.yml")).unwrap();
        assert_eq!(applied(options), scenario);
    }
}

#[cfg(feature = "cli")]
#[test]
fn a_scenario_survives_a_command_line() {
    use clap::{Args, FromArgMatches};

    let one_step = Scenario { step: Some("Say it".into()), ..Scenario::default() };
    assert_eq!(replay_argv("a.yml", &one_step), ["stepdrill", "run", "a.yml", "--step", "Say it"]);
    for scenario in [awkward(), one_step] {
        let command = Options::augment_args(clap::Command::new("run"));
        let matches = command.try_get_matches_from(&replay_argv("a.yml", &scenario)[2..]).unwrap();
        assert_eq!(applied(Options::from_arg_matches(&matches).unwrap()), scenario);
    }
}

#[test]
fn yaml_scalars_keep_their_spelling() {
    let text = "step: 2\nfail: {curl: 28, git: [1, ok]}\nreply: {a: yes, b: 007, c: [1.10]}\n\
                set: {matrix.python: 3.10, inputs.dry: true}\ncancel-at: 90\nreal: git";
    let scenario = applied(yaml::parse(text, Path::new("s.yml")).unwrap());
    assert_eq!(
        replay_argv("w", &scenario)[3..].join(" "),
        "--step 2 --fail curl=28 --fail git=1,ok --reply a=yes --reply b=007 --reply c=1.10 \
         --real git --cancel-at 1m30s --set matrix.python=3.10 --set inputs.dry=true"
    );
}
