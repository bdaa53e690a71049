use crate::fakes::Effect::*;
use crate::fakes::mock::words;
use crate::fakes::{Profile, profile};
use crate::trace::Fault;

fn of(line: &str) -> Profile {
    profile(&words(line))
}

#[test]
fn effects_follow_the_subcommand() {
    for (line, effect) in [
        ("git -C push fetch", Reads),
        ("git commit -m push", LocalWork),
        ("git push origin main", IdempotentWrite),
        ("docker run image npm push", LocalWork),
        ("docker compose -f a.yml logs", Diagnostics),
        ("terraform --version", Diagnostics),
        ("sudo -E apt-get -y install jq", Installs),
        ("python3 -m pip install x", Installs),
        ("aws --region eu s3 sync a s3://b", IdempotentWrite),
        ("npm publish", Creates),
        ("npm publish --dry-run", LocalWork),
        ("npx -y wrangler deploy", Deploys),
        ("terraform -chdir=infra apply -auto-approve", Deploys),
        ("terraform apply -destroy", TearsDown),
        ("az group delete -n a", TearsDown),
        ("kind delete cluster", TearsDown),
        ("curl -d a x.test", Creates),
        ("curl -d a -H 'Idempotency-Key: 1' x.test", IdempotentWrite),
        ("curl -G -d a x.test", Reads),
        ("gh api graphql -f query={viewer}", Reads),
        ("gh api -X DELETE x", TearsDown),
        ("never-heard-of-it", LocalWork),
    ] {
        assert_eq!(of(line).effect, effect, "{line}");
    }
}

#[test]
fn only_messages_to_people_notify() {
    for line in [
        "curl -d a https://hooks.slack.com/x",
        r#"curl --json '{"text": 1}' my-webhook"#,
        "gh issue create",
        "gh api repos/a/b/issues -f title=a",
        "mail -s a b",
    ] {
        assert!(of(line).notifies, "{line}");
    }
    for line in ["curl https://slack.com/status", "curl -d a x.test/deploy-hook", "gh issue list"] {
        assert!(!of(line).notifies, "{line}");
    }
}

#[test]
fn a_call_gets_only_faults_that_it_can_suffer() {
    assert_eq!(of("git config user.name a").faults(), []);
    assert_eq!(of("make test").faults(), [Fault::Exit(2)]);
    assert_eq!(of("git fetch").faults(), [Fault::Exit(128), Fault::Http(503), Fault::Hang]);
    assert!(of("docker push a").faults().contains(&Fault::Lost));
    assert_eq!(of("curl -m 5 x.test").time_limit.map(|limit| limit.as_secs()), Some(5));
}

#[test]
fn some_statuses_are_answers() {
    for line in [
        "git diff --cached --quiet",
        "rg a",
        "pgrep a",
        "docker inspect a",
        "git rev-parse --verify a",
    ] {
        assert!(of(line).status_is_answer, "{line}");
    }
    assert!(!of("git diff").status_is_answer);
}
