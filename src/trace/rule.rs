//! Which calls a fault or a reply is aimed at.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Fault;
use super::as_text::as_text;
use crate::{Error, Result};

/// A `MATCH`: a program, optionally a place, and words that occur in order among its arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Match {
    /// A program's name or path, or an action's name without its version. It may be a glob.
    pub program: String,
    /// Narrows the match to one step or line.
    pub place: Option<Place>,
    /// Globs that must match arguments in this order.
    pub words: Vec<String>,
}

/// What follows `@` in a `MATCH`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Place {
    /// A step's `id`. Steps of a local action are also in the step that uses it.
    Step(String),
    /// A line of the file that holds the step.
    Line(u32),
}

/// Where a call was made, for comparing with a [`Place`].
#[derive(Debug, Clone, Copy, Default)]
pub struct Origin<'a> {
    /// The ids of the step and of the steps that enclose it.
    pub step_ids: &'a [String],
    /// The first and last line of the command.
    pub lines: Option<(u32, u32)>,
}

impl Match {
    /// Whether the call `argv`, made at `origin`, is one of those meant.
    pub fn matches(&self, argv: &[String], origin: Origin<'_>) -> bool {
        let Some((program, arguments)) = argv.split_first() else { return false };
        let mut arguments = arguments.iter();
        self.names(program)
            && self.covers(origin)
            && self
                .words
                .iter()
                .all(|word| arguments.any(|argument| wildcard_matches(word, argument)))
    }

    /// Whether `program` is the one meant. `x.sh` and `ci/x.sh` both name `./ci/x.sh`.
    pub fn names(&self, program: &str) -> bool {
        let wanted = self.program.strip_prefix("./").unwrap_or(&self.program);
        let tails = program.match_indices('/').map(|(slash, _)| &program[slash + 1..]);
        std::iter::once(program).chain(tails).any(|tail| wildcard_matches(wanted, tail))
    }

    /// Whether `origin` is in the place meant.
    pub fn covers(&self, origin: Origin<'_>) -> bool {
        match &self.place {
            None => true,
            Some(Place::Step(id)) => origin.step_ids.iter().any(|own| own.eq_ignore_ascii_case(id)),
            Some(Place::Line(line)) => {
                origin.lines.is_some_and(|(first, last)| (first..=last).contains(line))
            }
        }
    }
}

/// `*` matches any text and `?` any character. Brackets and braces are literal, as URLs and JSON need.
fn wildcard_matches(pattern: &str, text: &str) -> bool {
    wildmatch::WildMatch::new(pattern).matches(text)
}

impl FromStr for Match {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = |why: &str| Error::Usage(format!("`{text}` is not a match: {why}"));
        let mut words = text.split_whitespace();
        let head =
            words.next().ok_or_else(|| malformed("name a program, as in `curl` or `git push`"))?;
        let (program, place) = match head.rsplit_once('@') {
            Some(("", _) | (_, "")) => {
                return Err(malformed("write PROGRAM@STEP_ID or PROGRAM@LINE"));
            }
            Some((program, place)) => (
                program,
                Some(place.parse().map_or_else(|_| Place::Step(place.into()), Place::Line)),
            ),
            None => (head, None),
        };
        Ok(Self { program: program.into(), place, words: words.map(String::from).collect() })
    }
}

impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.program)?;
        match &self.place {
            Some(Place::Step(id)) => write!(f, "@{id}")?,
            Some(Place::Line(line)) => write!(f, "@{line}")?,
            None => {}
        }
        self.words.iter().try_for_each(|word| write!(f, " {word}"))
    }
}

as_text!(Match);

/// One value for each matching call, in order. The last value repeats.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rule<T> {
    /// The calls meant.
    pub target: Match,
    /// What they get.
    pub sequence: Vec<T>,
}

impl FromStr for Rule<Fault> {
    type Err = Error;

    /// Reads `MATCH=FAULT[,FAULT…]`.
    fn from_str(text: &str) -> Result<Self> {
        let (target, faults) = text.rsplit_once('=').ok_or_else(|| {
            Error::Usage(format!("`{text}` is not MATCH=FAULT, as in `curl=hang`"))
        })?;
        Ok(Self {
            target: target.parse()?,
            sequence: faults.split(',').map(str::parse).collect::<Result<_>>()?,
        })
    }
}

impl fmt::Display for Rule<Fault> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults: Vec<String> = self.sequence.iter().map(Fault::to_string).collect();
        write!(f, "{}={}", self.target, faults.join(","))
    }
}

/// Rules, with how far one job has got through each sequence.
#[derive(Debug, Clone)]
pub struct RuleCursor<T> {
    rules: Vec<Rule<T>>,
    taken: Vec<usize>,
}

impl<T: Clone> RuleCursor<T> {
    pub fn new(rules: Vec<Rule<T>>) -> Self {
        Self { taken: vec![0; rules.len()], rules }
    }

    /// The index of the rule that applies to a call: the last that matches.
    pub fn find(&self, argv: &[String], origin: Origin<'_>) -> Option<usize> {
        self.rules.iter().rposition(|rule| rule.target.matches(argv, origin))
    }

    /// The value that the rule's next call gets.
    pub fn peek(&self, rule: usize) -> Option<&T> {
        let sequence = &self.rules.get(rule)?.sequence;
        sequence.get(self.taken[rule]).or(sequence.last())
    }

    /// Uses up one value of the rule.
    pub fn take(&mut self, rule: usize) -> Option<T> {
        let value = self.peek(rule)?.clone();
        self.taken[rule] += 1;
        Some(value)
    }

    pub fn rules(&self) -> &[Rule<T>] {
        &self.rules
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(target: &str, call: &str) -> bool {
        let argv: Vec<String> = call.split(' ').map(String::from).collect();
        let origin = Origin { step_ids: &["trigger".into()], lines: Some((30, 32)) };
        target.parse::<Match>().unwrap().matches(&argv, origin)
    }

    #[test]
    fn words_must_occur_in_order() {
        assert!(matches("git push", "git -C site push origin"));
        assert!(matches("curl *collect*", "/usr/bin/curl -s https://api.test/collect?a[0]=1"));
        assert!(!matches("git origin push", "git push origin"));
        assert!(!matches("git", "legit push"));
    }

    #[test]
    fn a_script_is_named_by_any_tail_of_its_path() {
        for target in ["x.sh", "ci/x.sh", "./ci/x.sh"] {
            assert!(matches(target, "./ci/x.sh now"), "{target}");
        }
        assert!(!matches("other/x.sh", "./ci/x.sh"));
    }

    #[test]
    fn a_place_narrows_the_match() {
        assert!(matches("git@trigger", "git push") && matches("git@31 push", "git push"));
        assert!(!matches("git@other", "git push") && !matches("git@33", "git push"));
    }

    #[test]
    fn the_last_rule_wins_and_its_last_value_repeats() {
        let rules = ["curl=7", "curl *a=b*=28,ok"].map(|rule| rule.parse::<Rule<Fault>>().unwrap());
        let mut cursor = RuleCursor::new(rules.into());
        let rule = cursor.find(&["curl".into(), "x?a=b".into()], Origin::default()).unwrap();
        let faults = [(); 3].map(|()| cursor.take(rule).unwrap());
        assert_eq!(faults, [Fault::Exit(28), Fault::Ok, Fault::Ok]);
    }
}
