//! Queue depth, waits and runs over time, in a number of slots that suits a chart.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::index::Index;
use super::waits::{End, label_set, stays};
use super::{Conclusion, History, Questions, Seconds, Spread};

const MOST_SLOTS: i64 = 180;
const WIDTHS: [i64; 10] = [1, 10, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86_400, 7 * 86_400];

/// Times are the starts of slots, in seconds from the Unix epoch.
pub struct Timeline {
    pub slot: Seconds,
    /// By label set, the most jobs that were queued at once in each slot.
    pub depth: BTreeMap<String, Vec<(i64, usize)>>,
    /// Of the jobs that got a runner in each slot.
    pub waits: Vec<(i64, Spread)>,
    /// By conclusion, the runs created in each slot.
    pub runs: BTreeMap<Option<Conclusion>, Vec<(i64, usize)>>,
}

impl Timeline {
    pub fn of(history: &History, now: Timestamp) -> Self {
        let questions = Questions { now: Some(now), ..Questions::default() };
        let index = Index::new(history, &questions);
        let (stays, _) = stays(&index);
        let created = history.workflow_runs.iter().map(|run| run.created_at);
        let times = stays.iter().flat_map(|stay| [stay.from, stay.to]).chain(created);
        let [first, last] =
            [times.clone().min(), times.max()].map(|it| it.unwrap_or(now).as_second());
        let least = (last - first) / MOST_SLOTS + 1;
        let width = WIDTHS.into_iter().find(|width| *width >= least).unwrap_or(least);
        let slot_of = |second: i64| second - second.rem_euclid(width);
        let slots: Vec<i64> = (slot_of(first)..=last).step_by(width as usize).collect();

        let mut changes: BTreeMap<_, Vec<(Timestamp, isize)>> = BTreeMap::new();
        let mut waits: BTreeMap<i64, Vec<Seconds>> = BTreeMap::new();
        for stay in &stays {
            let left = (stay.end != End::NotYet).then_some((stay.to, -1));
            changes
                .entry(stay.labels)
                .or_default()
                .extend([(stay.from, 1)].into_iter().chain(left));
            if stay.end == End::Taken {
                waits.entry(slot_of(stay.to.as_second())).or_default().push(stay.length());
            }
        }
        let mut by_set: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (labels, changes) in changes {
            by_set.entry(label_set(labels).join(", ")).or_default().extend(changes);
        }
        let mut runs: BTreeMap<_, BTreeMap<i64, usize>> = BTreeMap::new();
        for run in &history.workflow_runs {
            *runs
                .entry(run.conclusion)
                .or_default()
                .entry(slot_of(run.created_at.as_second()))
                .or_default() += 1;
        }
        let filled = |counts: BTreeMap<i64, usize>| {
            slots.iter().map(|slot| (*slot, counts.get(slot).copied().unwrap_or(0))).collect()
        };
        Self {
            slot: Seconds(std::time::Duration::from_secs(width.unsigned_abs())),
            depth: by_set
                .into_iter()
                .map(|(set, changes)| (set, peaks(changes, &slots, width)))
                .collect(),
            waits: waits
                .into_iter()
                .filter_map(|(slot, all)| Some((slot, Spread::of(all)?)))
                .collect(),
            runs: runs
                .into_iter()
                .map(|(conclusion, counts)| (conclusion, filled(counts)))
                .collect(),
        }
    }
}

fn peaks(mut changes: Vec<(Timestamp, isize)>, slots: &[i64], width: i64) -> Vec<(i64, usize)> {
    // At one instant, those that leave go first.
    changes.sort_unstable();
    let (mut changes, mut depth) = (changes.into_iter().peekable(), 0);
    let peak_in = |&slot: &i64| {
        let mut peak = depth;
        while let Some((_, change)) = changes.next_if(|(time, _)| time.as_second() < slot + width) {
            depth += change;
            peak = peak.max(depth);
        }
        (slot, peak.unsigned_abs())
    };
    slots.iter().map(peak_in).collect()
}
