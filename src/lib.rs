//! A fire drill for GitHub Actions workflows.

mod drill;
mod error;
mod expr;
mod fakes;
mod report;
mod runner;
mod sandbox;
mod shell;
mod suggest;
mod trace;
mod workflow;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use error::{Error, Result};
