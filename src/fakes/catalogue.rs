//! Looks things up in the data files of `stubs/`.

use std::collections::HashSet;
use std::sync::LazyLock;

use wildmatch::WildMatch;

use super::Treatment;
use super::args::{Args, base_name, listed, split_program};

const REAL: &str = include_str!("../../stubs/real.txt");
const TOOLS: &str = include_str!("../../stubs/tools.txt");
const ANSWERS: &str = include_str!("../../stubs/answers.txt");

static REAL_PROGRAMS: LazyLock<HashSet<&str>> = LazyLock::new(|| real_programs().collect());

type Rows = LazyLock<Vec<(&'static str, &'static str)>>;
static TOOL_ROWS: Rows =
    LazyLock::new(|| rows(TOOLS).filter_map(|it| it.split_once(": ")).collect());
static ANSWER_ROWS: Rows =
    LazyLock::new(|| rows(ANSWERS).filter_map(|it| it.split_once(" => ")).collect());

/// Scripts that repositories carry only to download and start a tool.
const WRAPPERS: &str = "gradlew mvnw sbtx millw bazelw batect";

/// How the program with this name is treated when no rule names it.
pub fn treatment(name: &str) -> Treatment {
    let name = base_name(name);
    if REAL_PROGRAMS.contains(name) {
        Treatment::Real
    } else if listed(WRAPPERS, name) {
        Treatment::ToolWrapper
    } else {
        Treatment::Fake
    }
}

/// The names of all programs that run for real.
pub fn real_programs() -> impl Iterator<Item = &'static str> {
    rows(REAL).flat_map(str::split_ascii_whitespace)
}

fn rows(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// What `tools.txt` says about one call.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    /// The traits of the tool.
    tool: &'static str,
    /// The traits of the rule that matched, or else the tool's.
    rule: &'static str,
}

impl Entry {
    /// `None` for a tool that the catalogue does not know.
    pub fn of(argv: &[String]) -> Option<Self> {
        let (name, words) = split_program(argv);
        let mut rows = TOOL_ROWS.iter().copied();
        let (_, tool) = rows.find(|(names, _)| !names.starts_with(' ') && listed(names, name))?;
        let entry = Self { tool, rule: tool };
        let operands = Args::parse(words, entry.setting("values").unwrap_or_default()).operands;
        let rule = rows
            .take_while(|(patterns, _)| patterns.starts_with(' '))
            .find(|(patterns, _)| patterns.split(',').any(|one| matches(one, words, &operands)));
        Some(rule.map_or(entry, |(_, rule)| Self { tool, rule }))
    }

    /// The first trait, which names the effect.
    pub fn effect(self) -> &'static str {
        self.rule.split(' ').next().unwrap_or_default()
    }

    /// Whether the call has a bare trait. A rule does not inherit these from its tool.
    pub fn is(self, bare_trait: &str) -> bool {
        self.rule.split(' ').any(|word| word == bare_trait)
    }

    /// The value of `name=value`, from the rule or else from its tool.
    pub fn setting(self, name: &str) -> Option<&'static str> {
        let mut traits = self.rule.split(' ').chain(self.tool.split(' '));
        traits.find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }
}

/// The text that `answers.txt` has for a call, with its variables and escapes still in it.
pub fn answer(argv: &[String]) -> Option<&'static str> {
    let (name, words) = split_program(argv);
    let valued = Entry::of(argv).and_then(|entry| entry.setting("values"));
    let operands = Args::parse(words, valued.unwrap_or_default()).operands;
    let fits = |pattern: &str| {
        let (program, rest) = pattern.split_once(' ').unwrap_or((pattern, ""));
        program == name && matches(rest, words, &operands)
    };
    let mut rows = ANSWER_ROWS.iter().filter(|(patterns, _)| patterns.contains(name));
    rows.find(|(patterns, _)| patterns.split(", ").any(fits)).map(|&(_, text)| text)
}

fn matches(pattern: &str, words: &[String], operands: &[&str]) -> bool {
    let mut operands = operands.iter();
    let mut anchored = false;
    pattern.split_ascii_whitespace().all(|wanted| {
        let fits = |word: &str| match wanted.contains(['*', '?']) {
            true => WildMatch::new(wanted).matches(word),
            false => wanted == word,
        };
        if wanted.starts_with('-') {
            words
                .iter()
                .any(|word| fits(word) || word.split_once('=').is_some_and(|(flag, _)| fits(flag)))
        } else if std::mem::replace(&mut anchored, true) {
            operands.any(|operand| fits(operand))
        } else {
            operands.next().is_some_and(|operand| fits(operand))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fakes::Effect;

    #[test]
    fn only_harmless_programs_are_real() {
        for name in ["bash", "/usr/bin/jq", "[", "timeout", "xargs", "dd"] {
            assert_eq!(treatment(name), Treatment::Real, "{name}");
        }
        for name in [
            "curl", "sleep", "python3", "perl", "ps", "pkill", "kill", "nproc", "tar", "", "#",
            "Programs",
        ] {
            assert_eq!(treatment(name), Treatment::Fake, "{name}");
        }
        assert_eq!(treatment("./gradlew"), Treatment::ToolWrapper);
    }

    #[test]
    fn every_row_is_well_formed_and_every_tool_is_listed_once() {
        let mut seen: HashSet<_> = real_programs().collect();
        for row in rows(TOOLS) {
            let (head, traits) = row.split_once(": ").expect(row);
            assert!(
                head.starts_with(' ') || head.split(' ').all(|name| seen.insert(name)),
                "{row}"
            );
            let mut traits = traits.split(' ');
            assert!(Effect::named(traits.next().unwrap()).is_some(), "{row}");
            for word in traits {
                let known = match word.split_once('=') {
                    Some(("status", status)) => status.parse::<u8>().is_ok(),
                    Some(("default-limit", limit)) => crate::trace::parse_duration(limit).is_ok(),
                    Some((name, _)) => listed("values limit unit prefix output", name),
                    None => listed("net stalls long answer sure notifies stdin", word),
                };
                assert!(known, "{word} in {row}");
            }
        }
        assert!(rows(ANSWERS).all(|row| row.contains(" => ")));
    }
}
