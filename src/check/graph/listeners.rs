//! `workflow_run`: who listens to whom.

use super::Graph;
use crate::trace::Scenario;

/// Where a listener finds how the run ended.
const CONCLUSION: &str = "github.event.workflow_run.conclusion";

/// Whether an entry of `workflows:` matches a workflow's name. Case is ignored, as GitHub may do.
pub fn names_workflow(pattern: &str, name: &str) -> bool {
    if pattern.eq_ignore_ascii_case(name) || !pattern.contains(['*', '?', '+', '[', '\\']) {
        return pattern.eq_ignore_ascii_case(name);
    }
    let (mut source, mut letters) = (String::from("(?i)^"), pattern.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '*' => source.push_str(".*"),
            '?' | '+' | '[' | ']' | '-' => source.push(letter),
            '\\' => source
                .push_str(&regex::escape(&letters.next().map(String::from).unwrap_or_default())),
            _ => source.push_str(&regex::escape(&letter.to_string())),
        }
    }
    regex::Regex::new(&(source + "$")).is_ok_and(|it| it.is_match(name))
}

impl Graph<'_> {
    /// The entries of its `workflows:`, if it is started when those runs end.
    pub fn listens_to(&self) -> Option<&[(String, u32)]> {
        let event = self.workflow.event("workflow_run")?;
        (event.types.is_empty() || event.types.iter().any(|it| it == "completed"))
            .then_some(&event.workflows)
    }

    pub fn watches(&self, other: &Graph<'_>) -> bool {
        let entries = self.listens_to().unwrap_or_default().iter();
        entries.fold(false, |matched, (pattern, _)| match pattern.strip_prefix('!') {
            Some(excluded) => matched && !names_workflow(excluded, other.name()),
            None => matched || names_workflow(pattern, other.name()),
        })
    }

    /// `world`, started by the end of a run with this conclusion.
    pub fn after_run(&self, conclusion: &str, world: &Scenario) -> Option<Scenario> {
        self.listens_to().filter(|_| self.event_of(world) == "workflow_run")?;
        let mut scenario = world.clone();
        if self.workflow.event("workflow_run")?.types.len() > 1 {
            scenario.set.push(("github.event.action".into(), "completed".into()));
        }
        scenario.set.push((CONCLUSION.into(), conclusion.into()));
        Some(scenario)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_filter_patterns() {
        assert!(names_workflow("Build *", "Build (arm)") && names_workflow("v[0-9]+", "v12"));
        assert!(names_workflow(r"C\+\+", "C++") && !names_workflow("Build", "Build all"));
    }
}
