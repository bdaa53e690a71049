//! What a call does to the world and how it can fail, for choosing faults and judging their harm.

use std::time::Duration;

use super::args::{Args, listed, split_program};
use super::catalogue::{Entry, treatment};
use super::web::{Reader, Request, names_stdin};
use super::{Treatment, curl, gh, pass_through, wget};
use crate::trace::{Fault, parse_duration};

/// What a call does when it succeeds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Effect {
    /// It only reads, here or elsewhere.
    Reads,
    /// It builds, tests or lints, or the catalogue does not know what it does.
    LocalWork,
    /// It installs or fetches dependencies.
    Installs,
    /// It prints something for people to read, as `docker logs` does.
    Diagnostics,
    /// It changes something elsewhere, and doing so twice does no harm.
    IdempotentWrite,
    /// It creates something each time.
    Creates,
    /// It deploys, or changes state that others share.
    Deploys,
    /// It removes or stops something.
    TearsDown,
}

impl Effect {
    /// Whether it puts something somewhere else.
    pub fn is_write(self) -> bool {
        matches!(self, Self::IdempotentWrite | Self::Creates | Self::Deploys)
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "reads" => Self::Reads,
            "local" => Self::LocalWork,
            "installs" => Self::Installs,
            "diagnostic" => Self::Diagnostics,
            "write" => Self::IdempotentWrite,
            "creates" => Self::Creates,
            "deploy" => Self::Deploys,
            "teardown" => Self::TearsDown,
            _ => return None,
        })
    }
}

/// What is known about one call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Profile {
    /// Whether the catalogue knows the tool. If not, the rest is a default.
    pub known: bool,
    pub effect: Effect,
    /// Whether it tells people: chat, mail, paging or an issue.
    pub notifies: bool,
    /// Whether it can really fail in CI.
    pub can_fail: bool,
    /// Its usual status when it fails.
    pub failure_status: u8,
    /// Whether it uses the network, so that it can hang or get an HTTP error.
    pub network: bool,
    /// Whether it is known to wait for ever on a mirror that has stalled.
    pub stalls: bool,
    /// Whether it lists more than a pipe may hold.
    pub is_long: bool,
    /// Whether a non-zero status is an ordinary answer, as with `git diff --quiet`.
    pub status_is_answer: bool,
    /// How long one attempt waits for an answer that never comes. `None` is for ever.
    pub time_limit: Option<Duration>,
}

impl Profile {
    /// The faults that this call can really suffer, the most usual first.
    #[cfg_attr(not(any(test, feature = "cli")), expect(dead_code, reason = "only the picker asks"))]
    pub fn faults(&self) -> Vec<Fault> {
        let writes = !matches!(
            self.effect,
            Effect::Reads | Effect::LocalWork | Effect::Installs | Effect::Diagnostics
        );
        let candidates = [
            (self.can_fail, Fault::Exit(self.failure_status)),
            (self.network, Fault::Http(503)),
            (self.network, Fault::Hang),
            (self.network && writes, Fault::Lost),
        ];
        candidates.into_iter().filter_map(|(fits, fault)| fits.then_some(fault)).collect()
    }
}

/// The profile of a call. It looks through `sudo`, `npx`, `python -m` and the like.
pub fn profile(argv: &[String]) -> Profile {
    let argv = innermost(argv);
    let (name, words) = split_program(argv);
    let entry = Entry::of(argv);
    let is = |bare_trait| entry.is_some_and(|entry| entry.is(bare_trait));
    let real = treatment(name) == Treatment::Real;
    let listed_profile = Profile {
        known: entry.is_some() || real,
        effect: entry.and_then(|entry| Effect::named(entry.effect())).unwrap_or(Effect::LocalWork),
        notifies: is("notifies"),
        can_fail: !is("sure") && !real,
        failure_status: entry.and_then(|entry| entry.setting("status")?.parse().ok()).unwrap_or(1),
        network: is("net"),
        is_long: is("long"),
        stalls: is("stalls"),
        status_is_answer: is("answer") || listed("grep egrep fgrep diff cmp test [ which", name),
        time_limit: entry.and_then(|entry| time_limit(entry, words)),
    };
    if matches!(words, [only] if listed("--version -version --help", only)) {
        return Profile {
            effect: Effect::Diagnostics,
            notifies: false,
            can_fail: false,
            network: false,
            ..listed_profile
        };
    }
    match describe(argv, &mut |_| Some(Vec::new())) {
        Some((request, time_limit)) => Profile {
            effect: request.effect(),
            notifies: request.notifies(),
            time_limit,
            ..listed_profile
        },
        None => listed_profile,
    }
}

/// What a recorded call of curl, wget or `gh api` sent. Files that it named count as empty.
pub fn request(argv: &[String], stdin: Option<&str>) -> Option<Request> {
    let read: Reader =
        &mut |path| Some(stdin.filter(|_| names_stdin(path)).unwrap_or_default().into());
    describe(innermost(argv), read).map(|(request, _)| request)
}

/// The request and time limit of a tool that speaks HTTP.
pub(super) fn describe(argv: &[String], read: Reader) -> Option<(Request, Option<Duration>)> {
    match split_program(argv) {
        ("curl", words) => curl::describe(words, read),
        ("wget", words) => wget::describe(words, read),
        ("gh", words) => Some((gh::describe(words, read)?, None)),
        _ => None,
    }
}

/// The command that does the work, where `argv` only starts it.
fn innermost(mut argv: &[String]) -> &[String] {
    while let Some(inner) = started_by(argv).and_then(|at| argv.get(at..)) {
        argv = inner;
    }
    argv
}

fn started_by(argv: &[String]) -> Option<usize> {
    if let Some(through) = pass_through(argv) {
        return Some(through.command_at);
    }
    let (name, words) = split_program(argv);
    let skipped = match (name, words.first()?.as_str()) {
        ("npx" | "bunx" | "pnpx" | "uvx", _) => 1,
        ("uv" | "poetry" | "pipenv" | "pipx" | "pdm", "run")
        | ("npm" | "pnpm" | "yarn" | "bundle", "exec" | "dlx") => 2,
        (_, "-m") if name.starts_with("python") => 2,
        _ => return None,
    };
    let valued = "p package with from python group extra project directory";
    Some(skipped + Args::parse(argv.get(skipped..)?, valued).first_operand_at?)
}

fn time_limit(entry: Entry, words: &[String]) -> Option<Duration> {
    let flags = entry.setting("limit").unwrap_or_default().split_terminator(',');
    let given = flags.filter_map(|flag| flag_value(flag, words)).filter_map(|value| {
        let unit = entry.setting("unit").filter(|_| value.parse::<u64>().is_ok());
        parse_duration(&format!("{value}{}", unit.unwrap_or_default())).ok()
    });
    given
        .filter(|limit| !limit.is_zero())
        .min()
        .or_else(|| parse_duration(entry.setting("default-limit")?).ok())
}

/// The value in `--flag 5`, `--flag=5`, `-zw5` or, for a `flag` without dashes, `-oFlag=5`.
fn flag_value<'a>(flag: &str, words: &'a [String]) -> Option<&'a str> {
    if let Some(letter) = flag.strip_prefix('-').filter(|letter| letter.len() == 1) {
        return Args::parse(words, letter).value(letter);
    }
    words.iter().enumerate().rev().find_map(|(index, word)| {
        let rest =
            word.strip_prefix(flag).or_else(|| word.strip_prefix("-o")?.strip_prefix(flag))?;
        match rest {
            "" => words.get(index + 1).map(String::as_str),
            _ => rest.strip_prefix(['=', ' ']),
        }
    })
}
