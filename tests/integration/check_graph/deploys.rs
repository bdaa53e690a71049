//! Deploys that go ahead, and clean-up that does not.

use super::*;

fn regardless(id: &str, steps: &str) -> Repo {
    workflow(NIGHTLY, &[TEST, (id, "needs: test, if: always(),", steps)])
}

#[test]
fn a_release_is_told_by_its_call_its_action_or_its_job() {
    for (id, steps) in [
        ("last", "{run: gh release create v1}"),
        ("last", "{run: twine upload dist/app.whl}"),
        ("last", "{run: npx semantic-release}"),
        ("publish", "{run: docker push a/b}"),
        ("publish", "{uses: a/netlify-action@v1}"),
        ("deploy", "{run: ./ship}"),
    ] {
        assert_warns(&regardless(id, steps), "deploy-after-failure");
    }
}

#[test]
fn what_only_goes_with_a_release_may_follow_a_failure() {
    for (id, steps) in [
        ("last", "{run: gh release create v1 --draft}"),
        ("publish-metrics", "{run: 'aws s3 cp a s3://b'}"),
        ("release", "{uses: goreleaser/goreleaser-action@v6, with: {args: release --snapshot}}"),
        ("deploy-status", "{run: ./tell}"),
    ] {
        assert_shows(&regardless(id, steps), &[]);
    }
}

#[test]
fn ruling_out_failure_lets_a_cancellation_through() {
    let deploy = |keys| workflow("on: push", &[TEST, ("deploy", keys, "{run: terraform apply}")]);
    assert_warns(
        &deploy("needs: test, if: always() && needs.test.result != 'failure',"),
        "deploy-after-failure",
    );
    assert_shows(&deploy("needs: test, if: '!failure() && !cancelled()',"), &[]);
}

#[test]
fn accepting_a_skip_lets_a_failure_further_up_through() {
    let keys = "needs: e2e, if: \"!cancelled() && needs.e2e.result != 'failure'\",";
    let jobs = [
        TEST,
        ("e2e", "needs: test,", "{run: make e2e}"),
        ("deploy", keys, "{run: terraform apply}"),
    ];
    assert_warns(&workflow("on: push", &jobs), "deploy-after-failure");
}

#[test]
fn clean_up_is_told_without_a_name() {
    for steps in [
        "{run: terraform apply}, {run: make e2e}, {run: terraform destroy}",
        "{run: 'terraform -chdir=a apply; make e2e; terraform -chdir=a destroy'}",
        "{run: 'eksctl create cluster -n a; make e2e; eksctl delete cluster -n a'}",
    ] {
        assert_warns(&workflow("on: push", &[("work", "", steps)]), "cleanup-misses-cancel");
    }
    let pruning = "{run: terraform apply}, {run: terraform destroy -target=old}";
    assert_shows(&workflow("on: push", &[("work", "", pruning)]), &[]);
}

#[test]
fn an_action_may_start_and_stop_a_machine() {
    let rented = |keys| {
        let start = ("start", "", "{uses: a/ec2-runner@v1, with: {mode: start}}");
        let stop = ("stop", keys, "{uses: a/ec2-runner@v1, with: {mode: stop}}");
        workflow("on: push", &[start, ("work", "needs: start,", "{run: make}"), stop])
    };
    assert_warns(&rented("needs: [start, work],"), "cleanup-misses-cancel");
    assert_shows(&rented("needs: [start, work], if: always(),"), &[]);
}

#[test]
fn a_release_of_several_packages_is_not_in_one_piece() {
    let release = |script: &str| {
        let head = "on: workflow_dispatch\nconcurrency: {group: a, cancel-in-progress: true}";
        workflow(head, &[("ship", "", &format!("{{run: '{script}'}}"))])
    };
    assert_warns(&release("for it in a b; do npm publish -w $it; done"), "deploy-cancelled-midway");
    assert_warns(&release("npx semantic-release"), "deploy-cancelled-midway");
    assert_shows(&release("npm publish"), &[]);
}

#[test]
fn a_job_that_is_named_for_deploying_may_call_any_workflow() {
    let deploy = |keys: &str| {
        let job = format!("deploy-shop: {{{keys} uses: a/b/.github/workflows/stack.yml@v1}}");
        Repo::with_workflow(&format!("{LISTENER}\njobs: {{{job}}}"))
    };
    assert_warns(&with_ci(deploy(""), "on: push"), "deploy-after-failure");
    let guarded = deploy("if: github.event.workflow_run.conclusion == 'success',");
    assert_shows(&with_ci(guarded, "on: push"), &[]);
}
