//! GNU `sleep`.

use std::time::Duration;

use super::Action;
use super::actions::{fail, print_line};
use super::args::split_program;

/// How long `sleep` waits, where `None` is for ever; or what it does in place of waiting.
pub fn sleep_time(argv: &[String]) -> Result<Option<Duration>, Vec<Action>> {
    let usage =
        |text: String| fail(1, format!("sleep: {text}\nTry 'sleep --help' for more information."));
    let (_, words) = split_program(argv);
    let mut options =
        words.iter().take_while(|word| *word != "--").filter_map(|word| word.strip_prefix('-'));
    match options.find(|option| !option.is_empty()) {
        Some("-version") => return Err(vec![print_line("sleep (GNU coreutils) 9.4")]),
        Some("-help") => return Err(vec![print_line("Usage: sleep NUMBER[SUFFIX]...")]),
        Some(long) if long.starts_with('-') => {
            return Err(usage(format!("unrecognized option '-{long}'")));
        }
        Some(short) => return Err(usage(format!("invalid option -- '{short:.1}'"))),
        None => {}
    }
    let mut total = None;
    for word in words.iter().filter(|word| *word != "--") {
        let seconds =
            interval(word).ok_or_else(|| usage(format!("invalid time interval ‘{word}’")))?;
        *total.get_or_insert(0.0) += seconds;
    }
    let total = total.ok_or_else(|| usage("missing operand".into()))?;
    Ok(bounded(total))
}

/// `None` for more than a century, which is as good as endless and could overflow a clock.
pub fn bounded(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|time| time.as_secs() < 100 * 365 * 86_400)
}

/// Seconds, from a number with an optional `s`, `m`, `h` or `d`.
pub fn interval(word: &str) -> Option<f64> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86_400.0)];
    let with_unit =
        units.iter().find_map(|(suffix, unit)| Some((word.strip_suffix(*suffix)?, *unit)));
    let (number, unit) = with_unit.unwrap_or((word, 1.0));
    number
        .trim_start()
        .parse::<f64>()
        .ok()
        .filter(|number| *number >= 0.0)
        .map(|number| number * unit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fakes::mock::words;

    #[test]
    fn intervals_add_up() {
        for (line, seconds) in
            [("sleep 5", 5.0), ("sleep .5", 0.5), ("sleep 1m 30s", 90.0), ("sleep -- 1d", 86_400.0)]
        {
            assert_eq!(sleep_time(&words(line)), Ok(Some(Duration::from_secs_f64(seconds))));
        }
        assert_eq!(sleep_time(&words("sleep infinity")), Ok(None));
        assert_eq!(sleep_time(&words("sleep 1e18")), Ok(None));
    }

    #[test]
    fn bad_intervals_are_usage_errors() {
        for line in [
            "sleep",
            "sleep ''",
            "sleep -1",
            "sleep 1m30s",
            "sleep 5ms",
            "sleep nan",
            "sleep --now",
        ] {
            assert_eq!(
                sleep_time(&words(line)).unwrap_err().last(),
                Some(&Action::Exit(1)),
                "{line}"
            );
        }
    }
}
