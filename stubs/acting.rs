//! Standing in for a faked program, with no libc. The relay does this, and so does the shim in a fork of bash.

use core::arch::asm;
use core::slice;

use crate::wire::{self, Mailbox, Ticket};

/// The relay itself broke down.
pub const BROKEN: i64 = 125;
const EINTR: i64 = -4;
const ECHILD: i64 = -10;
/// `WNOHANG | WEXITED | WNOWAIT | __WALL`.
const ONLY_LOOK: u64 = 0x4100_0005;
const SIGKILL: u64 = 9;
const SIGCHLD: u64 = 17;
const PR_SET_PDEATHSIG: u64 = 1;

#[cfg(target_arch = "x86_64")]
mod number {
    pub const READ: u64 = 0;
    pub const WRITE: u64 = 1;
    pub const IOCTL: u64 = 16;
    pub const CLONE: u64 = 56;
    pub const EXECVE: u64 = 59;
    pub const WAIT4: u64 = 61;
    pub const PRCTL: u64 = 157;
    pub const EXIT_GROUP: u64 = 231;
    pub const WAITID: u64 = 247;
    pub const DUP3: u64 = 292;
}

#[cfg(target_arch = "aarch64")]
mod number {
    pub const READ: u64 = 63;
    pub const WRITE: u64 = 64;
    pub const IOCTL: u64 = 29;
    pub const CLONE: u64 = 220;
    pub const EXECVE: u64 = 221;
    pub const WAIT4: u64 = 260;
    pub const PRCTL: u64 = 167;
    pub const EXIT_GROUP: u64 = 94;
    pub const WAITID: u64 = 95;
    pub const DUP3: u64 = 24;
}

static mut MAILBOX: Mailbox = Mailbox { len: 0, data: [0; wire::MAILBOX_DATA] };

/// # Safety
/// The arguments must be what that system call expects.
unsafe fn syscall(number: u64, a: u64, b: u64, c: u64, d: u64, e: u64) -> i64 {
    let result;
    // SAFETY: these are the registers of the kernel's calling convention; the caller vouches for their values.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b, in("rdx") c, in("r10") d,
            in("r8") e, lateout("rcx") _, lateout("r11") _, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("svc 0", in("x8") number, inlateout("x0") a => result, in("x1") b, in("x2") c, in("x3") d, in("x4") e,
            options(nostack));
    }
    result
}

pub fn exit(status: i64) -> ! {
    loop {
        // SAFETY: takes no pointer.
        unsafe { syscall(number::EXIT_GROUP, status as u64, 0, 0, 0, 0) };
    }
}

/// Does what the worker says until it says to exit.
///
/// # Safety
/// `argv` and `env` must be what `execve` expects, with the ticket first in `env`, and there must be one thread.
pub unsafe fn act(argv: *const u64, env: *const u64) -> ! {
    let mailbox = &raw mut MAILBOX;
    // SAFETY: the lists are the caller's promise. The mailbox is not shared, and the worker never gives a length
    // beyond it.
    unsafe {
        let Some(ticket) =
            Ticket::parse(slice::from_raw_parts(*env as *const u8, wire::TICKET_ENTRY_LEN))
        else {
            exit(BROKEN)
        };
        let data = (&raw mut (*mailbox).data) as u64;
        (*mailbox).len = env as i64;
        let is_childless = syscall(number::WAITID, 0, 0, 0, ONLY_LOOK, 0) == ECHILD;
        loop {
            let action = syscall(
                number::IOCTL,
                u64::MAX,
                wire::MAGIC.into(),
                wire::NEXT,
                u64::from(ticket.image) | if is_childless { wire::CHILDLESS } else { 0 },
                mailbox as u64,
            );
            let len = (*mailbox).len;
            (*mailbox).len = match action {
                wire::DO_STDOUT => write_all(1, data, len),
                wire::DO_STDERR => write_all(2, data, len),
                wire::DO_READ => syscall(number::READ, 0, data, wire::MAILBOX_DATA as u64, 0, 0),
                wire::DO_RUN | wire::DO_RUN_CAUGHT => {
                    run(data, argv as u64, env as u64, action == wire::DO_RUN_CAUGHT)
                }
                wire::DO_EXIT => exit(len),
                EINTR => len,
                _ => exit(BROKEN),
            };
        }
    }
}

/// # Safety
/// `data` must be the address of `len` bytes.
unsafe fn write_all(descriptor: u64, data: u64, len: i64) -> i64 {
    let mut done = 0;
    while done < len {
        // SAFETY: stays within the bytes that the caller vouches for.
        match unsafe {
            syscall(number::WRITE, descriptor, data + done as u64, (len - done) as u64, 0, 0)
        } {
            error @ ..0 => return error,
            written => done += written,
        }
    }
    0
}

/// Runs a program as a child, so that the worker can be told its status.
///
/// # Safety
/// The addresses must be what `execve` expects.
unsafe fn run(path: u64, argv: u64, env: u64, is_caught: bool) -> i64 {
    let mut status = 0i32;
    // SAFETY: this `clone` is a plain fork, and `status` outlives the `wait4` that fills it.
    unsafe {
        let child = syscall(number::CLONE, SIGCHLD, 0, 0, 0, 0);
        if child == 0 {
            syscall(number::PRCTL, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
            if is_caught {
                syscall(number::DUP3, wire::CAUGHT.into(), 1, 0, 0, 0);
                syscall(number::DUP3, u64::from(wire::CAUGHT) + 1, 2, 0, 0, 0);
            }
            syscall(number::EXECVE, path, argv, env, 0, 0);
            exit(126);
        }
        if child < 0 || syscall(number::WAIT4, child as u64, &raw mut status as u64, 0, 0, 0) < 0 {
            return BROKEN;
        }
    }
    match status & 0x7f {
        0 => (status >> 8).into(),
        signal => (128 + signal).into(),
    }
}
