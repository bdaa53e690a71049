//! The ways in which a call can be made to go wrong.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::as_text::as_text;
use super::{format_duration, parse_duration};
use crate::{Error, Result};

/// What happens to one call.
///
/// ```
/// # use stepdrill::Fault;
/// assert_eq!("http:503".parse::<Fault>()?, Fault::Http(503));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Fault {
    /// It succeeds.
    Ok,
    /// It fails at once with this status, as the real tool does.
    Exit(u8),
    /// It never gets an answer: it gives up at its own limit, or waits until it is killed.
    Hang,
    /// It succeeds after this long, unless its own limit comes first.
    Slow(Duration),
    /// It gets this HTTP status, and reacts as the real tool does with its flags.
    Http(u16),
    /// The connection is refused.
    Refused,
    /// The host name does not resolve.
    Dns,
    /// It takes effect, then fails at once as on a dropped connection.
    Lost,
    /// The program is not installed.
    Missing,
    /// It succeeds, and prints a megabyte more after its reply: more than a pipe holds.
    Flood,
}

impl FromStr for Fault {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let fault = match text.split_once(':') {
            Some(("slow", duration)) => Some(Self::Slow(parse_duration(duration)?)),
            Some(("http", status)) => {
                status.parse().ok().filter(|s| (100..600).contains(s)).map(Self::Http)
            }
            Some(_) => None,
            None => match text {
                "ok" => Some(Self::Ok),
                "hang" => Some(Self::Hang),
                "refused" => Some(Self::Refused),
                "dns" => Some(Self::Dns),
                "lost" => Some(Self::Lost),
                "missing" => Some(Self::Missing),
                "flood" => Some(Self::Flood),
                status => {
                    status.parse().ok().map(|it| if it == 0 { Self::Ok } else { Self::Exit(it) })
                }
            },
        };
        fault.ok_or_else(|| {
            Error::Usage(format!(
                "`{text}` is not a fault; use ok, an exit status from 1 to 255, hang, slow:DURATION, \
                 http:STATUS, refused, dns, lost, missing or flood"
            ))
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ok => f.write_str("ok"),
            Self::Exit(status) => write!(f, "{status}"),
            Self::Hang => f.write_str("hang"),
            Self::Slow(duration) => write!(f, "slow:{}", format_duration(*duration)),
            Self::Http(status) => write!(f, "http:{status}"),
            Self::Refused => f.write_str("refused"),
            Self::Dns => f.write_str("dns"),
            Self::Lost => f.write_str("lost"),
            Self::Missing => f.write_str("missing"),
            Self::Flood => f.write_str("flood"),
        }
    }
}

as_text!(Fault);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fault_survives_a_round_trip() {
        for text in [
            "ok",
            "28",
            "hang",
            "slow:3m30s",
            "http:503",
            "refused",
            "dns",
            "lost",
            "missing",
            "flood",
        ] {
            assert_eq!(text.parse::<Fault>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn malformed_faults_are_refused() {
        for text in ["", "256", "-1", "http:", "http:99", "slow:", "hang:5", "timeout"] {
            assert!(text.parse::<Fault>().is_err(), "{text}");
        }
    }
}
