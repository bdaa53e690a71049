//! What a finished process left behind: its log with the commands in it, and its command files.

use super::command_files;
use super::contexts::put;
use super::job::{Frame, JobRun};
use super::log_commands::{Command, CommandReader, is_valid_token};
use super::step::Underway;
use crate::sandbox::{End, Finished};
use crate::trace::{Annotation, LogLine, StepTrace};

/// Each file's key in the `github` context, and how its name starts.
pub const COMMAND_FILES: [(&str, &str); 5] = [
    ("output", "set_output"),
    ("env", "set_env"),
    ("path", "add_path"),
    ("step_summary", "step_summary"),
    ("state", "save_state"),
];

const MOST_ANNOTATIONS: usize = 10;
const LONGEST_ANNOTATION: usize = 4096;
const LARGEST_SUMMARY: usize = 1 << 20;

pub struct Effects {
    /// `None` if it never started, or if a limit ended it.
    pub exit_code: Option<i32>,
    /// Whether a bad command fails the step, whatever its status.
    pub failed: bool,
}

/// The place after all that the step has done so far.
fn next_order(trace: &StepTrace) -> u32 {
    let lasts = [
        trace.log.last().map(|line| line.order),
        trace.calls.last().map(|call| call.order),
        trace.sleeps.last().map(|sleep| sleep.order),
    ];
    lasts.into_iter().flatten().max().map_or(0, |order| order + 1)
}

fn annotate(trace: &mut StepTrace, level: &'static str, message: &str) {
    if trace.annotations.iter().filter(|it| it.level == level).count() < MOST_ANNOTATIONS {
        let message = message.chars().take(LONGEST_ANNOTATION).collect();
        trace.annotations.push(Annotation { level, message });
    }
}

impl JobRun<'_, '_> {
    /// Adds a line that a modelled action prints.
    pub fn say(&mut self, trace: &mut StepTrace, level: Option<&'static str>, text: &str) {
        level.into_iter().for_each(|level| annotate(trace, level, text));
        let text = level.map_or_else(|| text.into(), |level| format!("::{level}::{text}"));
        let (at, order) = (self.machine.now(), next_order(trace));
        trace.log.push(LogLine { text: self.for_log(text), at, stderr: false, order });
    }

    fn for_log(&self, mut text: String) -> String {
        self.masker.mask(&mut text);
        self.run.planner.ledger.placeholders.mask(&mut text);
        text
    }

    /// Adds a launch to its step's trace, and applies what it wrote.
    pub fn absorb(
        &mut self,
        frame: &Frame,
        underway: &mut Underway<'_>,
        mut finished: Finished,
    ) -> Effects {
        self.run.matched.extend(&finished.matched);
        let offset = next_order(&underway.trace);
        let mut complaints = Vec::new();
        let mut reader = CommandReader::default();
        for line in finished.log {
            let mut text = line.text;
            if let Some(command) = reader.read(&text) {
                if command.name == "add-mask" {
                    text = "::add-mask::***".into();
                }
                if let Err(why) = self.obey(frame, underway, command) {
                    complaints
                        .extend([format!("Unable to process command '{text}' successfully."), why]);
                }
            }
            let (at, stderr, order) = (line.at, line.stderr, line.order + offset);
            underway.trace.log.push(LogLine { text: self.for_log(text), at, stderr, order });
        }
        for ((key, _), text) in COMMAND_FILES.iter().zip(&finished.collected) {
            if let Some(why) = self.read_file(underway, key, text) {
                complaints
                    .extend([format!("Unable to process file command '{key}' successfully."), why]);
            }
        }

        let trace = &mut underway.trace;
        finished.calls.iter_mut().for_each(|call| call.order += offset);
        finished.sleeps.iter_mut().for_each(|sleep| sleep.order += offset);
        trace.calls.append(&mut finished.calls);
        trace.sleeps.append(&mut finished.sleeps);
        trace.early_exit = finished.early_exit;
        let (all, new) = (&mut trace.footprint, finished.footprint);
        all.work.0 += new.work.0;
        let is_missed = |path: &&String| {
            trace.log.iter().any(|line| line.stderr && line.text.contains(path.as_str()))
        };
        if let Some(path) =
            new.missing.iter().rfind(is_missed).filter(|_| finished.end != End::Exited(0))
        {
            self.run.note(format!("{path} was not there, and fakes build nothing: give it with --file, or pass --assume-files"));
        }
        for tool in &new.absent_tools {
            self.run.note(format!("this machine has no {tool}, so it was faked"));
        }
        if new.was_refused_a_socket {
            self.run
                .note("a script opened a network connection itself, and the sandbox refused it");
        }
        for path in &new.assumed {
            self.run.note(format!("{path} was not there, and was created"));
        }
        all.missing.extend(new.missing);
        all.assumed.extend(new.assumed);
        all.system_writes.extend(new.system_writes);
        all.absent_tools.extend(new.absent_tools);
        all.sourced.extend(new.sourced);
        all.script_exits.extend(new.script_exits);
        all.was_refused_a_socket |= new.was_refused_a_socket;
        all.scripts.extend(new.scripts);

        let mut effects = Effects { exit_code: None, failed: !complaints.is_empty() };
        trace.messages.append(&mut complaints);
        match finished.end {
            End::Exited(code) => effects.exit_code = Some(code),
            End::NotStarted(why) => trace.messages.push(why),
            End::Limit(limit) => {
                self.halted = true;
                trace.messages.push(limit.to_string());
                trace.limit = Some(limit);
            }
        }
        effects
    }

    fn obey(
        &mut self,
        frame: &Frame,
        underway: &mut Underway<'_>,
        command: Command,
    ) -> Result<(), String> {
        let Command { name, target, data } = command;
        let target =
            || target.ok_or(format!("Required field 'name' is missing in ##[{name}] command."));
        match name {
            "error" | "warning" | "notice" => {
                annotate(&mut underway.trace, name, &self.for_log(data))
            }
            "add-mask" if data.trim().is_empty() => {
                let why = "Can't add secret mask for empty string in ##[add-mask] command.";
                annotate(&mut underway.trace, "warning", why);
            }
            "add-mask" => self.masker.add(&data),
            "echo" if !["on", "off"].iter().any(|it| it.eq_ignore_ascii_case(data.trim())) => {
                return Err(
                    "Invalid echo command value. Possible values can be: 'on', 'off'.".into()
                );
            }
            "stop-commands" if !is_valid_token(&data) => {
                return Err(
                    "The stop-commands token is empty, `pause-logging` or a command's name.".into(),
                );
            }
            "set-output" | "save-state" => {
                annotate(
                    &mut underway.trace,
                    "warning",
                    &format!("The `{name}` command is deprecated."),
                );
                let target = target()?;
                if name == "set-output" {
                    underway.outputs.insert(&target, &data);
                }
            }
            "set-env" | "add-path" => {
                let variable = "ACTIONS_ALLOW_UNSECURE_COMMANDS";
                let allowed = self
                    .given_variable(variable)
                    .unwrap_or_else(|| frame.contexts.text(&["env", variable]));
                if !allowed.eq_ignore_ascii_case("true") {
                    return Err(format!("The `{name}` command is disabled."));
                }
                match name {
                    "set-env" => self.set_env(&mut underway.trace, &target()?, &data),
                    _ => self.add_path(&data),
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Applies a command file, and gives the complaint that fails the step.
    fn read_file(&mut self, underway: &mut Underway<'_>, key: &str, text: &str) -> Option<String> {
        match key {
            "path" => text.lines().for_each(|folder| self.add_path(folder)),
            "step_summary" if text.len() > LARGEST_SUMMARY => {
                annotate(
                    &mut underway.trace,
                    "error",
                    "$GITHUB_STEP_SUMMARY upload aborted: over 1024k",
                );
            }
            "step_summary" => underway.trace.summary.push_str(text),
            _ => {
                let (pairs, complaint) = command_files::parse(text);
                for (name, value) in pairs {
                    match key {
                        "output" => underway.outputs.insert(name, value),
                        "env" => self.set_env(&mut underway.trace, name, value),
                        _ => {}
                    }
                }
                return complaint;
            }
        }
        None
    }

    fn set_env(&mut self, trace: &mut StepTrace, name: &str, value: &str) {
        if name.eq_ignore_ascii_case("NODE_OPTIONS") {
            let why = "Can't store NODE_OPTIONS output parameter using '$GITHUB_ENV' command.";
            return annotate(trace, "error", why);
        }
        put(&mut self.env, &[name], value.into());
        trace.env.insert(name.into(), value.into());
    }

    fn add_path(&mut self, folder: &str) {
        if !folder.is_empty() {
            self.path.retain(|known| known != folder);
            self.path.insert(0, folder.into());
        }
    }
}
