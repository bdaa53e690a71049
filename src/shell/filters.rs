//! The patterns of `grep` and the filters of `jq`, with what they are applied to.

use super::tested::{on, piped_into};
use super::{Command, Hints, Test, TestKind, Word};

pub fn grep(hints: &Hints, command: &Command) -> Vec<Test> {
    let mut options = match command.program() {
        Some("egrep") => "E",
        Some("fgrep") => "F",
        _ => "",
    }
    .to_owned();
    let (mut patterns, mut operands) = (Vec::new(), Vec::new());
    let mut words = command.arguments().iter();
    while let Some(word) = words.next() {
        match word.prefix().strip_prefix('-').filter(|option| !option.is_empty()) {
            None => operands.push(word),
            Some("-") => operands.extend(words.by_ref()),
            Some("-regexp") => patterns.extend(words.next()),
            Some("-invert-match") => options.push('v'),
            Some("-ignore-case") => options.push('i'),
            Some("-extended-regexp") => options.push('E'),
            Some("-fixed-strings") => options.push('F'),
            Some(long) if long.starts_with('-') => {}
            Some(letters) => {
                options.extend(letters.chars().filter(char::is_ascii_alphabetic));
                if letters.ends_with('e') {
                    patterns.extend(words.next());
                } else if letters.ends_with(['A', 'B', 'C', 'm', 'f']) {
                    words.next();
                }
            }
        }
    }
    let mut operands = operands.into_iter();
    if patterns.is_empty() && !options.contains('f') {
        patterns.extend(operands.next());
    }
    let file = operands.next();
    let tests = patterns.into_iter().map(|pattern| {
        let kind = TestKind::Grep { pattern: pattern.clone(), options: options.clone() };
        Test { is_negated: options.contains('v'), ..applied(hints, command, pattern, file, kind) }
    });
    tests.collect()
}

pub fn jq(hints: &Hints, command: &Command) -> Vec<Test> {
    let mut operands = Vec::new();
    let mut words = command.arguments().iter();
    while let Some(word) = words.next() {
        match word.prefix() {
            "--arg" | "--argjson" | "--slurpfile" | "--rawfile" => drop(words.nth(1)),
            "--indent" | "-L" => drop(words.next()),
            "-f" | "--from-file" => return Vec::new(),
            option if option.starts_with('-') => {}
            _ => operands.push(word),
        }
    }
    let Some(&filter) = operands.first() else { return Vec::new() };
    vec![applied(hints, command, filter, operands.get(1).copied(), TestKind::Jq(filter.clone()))]
}

pub fn gh(command: &Command) -> Vec<Test> {
    let pairs = command.arguments().windows(2).filter(|pair| pair[0].is_any(&["--jq", "-q"]));
    let tests = pairs.map(|pair| Test {
        subject: None,
        variables: Vec::new(),
        ..on(&pair[1], TestKind::Jq(pair[1].clone()))
    });
    tests.collect()
}

/// A test of whatever a filter reads: its file, its redirected input or its pipe.
fn applied(
    hints: &Hints,
    command: &Command,
    at: &Word,
    file: Option<&Word>,
    kind: TestKind,
) -> Test {
    let redirected = command.redirects.iter().rfind(|redirect| redirect.feed().is_some());
    let test = match file.or(redirected.map(|redirect| &redirect.target)) {
        Some(subject) => on(subject, kind),
        None => {
            let source = piped_into(command);
            let printers =
                hints.commands_in(&source).iter().filter(|it| it.runs_any(&["echo", "printf"]));
            let variables = printers.flat_map(Command::variables).map(str::to_owned).collect();
            Test { subject: None, variables, ..on(at, kind) }
        }
    };
    Test { span: at.span.clone(), ..test }
}
