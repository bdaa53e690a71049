//! When a world begins and ends.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

use super::values::{Moment, Ms, NEVER, ms};
use super::world::World;
use crate::Result;

const DAY: Ms = 24 * 3_600_000;
const LONGEST: Ms = 366 * DAY;
/// A Monday's midnight, 2026-01-05.
const DEFAULT_START: Timestamp = Timestamp::constant(1_767_571_200, 0);

#[derive(Debug, Clone, Copy)]
pub struct Clock {
    pub start: Timestamp,
    pub length: Ms,
}

impl Clock {
    pub fn of(world: &World) -> Result<Self> {
        let length = world.length.as_ref().map_or(DAY, |it| ms(it.value.0));
        let clock = Self { start: world.start.unwrap_or(DEFAULT_START), length };
        let line = world.length.as_ref().and_then(|it| it.line);
        match (1..=LONGEST).contains(&length) && clock.time(length) < Timestamp::MAX {
            true => Ok(clock),
            false => Err(world.refuse(line, "a world lasts more than 0s and at most 366d")),
        }
    }

    pub fn time(self, moment: Ms) -> Timestamp {
        let later = self.start.checked_add(SignedDuration::from_millis(moment as i64));
        later.unwrap_or(Timestamp::MAX)
    }

    /// `None` if it is before the start.
    pub fn since_start(self, moment: Moment) -> Option<Ms> {
        match moment {
            Moment::At(time) => time.duration_since(self.start).try_into().ok().map(ms),
            Moment::After(time) => Some(ms(time)),
        }
    }

    /// The error says why the window is of no use in this world.
    pub fn window(self, from: Option<Moment>, to: Option<Moment>) -> Result<Range<Ms>, String> {
        let end = |moment: Moment| self.since_start(moment).unwrap_or(0);
        let window = from.map_or(0, end)..to.map_or(NEVER, end);
        match window {
            _ if window.end == 0 || window.start >= self.length => Err(self.outside("this time")),
            _ if window.is_empty() => Err("`to` must be later than `from`".into()),
            _ => Ok(window),
        }
    }

    pub fn outside(self, what: &str) -> String {
        let (start, end) = (self.start, self.time(self.length));
        format!(
            "{what} is outside the world, which goes from {start} to {end}; see `start` and `for`"
        )
    }
}
