//! Answers of real tools that are known without starting them. jq 1.6 takes 25 ms to start, and a poll asks the same
//! each time, so what it said is remembered.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek};

use nix::sys::memfd::{MFdFlags, memfd_create};

use super::sites::base_name;
use super::{count, lookup};
use crate::fakes::Action;

/// When the questions and answers add up to more, all are forgotten.
const MAX_BYTES: usize = 16 << 20;
/// What makes a filter depend on more than its input.
const IMPURE: [&str; 7] = ["env", "ENV", "now", "input_", "import", "include", "local"];
const PURE_SWITCHES: [&str; 8] = [
    "--raw-output",
    "--compact-output",
    "--exit-status",
    "--slurp",
    "--raw-input",
    "--sort-keys",
    "--join-output",
    "--tab",
];

/// What a pure call reads.
#[derive(Default)]
pub struct Inputs<'a> {
    pub files: Vec<&'a str>,
    pub stdin: bool,
}

/// `None` unless the call's result follows from its arguments and these inputs alone.
pub fn inputs_of(argv: &[String]) -> Option<Inputs<'_>> {
    if count::answer(argv).is_some() {
        return Some(Inputs::default());
    }
    let mut words = argv.iter().map(String::as_str);
    (base_name(words.next()?) == "jq").then_some(())?;
    let (mut operands, mut stdin) = (Vec::new(), true);
    while let Some(word) = words.next() {
        match word.strip_prefix('-') {
            Some("-arg" | "-argjson") => _ = words.nth(1)?,
            Some("-null-input") => stdin = false,
            Some(letters)
                if !letters.is_empty()
                    && letters.chars().all(|letter| "rcesRSjnM".contains(letter)) =>
            {
                stdin &= !letters.contains('n');
            }
            Some(_) if !PURE_SWITCHES.contains(&word) => return None,
            Some(_) => {}
            None => operands.push(word),
        }
    }
    let (filter, files) = operands.split_first()?;
    let is_pure =
        !IMPURE.iter().any(|name| filter.contains(name)) && (stdin || !filter.contains("input"));
    is_pure.then(|| Inputs { files: files.into(), stdin: stdin && files.is_empty() })
}

/// The arguments, and then the content of each input.
pub type Asked = (Vec<String>, Vec<Vec<u8>>);

#[derive(Default)]
pub struct Memory {
    answers: HashMap<Asked, Vec<Action>>,
    bytes: usize,
}

/// A real call whose output is being caught.
pub struct Recording {
    asked: Asked,
    /// For its stdout and stderr.
    pub streams: [File; 2],
}

impl Recording {
    pub fn start(asked: Asked) -> nix::Result<Self> {
        let stream = || memfd_create(c"output", MFdFlags::MFD_CLOEXEC).map(File::from);
        Ok(Self { asked, streams: [stream()?, stream()?] })
    }
}

impl Memory {
    pub fn answer(&self, asked: &Asked) -> Option<Vec<Action>> {
        let looked_up = || match &asked.1[..] {
            [] => count::answer(&asked.0),
            [input] => lookup::answer(&asked.0, input),
            _ => None,
        };
        self.answers.get(asked).cloned().or_else(looked_up)
    }

    /// Gives what the call did.
    pub fn learn(&mut self, Recording { asked, streams }: Recording, status: u8) -> Vec<Action> {
        let [stdout, stderr] = streams.map(|mut stream| {
            let mut content = Vec::new();
            let _ = stream.rewind().and_then(|()| stream.read_to_end(&mut content));
            content
        });
        self.bytes += asked
            .1
            .iter()
            .chain([&stdout, &stderr])
            .map(Vec::len)
            .chain(asked.0.iter().map(String::len))
            .sum::<usize>();
        let actions = vec![Action::Stdout(stdout), Action::Stderr(stderr), Action::Exit(status)];
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        } else if status < 126 {
            self.answers.insert(asked, actions.clone());
        }
        actions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reads(call: &str) -> Option<(usize, bool)> {
        let argv: Vec<String> = call.split(' ').map(String::from).collect();
        inputs_of(&argv).map(|inputs| (inputs.files.len(), inputs.stdin))
    }

    #[test]
    fn only_calls_whose_inputs_are_all_known_are_remembered() {
        assert_eq!(reads("jq -r --arg a -b .x"), Some((0, true)));
        assert_eq!(reads("jq -c .x a.json b.json"), Some((2, false)));
        assert_eq!(reads("jq -nc {}"), Some((0, false)));
        for call in [
            "jq env.HOME",
            "jq -n inputs",
            "jq -f filter.jq",
            "jq --slurpfile a b .",
            "jq now",
            "jq",
            "sed p",
        ] {
            assert_eq!(reads(call), None, "{call}");
        }
    }
}
