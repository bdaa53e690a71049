//! Acts out a faked call: asks the fake what it does, and walks the relay through it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Seek, Write};
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::memfd::{MFdFlags, memfd_create};

use super::agenda::Turn;
use super::dispatch::write_path;
use super::job::Job;
use super::notify::{Answer, Caller, Question};
use super::programs::{ImageId, on_this_machine};
use super::recall::{self, Recording};
use super::sites::base_name;
use super::wire;
use crate::fakes::{self, Action, Surroundings};
use crate::sandbox::{LaunchId, RUN_START_EPOCH};
use crate::trace::{Call, Fault, Sleep};

const DATA_OFFSET: u64 = offset_of!(wire::Mailbox, data) as u64;
/// How much a fake reads of input that it does not use. `yes | tool` has to end.
const MAX_IGNORED_INPUT: usize = 1 << 20;
const MAX_INPUT: usize = 64 << 20;
const MAX_RECORDED_INPUT: usize = 64 << 10;

const FLOOD_LINE: &[u8] = b"and here is one more line of output, which nobody was looking for\n";
const FLOOD_SIZE: usize = 1 << 20;

/// A faked call in progress.
#[derive(Default)]
pub struct Performance {
    stage: Stage,
    stdin: Option<Vec<u8>>,
    actions: VecDeque<Action>,
    record: Option<(LaunchId, Record)>,
    recording: Option<Recording>,
    /// The address of its environment.
    environment: u64,
    /// Its place among the job's calls.
    serial: u32,
}

/// What the relay was last told to do.
#[derive(Default, Clone, Copy, PartialEq)]
enum Stage {
    #[default]
    Starting,
    Reading,
    AwaitingTurn,
    Waiting(Option<Duration>),
    PrintingToStdout,
    Acting,
    RunningReal,
}

/// An index into a launch's calls or sleeps.
#[derive(Clone, Copy)]
enum Record {
    Call(usize),
    Sleep(usize),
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
                let recalled = image.is_recalled.then(|| recall::inputs_of(&image.argv)).flatten();
                let is_needed = recalled.map_or_else(
                    || fakes::reads_stdin(&image.argv[image.subject_at..]),
                    |inputs| inputs.stdin,
                );
                let reads_on = match (performance.stage, &mut performance.stdin) {
                    (Stage::Starting, _) => {
                        if image.real.is_none() {
                            is_needed || image.site.fed
                        } else {
                            image.is_recalled && is_needed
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
                if image.is_recalled {
                    return self.recall(id, question);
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
                let reason = Errno::from_raw(-outcome()? as i32).desc();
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

    /// The call's turn has come: it takes its faults and goes on record.
    pub fn begin_call(&mut self, id: ImageId, question: Question) -> nix::Result<Answer> {
        self.spend();
        if self.limit.is_some() {
            return Ok(Answer::Later);
        }
        let image = self.programs.image(id)?;
        let (launch, site, argv) = (image.launch, image.site.clone(), image.argv.clone());
        let (subject, has_real) = (&argv[image.subject_at..], image.real.is_some());
        let (fault_rule, reply_rule) = self.rules_for(image);
        let Performance { stdin, environment, .. } =
            self.performances.remove(&id).unwrap_or_default();
        let is_sleep = base_name(&subject[0]) == "sleep" && fault_rule.is_none() && !has_real;
        let upcoming =
            fault_rule.and_then(|rule| self.faults.peek(rule)).copied().unwrap_or(Fault::Ok);
        let mut view = View {
            job: self,
            caller: question.caller,
            environment,
            fault_rule,
            reply_rule,
            stdin,
            faults: Vec::new(),
        };
        let mut actions = match upcoming {
            _ if is_sleep => fakes::sleep_time(subject).map_or_else(
                |usage| usage,
                |time| vec![time.map_or(Action::WaitForever, Action::Wait)],
            ),
            Fault::Missing => {
                view.next_fault();
                vec![
                    Action::Stderr(format!("{}: command not found\n", subject[0]).into_bytes()),
                    Action::Exit(127),
                ]
            }
            Fault::Ok | Fault::Slow(_) if has_real && reply_rule.is_none() => {
                match view.next_fault() {
                    Fault::Slow(time) => vec![Action::Wait(time), Action::RunReal],
                    _ => vec![Action::RunReal],
                }
            }
            _ => fakes::respond(subject, &mut view),
        };
        let View { stdin, faults, .. } = view;
        if faults.last() == Some(&Fault::Flood) {
            actions.retain(|action| *action != Action::Exit(0));
            actions.push(Action::Stdout(FLOOD_LINE.repeat(FLOOD_SIZE / FLOOD_LINE.len())));
        }
        // A rule that names a call has matched it, even if the call was refused for its arguments.
        self.matched.extend(fault_rule);
        if faults
            .last()
            .is_some_and(|fault| !matches!(fault, Fault::Ok | Fault::Slow(_) | Fault::Flood))
        {
            self.files.never_assume(&argv[1..]);
        }

        let (at, unbounded) = (self.now, actions.contains(&Action::WaitForever));
        let record =
            self.launches.get_mut(&launch).filter(|running| !running.reported).map(|running| {
                let (line, order) =
                    (site.file_lines(running).map(|(first, _)| first), running.next_order());
                if is_sleep {
                    running.sleeps.push(Sleep { line, at, order, ..Sleep::default() });
                    return (launch, Record::Sleep(running.sleeps.len() - 1));
                }
                let recorded = stdin
                    .as_deref()
                    .filter(|input| !input.is_empty())
                    .map(|input| &input[..input.len().min(MAX_RECORDED_INPUT)]);
                let stdin = recorded.map(|input| self.files.plain(&String::from_utf8_lossy(input)));
                running.calls.push(Call {
                    argv,
                    line,
                    script: site.script,
                    at,
                    faults,
                    unbounded,
                    stdin,
                    order,
                    ..Call::default()
                });
                (launch, Record::Call(running.calls.len() - 1))
            });
        self.calls_begun += 1;
        self.performances.insert(
            id,
            Performance {
                stage: Stage::Acting,
                stdin,
                actions: actions.into(),
                record,
                recording: None,
                environment,
                serial: self.calls_begun,
            },
        );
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
    fn recall(&mut self, id: ImageId, question: Question) -> nix::Result<Answer> {
        let argv = &self.programs.image(id)?.argv;
        let performance = self.performances.entry(id).or_default();
        let read = |file: &&str| {
            self.files.read_if_there(&question.caller.absolute(libc::AT_FDCWD, file.as_ref()).ok()?)
        };
        let files: Option<Vec<Vec<u8>>> =
            recall::inputs_of(argv).and_then(|inputs| inputs.files.iter().map(read).collect());
        let asked = files.map(|files| {
            (argv.clone(), files.into_iter().chain(performance.stdin.clone()).collect())
        });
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

    /// `status` is `None` for a call that was killed or is still waiting.
    pub fn close_record(&mut self, id: ImageId, status: Option<i32>) {
        let Some((launch, record)) =
            self.performances.get_mut(&id).and_then(|performance| performance.record.take())
        else {
            return;
        };
        let Some(running) = self.launches.get_mut(&launch) else { return };
        match record {
            Record::Call(index) => {
                let call = &mut running.calls[index];
                (call.took, call.exit_code) = (self.now - call.at, status);
            }
            Record::Sleep(index) => {
                running.sleeps[index].took = self.now - running.sleeps[index].at
            }
        }
    }

    pub fn close_records_of(&mut self, launch: LaunchId) {
        let is_open = |performance: &Performance| {
            performance.record.is_some_and(|(owner, _)| owner == launch)
        };
        let open: Vec<ImageId> = self
            .performances
            .iter()
            .filter(|(_, performance)| is_open(performance))
            .map(|(&id, _)| id)
            .collect();
        open.into_iter().for_each(|id| self.close_record(id, None));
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

/// The job as one fake sees it.
struct View<'a, 'b> {
    job: &'a mut Job<'b>,
    caller: Caller,
    environment: u64,
    fault_rule: Option<usize>,
    reply_rule: Option<usize>,
    stdin: Option<Vec<u8>>,
    faults: Vec<Fault>,
}

impl View<'_, '_> {
    fn absolute(&self, path: &str) -> Option<PathBuf> {
        self.caller.absolute(libc::AT_FDCWD, Path::new(path)).ok()
    }
}

impl Surroundings for View<'_, '_> {
    fn next_fault(&mut self) -> Fault {
        let fault = self.fault_rule.map_or(Fault::Ok, |rule| self.job.take_fault(rule));
        self.faults.push(fault);
        if fault == Fault::Flood { Fault::Ok } else { fault }
    }

    fn next_reply(&mut self) -> Option<String> {
        self.job.replies.take(self.reply_rule?)
    }

    fn env(&mut self, name: &str) -> Option<String> {
        let entries = self.caller.strings(self.environment).ok()?;
        let value = entries
            .iter()
            .find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
        Some(String::from_utf8_lossy(value).into())
    }

    fn stdin(&self) -> Option<&[u8]> {
        self.stdin.as_deref()
    }

    fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        self.job.files.read_for_fake(&self.absolute(path)?)
    }

    fn exists(&mut self, path: &str) -> bool {
        self.absolute(path).is_some_and(|path| self.job.files.exists(&path))
    }

    fn has_entries(&mut self, path: &str) -> bool {
        self.absolute(path).is_some_and(|path| self.job.files.has_entries(&path))
    }

    fn unix_time(&mut self) -> i64 {
        (RUN_START_EPOCH + self.job.now.as_secs()) as i64
    }

    fn can_write(&mut self, path: &str) -> bool {
        self.absolute(path).is_some_and(|path| self.job.files.can_write(&path))
    }

    fn in_repository(&mut self) -> bool {
        self.absolute("").is_some_and(|folder| self.job.files.in_repository(&folder))
    }
}
