//! Reading an `action.yml`.

use super::step::Host;
use super::{Reader, contexts};
use crate::Result;
use crate::workflow::yaml::Yaml;
use crate::workflow::{Action, Runs};

impl Reader<'_> {
    /// The runner ignores unknown keys at the top and in inputs, so they get no warning.
    pub(super) fn action(self, root: &Yaml) -> Result<Action> {
        let runs = self.required(root, "runs", "an action", root)?;
        let inputs = self.mapping(root.get("inputs"))?.iter();
        Ok(Action {
            name: self.string_at(root, "name")?,
            inputs: inputs
                .map(|entry| self.input(entry, Some(contexts::ACTION)))
                .collect::<Result<_>>()?,
            outputs: self.declared_outputs(root, contexts::ACTION)?,
            runs: self.runs(runs)?,
            source: self.into_source(),
        })
    }

    fn runs(&self, runs: &Yaml) -> Result<Runs> {
        let using = self.string(self.required(runs, "using", "`runs`", runs)?)?;
        if !using.eq_ignore_ascii_case("composite") {
            return Ok(Runs::Other(using));
        }
        self.check_keys(runs, "`runs`", &["using", "steps"])?;
        let steps = self.required(runs, "steps", "a composite action", runs)?;
        Ok(Runs::Composite(self.steps(steps, Host::Action)?))
    }
}
