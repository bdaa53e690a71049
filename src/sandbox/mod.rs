//! A job's machine: real bash among fakes, in isolation and on a virtual clock.
//!
//! A [`Session`] is the caller's end. The work is done in a worker process, which never sees the checkout: it asks
//! for the files that a script touches.

#![cfg_attr(not(drills), allow(dead_code, reason = "only Linux has a worker"))]

mod channel;
mod checkout;
#[cfg(not(drills))]
mod elsewhere;
mod local;
mod pool;
mod protocol;
mod session;
#[cfg(feature = "cli")]
mod survey;
#[cfg(drills)]
#[allow(unsafe_code, reason = "supervising processes takes system calls that have no safe wrapper")]
mod worker;

#[cfg(not(drills))]
use elsewhere::Process;
pub use local::widens;
#[cfg(feature = "cli")]
pub use pool::warm_up;
pub use protocol::*;
pub use session::Session;
#[cfg(feature = "cli")]
pub use survey::{Survey, Trial};
#[cfg(drills)]
use worker::Process;
