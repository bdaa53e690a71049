//! The roles of a workflow's jobs, for those who play many runs of it.

use super::{Graph, Setting, Spot};
use crate::check::Settings;
use crate::workflow::{Document, Repository};

/// What a job's text shows it to do.
#[derive(Debug, Default)]
pub struct JobRole {
    /// The numbers of the steps that tell people. `None` stands for the workflow that it calls.
    pub alerts: Vec<Option<usize>>,
    /// The programs that its scripts start, apart from shells and text tools.
    pub programs: Vec<String>,
}

/// One for each job, in the file's order.
pub fn job_roles(repository: &Repository, document: &Document) -> Vec<JobRole> {
    let settings = Settings::default();
    let setting = Setting::new(repository, &[], &settings);
    let Some(graph) = Graph::new(&setting, document) else { return Vec::new() };
    let programs =
        |spot| graph.deeds(spot).iter().map(|it| it.program().into()).collect::<Vec<_>>();
    let role = |job| JobRole {
        alerts: Spot::all_in(job).filter(|it| graph.notifies(*it)).map(Spot::number).collect(),
        programs: Spot::all_in(job).flat_map(programs).collect(),
    };
    graph.workflow.jobs.iter().map(role).collect()
}
