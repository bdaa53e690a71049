//! An object's keys. A run copies and searches its contexts all the time, so neither allocates.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::Equivalent;

use super::coerce::folded;

/// A key as it was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key(Arc<str>);

/// A key that is being looked for.
pub struct Probe<'a> {
    pub text: &'a str,
    pub case_sensitive: bool,
}

impl Key {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Equivalent<Key> for Probe<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        self.text == key.as_str() || !self.case_sensitive && folded(self.text).eq(folded(&key.0))
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(digest(&self.0));
    }
}

impl Hash for Probe<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(digest(self.text));
    }
}

/// The same for any spelling of a key.
fn digest(text: &str) -> u64 {
    folded(text).fold(0, |sum, letter| sum.wrapping_mul(0x100_0000_01b3) ^ u64::from(letter))
}
