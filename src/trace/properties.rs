//! The grammar of faults, matches and endings, and the quoting of text, tried on seeded inputs.

use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::time::Duration;

use super::*;
use crate::random::{Random, cases};

const PIECES: &[&str] = &["@", "=", ",", ":", "*", "0", "+", ".", "e9", "h", "ms", "slow:", "run:"];

fn fault(random: &mut Random) -> Fault {
    let faults = [
        Fault::Ok,
        Fault::Exit(1 + random.below(255) as u8),
        Fault::Hang,
        Fault::Slow(Duration::from_millis(random.below(1 << 30) as u64)),
        Fault::Http(100 + random.below(500) as u16),
        Fault::Refused,
        Fault::Dns,
        Fault::Lost,
        Fault::Missing,
        Fault::Flood,
    ];
    random.pick(&faults)
}

fn rule(random: &mut Random) -> Rule<Fault> {
    let target = Match {
        program: random.pick(&["curl", "./ci/x.sh", "actions/*", "é"]).into(),
        place: random.pick(&[None, Some(Place::Line(31)), Some(Place::Step("a-1".into()))]),
        words: random.some(&["push", "*a=b,c*", "me@host", "--x"].map(String::from), 3),
    };
    Rule { target, sequence: (0..=random.below(4)).map(|_| fault(random)).collect() }
}

/// Text that is accepted is written back in a form that stays as it is. A refusal says why.
fn assert_settles<T: FromStr<Err = crate::Error> + Display + Debug>(text: &str) {
    match text.parse::<T>().map(|value| value.to_string()) {
        Ok(written) => assert_eq!(written.parse::<T>().unwrap().to_string(), written, "{text:?}"),
        Err(error) => assert!(error.to_string().contains("` is "), "{text:?}: {error}"),
    }
}

#[test]
fn a_rule_is_read_as_it_was_written() {
    cases(1000, |random| {
        let rule = rule(random);
        assert_eq!(rule.to_string().parse::<Rule<Fault>>().unwrap(), rule);
    });
}

#[test]
fn damaged_rules_and_endings_settle_or_are_refused() {
    cases(3000, |random| {
        let rule = rule(random).to_string();
        assert_settles::<Rule<Fault>>(&random.mutated(&rule, PIECES));
        assert_settles::<StandIn>(&random.mutated("failure:1h5m2.5s", PIECES));
    });
}

#[test]
fn calls_get_the_faults_in_order_and_then_the_last() {
    cases(200, |random| {
        let rule = rule(random);
        let mut cursor = RuleCursor::new(vec![rule.clone()]);
        for call in 0..8 {
            assert_eq!(cursor.take(0).as_ref(), rule.sequence.get(call).or(rule.sequence.last()));
        }
    });
}

#[cfg(unix)]
#[test]
fn bash_reads_a_command_line_as_its_words() {
    let pieces = [
        "a", " ", "'", "\"", "\\", "$x", "`", "*", "~", "!", "#", ";", "\n", "\t", "\u{1b}", "é",
        "##[", "\u{202e}", "\u{9b}", "{a,b}", "1",
    ];
    cases(10, |random| {
        let words: Vec<_> = (0..50).map(|_| random.text(&pieces, 5)).collect();
        let line = command_line(&words);
        assert_eq!(visible(&line), line);
        let script = format!("printf '%s\\0' {line}");
        let printed = std::process::Command::new("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8(printed.stdout).unwrap(), words.join("\0") + "\0");
    });
}
