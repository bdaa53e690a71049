//! Durations as users write them (`14m30s`) and as JSON holds them (seconds).

use std::fmt::Write;
use std::time::Duration;

use crate::{Error, Result};

/// Sums of such durations stay far from overflow.
const LONGEST: Duration = Duration::from_hours(100 * 365 * 24);

/// Reads `90s`, `14m30s`, `1h 5m`, `2d` or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let text = text.trim();
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text
            .parse::<jiff::Span>()
            .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
            .ok()
            .and_then(|signed| Duration::try_from(signed).ok()),
    };
    match parsed {
        Some(duration) if duration <= LONGEST => Ok(duration),
        Some(_) => Err(Error::Usage(format!("`{text}` is over the limit of 100 years"))),
        None => Err(Error::Usage(format!(
            "`{text}` is not a duration; write it like 90s, 14m30s or 2h"
        ))),
    }
}

/// Writes `14m30s`, `2h` or `7.5s`.
pub fn format_duration(duration: Duration) -> String {
    let (hours, minutes) = (duration.as_secs() / 3600, duration.as_secs() / 60 % 60);
    let millis = duration.as_millis() % 60_000;
    let mut text = String::new();
    for (count, unit) in [(hours, 'h'), (minutes, 'm')] {
        if count > 0 {
            let _ = write!(text, "{count}{unit}");
        }
    }
    if millis > 0 || text.is_empty() {
        let _ = write!(text, "{}s", millis as f64 / 1000.0);
    }
    text
}

/// For `serde(with)`: seconds, as an integer where the duration is whole.
pub(crate) mod seconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(duration: &Duration, out: S) -> Result<S::Ok, S::Error> {
        // The worker's binary format has no way to tell an integer from a float.
        match duration.subsec_nanos() == 0 && out.is_human_readable() {
            true => out.serialize_u64(duration.as_secs()),
            false => out.serialize_f64(duration.as_secs_f64()),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
        Duration::try_from_secs_f64(f64::deserialize(input)?).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_survive_a_round_trip() {
        for text in ["0s", "7.5s", "14m30s", "20m", "6h", "1h1s"] {
            assert_eq!(format_duration(parse_duration(text).unwrap()), text);
        }
    }

    #[test]
    fn bare_numbers_are_seconds_and_days_have_24_hours() {
        assert_eq!(parse_duration("210").unwrap(), Duration::from_secs(210));
        assert_eq!(parse_duration("2d").unwrap(), Duration::from_secs(172_800));
    }

    #[test]
    fn nonsense_and_negative_durations_are_refused() {
        for text in ["", "soon", "-5s", "-1", "NaN", "1e400"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
