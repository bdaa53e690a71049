//! Reports as one page that needs no network and no scripts.

mod chart;
mod check;
mod page;
mod run;

pub use chart::{Chart, Series, Shape};
pub use check::check_page;
pub use page::{Tone, badge, page, table, text};
pub use run::run_page;
