//! Runners that fail more often than chance explains.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::waits::label_set;
use super::{Conclusion, Job, Name};

const FEWEST_FAILURES: usize = 3;
/// The chance of naming any runner when all are alike.
const FALSE_ALARM_RATE: f64 = 0.05;

#[derive(Debug, Serialize)]
pub struct Runners {
    /// The runners with enough jobs, and with others that took the same labels.
    pub compared: usize,
    pub standing_out: Vec<Suspect>,
}

#[derive(Debug, Serialize)]
pub struct Suspect {
    pub runner: Name,
    pub own: Count,
    pub others: Count,
    /// Of this many failures or more, by Fisher's exact test.
    pub chance: f64,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Count {
    pub jobs: usize,
    pub failures: usize,
}

impl std::iter::Sum for Count {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |a, b| Self {
            jobs: a.jobs + b.jobs,
            failures: a.failures + b.failures,
        })
    }
}

pub fn compare(jobs: &[Job]) -> Runners {
    let mut as_written: HashMap<(&Name, &[Name]), Count> = HashMap::new();
    for job in jobs {
        // Hosted runners are new for each job, whatever their name.
        let runner = job.runner_name.as_ref().filter(|name| !name.starts_with("GitHub Actions"));
        if let (Some(runner), Some(end @ (Conclusion::Success | Conclusion::Failure))) =
            (runner, job.conclusion)
        {
            let count = as_written.entry((runner, &job.labels)).or_default();
            count.jobs += 1;
            count.failures += usize::from(end == Conclusion::Failure);
        }
    }
    let mut pools: HashMap<Vec<String>, Count> = HashMap::new();
    let mut runners: BTreeMap<&Name, BTreeMap<Vec<String>, Count>> = BTreeMap::new();
    for ((runner, labels), count) in as_written {
        let own = runners.entry(runner).or_default().entry(label_set(labels)).or_default();
        for total in [own, pools.entry(label_set(labels)).or_default()] {
            *total = [*total, count].into_iter().sum();
        }
    }
    let pair = |(runner, served): (&Name, BTreeMap<Vec<String>, Count>)| {
        let own: Count = served.values().copied().sum();
        let all: Count = served.keys().filter_map(|labels| pools.get(labels).copied()).sum();
        let others = Count { jobs: all.jobs - own.jobs, failures: all.failures - own.failures };
        (own.jobs >= FEWEST_FAILURES && others.jobs > 0).then(|| (runner.clone(), own, others))
    };
    let pairs: Vec<_> = runners.into_iter().filter_map(pair).collect();
    let compared = pairs.len();
    let standing_out = (pairs.into_iter().filter(|(_, own, _)| own.failures >= FEWEST_FAILURES))
        .map(|(runner, own, others)| Suspect { runner, own, others, chance: chance(own, others) })
        .filter(|suspect| suspect.chance * (compared as f64) < FALSE_ALARM_RATE);
    Runners { compared, standing_out: standing_out.collect() }
}

/// The upper tail of the hypergeometric distribution.
fn chance(own: Count, others: Count) -> f64 {
    let ln_choose =
        |n: usize, k: usize| (0..k).map(|i| ((n - i) as f64 / (i + 1) as f64).ln()).sum::<f64>();
    let failures = own.failures + others.failures;
    let mut ln_term = ln_choose(own.jobs, own.failures) + ln_choose(others.jobs, others.failures)
        - ln_choose(own.jobs + others.jobs, failures);
    let mut sum = ln_term.exp();
    for mine in own.failures..failures.min(own.jobs) {
        let theirs = failures - mine;
        ln_term += ((own.jobs - mine) as f64 * theirs as f64).ln()
            - ((mine + 1) as f64 * (others.jobs - theirs + 1) as f64).ln();
        sum += ln_term.exp();
    }
    sum.min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chance_is_that_of_fishers_tea_tasting() {
        let of = |own, others| {
            chance(Count { jobs: 4, failures: own }, Count { jobs: 4, failures: others })
        };
        for (found, seventieths) in [(of(4, 0), 1.0), (of(3, 1), 17.0), (of(0, 4), 70.0)] {
            assert!((found * 70.0 - seventieths).abs() < 1e-9, "{found}");
        }
    }
}
