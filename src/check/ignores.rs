//! Comments that silence findings: `# stepdrill: ignore[RULE] why`.

use std::ops::RangeInclusive;

use super::finding::{CheckReport, Finding, StepReport, StepStatus};
use super::rule_named;
use super::rules::{invalid_ignore, unused_ignore};
use super::sources::Lines;
use crate::workflow::{Document, Place};

/// A file without it has no ignore comment.
pub const MARK: &str = "stepdrill:";
const WHOLE_FILE: RangeInclusive<u32> = 0..=u32::MAX;

/// One rule of one comment.
struct Ignore {
    rule: &'static str,
    line: u32,
    covers: RangeInclusive<u32>,
}

/// A file that may hold ignore comments.
pub struct Commented<'a> {
    pub file: &'a str,
    pub lines: Lines,
    /// `None` for a script, and for a workflow that does not load.
    pub document: Option<&'a Document>,
    /// Whether this check has looked for all that could be wrong with the file.
    pub is_fully_checked: bool,
}

/// Takes the silenced findings out of the report, and adds one for each comment that is wrong or idle.
pub fn apply(report: &mut CheckReport, files: &[Commented]) {
    let (mut is_silenced, mut raised) = (vec![false; report.findings.len()], Vec::new());
    for commented in files {
        for ignore in commented.ignores(&mut raised) {
            let mut is_used = false;
            for (finding, is_silenced) in report.findings.iter().zip(&mut is_silenced) {
                if finding.rule == ignore.rule
                    && line_in(commented.file, finding, &report.steps)
                        .is_some_and(|line| ignore.covers.contains(&line))
                {
                    (is_used, *is_silenced) = (true, true);
                }
            }
            if !is_used && commented.was_drilled(&ignore.covers, &report.steps) {
                raised.push(unused_ignore::finding(commented.file, ignore.line, ignore.rule));
            }
        }
    }
    let mut is_silenced = is_silenced.into_iter();
    report.ignored += report.findings.extract_if(.., |_| is_silenced.next() == Some(true)).count();
    report.findings.extend(raised);
}

/// The guilty line, or for a finding in a script, the line of the step that runs it.
fn line_in(file: &str, finding: &Finding, steps: &[StepReport]) -> Option<u32> {
    if finding.file == file {
        return Some(finding.line);
    }
    steps.iter().find(|step| step.file == file && finding.is_about(step)).map(|step| step.line)
}

/// A line's code, and what follows `ignore` in its comment.
pub fn split_comment(line: &str) -> Option<(&str, &str)> {
    line.match_indices('#').find_map(|(at, _)| {
        let (code, comment) = (&line[..at], &line[at + 1..]);
        let rest = comment.trim_start().strip_prefix(MARK)?.trim_start();
        let starts_word = code.chars().next_back().is_none_or(char::is_whitespace);
        let rest = rest.strip_prefix("ignore").filter(|_| starts_word)?;
        let quotes = code.matches('"').count() - code.matches("\\\"").count();
        quotes.is_multiple_of(2).then_some((code, rest))
    })
}

/// The rules of `[RULE, …] why`, or what is wrong with it.
fn rules_in(text: &str) -> Result<Vec<&'static str>, String> {
    let (names, reason) = (text.trim_start().strip_prefix('['))
        .and_then(|text| text.split_once(']'))
        .ok_or("this ignore names no rule in brackets")?;
    let rule = |name: &str| rule_named(name.trim()).map(|it| it.name).map_err(|it| it.to_string());
    let rules = names.split(',').map(rule).collect::<Result<_, _>>()?;
    match reason.contains(char::is_alphanumeric) {
        true => Ok(rules),
        false => Err("this ignore gives no reason".into()),
    }
}

fn is_code(line: &str) -> bool {
    !matches!(line.trim_start().chars().next(), None | Some('#')) && line.trim_end() != "---"
}

fn lines_of(place: &Place) -> RangeInclusive<u32> {
    place.line..=place.last_line
}

impl Commented<'_> {
    fn ignores(&self, raised: &mut Vec<Finding>) -> Vec<Ignore> {
        let mut ignores = Vec::new();
        for (line, text) in self.lines.numbered() {
            let Some((code, rest)) = split_comment(text) else { continue };
            // A comment that quotes the syntax is not an ignore.
            if code.trim_start().starts_with('#') {
                continue;
            }
            match rules_in(rest) {
                Ok(rules) => {
                    let covers = if is_code(code) { self.around(line) } else { self.below(line) };
                    let ignore = |rule| Ignore { rule, line, covers: covers.clone() };
                    ignores.extend(rules.into_iter().map(ignore));
                }
                Err(problem) => raised.push(invalid_ignore::finding(self.file, line, problem)),
            }
        }
        ignores
    }

    /// What a comment on a line of its own is about.
    fn below(&self, comment: u32) -> RangeInclusive<u32> {
        let mut code = self.lines.numbered().filter(|(_, text)| is_code(text)).map(|(at, _)| at);
        let is_header = self.lines.numbered().take(comment as usize).all(|(_, it)| !is_code(it));
        let Some(next) = code.find(|&line| line > comment) else { return comment..=comment };
        let stands_apart =
            (comment..next).any(|line| self.lines.get(line).is_some_and(|it| it.trim().is_empty()));
        let is_yaml = self.file.ends_with(".yml") || self.file.ends_with(".yaml");
        match self.script_at(comment) {
            Some(script) if !script.contains(&next) => comment..=comment,
            _ if is_header && (is_yaml || stands_apart) => WHOLE_FILE,
            _ => self.around(next),
        }
    }

    /// The command, step or job that a line of code belongs to.
    fn around(&self, line: u32) -> RangeInclusive<u32> {
        let Some(document) = self.document else { return self.command_at(line) };
        let steps = document.steps().into_iter().map(|(_, step)| &step.place);
        let jobs = document.as_workflow().into_iter().flat_map(|it| &it.jobs).map(|it| &it.place);
        let holder = steps.chain(jobs).find(|place| lines_of(place).contains(&line));
        match holder {
            Some(_) if self.script_at(line).is_some() => self.command_at(line),
            Some(place) => lines_of(place),
            None => self.key_at(line),
        }
    }

    /// The lines of the script that holds a line, if it is a block below its key.
    fn script_at(&self, line: u32) -> Option<RangeInclusive<u32>> {
        let runs = self.document?.steps().into_iter().filter_map(|(_, step)| step.as_run());
        let mut blocks = runs.filter(|run| run.script.line > run.line).map(|run| {
            let count = run.script.raw.trim_end().lines().count() as u32;
            run.script.line..=run.script.file_line(count)
        });
        blocks.find(|lines| lines.contains(&line))
    }

    /// A command's lines. No comment can stand between those that a backslash joins.
    fn command_at(&self, line: u32) -> RangeInclusive<u32> {
        let script = self.script_at(line).unwrap_or(WHOLE_FILE);
        let goes_on = |line: &u32| {
            let text = self.lines.get(*line).filter(|_| script.contains(line)).unwrap_or_default();
            let code = split_comment(text).map_or(text, |(code, _)| code).trim_end();
            code.ends_with(['\\', '|']) || code.ends_with("&&")
        };
        let before = (1..line).rev().take_while(goes_on).count() as u32;
        line - before..=line + (line..).take_while(goes_on).count() as u32
    }

    /// A key outside the jobs, with the lines that are indented below it.
    fn key_at(&self, line: u32) -> RangeInclusive<u32> {
        let indent = |text: &str| text.len() - text.trim_start().len();
        let own = self.lines.get(line).map_or(0, indent);
        let rest = self.lines.numbered().skip(line as usize);
        line..=line + rest.take_while(|(_, it)| !is_code(it) || indent(it) > own).count() as u32
    }

    /// An ignore that was idle where a drill fell short may be needed on another day.
    fn was_drilled(&self, covers: &RangeInclusive<u32>, steps: &[StepReport]) -> bool {
        let is_covered = |report: &StepReport| {
            self.document.into_iter().flat_map(Document::steps).any(|(_, step)| {
                step.place.line == report.line
                    && report.line <= *covers.end()
                    && *covers.start() <= step.place.last_line
            })
        };
        let falls_short =
            |it: &StepReport| it.file == self.file && it.status != StepStatus::Drilled;
        self.is_fully_checked && !steps.iter().any(|step| falls_short(step) && is_covered(step))
    }
}
