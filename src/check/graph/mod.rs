//! Checking a whole workflow: its job graph is played with given endings, and no script runs unless a rule asks.

#[cfg(feature = "cli")]
mod casting;
mod deeds;
mod deploys;
mod endings;
mod groups;
mod hearing;
mod listeners;
mod play;
mod roles;
mod spot;
mod table;
mod waits;
#[cfg(feature = "cli")]
mod watch;
mod words;
mod worlds;

use std::cell::OnceCell;
use std::sync::Arc;

#[cfg(feature = "cli")]
pub use casting::{JobRole, job_roles};
pub use deeds::Deed;
pub use deploys::{Deploy, Reach};
pub use endings::{Ending, Hearing};
pub use groups::Lock;
pub use hearing::{Alert, Source};
pub use roles::CLEANING;
pub use spot::Spot;
#[cfg(feature = "cli")]
pub use watch::Watch;
pub use words::{has_word, reads_results};
pub use worlds::{is_pull_request, is_status};

use super::finding::Finding;
use super::rule::Examine;
use super::rules::RULES;
use super::settings::Settings;
use crate::sweep::Subject;
use crate::trace::{Match, Scenario};
use crate::workflow::{Document, Job, Repository, Workflow};

const MOST_FURTHER_UP: usize = 3;

/// What is the same for every workflow of a check.
pub struct Setting<'a> {
    pub repository: &'a Repository,
    /// Every workflow of the repository that loads, whether or not it is being checked.
    pub workflows: Vec<Arc<Document>>,
    /// Whether every one of them loads.
    pub is_complete: bool,
    pub base: &'a Scenario,
    /// The calls and actions that the user has named as alerts.
    pub alerts: &'a [Match],
}

impl<'a> Setting<'a> {
    /// `checked` may lie outside `.github/workflows`.
    pub fn new(
        repository: &'a Repository,
        checked: &[Arc<Document>],
        settings: &'a Settings,
    ) -> Self {
        let files = repository.workflow_files().unwrap_or_default();
        let mut workflows: Vec<_> =
            files.iter().filter_map(|it| repository.load(it).ok()).collect();
        let is_complete = workflows.len() == files.len();
        let is_elsewhere = |it: &&Arc<Document>| {
            !files.iter().any(|file| repository.relative(file) == repository.relative(it.path()))
        };
        workflows.extend(checked.iter().filter(is_elsewhere).cloned());
        Self { repository, workflows, is_complete, base: &settings.base, alerts: &settings.alerts }
    }

    /// Each rule's findings in a file. An action has none.
    pub fn check(&self, document: &Document) -> Vec<Finding> {
        let Some(graph) = Graph::new(self, document) else { return Vec::new() };
        let of_rule = |rule: &&super::Rule| match rule.examine {
            Examine::Workflow(examine) => {
                examine(&graph).into_iter().map(|draft| draft.finish(rule, None, None)).collect()
            }
            _ => Vec::new(),
        };
        RULES.iter().flat_map(of_rule).map(|finding| graph.replayed(finding)).collect()
    }

    /// Who hears of each ending of each job that an alert of this file watches.
    pub fn endings(&self, document: &Document) -> Vec<Hearing> {
        let Some(graph) = Graph::new(self, document) else { return Vec::new() };
        graph.alerts().iter().flat_map(|alert| graph.table(alert)).collect()
    }
}

/// A workflow, and the means to play it.
pub struct Graph<'a> {
    pub setting: &'a Setting<'a>,
    pub document: &'a Document,
    pub workflow: &'a Workflow,
    /// Relative to the repository.
    pub file: String,
    subjects: OnceCell<Vec<Subject<'a>>>,
    deeds: deeds::Cache,
    alerts: OnceCell<Vec<Alert<'a>>>,
}

impl<'a> Graph<'a> {
    fn new(setting: &'a Setting<'a>, document: &'a Document) -> Option<Self> {
        Some(Self {
            setting,
            document,
            workflow: document.as_workflow()?,
            file: setting.repository.relative(document.path()).to_string_lossy().into(),
            subjects: OnceCell::new(),
            deeds: deeds::Cache::default(),
            alerts: OnceCell::new(),
        })
    }

    /// The repository's other workflows.
    pub fn others(&self) -> impl Iterator<Item = Graph<'a>> {
        let all = self.setting.workflows.iter().filter_map(|it| Self::new(self.setting, it));
        all.filter(|other| other.file != self.file)
    }

    /// The name that GitHub shows.
    pub fn name(&self) -> &str {
        self.workflow.name.as_deref().unwrap_or(&self.file)
    }

    /// The jobs that a job names in `needs`.
    pub fn needs(&self, job: &'a Job) -> impl Iterator<Item = &'a Job> {
        job.needs.iter().filter_map(|id| self.workflow.job(id))
    }

    /// All the jobs that a job waits for, the nearest first.
    pub fn ancestors(&self, job: &'a Job) -> Vec<&'a Job> {
        let mut found: Vec<_> = self.needs(job).collect();
        let mut next = 0;
        while let Some(&ancestor) = found.get(next) {
            for need in self.needs(ancestor) {
                if !found.iter().any(|known| known.id == need.id) {
                    found.push(need);
                }
            }
            next += 1;
        }
        found
    }

    /// The nearest jobs above a job's `needs` whose failure only skips what lies in between. A job that runs after a
    /// failure would be stood in for, and might have turned red.
    pub fn further_up(&self, job: &'a Job) -> Vec<Spot<'a>> {
        let ancestors = self.ancestors(job);
        let judges = ancestors.iter().filter(|it| Spot::job(it).is_aftermath());
        let judged: Vec<_> = judges.flat_map(|it| self.ancestors(it)).map(|it| &it.id).collect();
        let is_indirect = |it: &Spot<'_>| {
            !job.needs.contains(&it.job.id) && !it.may_fail() && !judged.contains(&&it.job.id)
        };
        ancestors.into_iter().map(Spot::job).filter(is_indirect).take(MOST_FURTHER_UP).collect()
    }

    /// Every step, and every job that calls a workflow.
    pub fn spots(&self) -> impl Iterator<Item = Spot<'a>> + use<'a> {
        self.workflow.jobs.iter().flat_map(Spot::all_in)
    }

    /// A job or a step as it is written.
    pub fn text(&self, spot: Spot<'_>) -> &'a str {
        let place = spot.step.map_or(&spot.job.place, |step| &step.place);
        self.workflow.source.text.get(place.span.clone()).unwrap_or_default()
    }
}
