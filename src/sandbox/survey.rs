//! What this machine gives a drill, found by trying.

use std::fs;
use std::time::Duration;

use serde::Serialize;

use super::{End, HOME, Launch, PATH, Pause, Session, SessionSetup, local};
use crate::trace::Sandbox;
use crate::{Error, Result, fakes};

/// Kernel settings that refuse user namespaces: the name, the value that refuses, and one that allows.
const REFUSING: [(&str, &str, &str); 3] = [
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
];

#[derive(Serialize)]
pub struct Survey {
    /// The level that a drill gets when it asks for none.
    pub sandbox: Trial,
    pub full: Trial,
    pub basic: Trial,
    pub bash: Option<String>,
    pub jq: Option<String>,
    /// Tools that would run for real if they were installed.
    pub absent_tools: Vec<&'static str>,
    /// How to get more.
    pub advice: Vec<String>,
}

/// How a short drill went.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trial {
    Level(Sandbox),
    Error(String),
}

impl Survey {
    pub fn take() -> Self {
        let [sandbox, full, basic] =
            [None, Some(Sandbox::Full), Some(Sandbox::Basic)].map(|level| {
                match play(level, "sleep 60; [ $SECONDS = 60 ]") {
                    Ok((level, _)) => Trial::Level(level),
                    Err(Error::Sandbox(why)) => Trial::Error(why),
                    Err(error) => Trial::Error(error.to_string()),
                }
            });
        let absent_tools: Vec<_> =
            fakes::real_programs().filter(|name| local::on_this_machine(name).is_none()).collect();
        let printed = |script| play(None, script).ok().and_then(|(_, line)| line);
        let jq = (!absent_tools.contains(&"jq")).then(|| printed("jq --version")).flatten();
        let mut survey = Self {
            sandbox,
            full,
            basic,
            bash: printed("echo ${BASH_VERSION%%(*}"),
            jq: jq.map(|version| version.trim_start_matches("jq-").into()),
            absent_tools,
            advice: Vec::new(),
        };
        survey.advice =
            [survey.on_levels(), survey.on_tools(), survey.on_jq()].into_iter().flatten().collect();
        survey
    }

    /// Where neither level works, the errors say what to do.
    fn on_levels(&self) -> Option<String> {
        let (Trial::Error(_), Trial::Level(_)) = (&self.full, &self.basic) else { return None };
        let value =
            |name: &str| fs::read_to_string(format!("/proc/sys/{}", name.replace('.', "/")));
        let refusing = REFUSING
            .iter()
            .find(|(name, refuses, _)| value(name).is_ok_and(|value| value.trim() == *refuses));
        Some(match refusing {
            Some((name, _, allows)) => format!(
                "for the full level, allow user namespaces on the whole machine: sudo sysctl -w {name}={allows}"
            ),
            None => {
                "the full level needs unprivileged user namespaces, which most containers refuse: \
                     run on the host or in a virtual machine"
                    .into()
            }
        })
    }

    fn on_tools(&self) -> Option<String> {
        let folders = local::SYSTEM_FOLDERS.join(", ");
        if self.absent_tools.contains(&"bash") {
            return Some(format!("install bash in one of {folders}"));
        }
        (!self.absent_tools.is_empty()).then(|| {
            format!(
                "absent tools are faked: install those that your scripts use in one of {folders}"
            )
        })
    }

    fn on_jq(&self) -> Option<String> {
        self.jq.as_deref().is_some_and(local::is_old_jq).then(|| {
            "install jq 1.7 or later, as on the runner: a filter that needs it makes a step inconclusive".into()
        })
    }
}

/// Runs a script that must succeed. Gives the level and the first line printed.
fn play(sandbox: Option<Sandbox>, script: &str) -> Result<(Sandbox, Option<String>)> {
    let mut session =
        Session::open(SessionSetup { sandbox, workspace: HOME.into(), ..SessionSetup::default() })?;
    session.launch(Launch {
        argv: ["bash", "-ec", script].map(String::from).into(),
        env: vec![("PATH".into(), PATH.into())],
        directory: HOME.into(),
        ..Launch::default()
    })?;
    let Pause::Finished(done) = session.advance(Duration::from_hours(1))? else {
        return Err(Error::Sandbox("a trial script did not end".into()));
    };
    let line = done.log.into_iter().next().map(|line| line.text);
    match done.end {
        End::Exited(0) => Ok((session.level(), line)),
        End::Exited(status) => Err(Error::Sandbox(
            line.unwrap_or_else(|| format!("a trial script exited with {status}")),
        )),
        End::NotStarted(why) => Err(Error::Sandbox(why)),
        End::Limit(limit) => Err(Error::Sandbox(limit.to_string())),
    }
}
