//! The values of a world: moments, rates, shares and durations that vary.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use crate::trace::{format_duration, parse_duration};
use crate::{Error, Result};

/// Milliseconds. As a moment, they count from the world's start.
pub type Ms = u64;
pub type Random = rand_pcg::Pcg64Mcg;

/// Later than any world ends, and safe to add to.
pub const NEVER: Ms = 1 << 50;
/// The 90th percentile of the standard normal distribution.
const NORMAL_P90: f64 = 1.281_551_565_544_6;

pub fn ms(duration: Duration) -> Ms {
    duration.as_millis().min(NEVER.into()) as Ms
}

pub fn format_ms(time: Ms) -> String {
    format_duration(Duration::from_millis(time))
}

/// A stream of its own for each purpose, so that a change to one part of a world leaves the others' luck alone.
pub fn stream(seed: u64, purpose: u64) -> Random {
    Random::seed_from_u64(seed ^ purpose.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// A value with its line, if it comes from a file.
#[derive(Debug, Clone, Default)]
pub struct Placed<T> {
    pub value: T,
    pub line: Option<u32>,
}

impl<T> From<T> for Placed<T> {
    fn from(value: T) -> Self {
        Self { value, line: None }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Placed<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<T>::deserialize(input)?;
        Ok(Self { value: spanned.value, line: Some(spanned.referenced.line() as u32) })
    }
}

macro_rules! read_from_text {
    ($($name:ty),*) => {$(
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                input.deserialize_str(Text(std::marker::PhantomData))
            }
        }
    )*};
}
read_from_text!(Moment, Rate, Share, Lasting);

struct Text<T>(std::marker::PhantomData<T>);

impl<T: FromStr<Err = Error>> serde::de::Visitor<'_> for Text<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a text")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

fn refuse(text: &str, what: &str, examples: &str) -> Error {
    Error::Usage(format!("`{text}` is not {what}; write it like {examples}"))
}

/// A time of day, or a time since the start.
#[derive(Debug, Clone, Copy)]
pub enum Moment {
    At(Timestamp),
    After(Duration),
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let after = || parse_duration(text).ok().map(Self::After);
        let moment = text.parse().ok().map(Self::At).or_else(after);
        moment.ok_or_else(|| refuse(text, "a time", "2026-03-02T09:00:00Z, or 90m from the start"))
    }
}

/// So many in a unit of time.
#[derive(Debug, Clone, Copy)]
pub struct Rate {
    pub per_minute: f64,
}

impl FromStr for Rate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = || {
            let (count, unit) = text.split_once('/')?;
            let one = if unit.trim().starts_with(char::is_numeric) { "" } else { "1" };
            let unit = parse_duration(&format!("{one}{}", unit.trim())).ok()?;
            let per_minute = count.trim().parse::<f64>().ok()? * 60.0 / unit.as_secs_f64();
            (per_minute.is_finite() && per_minute > 0.0).then_some(Self { per_minute })
        };
        read().ok_or_else(|| refuse(text, "a rate above zero", "30/h, 200/m or 3/10m"))
    }
}

/// From 0 to 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct Share(pub f64);

impl FromStr for Share {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let percent = text.strip_suffix('%').and_then(|it| it.trim().parse::<f64>().ok());
        let share = percent.filter(|it| (0.0..=100.0).contains(it)).map(|it| Self(it / 100.0));
        share.ok_or_else(|| refuse(text, "a share from 0% to 100%", "2.5%"))
    }
}

/// How long something takes.
#[derive(Debug, Clone)]
pub enum Lasting {
    Exactly(Ms),
    Between(Ms, Ms),
    Exponential {
        mean: Ms,
    },
    LogNormal {
        median: Ms,
        p90: Ms,
    },
    /// One of these, which are never none.
    Seen(Arc<[Ms]>),
}

impl Lasting {
    pub fn draw(&self, random: &mut Random) -> Ms {
        let scaled = |time: Ms, factor: f64| ((time as f64 * factor).round() as Ms).min(NEVER);
        match *self {
            Self::Exactly(time) => time,
            Self::Between(least, most) => random.random_range(least..=most),
            Self::Exponential { mean } => scaled(mean, random.sample(Exp1)),
            Self::LogNormal { median, p90 } => {
                let deviations: f64 = random.sample(StandardNormal);
                scaled(median, (p90 as f64 / median as f64).powf(deviations / NORMAL_P90))
            }
            Self::Seen(ref times) => times[random.random_range(0..times.len())],
        }
    }
}

impl FromStr for Lasting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let time = |text: &str| parse_duration(text).ok().map(ms);
        let words: Vec<_> = text.split([' ', ',']).filter(|it| !it.is_empty()).collect();
        let read = || match (&words[..], text.split_once("..")) {
            (["hang"], _) => Some(Self::Exactly(NEVER)),
            (["exponential", mean], _) => Some(Self::Exponential { mean: time(mean)? }),
            (["median", median, "p90", p90], _) => {
                let (median, p90) = (time(median)?, time(p90)?);
                (0 < median && median <= p90).then_some(Self::LogNormal { median, p90 })
            }
            (_, Some((least, most))) => {
                let (least, most) = (time(least)?, time(most)?);
                (least <= most).then_some(Self::Between(least, most))
            }
            _ => time(text).map(Self::Exactly),
        };
        let examples = "`3m`, `2m..4m`, `exponential 3m`, `median 3m p90 8m` or `hang`";
        read().ok_or_else(|| refuse(text, "a duration", examples))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_normal_duration_has_the_percentiles_that_it_is_given() {
        let (lasting, mut random) = ("median 3m p90 8m".parse::<Lasting>().unwrap(), stream(1, 0));
        let mut times: Vec<_> = (0..20_000).map(|_| lasting.draw(&mut random)).collect();
        times.sort_unstable();
        assert!(
            times[10_000].abs_diff(180_000) < 5_000 && times[18_000].abs_diff(480_000) < 15_000
        );
    }

    #[test]
    fn values_that_mean_nothing_are_refused() {
        for text in ["4m..2m", "median 0s p90 1m", "median 5m p90 1m", "soon", ""] {
            assert!(text.parse::<Lasting>().is_err(), "{text}");
        }
        for text in ["30", "0/h", "-1/h", "5/0s", "inf/h", "NaN/h"] {
            assert!(text.parse::<Rate>().is_err(), "{text}");
        }
        assert!("0.5".parse::<Share>().is_err() && "101%".parse::<Share>().is_err());
        assert_eq!("3/10m".parse::<Rate>().unwrap().per_minute, 0.3);
    }
}
