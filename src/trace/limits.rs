//! The bounds that stepdrill sets on a drill, and the sandbox it runs in.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::format_duration;

/// How a drill is isolated from the machine.
///
/// ```
/// # let drill = stepdrill::Drill::open("workflows-under-test/retry-dies-early/broken.yml")?;
/// let trace = drill.sandbox(stepdrill::Sandbox::Basic).run()?;
/// assert_eq!(trace.sandbox, Some(stepdrill::Sandbox::Basic));
/// # Ok::<(), stepdrill::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Sandbox {
    /// Landlock and seccomp, inside user, mount and process namespaces.
    Full,
    /// Landlock and seccomp.
    Basic,
    /// No protection. Only for scripts that you would run by hand.
    Off,
}

impl fmt::Display for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Full => "full",
            Self::Basic => "basic",
            Self::Off => "off",
        })
    }
}

/// What one step may use before the drill ends as inconclusive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Limits {
    /// Faked calls and sleeps.
    pub calls: u32,
    /// Bytes of log.
    pub output: u64,
    /// Real time spent working, without a faked call or a sleep in between.
    pub real_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { calls: 2000, output: 4 << 20, real_time: Duration::from_secs(5) }
    }
}

/// A limit of stepdrill's that ended a drill. It says nothing about the workflow.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::calls`] was reached.
    Calls(u32),
    /// [`Limits::output`] was reached.
    Output(u64),
    /// [`Limits::real_time`] was reached.
    RealTime(Duration),
    /// This many processes were alive at once.
    Processes(u32),
    /// The step failed after it asked for this file of the checkout, which a drill never gets.
    Withheld(String),
    /// The step did something that the sandbox cannot imitate.
    Sandbox(String),
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Calls(calls) => {
                write!(f, "still going after {calls} calls and sleeps; raise it with --max-calls")
            }
            Self::Output(bytes) => {
                write!(f, "printed more than {bytes} bytes; raise it with --max-output")
            }
            Self::RealTime(time) => {
                write!(
                    f,
                    "still busy after {} of real time; raise it with --max-real-time",
                    format_duration(*time)
                )
            }
            Self::Processes(count) => {
                write!(f, "more than {count} processes at once; this limit is fixed")
            }
            Self::Withheld(path) => {
                write!(
                    f,
                    "needs {path}, which is git-ignored, in .git or too large; give it one with --file"
                )
            }
            Self::Sandbox(what) => f.write_str(what),
        }
    }
}
