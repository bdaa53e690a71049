//! Starts a launch: its directory, program, environment and streams.

use std::ffi::CString;
use std::io;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::unistd::{chdir, pipe2};

use super::files::Found;
use super::job::Job;
use super::launch::{Running, Stream};
use super::notify::Caller;
use super::spawner::Order;
use super::terminal::Terminal;
use super::{while_doing, wire};
use crate::sandbox::channel::Reply;
use crate::sandbox::{End, Launch, LaunchId};

impl Job<'_> {
    pub fn launch(&mut self, id: LaunchId, launch: Launch) -> io::Result<()> {
        self.spent = 0;
        self.launches.insert(id, Running::new(launch));
        if let Err(reason) = self.start(id)? {
            self.launches.entry(id).or_default().end =
                Some((End::NotStarted(self.files.plain(&reason)), self.now));
        }
        self.launches.entry(id).or_default().sites = self.machine.parent.ask(&Reply::Sites)?;
        Ok(())
    }

    /// The inner error is the workflow's own.
    fn start(&mut self, id: LaunchId) -> io::Result<Result<(), String>> {
        let directory = self.launches[&id].launch.directory.clone();
        let folder = self.files.locate_folder(Path::new(&directory));
        if !folder.is_ok_and(|folder| {
            folder.found == Found::Folder && chdir(&self.files.real(&folder.path)).is_ok()
        }) {
            return Ok(Err(format!("the working directory '{directory}' does not exist")));
        }
        let (program, mut ticket) = match self.first_image(id)? {
            Ok(started) => started,
            Err(reason) => return Ok(Err(reason)),
        };
        let running = self.launches.entry(id).or_default();
        if running.launch.on_terminal {
            ticket.flags |= wire::TERMINAL;
        }
        let ours = [
            String::from_utf8_lossy(&ticket.entry()[..wire::TICKET_ENTRY_LEN]).into_owned(),
            format!("LD_PRELOAD={}", self.machine.scratch.shim().display()),
        ];
        let theirs = running.launch.env.iter().filter(|(name, _)| name != "LD_PRELOAD");
        let has_tmpdir = theirs.clone().any(|(name, _)| name == "TMPDIR");
        let tmpdir =
            (!has_tmpdir).then(|| format!("TMPDIR={}/tmp", self.machine.scratch.root().display()));
        let env = ours
            .into_iter()
            .chain(tmpdir)
            .chain(theirs.map(|(name, value)| format!("{name}={value}")));
        let c_string = |text: String| CString::new(text.replace('\0', "")).unwrap_or_default();
        let (ends, streams) = if running.launch.on_terminal {
            let (terminal, ends) = Terminal::open(id)?;
            self.terminal = Some(terminal);
            (ends, Vec::new())
        } else {
            let ((stdout, stdout_end), (stderr, stderr_end)) = (Stream::open()?, Stream::open()?);
            ([pipe2(OFlag::O_CLOEXEC)?.0, stdout_end, stderr_end], vec![stdout, stderr])
        };
        let order = Order {
            program,
            argv: running.launch.argv.iter().cloned().map(c_string).collect(),
            env: env.map(c_string).collect(),
            streams: ends,
        };
        match self.machine.spawner.spawn(order)? {
            Ok(pid) => {
                (running.pid, running.streams, self.speaker) =
                    (Some(pid), streams, Some(Caller(pid)))
            }
            Err(error @ (Errno::E2BIG | Errno::ENOEXEC)) => return Ok(Err(error.desc().into())),
            Err(error) => return Err(while_doing("start the shell")(error)),
        }
        running.shim_loaded = ticket.flags & wire::STEP == 0;
        Ok(Ok(()))
    }
}
