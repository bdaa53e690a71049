//! `actions/checkout`: the workspace is empty until it has run.

use super::job::{Frame, JobRun};
use crate::expr::ExprError;
use crate::workflow::{Step, StepKind};

impl JobRun<'_, '_> {
    /// Does what the step does to the workspace, if its action checks a repository out.
    ///
    /// Projects wrap the action in their own, so any with `checkout` in its name counts.
    pub fn check_out_for(&mut self, frame: &Frame, step: &Step) -> Result<(), ExprError> {
        let StepKind::Uses { uses, with } = &step.kind else { return Ok(()) };
        if !uses.name.to_ascii_lowercase().contains("checkout") {
            return Ok(());
        }
        let mut input = |name| -> Result<String, ExprError> {
            let value = with.get(name).map(|it| it.evaluate(&mut self.view(&frame.contexts)));
            Ok(value.transpose()?.unwrap_or_default().to_text().trim().to_owned())
        };
        let (repository, path) = (input("repository")?, input("path")?);
        let own = frame.contexts.text(&["github", "repository"]);
        // An expression here nearly always names this repository or a fork of it.
        let is_computed = with
            .get("repository")
            .and_then(|it| it.as_text())
            .is_some_and(|it| it.template.expr().is_some());
        if repository.is_empty() || is_computed || repository.eq_ignore_ascii_case(&own) {
            self.check_out(&path);
        } else {
            self.run.note(format!("the checkout of {repository} is an empty folder"));
            self.machine.write(format!("{}/", self.in_workspace(path.trim_end_matches('/'))), "");
            self.may_have_files = true;
        }
        Ok(())
    }

    /// Puts the repository at a path of the workspace.
    pub fn check_out(&mut self, path: &str) {
        let path = self.checkouts.relative(path).trim_end_matches('/');
        let folder = if path.is_empty() { String::new() } else { format!("{path}/") };
        if !self.checkouts.folders.contains(&folder) {
            self.machine.check_out(self.in_workspace(path));
            self.checkouts.folders.push(folder);
        }
    }
}
