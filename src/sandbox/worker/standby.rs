//! A bash that is loaded once and held before its `main`. Each step's shell is a fork of it, as fresh as one that has
//! just been started.

use std::ffi::CString;
use std::fs::File;
use std::io::{IoSlice, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::socket::{
    AddressFamily, ControlMessage, MsgFlags, SockFlag, SockType, sendmsg, socketpair,
};
use nix::unistd::{Pid, pipe2};

use super::notify::{Answer, Listener};
use super::spawner::{Order, own_variables, spawn};
use super::wire::{self, Ticket};

/// Variables that take effect while a program is loaded.
const READ_BY_LOADER: [&str; 5] = ["LD_", "GLIBC_", "MALLOC_", "LOCPATH=", "GCONV_PATH="];

pub struct Standby {
    pub pid: Pid,
    program: PathBuf,
    socket: File,
}

impl Standby {
    /// Call it from the confined thread. `None` where each shell has to be started anew.
    pub fn start(program: PathBuf, shim: &Path, listener: &Listener) -> Option<Self> {
        let (socket, theirs) =
            socketpair(AddressFamily::Unix, SockType::SeqPacket, None, SockFlag::SOCK_CLOEXEC)
                .ok()?;
        let closed = pipe2(nix::fcntl::OFlag::O_CLOEXEC).ok()?.0;
        let order = Order {
            program: program.clone(),
            // A bash that does not load the shim does nothing, and exits.
            argv: [c"bash", c"--norc", c"-c", c""].map(CString::from).into(),
            env: own_variables(Ticket { image: 0, flags: wire::STANDBY, seed: 0 }, shim).into(),
            directory: PathBuf::new(),
            streams: [theirs, closed.try_clone().ok()?, closed],
        };
        spawn(order).ok()?;
        // Only the loader and glibc ask, for the system's own files.
        loop {
            let mut watched =
                [socket.as_fd(), listener.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            ppoll(&mut watched, None, None).ok()?;
            if watched[0].any() == Some(true) {
                break;
            }
            if let Some(question) = listener.receive() {
                listener.answer(question.id, Ok(Answer::Proceed));
            }
        }
        let socket = File::from(socket);
        Some(Self { pid: read_pid(&socket)?, program, socket })
    }

    /// `None` for an order that only a real `exec` can carry out.
    pub fn fork(&self, order: &Order) -> Option<Pid> {
        let words = || order.argv.iter().chain(&order.env).map(|word| word.as_bytes_with_nul());
        let mut text = [order.directory.as_os_str().as_bytes(), &[0]].concat();
        words().for_each(|word| text.extend(word));
        let steers_loader = |entry: &CString| {
            READ_BY_LOADER.iter().any(|name| entry.as_bytes().starts_with(name.as_bytes()))
        };
        let fits = order.program == self.program
            && text.len() <= wire::ORDER_BYTES
            && words().count() + 2 <= wire::ORDER_WORDS
            // The one that may is the shim's.
            && order.env.iter().filter(|entry| steers_loader(entry)).count() == 1;
        fits.then_some(())?;
        sendmsg::<()>(
            self.socket.as_raw_fd(),
            &[IoSlice::new(&order.argv.len().to_ne_bytes()), IoSlice::new(&text)],
            &[ControlMessage::ScmRights(&order.streams.each_ref().map(OwnedFd::as_raw_fd))],
            MsgFlags::empty(),
            None,
        )
        .ok()?;
        read_pid(&self.socket)
    }
}

fn read_pid(mut socket: &File) -> Option<Pid> {
    let mut pid = [0; 4];
    socket.read_exact(&mut pid).ok()?;
    Some(i32::from_ne_bytes(pid)).filter(|&pid| pid > 0).map(Pid::from_raw)
}
