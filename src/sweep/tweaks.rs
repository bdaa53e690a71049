//! What is changed about a step's surroundings so that it takes one path or another.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::shell::CommandId;
use crate::trace::{Fault, Match, Rule, Scenario};

/// A command, by the index of its script and its own.
pub type Spot = (usize, CommandId);

/// The text that something should be.
#[derive(Clone, Debug, PartialEq)]
pub struct Want {
    pub text: String,
    /// Any other text that is not empty would do as well.
    pub is_loose: bool,
}

impl Want {
    pub fn exactly(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_loose: false }
    }

    /// `1` passes for a name, a count, a version and JSON.
    pub fn anything() -> Self {
        Self { text: "1".into(), is_loose: true }
    }

    pub fn with_text(&self, text: String) -> Self {
        Self { text, is_loose: self.is_loose }
    }

    /// Lays this over what was wanted before. Two parts of one JSON document are both kept.
    fn over(self, old: Option<&Self>) -> Self {
        let Some(old) = old else { return self };
        match (serde_json::from_str(&old.text), serde_json::from_str(&self.text)) {
            (
                Ok(old @ (Value::Object(_) | Value::Array(_))),
                Ok(new @ (Value::Object(_) | Value::Array(_))),
            ) => Self::exactly(
                if self.is_loose { merged(new, old) } else { merged(old, new) }.to_string(),
            ),
            _ if self.is_loose && !old.text.is_empty() => old.clone(),
            _ => self,
        }
    }
}

fn merged(under: Value, over: Value) -> Value {
    match (under, over) {
        (Value::Object(mut under), Value::Object(over)) => {
            for (key, value) in over {
                let slot = under.entry(key).or_insert(Value::Null);
                *slot = merged(slot.take(), value);
            }
            Value::Object(under)
        }
        (Value::Array(under), Value::Array(mut over)) => {
            if let (Some(under), Some(first)) = (under.into_iter().next(), over.first_mut()) {
                *first = merged(under, first.take());
            }
            Value::Array(over)
        }
        (_, over) => over,
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Tweaks {
    replies: BTreeMap<Spot, (Match, Want)>,
    /// Replies for real tools, which then do not look at their input. A last resort.
    forced: BTreeMap<Spot, (Match, Want)>,
    faults: BTreeMap<Spot, Rule<Fault>>,
    /// The faults that are ordinary states of the world: a server that stays up, a tool that says no or is not there.
    harmless: BTreeSet<Spot>,
    files: BTreeMap<String, Want>,
    env: BTreeMap<String, Want>,
    set: BTreeMap<String, Want>,
}

fn lay<K: Ord>(map: &mut BTreeMap<K, Want>, key: K, want: Want) {
    let want = want.over(map.get(&key));
    map.insert(key, want);
}

impl Tweaks {
    pub fn reply(&mut self, spot: Spot, target: Match, want: Want) {
        let want = want.over(self.replies.get(&spot).map(|(_, old)| old));
        self.replies.insert(spot, (target, want));
    }

    pub fn replace_reply(&mut self, spot: Spot, target: Match, text: &str) {
        self.replies.insert(spot, (target, Want::exactly(text)));
    }

    pub fn force(&mut self, spot: Spot, target: Match, want: Want) {
        let want = want.over(self.forced.get(&spot).map(|(_, old)| old));
        self.faults.remove(&spot);
        self.forced.insert(spot, (target, want));
    }

    pub fn fail(&mut self, spot: Spot, target: Match, sequence: Vec<Fault>) {
        self.faults.insert(spot, Rule { target, sequence });
    }

    /// Like [`Self::fail`], where that is nothing going wrong.
    pub fn arrange(&mut self, spot: Spot, target: Match, sequence: Vec<Fault>) {
        self.harmless.insert(spot);
        self.fail(spot, target, sequence);
    }

    pub fn heal(&mut self, spot: Spot) {
        self.faults.remove(&spot);
    }

    pub fn file(&mut self, path: String, want: Want) {
        lay(&mut self.files, path, want);
    }

    pub fn remove_file(&mut self, path: &str) {
        self.files.remove(path);
    }

    pub fn env(&mut self, name: String, want: Want) {
        lay(&mut self.env, name, want);
    }

    pub fn set(&mut self, path: String, want: Want) {
        lay(&mut self.set, path, want);
    }

    /// Lets these real tools look at their input again.
    pub fn unforce(&mut self, is_affected: impl Fn(Spot) -> bool) {
        self.forced.retain(|spot, _| !is_affected(*spot));
    }

    /// Whether some call is made to fail.
    pub fn has_failures(&self) -> bool {
        self.faults.keys().any(|spot| !self.harmless.contains(spot))
    }

    /// `base` with these changes. What the user gave in it comes last, and so wins.
    pub fn applied_to(&self, base: &Scenario, directory: &str) -> Scenario {
        let texts = |map: &BTreeMap<String, Want>| {
            map.iter().map(|(key, want)| (key.clone(), want.text.clone())).collect::<Vec<_>>()
        };
        let replies = self.replies.values().chain(self.forced.values());
        let replies = replies.map(|(target, want)| Rule {
            target: target.clone(),
            sequence: vec![want.text.clone()],
        });
        let in_directory = |(path, text): (String, String)| {
            (if path.starts_with('/') { path } else { format!("{directory}{path}") }, text)
        };
        Scenario {
            reply: replies.chain(base.reply.iter().cloned()).collect(),
            fail: self.faults.values().chain(&base.fail).cloned().collect(),
            file: texts(&self.files)
                .into_iter()
                .map(in_directory)
                .chain(base.file.clone())
                .collect(),
            env: texts(&self.env).into_iter().chain(base.env.clone()).collect(),
            set: texts(&self.set).into_iter().chain(base.set.iter().cloned()).collect(),
            ..base.clone()
        }
    }
}
