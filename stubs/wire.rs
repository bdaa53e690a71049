//! How the relay and the shim talk to the worker.
//!
//! A request is `ioctl(-1, MAGIC, request, a, b, c)`. The seccomp filter hands it to the worker, which reads and
//! writes the caller's memory. So there is no descriptor to inherit, and a signal interrupts a wait as it should.

#![allow(dead_code, reason = "the relay, the shim and the worker each use a part")]

pub const MAGIC: u32 = 0x5d11_d211;

/// `(*mut Exec)`: which program should start instead? Answers [`START`] or [`UNWRAP`].
pub const EXEC: u64 = 1;
/// `(image, *mut Mailbox)`: what does this fake do next? [`CHILDLESS`] may be added to the image.
pub const NEXT: u64 = 2;
/// `(image)`: nanoseconds since 1970.
pub const NOW: u64 = 3;
/// `(deadline)`: waits until then.
pub const SLEEP_UNTIL: u64 = 4;
/// `(delay, signal)`: sends the caller that signal after so many nanoseconds. Zero cancels it.
pub const TIMER: u64 = 5;
/// `(bash's jump code, *const [line, *const file], *const command)`: bash is leaving the script.
pub const LEAVING: u64 = 6;
/// `(*const path, *mut [u8; PATH_MAX])`: where is this folder really?
pub const LOCATE: u64 = 7;
/// `()`: the shim is loaded.
pub const HELLO: u64 = 8;

/// Saves the worker a look in `/proc`.
pub const CHILDLESS: u64 = 1 << 32;

pub const START: i64 = 0;
pub const UNWRAP: i64 = 1;

pub const PATH_MAX: usize = 4096;

/// Addresses are the caller's.
#[repr(C)]
pub struct Exec {
    pub path: u64,
    pub argv: u64,
    /// The file that bash is reading, or null.
    pub source: u64,
    /// Its line, or zero.
    pub line: u64,
    pub image: u64,
    /// Where the worker puts its [`ExecAnswer`].
    pub answer: u64,
}

#[repr(C)]
pub struct ExecAnswer {
    /// For [`START`], the new image and its flags. For [`UNWRAP`], where assignments and command start in argv.
    pub numbers: [u32; 2],
    pub path: [u8; PATH_MAX],
}

/// The program runs on the virtual clock.
pub const TIMED: u32 = 1;
/// The program is a step's own shell.
pub const STEP: u32 = 2;

/// The program is the relay.
pub const RELAYED: u32 = 4;
/// The program is to make its stdin its controlling terminal.
pub const TERMINAL: u32 = 8;
/// The program is to wait before its `main`, and to fork for each order on its stdin.
pub const STANDBY: u32 = 16;

/// An order is a count of arguments, then C strings: the directory, the arguments and the environment.
pub const ORDER_BYTES: usize = 32 << 10;
pub const ORDER_WORDS: usize = 512;

/// Tells a program who it is. The value is a [`Ticket`], as three numbers of eight hex digits.
pub const TICKET_PREFIX: &[u8] = b"STEPDRILL_TICKET=";
pub const TICKET_ENTRY_LEN: usize = TICKET_PREFIX.len() + 24;

#[derive(Clone, Copy)]
pub struct Ticket {
    /// The worker's number for this start of a program.
    pub image: u32,
    pub flags: u32,
    /// Follows from the process's place in the tree of forks, and so repeats from drill to drill.
    pub seed: u32,
}

impl Ticket {
    /// The environment entry, with a final NUL.
    pub fn entry(self) -> [u8; TICKET_ENTRY_LEN + 1] {
        let digits = [self.image, self.flags, self.seed].into_iter().flat_map(|number| {
            (0..8)
                .rev()
                .map(move |place| b"0123456789abcdef"[(number >> (4 * place) & 15) as usize])
        });
        let mut entry = [0; TICKET_ENTRY_LEN + 1];
        entry
            .iter_mut()
            .zip(TICKET_PREFIX.iter().copied().chain(digits))
            .for_each(|(slot, byte)| *slot = byte);
        entry
    }

    pub fn parse(entry: &[u8]) -> Option<Self> {
        let ([image, flags, seed], _) = entry.strip_prefix(TICKET_PREFIX)?.as_chunks::<8>() else {
            return None;
        };
        let number = |digits: &[u8; 8]| {
            digits.iter().try_fold(0, |sum, &d| Some(sum << 4 | (d as char).to_digit(16)?))
        };
        Some(Self { image: number(image)?, flags: number(flags)?, seed: number(seed)? })
    }
}

/// Writes `data[..len]` to stdout. The outcome is zero or a negative errno.
pub const DO_STDOUT: i64 = 1;
pub const DO_STDERR: i64 = 2;
/// Reads from stdin into `data`. The outcome is the count.
pub const DO_READ: i64 = 3;
/// Runs the program whose path is in `data`, with the relay's own arguments. The outcome is its status.
pub const DO_RUN: i64 = 4;
/// The same, with its stdout and stderr going to the two descriptors from [`CAUGHT`] on.
pub const DO_RUN_CAUGHT: i64 = 6;
pub const CAUGHT: u32 = 200;
/// Exits with the status in `len`.
pub const DO_EXIT: i64 = 5;

pub const MAILBOX_DATA: usize = 1 << 16;

#[repr(C)]
pub struct Mailbox {
    /// From the worker, a length. From the relay, the outcome of the last action, or at first its environment.
    pub len: i64,
    pub data: [u8; MAILBOX_DATA],
}
