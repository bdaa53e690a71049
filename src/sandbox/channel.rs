//! The messages between a session and its worker.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Keys, Launch, LaunchId, Pause, Reach, SessionSetup, Signal};
use crate::trace::Sandbox;

/// The `argv[0]` that turns any executable that links this crate into a worker.
pub const WORKER_NAME: &std::ffi::CStr = c"stepdrill-worker";

/// What is fixed for a worker's life. It is the first message, and [`Reply::Ready`] answers it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Confinement {
    pub level: Sandbox,
    /// Files and folders that `--real` programs need, beyond the system's.
    pub readable: Vec<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Carries out the commands, then lets time pass. [`Reply::Paused`] answers it.
    Advance { commands: Vec<Command>, until: Duration },
    /// Ends the session. There is no answer.
    Close,
}

impl Request {
    pub fn launches(&self) -> impl Iterator<Item = &Launch> {
        let commands = if let Self::Advance { commands, .. } = self { &commands[..] } else { &[] };
        commands.iter().filter_map(|command| match command {
            Command::Launch(_, launch) => Some(&**launch),
            _ => None,
        })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    Open(Box<SessionSetup>, LocalPrograms),
    Write { path: String, content: Vec<u8> },
    CheckOut(String),
    Launch(LaunchId, Box<Launch>),
    Signal(LaunchId, Signal, Reach),
    Type(Keys),
}

/// The programs of this machine that the user asked for, by the names that they answer to.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct LocalPrograms {
    pub real: BTreeMap<String, PathBuf>,
    pub stubs: BTreeMap<String, Vec<u8>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// `root` is the folder that stands for `/`. `leftovers` must be removed if the worker dies.
    Ready {
        root: String,
        leftovers: Option<PathBuf>,
    },
    Paused {
        pause: Pause,
        now: Duration,
    },
    /// Asks for one name in the checkout, as an `Option<EntryKind>`.
    Look(PathBuf),
    /// Asks for a folder of the checkout, as a `Vec<Entry>`.
    List(PathBuf),
    /// Asks for a file of the checkout, as an `Option<Vec<u8>>`.
    Fetch(PathBuf),
    /// Asks for the `Vec<CallSite>` of the request's next launch.
    Sites,
    /// The worker cannot go on.
    Broken(String),
    /// The same, because of something that the user asked for.
    Rejected(String),
    /// The same, because this machine never allows the namespaces of the full level.
    NoNamespaces(String),
}

/// One name in a folder of the checkout.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum EntryKind {
    Folder,
    File {
        size: u64,
        executable: bool,
    },
    Link(String),
    /// Git ignores it, or it is `.git`.
    Withheld,
    /// The runner has it, but a drill cannot.
    TooLarge,
}

pub fn send(mut pipe: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = vec![0; 8];
    postcard::to_extend(message, &mut frame).map_err(io::Error::other)?;
    let length = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&length.to_le_bytes());
    pipe.write_all(&frame)
}

pub fn receive<T: DeserializeOwned>(mut pipe: impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    pipe.read_exact(&mut length)?;
    let length = u32::try_from(u64::from_le_bytes(length)).map_err(io::Error::other)?;
    let mut frame = vec![0; length as usize];
    pipe.read_exact(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
