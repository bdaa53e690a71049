//! The virtual clock, for the shells and text tools.
//!
//! Other programs keep the real one: an event loop would wait for ever on a clock that stands still.

use core::ffi::{c_int, c_uint, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::Ordering::Relaxed;

use crate::c::{self, Time};
use crate::{IMAGE, ask, ask_once, has_flag, random, wire};

const NANOS: i64 = 1_000_000_000;
const MICROS: i64 = 1_000_000;
const TIMER_ABSTIME: c_int = 1;
/// Ends a `select` whose time is up. No script uses it.
const SELECT_SIGNAL: c_int = 63;

impl Time {
    fn nanos(self, per_second: i64) -> i64 {
        self.seconds.saturating_mul(NANOS).saturating_add(self.fraction * (NANOS / per_second))
    }

    fn from_nanos(nanos: i64, per_second: i64) -> Self {
        Self { seconds: nanos / NANOS, fraction: nanos % NANOS / (NANOS / per_second) }
    }
}

fn now() -> i64 {
    ask(wire::NOW, [IMAGE.load(Relaxed).into(), 0, 0])
}

fn set_timer(delay: i64, signal: c_int) -> c_int {
    ask(wire::TIMER, [delay as u64, signal as u64, 0]);
    0
}

/// Gives the time left if a signal came first.
fn sleep_until(deadline: i64) -> Option<Time> {
    (ask_once(wire::SLEEP_UNTIL, [deadline as u64, 0, 0]) < 0)
        .then(|| Time::from_nanos(deadline - now(), NANOS))
}

/// Replaces a C function in timed programs. The body may rely on that function's contract.
macro_rules! timed {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            // SAFETY: pointers are used only as the replaced function would use them.
            unsafe {
                if has_flag(wire::TIMED) $body else { c::next!($name: fn($($type),*) -> $result)($($parameter),*) }
            }
        }
    )*};
}

timed! {
    fn time(out: Option<&mut i64>) -> i64 {
        let seconds = now() / NANOS;
        out.into_iter().for_each(|out| *out = seconds);
        seconds
    }

    fn gettimeofday(out: *mut Time, _zone: *mut c_void) -> c_int {
        random::note_time_buffer(out as usize);
        out.as_mut().into_iter().for_each(|out| *out = Time::from_nanos(now(), MICROS));
        0
    }

    fn clock_gettime(_clock: c_int, out: *mut Time) -> c_int {
        *out = Time::from_nanos(now(), NANOS);
        0
    }

    fn sleep(seconds: c_uint) -> c_uint {
        sleep_until(now() + i64::from(seconds) * NANOS).map_or(0, |left| left.seconds as c_uint)
    }

    fn nanosleep(wanted: *const Time, left: *mut Time) -> c_int {
        match clock_nanosleep(0, 0, wanted, left) {
            0 => 0,
            error => c::fail(error),
        }
    }

    fn clock_nanosleep(_clock: c_int, flags: c_int, wanted: *const Time, left: *mut Time) -> c_int {
        let start = if flags & TIMER_ABSTIME == 0 { now() } else { 0 };
        let Some(remaining) = sleep_until(start.saturating_add((*wanted).nanos(NANOS))) else { return 0 };
        left.as_mut().into_iter().for_each(|left| *left = remaining);
        c::EINTR
    }

    fn alarm(seconds: c_uint) -> c_uint {
        set_timer(i64::from(seconds) * NANOS, c::SIGALRM) as c_uint
    }

    // The second of each pair is the first expiry. Only `timeout` and `read -t` set these, and neither repeats.
    fn setitimer(_which: c_int, setting: *const [Time; 2], _old: *mut c_void) -> c_int {
        set_timer((*setting)[1].nanos(MICROS), c::SIGALRM)
    }

    fn timer_settime(_timer: usize, _flags: c_int, setting: *const [Time; 2], _old: *mut c_void) -> c_int {
        set_timer((*setting)[1].nanos(NANOS), c::SIGALRM)
    }

    fn pselect(count: c_int, read: Set, write: Set, error: Set, limit: *const Time, mask: *const c_void) -> c_int {
        select_within(count, [read, write, error], limit.as_ref().map(|limit| limit.nanos(NANOS)), mask)
    }

    fn select(count: c_int, read: Set, write: Set, error: Set, limit: *const Time) -> c_int {
        select_within(count, [read, write, error], limit.as_ref().map(|limit| limit.nanos(MICROS)), null())
    }
}

/// An `fd_set`, or null.
type Set = *mut [u64; 16];

/// Waits with no real limit, and has the worker send a signal when the virtual one is up.
///
/// # Safety
/// The sets and the mask must be what `pselect` expects.
unsafe fn select_within(
    count: c_int,
    sets: [Set; 3],
    limit: Option<i64>,
    mask: *const c_void,
) -> c_int {
    extern "C" fn wake(_: c_int) {}
    // SAFETY: the pointers are the caller's, and `wake` does nothing.
    unsafe {
        let real =
            c::next!(pselect: fn(c_int, Set, Set, Set, Option<&Time>, *const c_void) -> c_int);
        let wait = |limit: Option<&Time>| real(count, sets[0], sets[1], sets[2], limit, mask);
        let Some(limit @ 1..) = limit else { return wait(limit.map(|_| Time::default()).as_ref()) };
        let action = c::SigAction {
            handler: wake as *const () as usize,
            mask: [0; 16],
            flags: 0,
            restorer: 0,
        };
        c::__sigaction(SELECT_SIGNAL, Some(&action), null_mut());
        let deadline = now().saturating_add(limit);
        set_timer(limit, SELECT_SIGNAL);
        let (ready, error) = (wait(None), c::errno());
        set_timer(0, SELECT_SIGNAL);
        match ready {
            0.. => ready,
            _ if now() < deadline => c::fail(error),
            _ => {
                sets.iter().filter_map(|set| set.as_mut()).for_each(|set| *set = [0; 16]);
                0
            }
        }
    }
}
