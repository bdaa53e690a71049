//! What a step or a job is for: by its calls first, and by its names second.

use super::{Deed, Graph, Spot, has_word};
use crate::fakes::Effect;
use crate::trace::Origin;
use crate::workflow::{Job, Node, Step, Target};

const MESSENGERS: &str = "slack* discord* teams msteams telegram mail email sendmail sendgrid pagerduty opsgenie ntfy \
    mattermost zulip lark feishu dingtalk pushover notif* alert*";
const TESTING: &str =
    "test* e2e smoke* integration conformance bench* perf* validat* verif* lint* preview* pr";
pub const CLEANING: &str = "clean* teardown tear destroy delete";
const REPORTS: &str = "report* coverage allure result* dashboard* badge* log logs summary";
/// Tools that reach whatever cluster or host is at hand, which in CI is mostly a throwaway one.
const CLUSTER_TOOLS: &str =
    "kubectl oc helm helmfile flux argocd skaffold docker podman kind minikube k3d istioctl";
const CLOUD_TOOLS: &str =
    "terraform tofu terragrunt pulumi cdk sam serverless sls aws az azd gcloud eksctl doctl hcloud";
const DEPLOYING_ACTIONS: [&str; 10] = [
    "azure/webapps-deploy",
    "azure/functions-action",
    "azure/k8s-deploy",
    "azure/arm-deploy",
    "aws-actions/amazon-ecs-deploy",
    "aws-actions/aws-cloudformation-github-deploy",
    "google-github-actions/deploy-",
    "cloudflare/wrangler-action",
    "einaregilsson/beanstalk-deploy",
    "akhileshns/heroku-deploy",
];
const PUBLISHING_ACTIONS: [&str; 10] = [
    "changesets/action",
    "cycjimmy/semantic-release-action",
    "helm/chart-releaser-action",
    "actions/deploy-pages",
    "peaceiris/actions-gh-pages",
    "jamesives/github-pages-deploy-action",
    "pypa/gh-action-pypi-publish",
    "softprops/action-gh-release",
    "ncipollo/release-action",
    "js-devtools/npm-publish",
];

/// How a step changes what others use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// It puts something out in one piece, or only its name says that it deploys.
    Publishes,
    /// It changes a live system bit by bit.
    Rolls,
}

impl<'a> Graph<'a> {
    /// Whether it tells people. A comment on a pull request is feedback, and does not count.
    pub fn notifies(&self, spot: Spot<'_>) -> bool {
        let ids: Vec<String> = spot.step.and_then(|step| step.id.clone()).into_iter().collect();
        let is_named = |argv: &[String], line| {
            let origin = Origin { step_ids: &ids, lines: Some((line, line)) };
            self.setting.alerts.iter().any(|alert| alert.matches(argv, origin))
        };
        let says_so = has_word(&spot.names(), "alert* notify page slack discord pagerduty");
        let by_call = |deed: &Deed| {
            let posts = deed.profile.effect == Effect::Creates && deed.program() == "curl";
            let is_hook =
                || deed.argv.iter().any(|word| has_word(word, "slack* discord* alert* chat"));
            let is_feedback = deed.mentions("/comments") || deed.mentions("pull_request");
            is_named(&deed.argv, deed.line)
                || !is_feedback && (deed.profile.notifies || posts && (says_so || is_hook()))
                || says_so && deed.argv.iter().take(2).any(|word| has_word(word, MESSENGERS))
        };
        let by_action = spot.uses().is_some_and(|(uses, with)| {
            let name = match &uses.target {
                Target::Remote { repo, path, .. } => format!("{repo}/{path}"),
                _ => uses.name.clone(),
            };
            let script = with.get("script").and_then(|it| it.as_text());
            is_named(std::slice::from_ref(&uses.name), uses.line)
                || has_word(&name, MESSENGERS)
                || has_word(&name, "issue") && has_word(&name, "create open fail*")
                || script.is_some_and(|it| it.raw.contains("issues.create("))
        });
        by_action || spot.script().is_some() && self.deeds(spot).iter().any(by_call)
    }

    /// Whether a step does the work that its job is there for, and does not only prepare or report.
    pub fn is_work(&self, spot: Spot<'_>) -> bool {
        let prepares = "checkout setup cache artifact* login auth credentials token harden";
        !spot.is_aftermath()
            && !self.notifies(spot)
            && match spot.uses() {
                Some((uses, _)) => !has_word(&uses.name, prepares),
                None => !self.deeds(spot).is_empty(),
            }
    }

    /// How it deploys or publishes, if it does, and with what.
    pub fn deploys(&self, spot: Spot<'a>) -> Option<(Reach, String)> {
        let job_names = Spot::job(spot.job).names();
        let names = format!("{job_names} {}", spot.names());
        let has_environment = spot.job.as_steps().is_some_and(|job| job.environment.is_some());
        if has_word(&names, REPORTS) || has_word(&job_names, TESTING) {
            return None;
        }
        let is_meant = has_environment || has_word(&job_names, "deploy* release rollout prod*");
        let by_call = |deed: &Deed| {
            let is_rehearsal = deed.mentions("dry-run")
                || deed.mentions("what-if")
                || has_word(&deed.name(), "auth login whoami status");
            let is_real = || match has_word(deed.program(), CLUSTER_TOOLS) {
                true => is_meant && !self.has_own_cluster(spot.job),
                false => is_meant || !has_word(self.name(), TESTING),
            };
            let reach = match deed.profile.effect {
                _ if is_rehearsal || deed.program() == "gh" => None,
                Effect::Deploys if is_real() => Some(Reach::Rolls),
                _ if deed.argv.iter().skip(1).take(2).any(|it| it == "publish")
                    && deed.program() != "dotnet"
                    && !deed.profile.notifies =>
                {
                    Some(Reach::Publishes)
                }
                _ => None,
            };
            Some((reach?, deed.name()))
        };
        let by_action = || {
            let name = spot.uses()?.0.name.to_lowercase();
            let among = |list: &[&str]| list.iter().any(|it| name.starts_with(it));
            let is_called = spot.step.is_none()
                && has_word(&name, "deploy publish")
                && !has_word(&name, TESTING)
                && !has_word(&name, REPORTS);
            let reach = among(&DEPLOYING_ACTIONS).then_some(Reach::Rolls);
            Some((
                reach.or((among(&PUBLISHING_ACTIONS) || is_called).then_some(Reach::Publishes))?,
                name,
            ))
        };
        let by_name = || {
            let is_named =
                is_meant && has_word(&spot.names(), "deploy") && !self.has_own_cluster(spot.job);
            let runs_own_script = self
                .deeds(spot)
                .iter()
                .any(|deed| deed.argv.iter().take(2).any(|it| has_word(it, "deploy")));
            (is_named && runs_own_script).then(|| (Reach::Publishes, spot.title()))
        };
        by_action().or_else(|| self.deeds(spot).iter().find_map(by_call)).or_else(by_name)
    }

    /// The first step of each job that deploys or publishes. One that rolls comes before one that does not.
    pub fn deployments(&self) -> Vec<(Spot<'a>, Reach, String)> {
        let first = |job| {
            let all = Spot::all_in(job)
                .filter_map(|it| self.deploys(it).map(|(reach, name)| (it, reach, name)));
            all.min_by_key(|(_, reach, _)| *reach != Reach::Rolls)
        };
        self.workflow.jobs.iter().filter_map(first).collect()
    }

    /// The call with which a step removes something that outlives the runner.
    pub fn tears_down(&self, spot: Spot<'_>) -> Option<String> {
        // An action may remove something on the way to its real work.
        if self.subject(spot).is_none() && !has_word(&spot.names(), CLEANING) {
            return None;
        }
        let is_remote = |deed: &&Deed| {
            let is_cloud =
                has_word(deed.program(), CLOUD_TOOLS) || has_word(&deed.name(), "destroy teardown");
            deed.profile.effect == Effect::TearsDown
                && deed.profile.network
                && is_cloud
                && deed.name() != "aws s3 rm"
        };
        let deeds = self.deeds(spot);
        deeds.iter().find(is_remote).filter(|_| !self.has_own_cluster(spot.job)).map(Deed::name)
    }

    fn has_own_cluster(&self, job: &Job) -> bool {
        has_word(self.text(Spot::job(job)), "kind minikube k3d k3s microk8s localstack")
    }
}

impl Spot<'_> {
    /// The earlier step that this one tries again: one that does just the same, if this one's `if:` awaits a failure.
    pub fn repeated(self) -> Option<Self> {
        let work = |spot: Self| {
            let texts =
                |node: &Node| node.texts().iter().map(|it| it.raw.clone()).collect::<Vec<_>>();
            let action = spot.uses().map(|(uses, with)| (uses.name.clone(), texts(with)));
            let directory = spot
                .step
                .and_then(Step::as_run)
                .and_then(|it| Some(it.working_directory.as_ref()?.raw.clone()));
            (
                spot.script().map(without_asides),
                action,
                directory,
                spot.step.map(|it| texts(&it.env)),
            )
        };
        let is_idle = self.script().is_some_and(|it| without_asides(it).is_empty());
        let is_same =
            |first: &Self| !is_idle && work(*first) == work(self) && !first.is_aftermath();
        let names_a_step = self.reads().iter().any(|path| path[0] == "steps");
        let says_so = has_word(&self.names(), "retry* again attempt second try rerun");
        self.awaits_failure().then(|| {
            self.earlier()
                .filter(is_same)
                .find(|it| says_so && !names_a_step || !self.reads_of(*it).is_empty())
        })?
    }
}

/// A script's lines, but for those that only print, pause or comment.
fn without_asides(script: &str) -> Vec<&str> {
    let is_aside = |line: &&str| {
        line.is_empty()
            || line.starts_with('#')
            || ["echo ", "sleep "].iter().any(|start| line.starts_with(start))
                && !line.contains(['>', '|', '&', ';'])
    };
    script.lines().map(str::trim).filter(|line| !is_aside(line)).collect()
}
