//! Past runs, and what they say about queues, runners, schedules and alarms.
//!
//! Build records with `..Default::default()`, since they gain fields.

mod alarms;
mod analysis;
mod cancels;
mod ceilings;
mod durations;
mod fetch;
mod index;
mod limits;
mod listener;
mod model;
mod read;
mod runners;
mod schedules;
mod spread;
mod timeline;
mod waits;

pub use alarms::Tally;
pub use analysis::{Analysis, Questions, analyse};
pub use fetch::{Api, Fetch, Progress};
pub use limits::{Limits, Verdict};
pub use model::{Conclusion, History, Job, Name, Run, Runner, Status, Step};
pub use read::Reader;
pub use spread::{Seconds, Spread};
pub use timeline::Timeline;
