//! Many runs of a repository's workflows in a described world: a seeded model of queues, groups and pools.
//!
//! A [`World`] is checked into a [`Model`], which the [`Engine`] plays. No script runs.

mod case;
mod catalogue;
mod clock;
mod engine;
mod habits;
mod model;
mod plan;
mod planning;
mod records;
mod remarks;
mod signals;
mod sizing;
mod stamp;
mod summary;
mod traffic;
mod values;
mod world;

pub use engine::{Cause, Engine};
pub use model::Model;
pub use records::Records;
pub use sizing::{Sizing, smallest_pool};
pub use summary::Summary;
pub use values::{Lasting, Moment, Placed, Share};
pub use world::{ByJob, EventEntry, Outage, PoolEntry, World};
