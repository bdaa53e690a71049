//! What a minute on a runner costs.

use std::str::FromStr;

use wildmatch::WildMatch;

use crate::{Error, Result};

/// GitHub's prices for private repositories since January 2026.
const LIST_PRICES: [(&str, f64); 16] = [
    ("ubuntu-slim", 0.002),
    ("ubuntu-latest", 0.006),
    ("ubuntu-??.??", 0.006),
    ("ubuntu-??.??-arm", 0.005),
    ("ubuntu-*-4-core*", 0.012),
    ("ubuntu-*-8-core*", 0.022),
    ("ubuntu-*-16-core*", 0.042),
    ("ubuntu-*-32-core*", 0.082),
    ("ubuntu-*-64-core*", 0.162),
    ("windows-latest", 0.010),
    ("windows-20??", 0.010),
    ("windows-20??-vs*", 0.010),
    ("windows-??-arm", 0.010),
    ("macos-latest", 0.062),
    ("macos-??", 0.062),
    ("macos-??-intel", 0.062),
];

/// `LABEL=USD`: the price of a minute on runners with a label, which may be a glob.
#[derive(Debug, Clone, PartialEq)]
pub struct Price {
    label: String,
    usd: f64,
}

impl FromStr for Price {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let price = text.rsplit_once('=').and_then(|(label, usd)| {
            let usd = usd.trim().parse::<f64>().ok().filter(|usd| (0.0..1e6).contains(usd))?;
            (!label.is_empty()).then(|| Self { label: label.into(), usd })
        });
        price.ok_or_else(|| {
            Error::Usage(format!("`{text}` is not LABEL=USD, as in `ubuntu-latest=0.006`"))
        })
    }
}

/// How a runner's time is paid for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rate {
    PerMinute(f64),
    /// A self-hosted runner.
    NotBilled,
    Unknown,
}

impl Rate {
    /// The last of the `given` prices that fits wins over the list.
    pub fn of(labels: &[String], given: &[Price]) -> Self {
        let has = |pattern: &str| {
            let pattern = WildMatch::new_case_insensitive(pattern);
            labels.iter().any(|label| pattern.matches(label))
        };
        let listed = || LIST_PRICES.iter().find(|(label, _)| has(label));
        match given.iter().rfind(|price| has(&price.label)) {
            Some(price) => Self::PerMinute(price.usd),
            None if has("self-hosted") => Self::NotBilled,
            None => listed().map_or(Self::Unknown, |(_, usd)| Self::PerMinute(*usd)),
        }
    }

    pub fn usd_per_minute(self) -> Option<f64> {
        match self {
            Self::PerMinute(usd) => Some(usd),
            Self::NotBilled => Some(0.0),
            Self::Unknown => None,
        }
    }
}
