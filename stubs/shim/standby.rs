//! A bash that has been loaded but has not begun. It forks a step's shell for each order, which saves loading it again.

use core::ffi::{c_char, c_int, c_long, c_void};
use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};

use crate::c::{self, Strings};
use crate::{adopt, has_flag, shortcuts, wire};

type Main = unsafe extern "C" fn(c_int, Strings, Strings) -> c_int;
type Opaque = *const c_void;

/// Orders arrive on this socket, and each is answered with a pid.
const SOCKET: c_int = 0;
const CLONE_PARENT: c_long = 0x8000;
const CLONE_CHILD_CLEARTID: c_long = 0x20_0000;
const CLONE_CHILD_SETTID: c_long = 0x100_0000;
const PR_SET_MM: c_long = 35;
const PR_SET_MM_MAP: c_long = 14;
const PR_GET_TID_ADDRESS: c_long = 40;

static mut MAIN: Option<Main> = None;

#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    argc: c_int,
    argv: Strings,
    a: Opaque,
    b: Opaque,
    c: Opaque,
    d: Opaque,
) -> c_int {
    // SAFETY: the same contract, with only `main` replaced. There is one thread.
    unsafe {
        MAIN = Some(main);
        let start = c::next!(__libc_start_main: fn(Main, c_int, Strings, Opaque, Opaque, Opaque, Opaque) -> c_int);
        start(if has_flag(wire::STANDBY) { stand_by } else { main }, argc, argv, a, b, c, d)
    }
}

/// A `cmsghdr` with a shell's three streams.
#[repr(C)]
#[derive(Default)]
struct Rights {
    header: [usize; 2],
    streams: [c_int; 3],
}

/// A `prctl_mm_map`, which is where `/proc` finds a process's arguments and environment.
#[repr(C)]
struct Layout {
    code: [usize; 2],
    data: [usize; 2],
    heap: [usize; 2],
    stack: usize,
    arguments: [usize; 2],
    environment: [usize; 2],
    no_auxv: usize,
    auxv_size: u32,
    no_executable: c_int,
}

/// Takes the place of `main`. Only its forks go on to the real one.
unsafe extern "C" fn stand_by(_: c_int, first_argv: Strings, _: Strings) -> c_int {
    let mut text = MaybeUninit::<[c_char; wire::ORDER_BYTES]>::uninit();
    let mut words = MaybeUninit::<[*const c_char; wire::ORDER_WORDS]>::uninit();
    let (text, words) = (text.as_mut_ptr().cast::<c_char>(), words.as_mut_ptr().cast());
    // SAFETY: the buffers outlive the real `main`, and the worker sends no order that is too large for them. The clone
    // is a plain fork that keeps glibc's record of its thread id true.
    unsafe {
        let (heap, mut tid) = (c::sbrk(0), null_mut::<c_int>());
        // A kernel that lacks this also lacks `PR_SET_MM_MAP`.
        let (Some(main), 0) = (MAIN, c::syscall(c::SYS_PRCTL, PR_GET_TID_ADDRESS, &raw mut tid))
        else {
            return 1;
        };
        shortcuts::load_locale();
        let mut pid = c::getpid();
        loop {
            c::syscall(c::SYS_WRITE, SOCKET as c_long, &raw const pid, size_of::<c_int>());
            let Some((argc, end, streams)) = receive(text) else { return 0 };
            let flags = CLONE_PARENT | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;
            // x86-64 and AArch64 take the address in different places.
            pid = c::syscall(c::SYS_CLONE, flags, 0usize, 0usize, tid, tid) as c_int;
            for (stream, number) in streams.into_iter().zip(0..) {
                if pid == 0 {
                    c::dup2(stream, number);
                }
                c::close(stream);
            }
            if pid != 0 {
                continue;
            }
            let (argv, env) = split(text, end, argc, words);
            let layout = Layout {
                code: [main as usize, main as usize + 1],
                data: [heap; 2],
                heap: [heap, c::sbrk(0)],
                stack: first_argv as usize,
                arguments: [*argv as usize, *env as usize],
                environment: [*env as usize, end as usize],
                no_auxv: 0,
                auxv_size: 0,
                no_executable: -1,
            };
            let size = size_of::<Layout>();
            c::syscall(c::SYS_PRCTL, PR_SET_MM, PR_SET_MM_MAP, &raw const layout, size, 0usize);
            c::setsid();
            if c::syscall(c::SYS_CHDIR, text) != 0 {
                c::abort();
            }
            c::environ = env;
            adopt(env);
            return main(argc as c_int, argv, env);
        }
    }
}

/// Gives an order's count of arguments, the end of its text, and its streams. `None` when the worker has gone.
///
/// # Safety
/// `text` must have room for [`wire::ORDER_BYTES`].
unsafe fn receive(text: *mut c_char) -> Option<(usize, *const c_char, [c_int; 3])> {
    let (mut argc, mut rights) = (0usize, Rights::default());
    let parts = [[&raw mut argc as usize, size_of::<usize>()], [text as usize, wire::ORDER_BYTES]];
    let mut message =
        [0, 0, parts.as_ptr() as usize, 2, &raw mut rights as usize, size_of::<Rights>(), 0];
    // SAFETY: `message` is a `msghdr`, whose buffers are all alive.
    let count = unsafe { c::syscall(c::SYS_RECVMSG, SOCKET as c_long, &raw mut message, 0usize) };
    let length = usize::try_from(count).ok()?.checked_sub(size_of::<usize>())?;
    Some((argc, text.wrapping_add(length).cast_const(), rights.streams))
}

/// Lists the arguments and the environment in `words`. They follow the directory in `text`.
///
/// # Safety
/// There must be C strings from `text` to `end`, and room for them and two more in `words`.
unsafe fn split(
    text: *const c_char,
    end: *const c_char,
    argc: usize,
    words: *mut *const c_char,
) -> (Strings, Strings) {
    // SAFETY: stays within what the caller vouches for.
    unsafe {
        let after = |word: &*const c_char| {
            Some(word.add(core::ffi::CStr::from_ptr(*word).count_bytes() + 1))
                .filter(|&it| it < end)
        };
        let all = core::iter::successors(after(&text), after);
        let lists = all.clone().take(argc).chain([null()]).chain(all.skip(argc)).chain([null()]);
        lists.enumerate().for_each(|(index, word)| words.add(index).write(word));
        (words, words.add(argc + 1))
    }
}
