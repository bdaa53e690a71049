//! Answers of real tools that are known without starting them. A poll asks jq the same each time, so what it said is
//! remembered.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek};

use nix::sys::memfd::{MFdFlags, memfd_create};

use super::jq::Invocation;
use super::trivial;
use crate::fakes::Action;

/// When the questions and answers add up to more, all are forgotten.
const MAX_BYTES: usize = 16 << 20;

/// A call whose result follows from its arguments and inputs alone, or from the clock.
#[derive(Clone)]
pub struct PureCall {
    /// As the script gave them, with paths in their real form.
    pub argv: Vec<String>,
    pub files: Vec<String>,
    pub reads_stdin: bool,
}

impl PureCall {
    pub fn of(argv: &[Vec<u8>]) -> Option<Self> {
        let text = |word: &Vec<u8>| String::from_utf8(word.clone()).ok();
        let argv: Vec<String> = argv.iter().map(text).collect::<Option<_>>()?;
        if trivial::asks_for_seconds(&argv) || trivial::answer(&argv).is_some() {
            return Some(Self { argv, files: Vec::new(), reads_stdin: false });
        }
        let call = Invocation::of(&argv)?;
        let files = call.files.iter().map(|&file| file.into()).collect();
        Some(Self { files, reads_stdin: call.reads_stdin(), argv })
    }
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
        let (argv, inputs) = asked;
        (self.answers.get(asked).cloned())
            .or_else(|| trivial::answer(argv))
            .or_else(|| Invocation::of(argv)?.answer(inputs))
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
