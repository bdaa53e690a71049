//! A job's machine: real bash among fakes, in isolation and on a virtual clock.

mod protocol;

pub use protocol::*;
