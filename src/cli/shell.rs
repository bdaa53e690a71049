//! `stepdrill run --shell`: passes bytes between the user's terminal and the sandbox's own.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use self::keyboard::Keyboard;
use super::output;
use crate::inquiry::Seen;
use crate::sandbox::{End, Keys};
use crate::trace::{BOLD, DIM};
use crate::{Error, Result, runner};

/// How soon a resized window is noticed.
const IDLE_WAIT: Duration = Duration::from_millis(40);

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal()
}

pub fn open(seen: &Seen<'_>) -> Result<()> {
    let no_script =
        || Error::Usage("no script ran, so there is no sandbox to open a shell in".into());
    let step = seen.last_script().ok_or_else(no_script)?;
    let scene = runner::revisit(seen.repository, seen.document, &seen.scenario, step)?;
    let mut session = scene.open_shell(&std::env::var("TERM").unwrap_or_else(|_| "dumb".into()))?;
    let palette = output::palette();
    let hint = [
        "Programs are still fakes, with the same faults, and time is virtual.",
        "`again` reruns the step's script, and `exit` leaves.",
    ];
    output::print_text(&format!(
        "\nA shell in the sandbox, as the step \"{}\" left it.\n{}",
        palette.paint(BOLD, &step.name),
        hint.map(|line| palette.paint(DIM, line)).join("\n")
    ))?;

    let keyboard = Keyboard::raw().map_err(Error::io("the terminal"))?;
    let mut bytes = Vec::new();
    let end = loop {
        let (columns, rows) = terminal_size::terminal_size().map_or((80, 24), |(w, h)| (w.0, h.0));
        let screen = session.converse(Keys { bytes, columns, rows })?;
        let mut out = io::stdout();
        out.write_all(&screen.bytes)
            .and_then(|()| out.flush())
            .map_err(Error::io("the terminal"))?;
        if let Some(end) = screen.end {
            break end;
        }
        let wait = if screen.is_idle { IDLE_WAIT } else { Duration::ZERO };
        bytes = keyboard.read(wait).map_err(Error::io("the terminal"))?;
    };
    match end {
        End::Exited(_) => Ok(()),
        End::NotStarted(why) => Err(Error::Usage(format!("the shell did not start: {why}"))),
        End::Limit(limit) => Err(Error::Sandbox(format!("the shell was ended: {limit}"))),
    }
}

#[cfg(target_os = "linux")]
mod keyboard {
    use std::io;
    use std::os::fd::AsFd;
    use std::time::Duration;

    use nix::errno::Errno;
    use nix::poll::{PollFd, PollFlags, ppoll};
    use nix::sys::termios::{SetArg, Termios, cfmakeraw, tcgetattr, tcsetattr};

    /// The terminal is in raw mode until this is dropped.
    pub struct Keyboard(Termios);

    impl Keyboard {
        pub fn raw() -> io::Result<Self> {
            let usual = tcgetattr(io::stdin())?;
            let mut raw = usual.clone();
            cfmakeraw(&mut raw);
            tcsetattr(io::stdin(), SetArg::TCSADRAIN, &raw)?;
            Ok(Self(usual))
        }

        /// The keys that come within `wait`.
        pub fn read(&self, wait: Duration) -> io::Result<Vec<u8>> {
            let (stdin, mut keys) = (io::stdin(), [0; 4096]);
            let mut watched = [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)];
            match ppoll(&mut watched, Some(wait.into()), None) {
                Ok(0) | Err(Errno::EINTR) => Ok(Vec::new()),
                ready => match ready.and_then(|_| nix::unistd::read(&stdin, &mut keys))? {
                    0 => Err(io::ErrorKind::UnexpectedEof.into()),
                    count => Ok(keys[..count].into()),
                },
            }
        }
    }

    impl Drop for Keyboard {
        fn drop(&mut self) {
            // Unread input goes too: it may be the terminal's answer to something that the sandbox printed.
            let _ = tcsetattr(io::stdin(), SetArg::TCSAFLUSH, &self.0);
        }
    }
}

/// No drill gets this far elsewhere.
#[cfg(not(target_os = "linux"))]
mod keyboard {
    pub enum Keyboard {}

    impl Keyboard {
        pub fn raw() -> std::io::Result<Self> {
            Err(std::io::ErrorKind::Unsupported.into())
        }

        pub fn read(&self, _: std::time::Duration) -> std::io::Result<Vec<u8>> {
            match *self {}
        }
    }
}
