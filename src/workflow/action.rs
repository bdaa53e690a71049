//! An `action.yml`.

use super::{Input, Output, Source, Step};

/// An action's metadata file.
#[derive(Debug, Clone)]
pub struct Action {
    pub source: Source,
    pub name: Option<String>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub runs: Runs,
}

/// How an action runs.
#[derive(Debug, Clone)]
pub enum Runs {
    Composite(Vec<Step>),
    /// JavaScript or a container, with the value of `using`.
    Other(String),
}

impl Action {
    /// A composite action's steps; none for any other.
    pub fn steps(&self) -> &[Step] {
        match &self.runs {
            Runs::Composite(steps) => steps,
            Runs::Other(_) => &[],
        }
    }
}
