//! One of several parts of a check.

use std::str::FromStr;

use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// `K/N`. Files are dealt out whole, so that a shard knows all that is wrong with its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    number: u32,
    of: u32,
}

impl Shard {
    /// Goes by the name alone, so that adding a file moves no other.
    pub fn holds(self, file: &str) -> bool {
        let hash = Sha256::digest(file);
        u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) % self.of == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = || {
            let (number, of) = text.split_once('/')?;
            Some(Self { number: number.parse().ok()?, of: of.parse().ok()? })
        };
        read().filter(|shard| (1..=shard.of).contains(&shard.number)).ok_or_else(|| {
            Error::Usage(format!(
                "`{text}` is not a shard; write K/N with K from 1 to N, as in 2/4"
            ))
        })
    }
}
