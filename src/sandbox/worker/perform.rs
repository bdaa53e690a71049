//! Acts out a faked call: walks the relay through its input, its turn and the fake's actions.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Seek, Write};
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::memfd::{MFdFlags, memfd_create};

use super::agenda::Turn;
use super::call::Record;
use super::dispatch::write_path;
use super::job::Job;
use super::notify::{Answer, Question};
use super::programs::ImageId;
use super::recall::{PureCall, Recording};
use super::{trivial, wire};
use crate::fakes::base_name;
use crate::fakes::{self, Action};
use crate::sandbox::local::on_this_machine;
use crate::sandbox::{LaunchId, RUN_START_EPOCH};

const DATA_OFFSET: u64 = offset_of!(wire::Mailbox, data) as u64;
/// How much a fake reads of input that it does not use. `yes | tool` has to end.
const MAX_IGNORED_INPUT: usize = 1 << 20;
const MAX_INPUT: usize = 64 << 20;

/// A faked call in progress.
#[derive(Default)]
pub struct Performance {
    pub stage: Stage,
    pub stdin: Option<Vec<u8>>,
    pub actions: VecDeque<Action>,
    pub record: Option<(LaunchId, Record)>,
    pub recording: Option<Recording>,
    /// The address of its environment.
    pub environment: u64,
    /// Its place among the job's calls.
    pub serial: u32,
}

/// What the relay was last told to do.
#[derive(Default, Clone, Copy, PartialEq)]
pub enum Stage {
    #[default]
    Starting,
    Reading,
    AwaitingTurn,
    Waiting(Option<Duration>),
    PrintingToStdout,
    Acting,
    RunningReal,
}

impl Job<'_> {
    /// The relay asks what to do next, with the outcome of what it did last.
    pub fn on_next(&mut self, id: ImageId, question: Question) -> nix::Result<Answer> {
        let (caller, mailbox) = (question.caller, question.args[4]);
        let image = self.programs.image(id)?;
        let performance = self.performances.entry(id).or_default();
        let outcome = || caller.words(mailbox).map(|[outcome]| outcome as i64);
        match performance.stage {
            Stage::Starting | Stage::Reading | Stage::AwaitingTurn => {
                if performance.stage == Stage::Starting {
                    performance.environment = outcome()? as u64;
                }
                let is_needed = image.pure.as_ref().map_or_else(
                    || fakes::reads_stdin(&image.argv[image.subject_at..]),
                    |call| call.reads_stdin,
                );
                let reads_on = match (performance.stage, &mut performance.stdin) {
                    (Stage::Starting, _) => {
                        if image.real.is_none() {
                            is_needed || image.site.fed
                        } else {
                            image.pure.is_some() && is_needed
                        }
                    }
                    (Stage::Reading, Some(input)) => {
                        let start = input.len();
                        input.resize(
                            start + outcome()?.clamp(0, wire::MAILBOX_DATA as i64) as usize,
                            0,
                        );
                        caller.read(mailbox + DATA_OFFSET, &mut input[start..])?;
                        input.len() > start
                            && input.len() < if is_needed { MAX_INPUT } else { MAX_IGNORED_INPUT }
                    }
                    _ => false,
                };
                if reads_on {
                    performance.stdin.get_or_insert_default();
                    performance.stage = Stage::Reading;
                    return Ok(Answer::Value(wire::DO_READ));
                }
                if let Some(call) = image.pure.clone() {
                    return self.recall(id, call, question);
                }
                performance.stage = Stage::AwaitingTurn;
                let turn = Turn::Begin(
                    image.site.lines.map(|(first, _)| first),
                    image.argv.clone(),
                    caller,
                    id,
                );
                self.agenda.park(question, Some(self.now), turn);
                return Ok(Answer::Later);
            }
            // The wait was interrupted by a stop signal, and has been restarted.
            Stage::Waiting(due) => {
                self.agenda.park(question, due, Turn::Resume(performance.serial, id));
                return Ok(Answer::Later);
            }
            Stage::PrintingToStdout if outcome()? < 0 => {
                let error = std::io::Error::from_raw_os_error(-outcome()? as i32).to_string();
                let reason = error.split(" (os error").next().unwrap_or_default();
                let message = format!("{}: write error: {reason}\n", base_name(&image.argv[0]));
                performance.actions =
                    [Action::Stderr(message.into_bytes()), Action::Exit(1)].into();
            }
            Stage::RunningReal => {
                let status = outcome()? as u8;
                performance.actions = match performance.recording.take() {
                    Some(recording) => {
                        self.machine.memory.borrow_mut().learn(recording, status).into()
                    }
                    None => [Action::Exit(status)].into(),
                };
            }
            Stage::PrintingToStdout | Stage::Acting => {}
        }
        self.resume_call(id, question)
    }

    /// Carries out actions until one needs the relay or the clock.
    pub fn resume_call(&mut self, id: ImageId, question: Question) -> nix::Result<Answer> {
        let (caller, mailbox) = (question.caller, question.args[4]);
        let own = |path: &str| caller.absolute(libc::AT_FDCWD, path.as_ref());
        loop {
            let performance = self.performances.entry(id).or_default();
            let action = performance.actions.pop_front().unwrap_or(Action::Exit(0));
            let due = match action {
                Action::Wait(Duration::ZERO) => continue,
                Action::Stdout(text) | Action::Stderr(text) if text.is_empty() => continue,
                Action::Wait(time) => self.now.checked_add(time),
                Action::WaitForever => None,
                Action::Stdout(text) => {
                    return performance.print(question, text, wire::DO_STDOUT, Action::Stdout);
                }
                Action::Stderr(text) => {
                    return performance.print(question, text, wire::DO_STDERR, Action::Stderr);
                }
                Action::WriteFile { path, content, append } => {
                    match path.as_str() {
                        "/dev/stdout" | "/dev/fd/1" => {
                            performance.actions.push_front(Action::Stdout(content))
                        }
                        "/dev/stderr" | "/dev/fd/2" => {
                            performance.actions.push_front(Action::Stderr(content))
                        }
                        // The fake has asked whether it can write there, and acted on the answer.
                        _ => drop(self.files.write_for_fake(&own(&path)?, &content, append)),
                    }
                    continue;
                }
                Action::MakeDir(path) => {
                    let _ = self.files.make_folders(&own(&path)?);
                    continue;
                }
                Action::GiveUp(limit) => {
                    self.limit = Some(limit);
                    None
                }
                Action::RunReal => return self.run_real(id, question),
                Action::Exit(status) => {
                    self.close_record(id, Some(status.into()));
                    self.performances.remove(&id);
                    caller.write(mailbox, &i64::from(status).to_ne_bytes())?;
                    return Ok(Answer::Value(wire::DO_EXIT));
                }
            };
            performance.stage = Stage::Waiting(due);
            self.agenda.park(question, due, Turn::Resume(performance.serial, id));
            return Ok(Answer::Later);
        }
    }

    /// Repeats a real tool's answer, or has it run and takes the answer down.
    fn recall(&mut self, id: ImageId, call: PureCall, question: Question) -> nix::Result<Answer> {
        if trivial::asks_for_seconds(&call.argv) {
            // Only the real one can wait, as a script that spins on the clock must.
            let actions = match self.is_spinning(id) {
                true => vec![Action::RunReal],
                false => trivial::printing(format!("{}\n", RUN_START_EPOCH + self.now.as_secs())),
            };
            self.performances.entry(id).or_default().actions = actions.into();
            return self.resume_call(id, question);
        }
        let performance = self.performances.entry(id).or_default();
        let read = |file: &String| {
            self.files.read_if_there(&question.caller.absolute(libc::AT_FDCWD, file.as_ref()).ok()?)
        };
        let files: Option<Vec<Vec<u8>>> = call.files.iter().map(read).collect();
        let asked = files
            .map(|files| (call.argv, files.into_iter().chain(performance.stdin.clone()).collect()));
        match asked.as_ref().and_then(|asked| self.machine.memory.borrow().answer(asked)) {
            Some(actions) => performance.actions = actions.into(),
            None => {
                (performance.actions, performance.recording) =
                    ([Action::RunReal].into(), asked.map(Recording::start).transpose()?)
            }
        }
        self.resume_call(id, question)
    }

    fn run_real(&mut self, id: ImageId, question: Question) -> nix::Result<Answer> {
        let image = self.programs.image(id)?;
        let name = base_name(&image.argv[0]);
        let performance = self.performances.entry(id).or_default();
        let Some(path) = image.real.clone().or_else(|| on_this_machine(name)) else {
            self.launches
                .get_mut(&image.launch)
                .into_iter()
                .for_each(|running| running.footprint.absent_tools.push(name.into()));
            return self.resume_call(id, question);
        };
        if let Some(input) = performance.stdin.take() {
            let mut file = File::from(memfd_create(c"stdin", MFdFlags::MFD_CLOEXEC)?);
            file.write_all(&input).and_then(|()| file.rewind()).map_err(|_| Errno::EIO)?;
            self.machine.listener.install(question.id, &file, 0)?;
        }
        for (stream, number) in
            performance.recording.iter().flat_map(|it| &it.streams).zip(wire::CAUGHT..)
        {
            self.machine.listener.install(question.id, stream, number)?;
        }
        performance.stage = Stage::RunningReal;
        write_path(question.caller, question.args[4] + DATA_OFFSET, path.as_os_str().as_bytes())?;
        Ok(Answer::Value(if performance.recording.is_some() {
            wire::DO_RUN_CAUGHT
        } else {
            wire::DO_RUN
        }))
    }
}

impl Performance {
    /// Sends what fits in the mailbox, and queues the rest.
    fn print(
        &mut self,
        question: Question,
        mut text: Vec<u8>,
        command: i64,
        again: fn(Vec<u8>) -> Action,
    ) -> nix::Result<Answer> {
        if text.len() > wire::MAILBOX_DATA {
            self.actions.push_front(again(text.split_off(wire::MAILBOX_DATA)));
        }
        self.stage =
            if command == wire::DO_STDOUT { Stage::PrintingToStdout } else { Stage::Acting };
        question
            .caller
            .write(question.args[4], &[&(text.len() as i64).to_ne_bytes()[..], &text].concat())?;
        Ok(Answer::Value(command))
    }
}
