//! What the user has decided for a check of one repository.

use std::collections::BTreeMap;

use super::finding::{Finding, Level};
use crate::drill::mask_secrets;
use crate::trace::{Match, Scenario};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// What every drill starts from.
    pub base: Scenario,
    /// Calls and actions that notify people, beside those that stepdrill knows.
    pub alerts: Vec<Match>,
    /// Whether the report is to say who hears of each ending.
    pub lists_endings: bool,
    /// The level of all findings of a rule. `None` turns the rule off.
    pub levels: BTreeMap<&'static str, Option<Level>>,
}

impl Settings {
    /// The finding as the user wants it reported, if at all.
    pub fn present(&self, mut finding: Finding) -> Option<Finding> {
        finding.level = self.levels.get(finding.rule).copied().unwrap_or(Some(finding.level))?;
        // Only the user's secrets: those that the sweep invented are needed for the replay.
        let mut holds_text = false;
        for word in &mut finding.replay {
            if let Some((key, value)) = word.split_once('=').filter(|_| holds_text) {
                *word = format!("{key}={}", mask_secrets(value, &self.base));
            }
            holds_text = matches!(word.as_str(), "--set" | "--env" | "--reply" | "--file");
        }
        Some(finding)
    }
}
