//! When an entry of `on.schedule` fires.

use croner::Weekday;
use croner::parser::{CronParser, Seconds, Year};
use jiff::civil::date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::workflow::Schedule;

/// GitHub starts a schedule no more often than this.
pub const SHORTEST_GAP_MINUTES: u32 = 5;
const NAMES: &str = "jan feb mar apr may jun jul aug sep oct nov dec sun mon tue wed thu fri sat";

/// A cron in GitHub's dialect, in its time zone.
#[derive(Debug, Clone)]
pub struct Cron {
    cron: croner::Cron,
    zone: TimeZone,
}

impl Cron {
    /// The error says why GitHub would refuse the entry.
    pub fn parse(schedule: &Schedule) -> Result<Self, String> {
        let text = &schedule.cron;
        let invalid = |why: &str| format!("the cron `{text}` is not valid: {why}");
        let fields: Vec<&str> = text.split_whitespace().collect();
        let [_, _, _, _, weekdays] = fields[..] else {
            return Err(invalid("it needs five fields"));
        };
        let is_value = |value: &str| {
            value == "*"
                || value.parse::<u8>().is_ok()
                || NAMES.split(' ').any(|name| name.eq_ignore_ascii_case(value))
        };
        let mut values = fields.iter().flat_map(|field| field.split([',', '-', '/']));
        if let Some(value) = values.find(|value| !is_value(value)) {
            return Err(invalid(&format!("GitHub does not know `{value}`")));
        }
        let mut ranges = weekdays.split(',').filter_map(|item| item.split('/').next());
        if ranges.any(|range| range.split('-').any(|day| day == "7")) {
            return Err(invalid("weekdays go from 0 to 6"));
        }
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
        let cron = parser.sloppy_ranges(true).build().parse(text);
        let zone = match &schedule.timezone {
            Some(name) => TimeZone::get(name).map_err(|_| format!("no time zone `{name}`"))?,
            None => TimeZone::UTC,
        };
        Ok(Self { cron: cron.map_err(|error| invalid(&error.to_string()))?, zone })
    }

    /// The first time after `time` at which it is due.
    #[cfg_attr(
        not(feature = "cli"),
        expect(dead_code, reason = "only the command line follows schedules")
    )]
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let next =
            self.cron.find_next_occurrence(&time.to_zoned_datetime(self.zone.clone()), false);
        next.ok().map(|next| next.timestamp())
    }

    /// The mean over 28 years, after which dates and weekdays repeat.
    pub fn runs_per_day(&self) -> f64 {
        let pattern = &self.cron.pattern;
        let (mut days, mut days_due) = (0_u32, 0_u32);
        for day in date(2001, 1, 1).series(1.day()).take_while(|day| day.year() < 2029) {
            let (year, month) = (day.year().into(), day.month() as u32);
            let weekday =
                Weekday::from_days_from_sunday(day.weekday().to_sunday_zero_offset() as u32);
            let is_due = pattern.month_match(month).unwrap_or(false)
                && pattern.day_match(year, month, day.day() as u32, weekday).unwrap_or(false);
            days += 1;
            days_due += u32::from(is_due);
        }
        let (mut starts, mut earliest) = (0_u32, 0);
        for minute in 0..24 * 60 {
            if minute >= earliest
                && pattern.hour_match(minute / 60).unwrap_or(false)
                && pattern.minute_match(minute % 60).unwrap_or(false)
            {
                starts += 1;
                earliest = minute + SHORTEST_GAP_MINUTES;
            }
        }
        f64::from(starts * days_due) / f64::from(days)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cron(text: &str, timezone: Option<&str>) -> Result<Cron, String> {
        Cron::parse(&Schedule { cron: text.into(), timezone: timezone.map(Into::into), line: 1 })
    }

    #[test]
    fn rare_schedules_are_averaged() {
        for (text, expected) in [
            ("50 5,11,17,23 * * *", 4.0),
            ("20/15 * * * *", 72.0),
            ("* * * * *", 288.0),
            ("0 9 * * MON-fri", 5.0 / 7.0),
            ("0 0 * * 0", 1.0 / 7.0),
            ("0 0 1 * *", 12.0 / 365.25),
            ("0 0 1 * 1", 1.0 / 7.0 + 12.0 / 365.25 * 6.0 / 7.0),
            ("0 0 29 FEB *", 0.25 / 365.25),
            ("0 0 30 2 *", 0.0),
        ] {
            let found = cron(text, None).unwrap().runs_per_day();
            assert!((found - expected).abs() < 1e-9, "{text}: {found}");
        }
    }

    #[test]
    fn other_dialects_are_refused() {
        for text in [
            "@daily",
            "0 0 0 * * *",
            "0 0 L * *",
            "0 0 ? * 1#2",
            "0 0 * * 7",
            "60 * * * *",
            "0 5-1 * * *",
        ] {
            assert!(cron(text, None).is_err(), "{text}");
        }
        assert!(cron("0 0 * * *", Some("Mars/Olympus")).is_err());
    }

    #[test]
    fn a_time_that_daylight_saving_skips_moves_to_the_next_valid_one() {
        let cron = cron("30 2 * * *", Some("America/New_York")).unwrap();
        let next = |time: &str| cron.next_after(time.parse().unwrap()).unwrap().to_string();
        assert_eq!(next("2026-03-07T00:00:00Z"), "2026-03-07T07:30:00Z");
        assert_eq!(next("2026-03-08T00:00:00Z"), "2026-03-08T07:00:00Z");
    }
}
