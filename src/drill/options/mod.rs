//! The one vocabulary of `stepdrill run`, scenario files, drill files and the library.

mod argv;
mod convert;
#[cfg(test)]
mod tests;
mod values;

use std::path::PathBuf;

pub use argv::*;
pub use convert::*;
use serde::{Deserialize, Serialize};
pub use values::*;

#[cfg(feature = "cli")]
use super::schema;
use crate::trace::{Match, Sandbox, StandIn};

/// A scenario as a user writes it. Each field is a flag and a key of the same name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args, schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// Only this job, as if its `needs` had succeeded and its `if:` were true
    #[cfg_attr(feature = "cli", arg(long, value_name = "ID", help_heading = "Place"))]
    pub job: Option<String>,

    /// Only this step, whatever its `if:`. Numbers count from 1
    #[cfg_attr(feature = "cli", arg(long, value_name = "ID|NAME|NUMBER"))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Place"), schemars(with = "schema::Scalar"))]
    pub step: Option<String>,

    /// Only the script between two pieces of text that each occur once in the file
    #[cfg_attr(feature = "cli", arg(long, value_names = ["START", "END"], num_args = 2))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true, action = clap::ArgAction::Set))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Place"), schemars(length(equal = 2)))]
    pub between: Vec<String>,

    /// One fault for each matching call, in order; the last repeats. A fault is ok, an exit
    /// status, hang, slow:DURATION, http:STATUS, refused, dns, lost or missing
    #[cfg_attr(feature = "cli", arg(long, value_name = "MATCH=FAULT,…", value_parser = fault_pair))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Faults and fakes"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<schema::Scalars>"))]
    #[serde(with = "pairs")]
    pub fail: Vec<(Match, Faults)>,

    /// What a successful call prints; give several for a sequence. @FILE reads a file, and @@
    /// starts a text with @
    #[cfg_attr(feature = "cli", arg(long, value_name = "MATCH=TEXT"))]
    #[cfg_attr(feature = "cli", arg(value_parser = pair::<Match, Texts>))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Faults and fakes"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<schema::Scalars>"))]
    #[serde(with = "pairs")]
    pub reply: Vec<(Match, Texts)>,

    /// Your own executable as the fake of a program
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=FILE"))]
    #[cfg_attr(feature = "cli", arg(value_parser = pair::<String, PathBuf>))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Faults and fakes"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<String>"))]
    #[serde(with = "pairs")]
    pub stub: Vec<(String, PathBuf)>,

    /// A program that runs for real, still in the sandbox
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", help_heading = "Faults and fakes"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Scalars"))]
    #[serde(deserialize_with = "one_or_many")]
    pub real: Vec<String>,

    /// How a step ends in place of running: success[:DURATION], failure[:DURATION], hang,
    /// cancelled, skipped or run:SCRIPT
    #[cfg_attr(feature = "cli", arg(long, value_name = "[JOB/]STEP=ENDING"))]
    #[cfg_attr(feature = "cli", arg(value_parser = pair::<String, StandIn>))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Faults and fakes"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<String>"))]
    #[serde(with = "pairs")]
    pub replace_step: Vec<(String, StandIn)>,

    /// How a job ends in place of running, with the endings of a step
    #[cfg_attr(feature = "cli", arg(long, value_name = "JOB=ENDING"))]
    #[cfg_attr(feature = "cli", arg(value_parser = pair::<String, StandIn>))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Faults and fakes"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<String>"))]
    #[serde(with = "pairs")]
    pub replace_job: Vec<(String, StandIn)>,

    /// Cancel the run at this virtual time
    #[cfg_attr(feature = "cli", arg(long, value_name = "DURATION"))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Faults and fakes"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Scalar"))]
    pub cancel_at: Option<Time>,

    /// Let steps and jobs run past their timeouts, to see how long they would take
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Faults and fakes"))]
    pub lift_timeouts: bool,

    /// A context value, such as inputs.env, secrets.TOKEN or steps.build.outputs.tag
    #[cfg_attr(feature = "cli", arg(long, value_name = "CONTEXT.PATH=VALUE"))]
    #[cfg_attr(feature = "cli", arg(value_parser = pair::<String, String>, help_heading = "Values"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<schema::Scalar>"))]
    #[serde(with = "pairs")]
    pub set: Vec<(String, String)>,

    /// A variable of the environment
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=VALUE"))]
    #[cfg_attr(feature = "cli", arg(value_parser = pair::<String, String>, help_heading = "Values"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<schema::Scalar>"))]
    #[serde(with = "pairs")]
    pub env: Vec<(String, String)>,

    /// A file in the workspace, with its text. A path that ends in / is a folder
    #[cfg_attr(feature = "cli", arg(long, value_name = "PATH[=TEXT]"))]
    #[cfg_attr(feature = "cli", arg(value_parser = file_pair, help_heading = "Values"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Map<Option<schema::Scalar>>"))]
    #[serde(with = "pairs")]
    pub file: Vec<(String, Option<String>)>,

    /// Create each file or folder that the script needs and the checkout lacks
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Values"))]
    pub assume_files: bool,

    /// The trigger. The default is one that the workflow listens for
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", help_heading = "Values"))]
    pub event: Option<String>,

    /// The event's payload: a JSON file, or the object itself
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE|JSON", help_heading = "Values"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Payload"))]
    pub payload: Option<Payload>,

    /// Which set of invented values stands in for those that nobody gave: 0 or 1
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Values"))]
    #[cfg_attr(feature = "cli", schemars(range(max = 1)))]
    pub variant: Option<u8>,

    /// The calls and sleeps that one step may make
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Limits"))]
    pub max_calls: Option<u32>,

    /// The bytes that one step may print
    #[cfg_attr(feature = "cli", arg(long, value_name = "BYTES", help_heading = "Limits"))]
    pub max_output: Option<u64>,

    /// The real time that one step may work without a call or a sleep
    #[cfg_attr(feature = "cli", arg(long, value_name = "DURATION", help_heading = "Limits"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Scalar"))]
    pub max_real_time: Option<Time>,

    /// The sandbox's level. The default is the best available
    #[cfg_attr(feature = "cli", arg(long, value_name = "LEVEL", help_heading = "Limits"))]
    #[cfg_attr(feature = "cli", schemars(with = "schema::Level"))]
    pub sandbox: Option<Sandbox>,
}
