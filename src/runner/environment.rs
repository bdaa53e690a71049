//! The variables that a step's process gets.

use std::collections::BTreeMap;

use super::contexts::Contexts;
use super::given::given_at;
use super::job::JobRun;
use crate::expr::{ExprError, Object, Value};
use crate::sandbox::{HOME, PATH};
use crate::workflow::Node;

pub const TEMP: &str = "/home/runner/work/_temp";

/// What a hosted runner has before any workflow adds to it.
const OWN: [(&str, &str); 7] = [
    ("CI", "true"),
    ("HOME", HOME),
    ("LANG", "C.UTF-8"),
    ("PATH", PATH),
    ("RUNNER_TRACKING_ID", "github_00000000-0000-4000-8000-000000000000"),
    ("SHELL", "/bin/bash"),
    ("USER", "runner"),
];

/// The keys of `github` that are not exported.
const UNEXPORTED: [&str; 4] = ["token", "repositoryUrl", "secret_source", "action_status"];

fn texts(context: &Value) -> impl Iterator<Item = (&str, String)> {
    let fields = context.as_object().into_iter().flat_map(Object::iter);
    fields.filter(|(_, value)| value.is_primitive()).map(|(key, value)| (key, value.to_text()))
}

impl JobRun<'_, '_> {
    /// An `env:` mapping. A variable that the scenario names has the scenario's value.
    pub fn evaluate_env(
        &mut self,
        env: &Node,
        contexts: &Contexts,
    ) -> Result<Vec<(String, String)>, ExprError> {
        let mut pairs = env.evaluate_strings(&mut self.view(contexts))?;
        for (name, value) in &mut pairs {
            if let Some(given) = self.given_variable(name) {
                *value = given;
                self.run.note(format!("the given {name} wins over the workflow's `env`"));
            }
        }
        Ok(pairs)
    }

    pub fn given_variable(&self, name: &str) -> Option<String> {
        let scenario = self.run.scenario;
        given_at(scenario, &["env", name])
            .map(String::from)
            .or_else(|| scenario.env.get(name).cloned())
    }

    /// Each layer wins over those before it.
    pub fn process_env(&self, contexts: &Contexts) -> BTreeMap<String, String> {
        let given = &self.run.scenario.env;
        let mut env: BTreeMap<_, _> =
            OWN.iter().map(|&(name, it)| (name.into(), it.into())).collect();
        env.extend(given.clone());
        env.extend(texts(contexts.get(&["env"])).map(|(name, value)| (name.to_owned(), value)));
        for context in ["github", "runner"] {
            for (key, value) in
                texts(contexts.get(&[context])).filter(|it| !UNEXPORTED.contains(&it.0))
            {
                let name = format!("{context}_{key}").to_ascii_uppercase();
                let value = given.get(&name).cloned().unwrap_or(value);
                env.insert(name, value);
            }
        }
        env.insert("GITHUB_ACTIONS".into(), "true".into());
        if let Some(path) = env.get_mut("PATH").filter(|_| !self.path.is_empty()) {
            *path = format!("{}:{path}", self.path.join(":"));
        }
        // `GITHUB_ENV` accepts names and values that no process can be given.
        env.retain(|name, value| {
            !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0')
        });
        env
    }
}
