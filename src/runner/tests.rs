//! What only callers inside the crate can do: direct a play, and ask the planner.

use std::time::Duration;

use super::*;
use crate::trace::{Conclusion, StandIn};

const WORKFLOW: &str = "
on: push
concurrency: {group: 'ci-${{ github.ref_name }}', cancel-in-progress: true}
jobs:
  build:
    runs-on: [self-hosted, '${{ matrix.os }}']
    timeout-minutes: 10
    strategy: {matrix: {os: [a, b]}}
    concurrency: ${{ matrix.os }}
    steps:
      - {id: make, run: make, timeout-minutes: 20}
      - {if: failure(), run: 'curl ${{ vars.HOOK }}', env: {URL: '${{ vars.API_URL }}'}}
  alert:
    needs: build
    if: failure()
    runs-on: ubuntu-latest
    steps: [run: notify]
";

fn document() -> Document {
    crate::workflow::parse(WORKFLOW, "ci.yml").unwrap()
}

/// Every script succeeds unrun, but for the second leg's first.
fn directed(scenario: &Scenario, ending: &StandIn) -> Trace {
    let folder = tempfile::tempdir().unwrap();
    let mut director = |cue: Cue<'_>| {
        let is_victim = cue.leg == 1 && cue.step?.id.is_some();
        let ending = if is_victim { ending.clone() } else { StandIn::Success(Duration::ZERO) };
        cue.starts_shell.then(|| ending.into())
    };
    play_directed(&Repository::find(folder.path()).unwrap(), &document(), scenario, &mut director)
        .unwrap()
}

#[test]
fn a_directed_run_opens_no_sandbox() {
    use Conclusion::*;
    for (ending, results) in [
        (StandIn::Failure(Duration::ZERO), [Success, Failure, Success]),
        (StandIn::Hang, [Success, Cancelled, Skipped]),
    ] {
        let trace = directed(&Scenario::default(), &ending);
        assert_eq!(trace.jobs.iter().map(|job| job.result).collect::<Vec<_>>(), results);
        assert_eq!(trace.sandbox, None);
    }
}

#[test]
fn lifted_timeouts_are_reported_but_end_nothing() {
    let scenario = Scenario { lift_timeouts: true, ..Scenario::default() };
    let trace = directed(&scenario, &StandIn::Success(Duration::from_hours(9)));
    assert_eq!((trace.conclusion, trace.elapsed), (Conclusion::Success, Duration::from_hours(9)));
    let timeouts = (trace.jobs[1].timeout, trace.jobs[1].steps[0].timeout);
    assert_eq!(timeouts, (Some(Duration::from_mins(10)), Some(Duration::from_mins(20))));
}

#[test]
fn the_second_variant_invents_other_values() {
    let [first, second] = [0, 1].map(|variant| {
        directed(&Scenario { variant, ..Scenario::default() }, &StandIn::Hang).assumed.remove(0)
    });
    assert_eq!((&*first.path, &*second.path), ("vars.API_URL", "vars.API_URL"));
    assert_ne!(first.value, second.value);
}

#[test]
fn the_planner_answers_without_playing() {
    let (document, scenario) = (document(), Scenario::default());
    let workflow = document.as_workflow().unwrap();
    let [build, alert] = &workflow.jobs[..] else { panic!() };
    let mut planner = Planner::new(&document, "ci.yml", &scenario).unwrap();
    let mut needs = Needs::default();

    let group = planner.group(workflow.concurrency.as_ref().unwrap()).unwrap();
    assert_eq!((&*group.name, group.cancel_in_progress), ("ci-main", true));
    let strategy = planner.strategy(build, &needs).unwrap();
    let (settings, group) = planner.settings(build, &needs, &strategy, 1).unwrap();
    assert_eq!(
        (settings.labels.join(" "), group.unwrap().name),
        ("self-hosted b".into(), "b".into())
    );
    for (result, runs) in [(Conclusion::Failure, true), (Conclusion::Cancelled, false)] {
        needs.record(build, result);
        assert_eq!(planner.runs(alert, &needs, false), Ok(runs));
    }
}
