//! What a faked program does, given its arguments and a fault. Pure: the sandbox acts it out.

mod contract;

pub use contract::*;
