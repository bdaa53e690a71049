//! When a monitor outside GitHub would have rung, going by waits or by the depth of the queue.

use std::ops::Range;

use super::values::Ms;

/// The wait alert looks at the jobs that are queued, or were within this time.
const WINDOW: Ms = 5 * 60_000;
/// It rings when more than one in so many has waited too long, which is when the p95 is too long.
const ONE_IN: i32 = 20;
const MOST_LOOKS: Ms = 200_000;

/// A monitor looks every second, or less often in a long world.
#[derive(Clone, Copy)]
pub struct Monitor {
    step: Ms,
    looks: usize,
}

/// When a job joined the queue, and when it left. That is past the world's end if it never did.
pub type Stay = Range<Ms>;

impl Monitor {
    pub fn new(length: Ms) -> Self {
        let step = (length / MOST_LOOKS).div_ceil(1000).max(1) * 1000;
        Self { step, looks: (length / step) as usize + 1 }
    }

    /// `lines` holds the stays of each label set, and one set is enough to ring.
    pub fn by_wait(self, lines: &[Vec<Stay>], limit: Ms) -> Vec<Range<Ms>> {
        let is_late = |stay: &&Stay| stay.end - stay.start > limit;
        let mut rings = vec![false; self.looks];
        for stays in lines.iter().filter(|stays| stays.iter().any(|it| is_late(&it))) {
            let all = self.count(stays.iter().map(|it| it.start..it.end + WINDOW));
            let late = stays.iter().filter(is_late).map(|it| it.start + limit..it.end + WINDOW);
            for (ring, (all, late)) in rings.iter_mut().zip(all.zip(self.count(late))) {
                *ring |= late * ONE_IN > all;
            }
        }
        self.stretches(rings.into_iter())
    }

    pub fn by_depth(self, lines: &[Vec<Stay>], limit: u32) -> Vec<Range<Ms>> {
        let depths = self.count(lines.iter().flatten().cloned());
        self.stretches(depths.map(|depth| i64::from(depth) > i64::from(limit)))
    }

    /// How many of the stretches cover each look.
    fn count(self, stretches: impl Iterator<Item = Range<Ms>>) -> impl Iterator<Item = i32> {
        let mut changes = vec![0; self.looks + 1];
        let look = |time: Ms| time.div_ceil(self.step).min(self.looks as Ms) as usize;
        for stretch in stretches.filter(|it| !it.is_empty()) {
            changes[look(stretch.start)] += 1;
            changes[look(stretch.end)] -= 1;
        }
        changes.into_iter().take(self.looks).scan(0, |count, change| {
            *count += change;
            Some(*count)
        })
    }

    fn stretches(self, rings: impl Iterator<Item = bool>) -> Vec<Range<Ms>> {
        let mut stretches: Vec<Range<Ms>> = Vec::new();
        for (at, _) in (0..).map(|look| look * self.step).zip(rings).filter(|(_, ring)| *ring) {
            match stretches.last_mut().filter(|last| last.end == at) {
                Some(last) => last.end += self.step,
                None => stretches.push(at..at + self.step),
            }
        }
        stretches
    }
}
