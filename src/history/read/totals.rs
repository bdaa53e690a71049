//! What the pages' `total_count` says is missing.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::history::Job;
use crate::trace::counted;

#[derive(Default)]
pub struct Totals {
    /// The ids of the runs on the pages that gave each total.
    pub runs: BTreeMap<u64, HashSet<u64>>,
    /// How many jobs each run has.
    pub jobs: HashMap<u64, u64>,
}

impl Totals {
    pub fn missing(self, jobs: &[Job]) -> Vec<String> {
        let mut lacking = self.jobs;
        for job in jobs {
            lacking.entry(job.run_id).and_modify(|count| *count = count.saturating_sub(1));
        }
        lacking.retain(|_, count| *count > 0);
        let of_jobs = (!lacking.is_empty()).then(|| {
            format!("the job listings of {} have more pages", counted(lacking.len(), "run"))
        });
        let listings = listings(self.runs);
        let of_runs = listings.iter().filter(|(total, ids)| (ids.len() as u64) < *total);
        let of_runs = of_runs.filter_map(|(total, ids)| {
            // An earlier copy of the same listing may hold the rest.
            let related = listings.iter().filter(|(_, others)| !others.is_disjoint(ids));
            let have = related.flat_map(|(_, ids)| ids).collect::<HashSet<_>>().len();
            ((have as u64) < *total)
                .then(|| format!("a listing has {total} runs, of which the data holds {have}"))
        });
        of_runs.chain(of_jobs).collect()
    }
}

/// A listing grows while it is paged through, so totals that are close belong to one.
fn listings(pages: BTreeMap<u64, HashSet<u64>>) -> Vec<(u64, HashSet<u64>)> {
    const GROWTH_PER_PAGE: u64 = 10;
    let (mut listings, mut previous) = (Vec::<(u64, HashSet<u64>)>::new(), 0);
    for (total, ids) in pages.into_iter().filter(|(total, _)| *total > 0) {
        let is_unfinished =
            |(first, known): &&mut (u64, HashSet<u64>)| (known.len() as u64) < *first;
        match listings.last_mut().filter(is_unfinished) {
            Some((_, known)) if total - previous <= GROWTH_PER_PAGE => known.extend(ids),
            _ => listings.push((total, ids)),
        }
        previous = total;
    }
    listings
}
