//! The library that every dynamic program in a drill preloads.
//!
//! It asks the worker before a program is started, puts the shells and text tools on the virtual clock, and tells the
//! worker which line bash is on. It never allocates, because shells call it between `vfork` and `exec`.
//! Each exported function has the safety contract of the C function that it replaces.

#![no_std]

#[path = "../acting.rs"]
mod acting;
mod bash;
mod c;
mod clock;
mod exec;
mod random;
mod shortcuts;
mod standby;
#[path = "../wire.rs"]
mod wire;

use core::ffi::{c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU32};

use wire::Ticket;

static IMAGE: AtomicU32 = AtomicU32::new(0);
static FLAGS: AtomicU32 = AtomicU32::new(0);
/// The `LD_PRELOAD` entry that loaded this library, which every child gets whatever the script does.
static PRELOAD: AtomicPtr<c_char> = AtomicPtr::new(null_mut());
const PRELOAD_PREFIX: &[u8] = b"LD_PRELOAD=";

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: unsafe extern "C" fn(c_int, c::Strings, c::Strings) = on_load;

unsafe extern "C" fn on_load(_: c_int, _: c::Strings, env: c::Strings) {
    // SAFETY: glibc passes the environment, which lasts as long as the process.
    unsafe { adopt(env) };
    if has_flag(wire::STEP) {
        ask(wire::HELLO, [0; 3]);
    }
}

/// Becomes the program that the environment's ticket names.
///
/// # Safety
/// `env` must be a list of C strings that ends in null and lasts as long as the process.
unsafe fn adopt(env: c::Strings) {
    // SAFETY: the caller's promise.
    for entry in unsafe { c::strings(env) } {
        if let Some(ticket) = Ticket::parse(entry.to_bytes()) {
            IMAGE.store(ticket.image, Relaxed);
            FLAGS.store(ticket.flags, Relaxed);
            random::seed(ticket.seed);
        } else if entry.to_bytes().starts_with(PRELOAD_PREFIX) {
            PRELOAD.store(entry.as_ptr().cast_mut(), Relaxed);
        }
    }
    if has_flag(wire::TERMINAL) {
        const TIOCSCTTY: u64 = 0x540e;
        // SAFETY: takes no pointer. `posix_spawn` cannot do this, and Ctrl-C needs it.
        unsafe { c::syscall(c::SYS_IOCTL, 0i64, TIOCSCTTY, 0u64) };
    }
}

fn has_flag(flag: u32) -> bool {
    FLAGS.load(Relaxed) & flag != 0
}

/// One request to the worker. A failure is -1, with `errno` set.
fn ask_once(request: u64, [a, b, c]: [u64; 3]) -> i64 {
    // SAFETY: the descriptor is invalid, so the kernel does nothing itself. The worker writes only where the request
    // tells it to.
    unsafe { c::syscall(c::SYS_IOCTL, -1i64, u64::from(wire::MAGIC), request, a, b, c) }
}

/// A request that a signal does not cut short.
fn ask(request: u64, arguments: [u64; 3]) -> i64 {
    loop {
        match ask_once(request, arguments) {
            -1 if c::errno() == c::EINTR => {}
            answer => return answer,
        }
    }
}

/// The worker can redirect any other use of a path, but it cannot change another process's directory.
#[unsafe(no_mangle)]
unsafe extern "C" fn chdir(path: *const c_char) -> c_int {
    let mut located = MaybeUninit::<[u8; wire::PATH_MAX]>::uninit();
    if ask(wire::LOCATE, [path as u64, located.as_mut_ptr() as u64, 0]) < 0 {
        return -1;
    }
    // SAFETY: the worker has put a C string in `located`.
    unsafe { c::next!(chdir: fn(*const c_char) -> c_int)(located.as_ptr().cast()) }
}

/// File operations wait for the worker, where a child's exit could interrupt them. No program expects that.
#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(
    signal: c_int,
    action: *const c::SigAction,
    old: *mut c::SigAction,
) -> c_int {
    // SAFETY: `action` is null or valid, and the copy outlives the call.
    unsafe {
        let mut action = action.as_ref().copied();
        if let (c::SIGCHLD, Some(action)) = (signal, &mut action) {
            action.flags |= c::SA_RESTART;
        }
        c::__sigaction(signal, action.as_ref(), old)
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    c::abort()
}
