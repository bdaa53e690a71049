//! The beginning and the end of a faked call: which fault it takes, what the fake does, and its entry in the trace.

use super::job::Job;
use super::notify::{Answer, Question};
use super::perform::{Performance, Stage};
use super::programs::ImageId;
use super::view::View;
use crate::fakes::base_name;
use crate::fakes::{self, Action, Surroundings};
use crate::sandbox::LaunchId;
use crate::trace::{Call, Fault, Sleep};

const MAX_RECORDED_INPUT: usize = 64 << 10;

const FLOOD_LINE: &[u8] = b"and here is one more line of output, which nobody was looking for\n";
const FLOOD_SIZE: usize = 1 << 20;

/// An index into a launch's calls or sleeps.
#[derive(Clone, Copy)]
pub enum Record {
    Call(usize),
    Sleep(usize),
}

impl Job<'_> {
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
