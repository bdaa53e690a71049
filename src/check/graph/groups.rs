//! A workflow's concurrency groups, as different runs see them.

use super::{Graph, Spot};
use crate::queue::{Members, same_group};
use crate::runner::{Group, Needs, Planner};
use crate::trace::{Conclusion, Scenario};
use crate::workflow::{Concurrency, Job};

/// The `concurrency` of a job, or of the whole workflow.
#[derive(Clone, Copy)]
pub struct Lock<'a> {
    pub concurrency: &'a Concurrency,
    pub job: Option<&'a Job>,
}

/// What happens when runs meet in one group.
pub struct Clash {
    pub group: String,
    /// The second cancels the first, which is under way.
    pub interrupts: bool,
    /// The third cancels the second, which is waiting.
    pub drops: bool,
}

impl Lock<'_> {
    pub fn covers(self, spot: Spot<'_>) -> bool {
        self.job.is_none_or(|job| job.id == spot.job.id)
    }
}

impl<'a> Graph<'a> {
    pub fn locks(&self) -> impl Iterator<Item = Lock<'a>> + use<'a> {
        let own =
            self.workflow.concurrency.iter().map(|concurrency| Lock { concurrency, job: None });
        let of_job =
            |job: &'a Job| Some(Lock { concurrency: job.concurrency.as_ref()?, job: Some(job) });
        own.chain(self.workflow.jobs.iter().filter_map(of_job))
    }

    /// The group of the `nth` run in a world. Each run has its own number and commit, and its own tag, issue or pull
    /// request. `None` if the group hangs on a value that was invented.
    pub fn group(&self, lock: Lock<'a>, world: &Scenario, nth: u8) -> Option<Group> {
        self.group_about(lock, world, nth, nth)
    }

    /// The same, for a run about the tag, issue or pull request with the number `topic`.
    pub fn group_about(
        &self,
        lock: Lock<'a>,
        world: &Scenario,
        nth: u8,
        topic: u8,
    ) -> Option<Group> {
        let (event, sha) = (self.event_of(world), format!("{nth:040}"));
        let (number, tag) = (topic.to_string(), format!("v{topic}.0.0"));
        let mut own = vec![
            ("run_id", nth.to_string()),
            ("run_number", nth.to_string()),
            ("sha", sha.clone()),
        ];
        let is_tag = self.is_only_for_tags(event)
            || world.set.iter().any(|(_, value)| value.starts_with("refs/tags") || value == "tag");
        own.extend(match event {
            "push" if is_tag => vec![("ref", format!("refs/tags/{tag}"))],
            "push" => vec![("event.after", sha.clone()), ("event.head_commit.id", sha)],
            "release" => vec![("event.release.tag_name", tag), ("event.release.id", number)],
            "issues" => vec![("event.issue.number", number.clone()), ("event.issue.id", number)],
            "issue_comment" => {
                vec![("event.issue.number", number), ("event.comment.id", nth.to_string())]
            }
            "workflow_run" => {
                vec![("event.workflow_run.id", number), ("event.workflow_run.head_sha", sha)]
            }
            "merge_group" => vec![
                ("event.merge_group.head_ref", format!("refs/heads/queue-{nth}")),
                ("event.merge_group.head_sha", sha),
            ],
            _ if event.starts_with("pull_request") => vec![
                ("event.number", number.clone()),
                ("event.pull_request.number", number),
                ("event.pull_request.head.ref", format!("topic-{topic}")),
                ("event.pull_request.head.sha", sha),
            ],
            _ => Vec::new(),
        });
        let mut scenario = world.clone();
        scenario.set.extend(own.into_iter().map(|(path, value)| (format!("github.{path}"), value)));
        let evaluate = |variant| {
            let mut scenario = Scenario { variant, ..scenario.clone() };
            scenario.set.insert(0, ("github.repository".into(), "example/app".into()));
            let mut planner = Planner::new(self.document, &self.file, &scenario).ok()?;
            let Some(job) = lock.job else { return planner.group(lock.concurrency).ok() };
            let mut needs = Needs::default();
            self.needs(job).for_each(|need| needs.record(need, Conclusion::Success));
            let strategy = planner.strategy(job, &needs).ok().filter(|it| !it.legs.is_empty())?;
            planner.settings(job, &needs, &strategy, 0).ok()?.1
        };
        evaluate(0).filter(|group| evaluate(1).as_ref() == Some(group))
    }

    pub fn is_only_for_tags(&self, event: &str) -> bool {
        self.workflow.event(event).is_some_and(|it| !it.tags.is_empty() && it.branches.is_empty())
    }

    /// What later runs do to an earlier one. `None` unless they share its group.
    pub fn clash(&self, lock: Lock<'a>, holder: &Scenario, newcomer: &Scenario) -> Option<Clash> {
        let (held, group) = (self.group(lock, holder, 1)?, self.group(lock, newcomer, 2)?);
        let mut members = Members::held_by(1);
        let interrupts = members.arrive(2, &group).interrupted.is_some();
        let drops = !members.arrive(3, &group).dropped.is_empty();
        same_group(&held, &group).then_some(Clash { group: group.name, interrupts, drops })
    }
}
