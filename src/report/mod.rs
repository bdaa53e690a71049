//! Results in the formats that other programs read.

mod budget;
mod json;
mod junit;

pub use budget::BudgetReport;
pub use json::json;
pub use junit::junit;
