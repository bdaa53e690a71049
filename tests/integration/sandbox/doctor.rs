//! `stepdrill doctor`

use predicates::prelude::*;
use predicates::str::contains;

use super::{HAS_NAMESPACES, stepdrill_after, without};
use crate::common::Repo;

#[test]
fn it_reports_what_a_drill_gets() {
    let repo = Repo::with_script("echo $BASH_VERSION; jq --version");
    let (survey, trace) = (repo.json(&["doctor"]), repo.run(&[]));
    assert_eq!(survey["sandbox"]["level"], trace["sandbox"]);
    assert_eq!(survey["full"]["level"] == "full", *HAS_NAMESPACES);
    assert_eq!(survey["basic"]["level"], "basic");
    for (line, tool) in ["bash", "jq"].into_iter().enumerate() {
        let printed = trace["jobs"][0]["steps"][0]["log"][line].as_str().unwrap();
        assert!(printed.contains(survey[tool].as_str().unwrap()), "{printed}: {survey}");
    }
    repo.command().arg("doctor").assert().success().stdout(contains("✓ the basic level works"));
}

#[test]
fn it_says_how_to_get_what_is_missing() {
    if !*HAS_NAMESPACES {
        return;
    }
    let doctor = |setup: &str| stepdrill_after(setup, &Repo::empty(), &["doctor"]);
    doctor("echo 0 > /proc/sys/user/max_user_namespaces").success().stdout(
        contains("✗ the full level does not work")
            .and(contains("sysctl -w user.max_user_namespaces="))
            .and(contains("sandbox: basic")),
    );
    doctor(&without("tac")).success().stdout(
        predicate::str::is_match(r"✗ absent: .*\btac\b").unwrap().and(contains("are faked")),
    );
    doctor(&without("bash"))
        .code(2)
        .stdout(contains("help: install bash").and(contains("drills cannot run")));
}
