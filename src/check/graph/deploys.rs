//! Which steps deploy or publish: by their calls first, and by their names second.

use super::{Deed, Graph, Spot, has_word};
use crate::fakes::{self, Effect, Profile};
use crate::workflow::Job;

const TESTING: &str =
    "test* e2e smoke* integration conformance bench* perf* validat* verif* lint* preview* pr";
const REPORTS: &str = "report* coverage allure result* dashboard* badge* log logs summary";
/// Tools that reach whatever cluster or host is at hand, which in CI is mostly a throwaway one.
const CLUSTER_TOOLS: &str =
    "kubectl oc helm helmfile flux argocd skaffold docker podman kind minikube k3d istioctl";
/// What goes with a deploy or a release, and is none.
const ASIDES: &str = "setup install* download* fetch get latest notes changelog draft* please check* status comment \
    notif* clean* teardown destroy delete rollback prepare pre post plan trigger wait";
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
const RELEASING_ACTIONS: [&str; 7] = [
    "changesets/action",
    "cycjimmy/semantic-release-action",
    "helm/chart-releaser-action",
    "pypa/gh-action-pypi-publish",
    "softprops/action-gh-release",
    "ncipollo/release-action",
    "js-devtools/npm-publish",
];
const PUBLISHING_ACTIONS: [&str; 3] =
    ["actions/deploy-pages", "peaceiris/actions-gh-pages", "jamesives/github-pages-deploy-action"];

/// How a step changes what others use, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It changes a live system bit by bit.
    Rolls,
    /// It puts out a version, which can be done only once.
    Releases,
    /// It puts something out in one piece, or only its name says that it deploys.
    Publishes,
}

/// A step or a called workflow that changes what others use.
pub struct Deploy<'a> {
    pub spot: Spot<'a>,
    pub reach: Reach,
    /// The call or the action that does it.
    pub name: String,
    /// Whether it puts out several versions, one after another.
    pub has_parts: bool,
}

impl<'a> Graph<'a> {
    /// A job's deploys, the gravest first.
    pub fn deploys(&self, job: &'a Job) -> Vec<Deploy<'a>> {
        let names = Spot::job(job).names();
        if has_word(&names, REPORTS) || has_word(&names, TESTING) {
            return Vec::new();
        }
        let has_environment = job.as_steps().is_some_and(|job| job.environment.is_some());
        let purpose = Purpose {
            graph: self,
            job,
            is_meant: has_environment || has_word(&names, "deploy* release rollout prod*"),
            is_announced: has_word(&names, "deploy publish release") && !has_word(&names, ASIDES),
        };
        let spots = || Spot::all_in(job).filter(|it| !has_word(&it.names(), REPORTS));
        let mut found: Vec<_> = spots().filter_map(|it| purpose.deploy(it)).collect();
        if found.is_empty()
            && purpose.is_announced
            && (has_environment || has_word(&names, "deploy"))
        {
            let last = spots().filter(|it| it.step.is_none() || self.is_work(*it)).last();
            let by_name = |spot| Deploy {
                spot,
                reach: Reach::Publishes,
                name: spot.title(),
                has_parts: false,
            };
            found.extend(last.filter(|_| !self.has_own_cluster(job)).map(by_name));
        }
        found.sort_by_key(|it| it.reach);
        found
    }
}

/// A tool that tags, publishes and announces in turn, run by itself or through a package manager.
fn is_release_tool(argv: &[String]) -> bool {
    let is_tool = |word: &String| ["semantic-release", "release-it"].contains(&word.as_str());
    let installs = |word: &String| ["install", "add", "i"].contains(&word.as_str());
    argv.iter().take(3).any(is_tool) && !argv.iter().any(installs)
}

/// What a job's names say that it is for, which decides the doubtful calls.
struct Purpose<'g, 'a> {
    graph: &'g Graph<'a>,
    job: &'a Job,
    /// It works on something live.
    is_meant: bool,
    /// It is named for deploying or publishing, and for nothing beside that.
    is_announced: bool,
}

impl<'a> Purpose<'_, 'a> {
    fn deploy(&self, spot: Spot<'a>) -> Option<Deploy<'a>> {
        let deeds = self.graph.deeds(spot);
        let by_call =
            |deed: &Deed| Some((self.of_call(spot, &deed.argv, &deed.profile)?, deed.name()));
        let by_name = || {
            let is_named = self.is_meant && has_word(&spot.names(), "deploy");
            let is_script =
                |deed: &Deed| has_word(&deed.argv[..deed.argv.len().min(2)].join(" "), "deploy");
            (is_named && deeds.iter().any(is_script) && !self.graph.has_own_cluster(self.job))
                .then(|| (Reach::Publishes, spot.title()))
        };
        let (reach, name) = self
            .of_action(spot)
            .or_else(|| deeds.iter().filter_map(by_call).min_by_key(|(reach, _)| *reach))
            .or_else(by_name)?;
        let is_release = |deed: &&Deed| by_call(deed).is_some_and(|it| it.0 == Reach::Releases);
        let has_parts = deeds.iter().filter(is_release).any(|deed| {
            deed.is_for_each
                || is_release_tool(&deed.argv)
                || deed.mentions("--workspaces")
                || deed.mentions("--recursive")
        });
        Some(Deploy { spot, reach, name, has_parts })
    }

    fn of_call(&self, spot: Spot<'_>, argv: &[String], profile: &Profile) -> Option<Reach> {
        let program = argv.first()?.rsplit('/').next()?;
        let operands = argv.iter().skip(1).filter(|it| !it.starts_with('-')).take(3);
        let verbs: Vec<_> = operands.map(String::as_str).collect();
        let has_verb = |list: &[&str]| verbs.iter().any(|it| list.contains(it));
        let has = |word: &str| argv.iter().any(|it| it.contains(word));
        if has("dry-run")
            || has("what-if")
            || has_verb(&["auth", "login", "whoami", "status"])
            || profile.notifies
        {
            return None;
        }
        let is_real = || match has_word(program, CLUSTER_TOOLS) {
            true => self.is_meant && !self.graph.has_own_cluster(self.job),
            false => self.is_meant || self.is_announced || !has_word(self.graph.name(), TESTING),
        };
        match (program, &verbs[..], profile.effect) {
            ("gh", ["release", "create", ..], _) if !has("--draft") => Some(Reach::Releases),
            ("gh", ["release", "edit", ..], _) if has("--draft=false") => Some(Reach::Releases),
            ("gh" | "git" | "curl" | "wget", ..) => None,
            _ if is_release_tool(argv) => Some(Reach::Releases),
            (.., Effect::Deploys) => is_real().then_some(Reach::Rolls),
            (.., Effect::Creates) if has_verb(&["publish", "push", "upload"]) || has("release") => {
                Some(Reach::Releases)
            }
            (_, ["publish", ..] | [_, "publish", ..], _) if program != "dotnet" => {
                Some(Reach::Publishes)
            }
            (.., Effect::IdempotentWrite) if self.is_announced && !spot.is_aftermath() => {
                let ships =
                    has_word(&verbs.join(" "), "push sync deploy publish") || program == "rsync";
                ships.then_some(Reach::Publishes)
            }
            _ => None,
        }
    }

    fn of_action(&self, spot: Spot<'_>) -> Option<(Reach, String)> {
        let (uses, with) = spot.uses()?;
        let name = uses.name.to_lowercase();
        let lists = [
            (&DEPLOYING_ACTIONS[..], Reach::Rolls),
            (&RELEASING_ACTIONS, Reach::Releases),
            (&PUBLISHING_ACTIONS, Reach::Publishes),
        ];
        if let Some((_, reach)) =
            lists.iter().find(|(list, _)| list.iter().any(|it| name.starts_with(it)))
        {
            return Some((*reach, name));
        }
        let is_call = spot.step.is_none();
        if has_word(&name, TESTING)
            || has_word(&name, REPORTS)
            || !is_call && has_word(&name, ASIDES)
        {
            return None;
        }
        // An action that bears a tool's name does what that tool would do with its arguments.
        let wraps = |tool: &str| {
            let given = ["args", "command"].into_iter().find_map(|key| with.get(key)?.as_text());
            let words = given.into_iter().flat_map(|it| it.raw.split_whitespace());
            let argv: Vec<String> = std::iter::once(tool).chain(words).map(String::from).collect();
            let is_used = self.is_announced && with.get("install-only").is_none();
            is_used && self.of_call(spot, &argv, &fakes::profile(&argv)).is_some()
        };
        let is_named = has_word(&name, "deploy publish") && (is_call || self.is_announced)
            || has_word(&name, "release push") && self.is_announced && !is_call;
        let is_deploy = is_named || !is_call && name.split(['/', '-']).any(wraps);
        is_deploy.then_some((Reach::Publishes, name))
    }
}
