//! Past runs, and what they say about queues, runners, schedules and alarms.
//!
//! Build records with `..Default::default()`, since they gain fields.

mod analysis;
mod model;

pub use analysis::{Analysis, Questions, analyse};
pub use model::{Conclusion, History, Job, Label, Name, Run, Runner, Status, Step};
