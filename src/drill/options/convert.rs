//! Options to a scenario, and back.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::{Faults, Options, Payload, Texts, Time};
use crate::drill::yaml;
use crate::trace::{Limits, Match, Rule, Sandbox, Scenario};
use crate::{Error, Result, runner};

/// Where options were written, which decides what they may ask for.
#[derive(Debug, Clone, Copy)]
pub enum Source<'a> {
    /// Flags or code. Files are relative to the working directory.
    User,
    /// A file, which a stranger may have written. It cannot turn the sandbox off. The files
    /// that it names are relative to it, and lie in its repository.
    File { path: &'a Path, root: &'a Path },
}

impl Source<'_> {
    fn locate(self, name: &Path) -> Result<PathBuf> {
        let canonical = |path: &Path| path.canonicalize().map_err(Error::io(path));
        let Self::File { path, root } = self else { return canonical(name) };
        let found = canonical(&path.with_file_name("").join(name))?;
        match found.starts_with(canonical(root)?) {
            true => Ok(found),
            false => Err(Error::Usage(format!("`{}` is outside the repository", name.display()))),
        }
    }

    fn reply(self, text: String) -> Result<String> {
        match text.strip_prefix('@') {
            Some(literal) if literal.starts_with('@') => Ok(literal.into()),
            Some(name) => yaml::read_text(&self.locate(name.as_ref())?),
            None => Ok(text),
        }
    }

    fn payload(self, payload: Payload) -> Result<serde_json::Value> {
        let name = match payload {
            Payload::Inline(object) => return Ok(object.into()),
            Payload::File(name) => name,
        };
        let text = yaml::read_text(&self.locate(&name)?)?;
        serde_json::from_str(&text).map(serde_json::Value::Object).map_err(|error| Error::Invalid {
            path: name,
            line: error.line() as u32,
            message: format!("not a JSON object: {error}"),
        })
    }
}

impl Options {
    /// Reads a scenario file.
    #[cfg(feature = "cli")]
    pub fn read(path: &Path) -> Result<Self> {
        yaml::read(path)
    }

    /// Lays these options over `scenario`, reading the files that they name.
    pub fn apply(self, scenario: &mut Scenario, source: Source<'_>) -> Result<()> {
        self.validate(source)?;
        self.set.iter().try_for_each(|(path, _)| runner::check_path(path))?;
        let between = <[String; 2]>::try_from(self.between).ok().map(Into::into);
        if self.step.is_some() || between.is_some() {
            (scenario.step, scenario.between) = (self.step, between);
        }
        for (target, faults) in self.fail {
            put(&mut scenario.fail, target, faults.0);
        }
        let mut replies: IndexMap<Match, Vec<String>> = IndexMap::new();
        for (target, texts) in self.reply {
            let sequence = replies.entry(target).or_default();
            for text in texts.0 {
                sequence.push(source.reply(text)?);
            }
        }
        for (target, sequence) in replies {
            put(&mut scenario.reply, target, sequence);
        }
        for (name, file) in self.stub {
            scenario.stub.insert(name, source.locate(&file)?);
        }
        if let Some(payload) = self.payload {
            scenario.payload = Some(source.payload(payload)?);
        }
        scenario.real.extend(self.real);
        scenario.replace_step.extend(self.replace_step);
        scenario.replace_job.extend(self.replace_job);
        scenario.set.extend(self.set);
        scenario.env.extend(self.env);
        scenario
            .file
            .extend(self.file.into_iter().map(|(path, text)| (path, text.unwrap_or_default())));
        scenario.lift_timeouts |= self.lift_timeouts;
        scenario.assume_files |= self.assume_files;
        scenario.job = self.job.or(scenario.job.take());
        scenario.event = self.event.or(scenario.event.take());
        scenario.cancel_at = self.cancel_at.map(|time| time.0).or(scenario.cancel_at);
        scenario.variant = self.variant.unwrap_or(scenario.variant);
        scenario.sandbox = self.sandbox.or(scenario.sandbox);
        scenario.limits = Limits {
            calls: self.max_calls.unwrap_or(scenario.limits.calls),
            output: self.max_output.unwrap_or(scenario.limits.output),
            real_time: self.max_real_time.map_or(scenario.limits.real_time, |time| time.0),
        };
        Ok(())
    }

    fn validate(&self, source: Source<'_>) -> Result<()> {
        let is_program = |name: &String| !name.is_empty() && !name.contains(char::is_whitespace);
        let problem = if !matches!(self.between.len(), 0 | 2) {
            "`between` takes two markers: [START, END]"
        } else if self.step.is_some() && !self.between.is_empty() {
            "give `step` or `between`, not both"
        } else if self.fail.iter().any(|(_, faults)| faults.0.is_empty()) {
            "`fail` needs at least one fault for each match"
        } else if self.reply.iter().any(|(_, texts)| texts.0.is_empty()) {
            "`reply` needs at least one text for each match"
        } else if !self.real.iter().chain(self.stub.iter().map(|(name, _)| name)).all(is_program) {
            "`real` and `stub` take a program's name, without arguments"
        } else if self.env.iter().any(|(name, _)| name.is_empty() || name.contains('=')) {
            "`env` needs a variable's name, without `=`"
        } else if self.file.iter().any(|(path, _)| path.is_empty()) {
            "`file` needs a path"
        } else if self.variant > Some(1) {
            "`variant` is 0 or 1"
        } else if self.sandbox == Some(Sandbox::Off) && matches!(source, Source::File { .. }) {
            "a file cannot turn the sandbox off; pass `--sandbox off` yourself"
        } else if self.real.iter().any(|name| name.starts_with('/'))
            && matches!(source, Source::File { .. })
        {
            "a file gives `real` a program's name, not its path on one machine"
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem.into()))
    }
}

/// Adds a rule. An earlier one for the same calls could never match again, so it goes.
fn put<T>(rules: &mut Vec<Rule<T>>, target: Match, sequence: Vec<T>) {
    rules.retain(|rule| rule.target != target);
    rules.push(Rule { target, sequence });
}

/// A reply that is not taken for a file's name.
pub fn literal_reply(text: &str) -> String {
    if text.starts_with('@') { format!("@{text}") } else { text.into() }
}

impl From<&Scenario> for Options {
    fn from(scenario: &Scenario) -> Self {
        // Naming each field makes a new one a compile error here.
        let Scenario {
            job,
            step,
            between,
            fail,
            reply,
            stub,
            real,
            file,
            env,
            set,
            replace_step,
            replace_job,
            variant,
            event,
            payload,
            cancel_at,
            lift_timeouts,
            assume_files,
            sandbox,
            limits,
        } = scenario.clone();
        let usual = Limits::default();
        let texts =
            |texts: Vec<String>| Texts(texts.iter().map(|text| literal_reply(text)).collect());
        Self {
            job,
            step,
            between: between.map_or(Vec::new(), |(start, end)| vec![start, end]),
            fail: last_of_each(fail.into_iter().map(|rule| (rule.target, Faults(rule.sequence)))),
            reply: last_of_each(reply.into_iter().map(|rule| (rule.target, texts(rule.sequence)))),
            stub: stub.into_iter().collect(),
            real: real.into_iter().collect(),
            replace_step: last_of_each(replace_step),
            replace_job: last_of_each(replace_job),
            cancel_at: cancel_at.map(Time),
            lift_timeouts,
            set: last_of_each(set),
            env: env.into_iter().collect(),
            file: file
                .into_iter()
                .map(|(path, text)| (path, Some(text).filter(|t| !t.is_empty())))
                .collect(),
            assume_files,
            event,
            payload: payload.and_then(|json| json.as_object().cloned()).map(Payload::Inline),
            variant: (variant != 0).then_some(variant),
            max_calls: (limits.calls != usual.calls).then_some(limits.calls),
            max_output: (limits.output != usual.output).then_some(limits.output),
            max_real_time: (limits.real_time != usual.real_time).then_some(Time(limits.real_time)),
            sandbox,
        }
    }
}

/// A mapping holds each key once, and it is the last that counts.
fn last_of_each<K: PartialEq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, V)> {
    pairs.into_iter().fold(Vec::new(), |mut kept, pair| {
        kept.retain(|(key, _)| *key != pair.0);
        kept.push(pair);
        kept
    })
}
