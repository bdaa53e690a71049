//! Who evicts whom in a concurrency group.

use std::collections::VecDeque;

use crate::runner::Group;

/// How many may wait under `queue: max`.
const LONGEST_QUEUE: usize = 100;

/// Whether two runs or jobs of one repository are in the same group.
pub fn same_group(one: &Group, other: &Group) -> bool {
    one.name.to_lowercase() == other.name.to_lowercase()
}

/// The runs or jobs in one group. The first holds it, even while it only waits for a runner.
#[derive(Debug, Clone)]
pub struct Members<T>(VecDeque<T>);

/// What an arrival cancels.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Evictions<T> {
    /// The holder, which keeps the group until it has really ended.
    pub interrupted: Option<T>,
    /// Those that will never start. A full queue drops the newcomer.
    pub dropped: Vec<T>,
}

impl<T: Clone> Members<T> {
    pub fn held_by(holder: T) -> Self {
        Self(VecDeque::from([holder]))
    }

    /// Adds a member. It is the newcomer's settings that count.
    pub fn arrive(&mut self, newcomer: T, settings: &Group) -> Evictions<T> {
        let interrupted = self.0.front().filter(|_| settings.cancel_in_progress).cloned();
        if settings.queue_max && self.0.len() > LONGEST_QUEUE {
            return Evictions { interrupted, dropped: vec![newcomer] };
        }
        let kept = if settings.queue_max { self.0.len() } else { self.0.len().min(1) };
        let dropped = self.0.split_off(kept).into();
        self.0.push_back(newcomer);
        Evictions { interrupted, dropped }
    }
}

#[cfg(feature = "cli")]
impl<T: PartialEq> Members<T> {
    pub fn holder(&self) -> Option<&T> {
        self.0.front()
    }

    /// Removes a member that has ended, and says whether it held the group.
    pub fn leave(&mut self, member: &T) -> bool {
        let place = self.0.iter().position(|it| it == member);
        place.and_then(|place| self.0.remove(place));
        place == Some(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(cancel_in_progress: bool, queue_max: bool) -> Group {
        Group { name: "site".into(), cancel_in_progress, queue_max }
    }

    #[test]
    fn a_newcomer_drops_the_one_that_waits() {
        let mut members = Members::held_by(1);
        assert!(members.arrive(2, &group(false, false)).dropped.is_empty());
        assert_eq!(
            members.arrive(3, &group(false, false)),
            Evictions { interrupted: None, dropped: vec![2] }
        );
        assert_eq!(
            members.arrive(4, &group(true, false)),
            Evictions { interrupted: Some(1), dropped: vec![3] }
        );
    }

    #[test]
    fn a_full_queue_drops_the_newcomer() {
        let mut members = Members::held_by(0);
        let dropped: Vec<_> =
            (1..=101).flat_map(|run| members.arrive(run, &group(false, true)).dropped).collect();
        assert_eq!(dropped, [101]);
    }
}
