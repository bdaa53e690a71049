//! What a step or a job is for: by its calls first, and by its names second.

use super::{Deed, Graph, Spot, has_word};
use crate::fakes::Effect;
use crate::trace::Origin;
use crate::workflow::{Job, Node, Step, Target};

const MESSENGERS: &str = "slack* discord* teams msteams telegram mail email sendmail sendgrid pagerduty opsgenie ntfy \
    mattermost zulip lark feishu dingtalk pushover notif* alert*";
pub const CLEANING: &str = "clean* teardown tear destroy delete stop terminate";
const MONITORS: &str = "watchdog monitor* health* uptime heartbeat canary probe";
const CLOUD_TOOLS: &str =
    "terraform tofu terragrunt pulumi cdk sam serverless sls aws az azd gcloud eksctl doctl hcloud";

impl Graph<'_> {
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
        let by_action = spot.uses().is_some_and(|(uses, _)| {
            let name = match &uses.target {
                Target::Remote { repo, path, .. } => format!("{repo}/{path}"),
                _ => uses.name.clone(),
            };
            is_named(std::slice::from_ref(&uses.name), uses.line)
                || has_word(&name, MESSENGERS)
                || has_word(&name, "issue") && has_word(&name, "create open fail*")
                || spot.javascript().is_some_and(|it| it.contains("issues.create("))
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

    /// The last of these steps' work, if it may fail and no other work can fail the job. They come nearest first.
    pub fn tolerated_work<'a>(&self, steps: &[Spot<'a>]) -> Option<Spot<'a>> {
        let last = *steps.iter().find(|it| self.is_work(**it)).filter(|it| it.may_fail())?;
        let installs = |it: Spot<'_>| {
            it.script().is_some()
                && self.deeds(it).iter().all(|it| it.profile.effect == Effect::Installs)
        };
        let can_fail_job = |it: &Spot<'_>| !it.may_fail() && self.is_work(*it) && !installs(*it);
        // A later step may fail the job for it, going by its outcome or by a file that it left.
        let is_judged = steps.iter().any(|it| it.number() > last.number() && it.script().is_some())
            || last.id().is_some_and(|id| {
                self.text(Spot::job(last.job)).contains(&format!("steps.{id}.out"))
            });
        (last.step.is_some() && !is_judged && !steps.iter().any(can_fail_job)).then_some(last)
    }

    /// Whether it is a scheduled job that is named for keeping watch.
    pub fn is_monitor(&self, job: &Job) -> bool {
        let names = format!("{} {}", self.name(), Spot::job(job).names());
        self.workflow.event("schedule").is_some() && has_word(&names, MONITORS)
    }

    /// The call or the action with which a step removes something that outlives the runner.
    pub fn tears_down(&self, spot: Spot<'_>) -> Option<String> {
        if let Some((uses, with)) = spot.uses() {
            let mode =
                ["mode", "action", "command"].into_iter().find_map(|key| with.get(key)?.as_text());
            if mode.is_some_and(|it| matches!(&*it.raw, "stop" | "destroy" | "delete"))
                && (has_word(&uses.name, CLOUD_TOOLS) || has_word(&uses.name, "ec2 gce runner"))
            {
                return Some(uses.name.clone());
            }
        }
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

    pub(super) fn has_own_cluster(&self, job: &Job) -> bool {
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
