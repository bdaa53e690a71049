//! Workflow and action files, read into a model that keeps its lines.

mod action;
mod between;
mod document;
#[cfg(test)]
mod fuzz;
mod job;
mod node;
mod paths;
mod read;
mod repository;
#[cfg(test)]
pub mod samples;
mod select;
mod step;
#[cfg(test)]
mod tests;
mod text;
mod trigger;
mod uses;
pub mod yaml;

pub use action::{Action, Runs};
#[cfg(any(test, feature = "cli"))]
pub use document::parse;
pub use document::{Document, Source, Warning, Workflow, load};
pub use job::{
    Call, Concurrency, Defaults, Job, JobKind, Permissions, Queue, Secrets, StepsJob,
    is_hosted_label,
};
pub use node::{Node, NodeKind};
pub use paths::{Actions, Chosen, choose};
pub use repository::Repository;
pub use select::Selected;
pub use step::{Run, Step, StepKind};
pub use text::{If, Text};
pub use trigger::{Event, Input, InputKind, Output, Schedule, Secret};
pub use uses::{Target, Uses};
pub use yaml::Place;
