//! Drills and assertions, as another crate's tests write them.

use predicates::prelude::*;
use predicates::str::contains;
use stepdrill::{Assert, AssertError, Conclusion, Drill, Fault, Result, Trace};

use crate::common::Repo;

fn retry(version: &str) -> Drill {
    Drill::open(format!("workflows-under-test/retry-dies-early/{version}.yml")).unwrap()
}

fn script(script: &str, set_up: impl FnOnce(Drill) -> Drill) -> Trace {
    let repo = Repo::with_script(script);
    set_up(Drill::open(repo.workflow()).unwrap()).run().unwrap()
}

fn problem<T: std::fmt::Debug>(result: Result<T, AssertError>) -> String {
    result.unwrap_err().problem
}

#[test]
fn the_broken_loop_prints_one_attempt_and_exits_28() -> Result<()> {
    let trace = retry("broken")
        .between("# drill: begin", "# drill: end")
        .fail("curl", Fault::Hang)
        .run()?;
    trace.assert().exit_code(28).attempts(1).takes("2m").log(contains("Attempt").count(1));
    assert_eq!(
        problem(trace.assert().try_makes_advertised_attempts()),
        "step `Start the collection` made 1 attempt, but it advertises 3: it printed `Attempt 1/3`"
    );
    Ok(())
}

#[test]
fn the_fixed_loop_makes_every_attempt_and_then_alerts() -> Result<()> {
    retry("fixed")
        .fail("curl@trigger", Fault::Hang)
        .run()?
        .assert()
        .makes_advertised_attempts()
        .log(contains("Attempt 1/2").and(contains("Attempt 2/2")))
        .ran("Alert")
        .failure()
        .takes("14m30s");
    Ok(())
}

#[test]
fn a_trace_is_stable_enough_for_a_snapshot() -> Result<()> {
    let drill = retry("broken")
        .set("secrets.API_KEY", "hunter2")
        .set("secrets.WEBHOOK", "https://chat.test/x");
    let trace = drill.set("vars.API_URL", "https://api.test").fail("curl@trigger", "hang").run()?;
    insta::assert_snapshot!(trace);
    Ok(())
}

#[test]
fn each_assertion_can_fail_and_says_why() -> Result<()> {
    let trace = retry("fixed").fail("curl@trigger", "28,ok").reply("curl", "@queued").run()?;
    let run = trace.assert();
    run.success().output("reply", "@queued").calls("curl", 2).at_least("30s").ran("collect");
    for (result, expected) in [
        (run.try_failure(), "the run ended in success, not failure"),
        (run.try_exit_code(1), "step `Start the collection` exited with 0; expected 1"),
        (
            run.try_log(contains("x").not()).and(run.try_log(contains("Giving"))),
            "the log of the run is not",
        ),
        (
            run.try_calls("curl", predicate::gt(2)),
            "the run made 2 calls of `curl`; expected it > 2",
        ),
        (run.try_calls("curl@triger", 0), "the run has no step `triger`; did you mean `trigger`?"),
        (run.try_attempts(3), "step `Start the collection` made 2 attempts; expected 3"),
        (run.try_output("reply", "done"), r#"output `reply` is "@queued"; expected "done""#),
        (run.try_output("replay", ""), "the run has no output `replay`; did you mean `reply`?"),
        (run.try_ran("Alert"), "step `Alert` was skipped"),
        (run.try_skipped("trigger"), "step `trigger` ran"),
        (run.try_skipped("Alarm clock"), "the run has no step `Alarm clock`"),
        (run.try_within("29s"), "the run took 30s, more than 29s"),
        (run.try_at_least("31s"), "the run took 30s, less than 31s"),
        (run.try_takes("soon"), "`soon` is not a duration"),
        (run.step("2").try_outcome(Conclusion::Success), "step `2` ended in skipped, not success"),
        (run.step("2").try_exit_code(0), "step `2` ran no script"),
    ] {
        let problem = problem(result);
        assert!(problem.starts_with(expected), "{problem}");
    }
    Ok(())
}

#[test]
#[should_panic(expected = "the run ended in failure, not success\n\n✗ collect  failure after 2m")]
fn a_failed_assertion_shows_the_timeline() {
    retry("broken").fail("curl@trigger", "hang").run().unwrap().assert().success();
}

#[test]
fn nothing_holds_for_a_drill_that_proved_nothing() -> Result<()> {
    type Check = fn(&Assert<'_>) -> Result<(), AssertError>;
    let checks: [Check; 5] = [
        |it| it.try_within("9h").map(drop),
        |it| it.try_log(predicate::always()).map(drop),
        |it| it.try_calls("wget", 0).map(drop),
        |it| it.try_conclusion(Conclusion::Inconclusive).map(drop),
        |it| it.try_step("trigger").map(drop),
    ];
    let unmatched = retry("fixed").fail("wget", "hang").run()?;
    let cut_short = retry("fixed").fail("curl", "hang").max_calls(1).run()?;
    for check in checks {
        assert!(problem(check(&unmatched.assert())).contains("`wget=hang` never matched"));
        assert!(problem(check(&cut_short.assert())).contains("inconclusive"));
    }
    Ok(())
}

#[test]
fn advertised_attempts_come_from_the_log_or_the_loop() {
    for (source, expected) in [
        ("for i in 1 2 3; do curl -f x.test && break; sleep 1; done", None),
        (
            "retry() { for i in 1 2 3; do \"$@\" && return; sleep 1; done; }\nretry curl x.test",
            None,
        ),
        ("for i in 1 2 3; do curl x.test || echo \"try $i of 3 failed\"; done", None),
        ("for i in 1 2; do echo \"Attempt $i/2\"; curl x.test || curl x.test || :; done", None),
        (
            "for i in 1 2 3; do curl --retry 2 x.test; break; done",
            Some("made 1 attempt, but it advertises 3"),
        ),
        (
            "for i in 1 2; do echo \"Attempt $i/3\"; curl x.test || :; done",
            Some("made 2 attempts, but"),
        ),
        (
            "for i in 0 1 2 3; do echo \"Attempt $i/3\"; curl x.test || :; done",
            Some("made 4 attempts, but"),
        ),
        (
            "curl x.test || :\nfor i in 1 2 3; do echo \"Attempt $i/3\"; done",
            Some("made 1 attempt, but"),
        ),
        (
            "for host in a b c; do echo 'Attempt 1/3'; curl $host.test || :; done",
            Some("made 1 attempt, but"),
        ),
        ("for host in a b c; do curl $host.test || :; done", Some("advertises no number")),
        ("curl x.test", Some("advertises no number")),
        (
            "for i in 1 2 3; do curl x.test || :; done\n\
             for i in 1 2 3; do echo \"Attempt $i/3\"; curl y.test; done",
            Some("made 1 attempt, but it advertises 3"),
        ),
        (
            "for i in 1 2 3; do curl x.test || :; done\nfor i in 1 2; do curl x.test; done",
            Some("made 1 attempt, but it advertises 2"),
        ),
        (
            "for i in 1 2 3; do echo \"Attempt $i/3\"; curl x.test || :; done\n\
             for i in 1 2 3; do echo \"Attempt $i/3\"; curl x.test; done",
            Some("made 1 attempt, but it advertises 3"),
        ),
        (
            "for i in 1 2; do curl x.test || :; done\n\
             for i in 1 2 3; do echo \"Attempt $i/3\"; curl y.test || :; done",
            None,
        ),
        ("curl x.test ||\nfor i in 2 3; do curl x.test || echo \"try $i/3 failed\"; done", None),
    ] {
        let trace = script(source, |drill| drill.fail("curl", "dns"));
        match (trace.assert().try_makes_advertised_attempts(), expected) {
            (Ok(_), None) => {}
            (Err(error), Some(expected)) if error.problem.contains(expected) => {}
            (result, _) => panic!("{source}: {:?}", result.map(|_| "it holds")),
        }
    }
}

#[test]
fn a_retry_action_advertises_its_input() -> Result<()> {
    let repo = Repo::with_workflow(
        "on: push\njobs:\n  job:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: nick-fields/retry@v3\n        \
         with: {max_attempts: 4, timeout_minutes: 1, retry_on_exit_code: 7, command: npm ci}",
    );
    let drill = Drill::open(repo.workflow())?;
    let retried = drill.clone().fail("npm", "7").run()?;
    retried.assert().makes_advertised_attempts().attempts(4).calls("nick-fields/retry", 1);
    let problem = problem(drill.fail("npm", "1").run()?.assert().try_makes_advertised_attempts());
    assert!(problem.contains("made 1 attempt, but it advertises 4"), "{problem}");
    Ok(())
}

#[test]
fn a_tools_own_retries_are_attempts() {
    script("curl --retry 2 x.test", |drill| drill.fail("curl", "dns"))
        .assert()
        .attempts(3)
        .calls("curl", 1);
}

#[test]
fn a_mistake_in_an_argument_is_an_error_of_run() {
    let error = |drill: Drill| drill.run().unwrap_err().to_string();
    assert!(
        error(retry("fixed").fail("curl", "hung").step("trigger"))
            .contains("`hung` is not a fault")
    );
    assert!(error(retry("fixed").step(1).between("a", "b")).contains("not both"));
    assert!(error(retry("fixed").stub("curl", "no/such/file")).contains("no/such/file"));
}

#[test]
fn a_long_loop_is_folded_unless_asked_for_whole() {
    let trace =
        script("for i in $(seq 40); do echo \"poll $i\"; kubectl get pods; sleep 5; done", |it| it);
    let timeline = trace.to_string();
    assert!(timeline.contains("37 more rounds") && timeline.contains("poll 40"), "{timeline}");
    assert!(!timeline.contains("poll 20") && format!("{trace:#}").contains("poll 20"));
}

#[test]
fn the_manual_shows_the_real_timeline() -> Result<()> {
    let trace = retry("broken").step("trigger").fail("curl", "hang").run()?;
    for line in trace.to_string().lines() {
        assert!(include_str!("../../docs/run.md").contains(line), "docs/run.md lacks: {line}");
    }
    Ok(())
}
