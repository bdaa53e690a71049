//! The library: a builder for drills, assertions on what they show, and drill files.

mod assert;
mod budget;
mod builder;
mod files;
mod into;
mod options;
#[cfg(feature = "cli")]
mod schema;
pub mod yaml;

pub use assert::{Assert, AssertError};
#[cfg(feature = "cli")]
pub use assert::{attempts_of, is_faulted};
pub use budget::BudgetAssert;
pub use builder::Drill;
#[cfg(feature = "cli")]
pub use builder::open_workflow;
pub use files::*;
pub use into::{IntoPredicate, IntoValue};
pub use options::{Options, Source, Texts, mask_secrets, masked_replay_argv, pairs, replay_argv};
#[cfg(feature = "cli")]
pub use options::{Time, pair, scenario_file};
#[cfg(feature = "cli")]
pub use schema::drill_file_schema;
