//! Reports as one page that needs no network and no scripts.

mod chart;
mod page;

pub use chart::{Chart, Series, Shape, TimeAxis};
pub use page::{Tone, badge, figures, page, table, text};
