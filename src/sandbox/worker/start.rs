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
use super::spawner::{Order, own_variables};
use super::terminal::Terminal;
use super::{while_doing, wire};
use crate::sandbox::channel::Reply;
use crate::sandbox::{End, Launch, LaunchId};

impl Job<'_> {
    pub fn launch(&mut self, id: LaunchId, launch: Launch) -> io::Result<()> {
        self.spent = 0;
        self.files.promise(&launch.collect)?;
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
        let entered = folder.ok().filter(|folder| folder.found == Found::Folder);
        let Some(directory) =
            entered.map(|it| self.files.real(&it.path)).filter(|it| chdir(it).is_ok())
        else {
            return Ok(Err(format!("the working directory '{directory}' does not exist")));
        };
        let (program, mut ticket) = match self.first_image(id)? {
            Ok(started) => started,
            Err(reason) => return Ok(Err(reason)),
        };
        let running = self.launches.entry(id).or_default();
        if running.launch.on_terminal {
            ticket.flags |= wire::TERMINAL;
        }
        let theirs = running.launch.env.iter().filter(|(name, _)| name != "LD_PRELOAD");
        let has_tmpdir = theirs.clone().any(|(name, _)| name == "TMPDIR");
        let tmpdir =
            (!has_tmpdir).then(|| format!("TMPDIR={}/tmp", self.machine.scratch.root().display()));
        let c_string = |text: String| CString::new(text.replace('\0', "")).unwrap_or_default();
        let env = tmpdir.into_iter().chain(theirs.map(|(name, value)| format!("{name}={value}")));
        let ours = own_variables(ticket, &self.machine.scratch.shim());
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
            env: ours.into_iter().chain(env.map(c_string)).collect(),
            directory,
            streams: ends,
        };
        self.begin();
        let spawner = &self.machine.spawner;
        let forked = spawner.standby().and_then(|standby| standby.fork(&order));
        match forked.map_or_else(|| spawner.spawn(order), |pid| Ok(Ok(pid)))? {
            Ok(pid) => {
                let running = self.launches.entry(id).or_default();
                (running.pid, running.streams, self.speaker) =
                    (Some(pid), streams, Some(Caller(pid)));
                running.shim_loaded = forked.is_some() || ticket.flags & wire::STEP == 0;
            }
            Err(error @ (Errno::E2BIG | Errno::ENOEXEC)) => return Ok(Err(error.desc().into())),
            Err(error) => return Err(while_doing("start the shell")(error)),
        }
        Ok(Ok(()))
    }
}
