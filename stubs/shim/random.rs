//! Makes `$RANDOM`, `mktemp` and `shuf` repeat from drill to drill.

use core::ffi::{c_int, c_uint, c_void};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicUsize};

use crate::{bash, c, has_flag, wire};

static STATE: AtomicU32 = AtomicU32::new(0);
/// Where `gettimeofday` last put its answer.
static LAST_TIME_BUFFER: AtomicUsize = AtomicUsize::new(0);

pub fn seed(seed: u32) {
    STATE.store(seed, Relaxed);
}

/// A Weyl sequence through a multiplicative mixer.
fn next() -> u32 {
    let value = STATE.fetch_add(0x9e37_79b9, Relaxed).wrapping_add(1);
    let value = (value ^ value >> 16).wrapping_mul(0x85eb_ca6b);
    value ^ value >> 13
}

pub fn seed_for_child() -> u32 {
    next()
}

pub fn note_time_buffer(address: usize) {
    LAST_TIME_BUFFER.store(address, Relaxed);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fork() -> c_int {
    let for_child = seed_for_child();
    // Its symbols are then looked up once, and not by every child.
    bash::position();
    // SAFETY: the same contract.
    let pid = unsafe { c::next!(fork: fn() -> c_int)() };
    if pid == 0 {
        seed(for_child);
    }
    pid
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize {
    // SAFETY: the same contract, under which `buffer` has `length` bytes.
    unsafe {
        if !has_flag(wire::TIMED) {
            return c::next!(getrandom: fn(*mut u8, usize, c_uint) -> isize)(buffer, length, flags);
        }
        (0..length).for_each(|index| *buffer.add(index) = next() as u8);
    }
    length as isize
}

/// Bash seeds `$RANDOM` with the XOR of the time, its pid, uid and parent's pid, and the address of `seedrand`.
/// When the caller has just put the time in its own frame, that is what it is doing: cancel the parts that vary.
#[unsafe(no_mangle)]
extern "C" fn getppid() -> c_int {
    const FRAME: usize = 256;
    let seedrand: *mut c_void = c::own!(seedrand);
    if !seedrand.is_null()
        && LAST_TIME_BUFFER.swap(0, Relaxed).abs_diff(&raw const seedrand as usize) < FRAME
    {
        return (c::getpid() as u32 ^ c::getuid() ^ seedrand as u32 ^ next()) as c_int;
    }
    // SAFETY: that is its signature.
    unsafe { c::next!(getppid: fn() -> c_int)() }
}
