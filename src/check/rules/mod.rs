//! The rules, a file each.

mod attempts;

use super::rule::Rule;

/// Declares each rule's module and lists its `RULE`.
macro_rules! rules {
    ($($module:ident,)*) => {
        $(pub mod $module;)*

        /// Where two rules blame one line, the earlier is the better explanation.
        pub const RULES: &[&Rule] = &[$(&$module::RULE),*];
    };
}

rules! {
    invalid_workflow,
    unknown_key,
    invalid_ignore,
    unused_ignore,
    retry_dies_early,
    retry_ends_green,
    retry_unbounded,
    retry_miscounts,
    retry_fails_on_last_success,
    retry_misses_failure,
    retry_cannot_recover,
    retry_repeats_write,
    retry_outlasts_timeout,
    retry_defeated_by_hang,
}
