//! A repository's `.github/stepdrill.yml`.
//!
//! A stranger may have written it, so it has no key for the sandbox, for a limit or for a stub.

use std::path::Path;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::finding::Level;
use super::settings::Settings;
use super::{rule_named, sources};
use crate::drill::{Options, Source, Texts, pairs, yaml};
use crate::trace::Match;
use crate::workflow::yaml::invalid;
use crate::{Error, Result, sandbox};

const FILES: [&str; 2] = [".github/stepdrill.yml", ".github/stepdrill.yaml"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Config {
    format: Option<Spanned<u32>>,
    #[serde(with = "pairs")]
    rules: Vec<(String, Spanned<Setting>)>,
    alerts: Vec<Match>,
    #[serde(with = "pairs")]
    set: Vec<(String, Spanned<String>)>,
    #[serde(with = "pairs")]
    env: Vec<(String, Spanned<String>)>,
    #[serde(with = "pairs")]
    file: Vec<(String, Spanned<Option<String>>)>,
    #[serde(with = "pairs")]
    reply: Vec<(Match, Spanned<Texts>)>,
    real: Option<Spanned<Texts>>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Setting {
    Off,
    Note,
    Warning,
    Error,
}

impl Setting {
    fn level(self) -> Option<Level> {
        match self {
            Self::Off => None,
            Self::Note => Some(Level::Note),
            Self::Warning => Some(Level::Warning),
            Self::Error => Some(Level::Error),
        }
    }
}

/// The repository's configuration, if it has one, with the user's own options laid over it.
pub fn settings(root: &Path, options: &Options) -> Result<Settings> {
    let mut settings = Settings::default();
    if let Some(name) = FILES.iter().find(|name| root.join(name).exists()) {
        let (path, text) = (root.join(name), sources::read_inside(root, name)?);
        let config = yaml::parse::<Option<Config>>(&text, &path)?.unwrap_or_default();
        config.apply(&mut settings, &path, root, &options.real)?;
    }
    options.clone().apply(&mut settings.base, Source::User)?;
    Ok(settings)
}

impl Config {
    /// `granted` are the real tools that the user has asked for in person.
    fn apply(
        self,
        settings: &mut Settings,
        path: &Path,
        root: &Path,
        granted: &[String],
    ) -> Result<()> {
        let Self { format, rules, alerts, set, env, file, reply, real } = self;
        yaml::require_format_1(format.as_ref(), path)?;
        for (name, setting) in rules {
            let line = setting.referenced.line() as u32;
            let rule = rule_named(&name).map_err(|error| invalid(path, line, error.to_string()))?;
            settings.levels.insert(rule.name, setting.value.level());
        }
        settings.alerts = alerts;
        let real: Vec<_> = real.into_iter().map(|real| ((), real)).collect();
        let entries = each(set, |it, pair| it.set.push(pair))
            .chain(each(env, |it, pair| it.env.push(pair)))
            .chain(each(file, |it, pair| it.file.push(pair)))
            .chain(each(reply, |it, pair| it.reply.push(pair)))
            .chain(each(real, |it, ((), names)| it.real = names.0));
        for (line, options) in entries {
            require_no_wider_sandbox(&options.real, granted)
                .and_then(|()| options.apply(&mut settings.base, Source::File { path, root }))
                .map_err(|error| invalid(path, line, error.to_string()))?;
        }
        Ok(())
    }
}

/// Each entry as options of its own, so that an error in it has a line.
fn each<K, V>(
    entries: Vec<(K, Spanned<V>)>,
    put: impl Fn(&mut Options, (K, V)),
) -> impl Iterator<Item = (u32, Options)> {
    entries.into_iter().map(move |(key, value)| {
        let mut options = Options::default();
        put(&mut options, (key, value.value));
        (value.referenced.line() as u32, options)
    })
}

fn require_no_wider_sandbox(real: &[String], granted: &[String]) -> Result<()> {
    match real.iter().find(|name| !granted.contains(name) && sandbox::widens(name)) {
        Some(name) => Err(Error::Usage(format!(
            "`{name}` is outside the system's folders, and a file cannot open others to the \
             sandbox; pass `--real {name}` yourself"
        ))),
        None => Ok(()),
    }
}
