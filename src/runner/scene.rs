//! A job's machine as one step left it, for a person to look around in.

use std::cell::Cell;

use super::environment::TEMP;
use super::job::JobRun;
use crate::sandbox::{Launch, Session};
use crate::trace::{StepTrace, shell_words};
use crate::{Error, Result};

/// Asks a play to stop after a step of an earlier play of the same scenario.
pub struct Visit<'a> {
    pub step: &'a StepTrace,
    pub scene: &'a Cell<Option<Scene>>,
}

pub struct Scene {
    session: Session,
    /// How the step's shell was started.
    launch: Launch,
}

impl Scene {
    /// Starts an interactive bash as the step's shell was started. `term` is the kind of terminal.
    pub fn open_shell(self, term: &str) -> Result<Session> {
        let Self { mut session, mut launch } = self;
        let startup = format!("{TEMP}/bashrc");
        let again = shell_words(&[format!("again={}", shell_words(&launch.argv))]);
        let text = format!("PS1='drill \\t \\W \\$ '\nunset HISTFILE MAILCHECK\nalias {again}\n");
        session.write(&startup, text.as_bytes())?;
        launch.argv = ["bash", "--rcfile", &session.path(&startup), "-i"].map(String::from).into();
        launch.env.retain(|(name, _)| name != "TERM");
        launch.env.push(("TERM".into(), term.into()));
        session.launch(Launch { on_terminal: true, ..launch })?;
        Ok(session)
    }
}

impl JobRun<'_, '_> {
    /// If this is the step to visit, hands the machine over and ends the play with an error.
    pub fn stop_if_visited(&mut self, step: &StepTrace, launch: Option<Launch>) -> Result<()> {
        let key = |it: &StepTrace| (it.file.clone(), it.line, it.at, it.outcome);
        let visit = self.run.visit.as_ref().filter(|visit| key(visit.step) == key(step));
        let (Some(visit), Some(launch)) = (visit, launch) else { return Ok(()) };
        let Some(mut session) = self.machine.take_session() else { return Ok(()) };
        // The runner has read and removed them.
        for (path, text) in launch.collect.iter().zip(&self.machine.last_collected) {
            session.write(path, text.as_bytes())?;
        }
        visit.scene.set(Some(Scene { session, launch }));
        Err(Error::Usage("the play was stopped for a visit".into()))
    }
}
