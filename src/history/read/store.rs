//! Each run and each job once, however often it is read.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::history::{Job, Run};

#[derive(Default)]
pub struct Store {
    pub runs: IndexMap<u64, Run>,
    pub jobs: IndexMap<u64, Job>,
    /// The runs whose jobs were listed, even if there are none.
    pub listed: HashSet<u64>,
    /// How often this file has had each record without an id.
    pub lookalikes: HashMap<u64, u32>,
}

impl Store {
    pub fn add_run(&mut self, mut run: Run) -> u64 {
        if run.id == 0 {
            run.id = self.invent_id((&run.name, &run.event, &run.head_branch, run.created_at));
        }
        let id = run.id;
        match self.runs.entry(id) {
            Entry::Vacant(entry) => drop(entry.insert(run)),
            Entry::Occupied(mut entry) => merge(entry.get_mut(), run),
        }
        id
    }

    pub fn add_job(&mut self, mut job: Job) {
        if job.id == 0 {
            job.id = self.invent_id((job.run_id, &job.name, job.created_at.or(job.started_at)));
        }
        // gh leaves out the labels and the time of queueing.
        let rank = |job: &Job| (job.status, job.completed_at, job.created_at, job.labels.len());
        if self.jobs.get(&job.id).is_none_or(|known| rank(known) <= rank(&job)) {
            self.jobs.insert(job.id, job);
        }
    }

    /// Lookalikes in one file are different records, and those in another file are the same ones again.
    fn invent_id(&mut self, looks: impl Hash) -> u64 {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let looks = hasher.hash_one(looks);
        let count = self.lookalikes.entry(looks).and_modify(|count| *count += 1).or_default();
        hasher.hash_one((looks, count))
    }
}

/// The newer record wins, and the older fills in what no attempt changes.
fn merge(known: &mut Run, mut other: Run) {
    fn order<T: Ord>(pair: Option<(T, T)>) -> Ordering {
        pair.map_or(Ordering::Equal, |(a, b)| a.cmp(&b))
    }
    let attempt = |run: &Run| Some(run.run_attempt).filter(|attempt| *attempt > 0);
    let detail = |run: &Run| (run.updated_at.is_some(), run.path.is_some());
    let age = order(attempt(&other).zip(attempt(known)))
        .then(order(other.updated_at.zip(known.updated_at)))
        .then(other.status.cmp(&known.status))
        .then(detail(&other).cmp(&detail(known)));
    if age.is_ge() {
        std::mem::swap(known, &mut other);
    }
    known.created_at = known.created_at.min(other.created_at);
    known.name = known.name.take().or(other.name);
    known.path = known.path.take().or(other.path);
    known.event = known.event.take().or(other.event);
    known.head_branch = known.head_branch.take().or(other.head_branch);
    known.extra = known.extra.take().or(other.extra);
}

/// A re-run of the failed jobs lists the others again, with new ids and their old times.
pub fn drop_carried_over(jobs: &mut Vec<Job>) {
    jobs.sort_by_key(|job| (job.run_id, job.run_attempt, job.id));
    let mut first_attempts = HashMap::new();
    jobs.retain(|job| {
        let work = (job.run_id, job.name.clone(), job.started_at, job.completed_at);
        job.completed_at.is_none()
            || *first_attempts.entry(work).or_insert(job.run_attempt) == job.run_attempt
    });
}
