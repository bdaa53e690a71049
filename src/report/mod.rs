//! Results in the formats that other programs read.

mod budget;
mod catalogue;
mod check_junit;
mod faults;
mod github;
#[cfg(feature = "cli")]
mod history;
pub mod html;
mod json;
mod junit;
mod sarif;
#[cfg(feature = "cli")]
mod section;
#[cfg(feature = "cli")]
mod simulate;

pub use budget::BudgetReport;
pub use catalogue::Catalogue;
pub use check_junit::check_junit;
pub use faults::fault_tables;
pub use github::{annotations, step_summary};
#[cfg(feature = "cli")]
pub use history::{HistoryReport, history_page};
pub use json::json;
pub use junit::junit;
pub use sarif::sarif;
#[cfg(feature = "cli")]
pub use simulate::SimulationReport;

use crate::check::{Finding, View, located};
use crate::trace::visible;

/// A finding's file as a code host knows it, unless there are several repositories to tell apart.
fn path_of(view: View, finding: &Finding) -> String {
    located(finding.repository.as_deref().filter(|_| view.report.repositories > 1), &finding.file)
}

/// A finding without its excerpt, for a page that shows the file itself.
fn described(finding: &Finding) -> String {
    let facts = finding.facts().into_iter().map(|(name, text)| format!("\n{name}: {text}"));
    std::iter::once(visible(&finding.message)).chain(facts).collect()
}

/// A Markdown code block that nothing in `text` can end.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}
