//! Fills a script's expressions in, and starts its shell.

use std::time::Duration;

use super::contexts::Outputs;
use super::effects::COMMAND_FILES;
use super::environment::TEMP;
use super::job::{Frame, JobRun};
use super::mock::Given;
use super::shell::{Refusal, Shell, default_shell};
use super::step::{Abort, Underway, Why, Work};
use crate::Result;
use crate::expr::{ExprError, Part, Scope};
use crate::sandbox::{HOME, Launch, LaunchId, Reach, Session, SessionSetup, Signal};
use crate::trace::{Conclusion, StepTrace};
use crate::workflow::{Node, Place, Run, Step, StepKind, Text};

/// A script after substitution.
#[derive(Clone, Default)]
pub struct Script {
    pub text: String,
    /// For each of its lines, the line of the file that it came from.
    pub lines: Vec<u32>,
    substituted: bool,
}

impl Script {
    /// A script that is not in the file, but stands at this line.
    pub fn at_line(text: String, line: u32) -> Self {
        Self { lines: vec![line; text.split('\n').count()], text, substituted: true }
    }

    pub fn render(source: &Text, scope: &mut dyn Scope) -> Result<Self, ExprError> {
        let parts = source.template.parts();
        let substituted = source.template.expr().is_some();
        let mut script =
            Self { text: String::new(), lines: vec![source.file_line(1)], substituted };
        let mut source_line = 1;
        for part in parts {
            match part {
                Part::Literal { text, .. } => {
                    script.text.push_str(text);
                    for _ in text.matches('\n') {
                        source_line += 1;
                        script.lines.push(source.file_line(source_line));
                    }
                }
                Part::Expr { expr, range } => {
                    let value = match parts.len() {
                        1 => source.template.render(scope)?,
                        _ => expr.evaluate(scope)?.to_text(),
                    };
                    script.lines.extend(value.matches('\n').map(|_| source.file_line(source_line)));
                    script.text.push_str(&value);
                    let written = source.raw.get(range.clone()).unwrap_or_default();
                    source_line += written.matches('\n').count() as u32;
                }
            }
        }
        Ok(script)
    }
}

impl JobRun<'_, '_> {
    pub fn shell(&self, value: &str) -> Result<Shell, Abort> {
        Shell::parse(value, &self.run.scenario.real).map_err(|refusal| match refusal {
            Refusal::Invalid(message) => Abort::Failed(message),
            Refusal::Unsupported(why) => Abort::Unsupported(why),
        })
    }

    /// A path joined to the workspace, unless it is absolute.
    pub fn in_workspace(&self, path: &str) -> String {
        match self.checkouts.relative(path) {
            "" => self.workspace.clone(),
            path if path.starts_with('/') => path.into(),
            path => format!("{}/{path}", self.workspace),
        }
    }

    pub fn start_run(
        &mut self,
        frame: &mut Frame,
        underway: &mut Underway<'_>,
        run: &Run,
    ) -> Result<Work, Abort> {
        self.name_command_files(frame, underway.step);
        let is_windows = frame.contexts.get(&["runner", "os"]).as_str() == Some("Windows");
        let container = self.assignment.settings.container.clone();
        let view = &mut self.view(&frame.contexts);
        let mut setting = |own: &Option<Text>, default: &Option<String>| -> Result<_, ExprError> {
            let own = own.as_ref().map(|text| text.template.render(view)).transpose()?;
            Ok(own.filter(|text| !text.is_empty()).or_else(|| default.clone()))
        };
        let shell = setting(&run.shell, &frame.shell)?;
        let directory = setting(&run.working_directory, &frame.directory)?;
        let shell = self
            .shell(shell.as_deref().unwrap_or(default_shell(is_windows, container.as_deref())))?;
        let script = Script::render(&run.script, &mut self.view(&frame.contexts))?;
        if self.run.is_rehearsal {
            underway.trace.script = Some(script.text);
            underway.trace.env = self.process_env(&frame.contexts);
            return Ok(Work::Over(Conclusion::Success));
        }
        if container.is_some() {
            self.run.note(
                "a container's steps run with this machine's shell and tools, and SIGPIPE ignored",
            );
        }
        let path = self.in_workspace(directory.as_deref().unwrap_or_default());
        if let Some(directory) = directory
            && (self.is_lone_step() || self.run.scenario.assume_files)
            && !self.run.repository.root().join(self.checkouts.relative(&path)).is_dir()
        {
            self.run.note(format!("the working directory {directory} was created"));
            self.machine.write(format!("{}/", path.trim_end_matches('/')), "");
        }
        let id = self.launch(frame, underway, &shell, &script, &path)?;
        Ok(self.watch(underway, id))
    }

    /// Runs the user's script in place of a step.
    pub fn start_instead(
        &mut self,
        frame: &mut Frame,
        underway: &mut Underway<'_>,
        text: String,
    ) -> Result<Work, Abort> {
        self.check_out_for(frame, underway.step)?;
        self.name_command_files(frame, underway.step);
        let shell = self.shell(default_shell(false, None))?;
        let script = Script::at_line(text, underway.step.place.line);
        let id = self.launch(frame, underway, &shell, &script, &self.in_workspace(""))?;
        Ok(self.watch(underway, id))
    }

    /// Runs the user's script in place of all of a job's steps.
    pub fn play_script_instead(
        &mut self,
        frame: &mut Frame,
        given: Given,
    ) -> Result<(Vec<StepTrace>, Option<Outputs>)> {
        let step = Step {
            number: 1,
            place: self.assignment.job.map_or_else(Place::default, |job| job.place.clone()),
            id: None,
            name: None,
            condition: None,
            env: Node::default(),
            timeout_minutes: None,
            continue_on_error: None,
            background: false,
            kind: StepKind::WaitAll,
        };
        self.check_out("");
        frame.stand_in = Some(given);
        let trace =
            StepTrace { name: "Run the job's stand-in".into(), ..self.play_step(frame, &step)? };
        let values = trace.outputs.clone().into_iter().collect();
        Ok((vec![trace], Some(Outputs { values, ..Outputs::default() })))
    }

    fn is_lone_step(&self) -> bool {
        self.run.scenario.step.is_some() || self.run.scenario.between.is_some()
    }

    fn watch(&mut self, underway: &Underway<'_>, id: LaunchId) -> Work {
        if underway.stop.why != Why::Killed {
            self.machine.stop_at(underway.stop.at, id);
        }
        self.machine.signal_at(self.kill_time(), id, Signal::Kill, Reach::Tree);
        Work::Script(id)
    }

    /// Gives the next launch its own files. Expressions can read their paths too.
    pub fn name_command_files(&mut self, frame: &mut Frame, step: &Step) {
        self.launches += 1;
        for (key, prefix) in COMMAND_FILES {
            let path = format!("{TEMP}/_runner_file_commands/{prefix}_{}", self.guid());
            frame.contexts.set(&["github", key], path);
        }
        if frame.depth == 0 {
            let unnamed = || match self.launches {
                1 => "__run".into(),
                count => format!("__run_{count}"),
            };
            frame.contexts.set(&["github", "action"], step.id.clone().unwrap_or_else(unnamed));
        }
    }

    fn guid(&self) -> String {
        format!("00000000-0000-4000-8000-{:012x}", self.launches)
    }

    pub fn launch(
        &mut self,
        frame: &Frame,
        underway: &mut Underway<'_>,
        shell: &Shell,
        script: &Script,
        directory: &str,
    ) -> Result<LaunchId> {
        let (scenario, contexts) = (self.run.scenario, &frame.contexts);
        if self.machine.level().is_none() {
            let event = contexts.get(&["github", "event"]).to_json_text();
            self.machine.write(contexts.text(&["github", "event_path"]), event);
            for (path, text) in &scenario.file {
                self.machine.write(self.in_workspace(path), text.as_str());
            }
        }
        let collect = COMMAND_FILES.map(|(key, _)| contexts.text(&["github", key]));
        if underway.trace.script.is_none() {
            underway.trace.script = Some(script.text.clone());
            underway.trace.script_lines.clone_from(&script.lines);
        }

        let setup = |start| SessionSetup {
            sandbox: scenario.sandbox,
            repository: self.run.repository.root().into(),
            workspace: self.workspace.clone(),
            start,
            fail: scenario.fail.clone(),
            reply: scenario.reply.clone(),
            stub: scenario.stub.clone(),
            real: scenario.real.clone(),
            assume_files: scenario.assume_files,
            limits: scenario.limits,
        };
        let (env, file) =
            (self.process_env(contexts), format!("{TEMP}/{}{}", self.guid(), shell.suffix));
        let numbers = env.iter().filter(|(name, value)| {
            value.parse::<u16>().is_ok() && script.text.contains(name.as_str())
        });
        underway.trace.numbers_in_env =
            numbers.map(|(name, value)| (name.clone(), value.clone())).collect();
        let launch = |session: &mut Session| {
            // Contexts hold paths as GitHub has them, since they exist before the session does.
            let home = session.path(HOME);
            let real = |text: &str| text.replace(HOME, &home);
            let text = if script.substituted { real(&script.text) } else { script.text.clone() };
            session.write(&file, text.as_bytes())?;
            let launch = Launch {
                argv: shell.argv(&real(&file)),
                search_path: self.path.iter().map(|folder| real(folder)).collect(),
                env: env.into_iter().map(|(name, value)| (name, real(&value))).collect(),
                directory: real(directory),
                step_ids: frame.step_ids.iter().chain(&underway.step.id).cloned().collect(),
                lines: script.lines.clone(),
                script: if shell.is_posix() { script.text.clone() } else { String::new() },
                collect: collect.iter().map(|path| real(path)).collect(),
                on_terminal: false,
            };
            underway.launch = self.run.visit.as_ref().map(|_| launch.clone());
            Ok(launch)
        };
        self.machine.launch(setup, launch)
    }

    /// Waits for a step's shell. The outcome is `None` if the step was stopped.
    pub fn finish_script(
        &mut self,
        frame: &Frame,
        underway: &mut Underway<'_>,
        id: LaunchId,
    ) -> Result<(Option<Conclusion>, Duration)> {
        let done = self.machine.finish(id, self.kill_time())?;
        let (ended, stopped) = (done.at, done.signalled || self.is_overdue(underway.stop, done.at));
        let effects = self.absorb(frame, underway, *done.finished);
        let trace = &mut underway.trace;
        trace.exit_code = effects.exit_code.filter(|_| !stopped);
        if let Some(code) = trace.exit_code.filter(|code| *code != 0) {
            trace.messages.push(format!("Process completed with exit code {code}."));
        }
        let outcome = match effects.exit_code {
            _ if trace.limit.is_some() => Some(Conclusion::Inconclusive),
            _ if stopped => None,
            Some(0) if !effects.failed => Some(Conclusion::Success),
            _ => Some(Conclusion::Failure),
        };
        Ok((outcome, ended))
    }
}
