//! Lengths of time, and how a set of them is spread.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use crate::trace::{format_duration, seconds};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Seconds(#[serde(serialize_with = "seconds::serialize")] pub Duration);

impl Seconds {
    /// `None` if either is unknown, or the end comes first.
    pub fn between(start: Option<Timestamp>, end: Option<Timestamp>) -> Option<Self> {
        end?.duration_since(start?).try_into().ok().map(Self)
    }

    /// Zero if the end comes first.
    pub fn from(start: Timestamp, end: Timestamp) -> Self {
        Self::between(Some(start), Some(end)).unwrap_or_default()
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0.as_secs_f64().round() as u64;
        match (seconds / 86_400, seconds / 3600 % 24) {
            (0 | 1, _) => f.write_str(&format_duration(Duration::from_secs(seconds))),
            (days, 0) => write!(f, "{days}d"),
            (days, hours) => write!(f, "{days}d{hours}h"),
        }
    }
}

/// Percentiles are by nearest rank, so each is a value that occurred.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Spread {
    pub count: usize,
    pub median_s: Seconds,
    pub p90_s: Seconds,
    pub p95_s: Seconds,
    pub worst_s: Seconds,
}

impl Spread {
    pub fn of(mut values: Vec<Seconds>) -> Option<Self> {
        values.sort_unstable();
        let count = values.len();
        let at =
            |percent: usize| values.get((count * percent).div_ceil(100).checked_sub(1)?).copied();
        Some(Self { count, median_s: at(50)?, p90_s: at(90)?, p95_s: at(95)?, worst_s: at(100)? })
    }
}
