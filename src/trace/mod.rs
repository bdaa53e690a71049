//! What goes into a drill and what comes out of it, as plain data.

mod as_text;
mod call;
mod duration;
mod fault;
mod limits;
#[cfg(test)]
mod properties;
mod record;
mod rule;
mod scenario;
mod timeline;

pub use call::*;
pub use duration::*;
pub use fault::*;
pub use limits::*;
pub use record::*;
pub use rule::*;
pub use scenario::*;
pub use timeline::*;
