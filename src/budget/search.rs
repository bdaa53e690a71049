//! Finds the longest path through one leg.
//!
//! Forks are taken in the order in which the job comes to them. Of the paths that have the same
//! future, only the longest goes on, so the drills grow with the number of forks and not with that
//! of their combinations.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::explorer::{Explorer, FEW_CALLS};
use super::forks::Fork;
use super::leg::Leg;
use super::path::Path;
use crate::Result;
use crate::trace::{Conclusion, Limits, Scenario};

const MOST_DRILLS: usize = 400;

/// What the search of one leg found.
#[derive(Default)]
pub struct Worst {
    pub path: Option<Path>,
    pub unbounded: Vec<String>,
    /// Why the path may not be the longest.
    pub gaps: Vec<String>,
    pub drills: usize,
}

/// What a path still has before it.
#[derive(PartialEq, Eq, Hash)]
struct Future {
    /// The index of the step that it is in.
    at: usize,
    forks: Vec<Fork>,
    outcomes: Vec<Conclusion>,
    has_failed: bool,
}

/// Searches from the first of `starts`, and from the others while a wait has not been reached.
pub fn worst(leg: &Leg<'_>, starts: &[Scenario]) -> Result<Worst> {
    if let Some(obstacle) = &leg.obstacle {
        return Ok(Worst { gaps: vec![obstacle.clone()], ..Worst::default() });
    }
    let calls = starts.first().map_or(0, |start| start.limits.calls);
    let mut search =
        Search { explorer: Explorer::new(leg, calls), longest: None, is_complete: true };
    for start in starts {
        let unreached = search.explorer.notes.unreached();
        if search.longest.is_some() && unreached.is_empty() {
            break;
        }
        let limits = Limits { calls: FEW_CALLS, ..start.limits };
        let scenario =
            Scenario { lift_timeouts: true, assume_files: true, limits, ..start.clone() };
        let first = search.explorer.play(scenario)?;
        let is_new = search.longest.is_none() || search.explorer.notes.unreached() != unreached;
        if let Some(first) = first.filter(|_| is_new) {
            search.explore(first)?;
        }
    }
    let Search { explorer: Explorer { notes, drills, .. }, mut longest, is_complete } = search;
    let mut gaps = notes.gaps();
    gaps.extend((!is_complete).then(|| format!("the search stopped after {MOST_DRILLS} drills")));
    gaps.extend(longest.is_none().then(|| "no drill came to the end of the job".into()));
    for path in longest.iter_mut() {
        let events = path.visits().into_iter().map(|it| it.step.calls.len() + it.step.sleeps.len());
        if events.max().is_none_or(|most| most < calls as usize) {
            path.scenario.limits.calls = calls;
        }
    }
    Ok(Worst { path: longest, unbounded: notes.unbounded(), gaps, drills })
}

struct Search<'a> {
    explorer: Explorer<'a>,
    longest: Option<Path>,
    is_complete: bool,
}

/// The paths that are under way, each with the forks that it has passed.
type Frontier = IndexMap<Future, (Path, HashSet<Fork>)>;

impl Search<'_> {
    fn explore(&mut self, first: Path) -> Result<()> {
        let mut frontier = Frontier::new();
        self.admit(first, HashSet::new(), &mut frontier);
        loop {
            let progress = |future: &Future| (future.at, usize::MAX - future.forks.len());
            let earliest = frontier.keys().enumerate().min_by_key(|(_, future)| progress(future));
            let next = earliest
                .map(|(index, _)| index)
                .and_then(|index| frontier.shift_remove_index(index));
            let Some((future, (path, mut passed))) = next else { return Ok(()) };
            if self.explorer.drills >= MOST_DRILLS {
                self.is_complete = false;
                return Ok(());
            }
            let visits = path.visits();
            let (Some(fork), Some(visit)) = (future.forks.first(), visits.get(future.at)) else {
                continue;
            };
            let branches = self.explorer.branch(&path, fork, visit.step)?;
            passed.insert(fork.clone());
            for path in std::iter::once(path).chain(branches) {
                self.admit(path, passed.clone(), &mut frontier);
            }
        }
    }

    fn admit(&mut self, path: Path, passed: HashSet<Fork>, frontier: &mut Frontier) {
        if self.longest.as_ref().is_none_or(|longest| path.took() > longest.took()) {
            self.longest = Some(path.clone());
        }
        let mut forks = self.explorer.forks(&path);
        forks.retain(|fork, _| !passed.contains(fork));
        let Some((_, &at)) = forks.first() else { return };
        let visits = path.visits();
        let future = Future {
            at,
            forks: forks.into_keys().collect(),
            outcomes: visits.iter().skip(at).map(|visit| visit.step.outcome).collect(),
            has_failed: visits.iter().take(at).any(|it| it.step.conclusion == Conclusion::Failure),
        };
        if frontier.get(&future).is_none_or(|(rival, _)| path.took() > rival.took()) {
            frontier.insert(future, (path, passed));
        }
    }
}
