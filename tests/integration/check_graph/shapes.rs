//! Shapes of a workflow's fault that one edit makes quiet.

use stepdrill::run_check;

use crate::check_shapes::{assert_mended, script, steps};
use crate::common::Repo;

#[test]
fn alerts_that_cannot_be_sent() {
    let rule = "alert-cannot-send";
    let alert = "      - if: failure()\n        run: gh issue create -t Broken -b Look";
    let read_only =
        steps(&format!("      - run: make\n{alert}\n    permissions: {{contents: read}}"));
    assert_mended(rule, &read_only, ("contents: read", "issues: write"));
    let by_script =
        "uses: actions/github-script@v7\n        with: {script: 'github.rest.issues.create({})'}";
    let by_script = read_only.replace("run: gh issue create -t Broken -b Look", by_script);
    assert_mended(rule, &by_script, ("contents: read", "issues: write"));
    let late_token = steps(&format!(
        "      - run: make\n      - {{id: app, uses: actions/create-github-app-token@v2}}\n      - run: make push\n{alert}
        env: {{GH_TOKEN: '${{{{ steps.app.outputs.token }}}}'}}"
    ));
    assert_mended(rule, &late_token, ("steps.app.outputs.token", "github.token"));
    let called = "on: workflow_call\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:
      - run: gh issue create -t Broken -b Look\n        env: {GH_TOKEN: '${{ github.token }}'}";
    assert_mended(rule, called, ("create", "create -R a/b"));
}

#[test]
fn a_skip_that_a_failure_or_a_filter_causes() {
    let after = |last: &str| {
        format!(
            "name: Shop\non: pull_request\njobs:
  changes:
    runs-on: ubuntu-latest
    outputs: {{code: '${{{{ steps.f.outputs.code }}}}'}}
    steps: [{{id: f, uses: dorny/paths-filter@v3}}]
  build:
    needs: changes
    if: needs.changes.outputs.code == 'true'
    runs-on: ubuntu-latest
    steps: [run: make]
  last:
    needs: [changes, build]
    runs-on: ubuntu-latest
{last}"
        )
    };
    let gate = after(
        "    if: always()\n    steps:\n      - run: test ${{ needs.build.result }} = success -o ${{ needs.build.result }} = skipped",
    );
    assert_mended(
        "gate-passes",
        &gate,
        ("run: test", "run: test ${{ needs.changes.result }} = success || exit 1; test"),
    );
    let deploy = after(
        "    if: always() && needs.build.result != 'failure'\n    steps: [run: terraform apply]",
    );
    assert_mended(
        "deploy-after-failure",
        &deploy,
        ("always() &&", "(!cancelled()) && needs.changes.result == 'success' &&"),
    );
    let alert = after(
        "    if: ${{ !success() }}\n    steps: [run: 'curl -f -d red https://hooks.slack.com/services/x']",
    );
    assert_mended("alert-is-noisy", &alert, ("!success()", "failure()"));
}

#[test]
fn groups() {
    let grouped = |on: &str, group: &str, condition: &str| {
        format!(
            "on: {on}\nconcurrency: {{group: 'g-${{{{ {group} }}}}', cancel-in-progress: true}}\njobs:
  a:\n    if: {condition}\n    runs-on: ubuntu-latest\n    steps: [run: make]"
        )
    };
    let issue = "github.event.issue.number";
    for text in [
        grouped("issue_comment", issue, "contains(github.event.comment.body, '/test')"),
        grouped("{issues: {types: [labeled]}}", issue, "github.event.label.name == 'plan'"),
        grouped("[push, workflow_dispatch]", "github.ref", "github.event_name != 'push'"),
    ] {
        assert_mended("group-mixes-events", &text, ("g-", "g-${{ github.run_id }}"));
    }
}

#[test]
fn steps_that_clean_up_or_try_again() {
    let inline = script("terraform apply -auto-approve\nterraform destroy -auto-approve");
    let own_step = "      - if: always()\n        run: terraform destroy";
    assert_mended("cleanup-misses-cancel", &inline, ("          terraform destroy", own_step));
    let again = steps(
        "      - {id: first, run: make e2e}\n      - if: failure() && steps.first.outcome == 'failure'\n        run: |\n          echo Again\n          make e2e",
    );
    let mend = ("e2e}\n      - if: failure() &&", "e2e, continue-on-error: true}\n      - if:");
    assert_mended("second-try-is-useless", &again, mend);
}

#[test]
fn a_workflow_that_is_only_called_starts_no_listener() {
    let job = "jobs:\n  a:\n    runs-on: ubuntu-latest\n    steps: [run: make]";
    for (trigger, findings) in [("workflow_call", 1), ("push", 0)] {
        let repo =
            Repo::with_workflow(&format!("on: {{workflow_run: {{workflows: [Build]}}}}\n{job}"))
                .file(".github/workflows/build.yml", &format!("name: Build\non: {trigger}\n{job}"));
        assert_eq!(run_check(repo.path()).unwrap().findings.len(), findings, "{trigger}");
    }
}

#[test]
fn jobs_that_are_missing_from_needs() {
    let job = |id: &str, rest: &str| format!("  {id}:\n    runs-on: ubuntu-latest\n{rest}\n");
    let work =
        |id: &str, needs: &str| job(id, &format!("    needs: [{needs}]\n    steps: [run: make]"));
    let start = ["on: pull_request\njobs:\n", &work("build", ""), &work("test", "build")].concat();
    let gate = "    needs: [test]\n    if: always()\n    steps: [{if: \"contains(needs.*.result, 'failure') || contains(needs.*.result, 'cancelled')\", run: exit 1}]";
    assert_mended("gate-passes", &(start.clone() + &job("ok", gate)), ("[test]", "[build, test]"));
    let alert = "    needs: [test, build]\n    if: failure()\n    steps: [run: 'curl -f -d red https://hooks.slack.com/services/x']";
    let text = start + &work("ship", "build, test") + &job("tell", alert);
    assert_mended("alert-misses-failure", &text, ("[test, build]", "[test, build, ship]"));
}

#[test]
fn an_alert_on_a_steps_outcome_misses_the_jobs_timeout() {
    let text = steps(
        "      - {id: probe, run: make probe, continue-on-error: true}
      - if: steps.probe.outcome == 'failure'\n        run: gh issue create -t Down -b Look",
    );
    assert_mended(
        "alert-misses-timeout",
        &text,
        ("run: make probe", "timeout-minutes: 5, run: make probe"),
    );
}
