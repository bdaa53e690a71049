//! Results in the formats that other programs read.

mod json;
mod junit;

pub use json::json;
pub use junit::junit;
