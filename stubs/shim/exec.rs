//! Starting a program: the worker says whether it is real, faked or missing.

use core::ffi::{CStr, VaList, c_char, c_int, c_void};
use core::mem::MaybeUninit;
use core::ptr::null;
use core::sync::atomic::Ordering::Relaxed;

use crate::c::{self, Strings};
use crate::wire::{self, Ticket};
use crate::{IMAGE, PRELOAD, PRELOAD_PREFIX, acting, ask, bash, random};

/// The most entries in a list that the shim has to copy.
const MAX_ENTRIES: usize = 4096;
const USUAL_ENTRIES: usize = 128;

/// Starts the program at a path, with arguments and an environment. Gives zero or an errno.
type Start<'a> = &'a dyn Fn(*const c_char, Strings, Strings) -> c_int;

type Entries<'a> = &'a mut dyn Iterator<Item = *const c_char>;

/// Calls `with` on a copy of `entries` that ends in null.
fn with_list(entries: Entries, with: &dyn Fn(Strings) -> c_int) -> c_int {
    let too_long = |_: Entries| c::E2BIG;
    with_room::<USUAL_ENTRIES>(entries, with, &|all| with_room::<MAX_ENTRIES>(all, with, &too_long))
}

/// Not inlined, since each page of a frame costs a new process a fault, used or not.
#[inline(never)]
fn with_room<const ROOM: usize>(
    entries: Entries,
    with: &dyn Fn(Strings) -> c_int,
    otherwise: &dyn Fn(Entries) -> c_int,
) -> c_int {
    let mut list = [null(); ROOM];
    for slot in &mut list {
        match entries.next() {
            Some(entry) => *slot = entry,
            None => return with(list.as_ptr()),
        }
    }
    otherwise(&mut list.iter().copied().chain(entries))
}

/// # Safety
/// The arguments must be what `execve` expects.
unsafe fn start_path(path: *const c_char, argv: Strings, env: Strings, start: Start) -> c_int {
    let mut answer = MaybeUninit::<wire::ExecAnswer>::uninit();
    let (source, line) = bash::position();
    let request = wire::Exec {
        path: path as u64,
        argv: argv as u64,
        source: source as u64,
        line,
        image: IMAGE.load(Relaxed).into(),
        answer: answer.as_mut_ptr() as u64,
    };
    let verdict = ask(wire::EXEC, [&raw const request as u64, 0, 0]);
    if verdict < 0 {
        return c::errno();
    }
    // SAFETY: the worker has filled in the numbers: with a path for START, and as indexes within argv for UNWRAP.
    unsafe {
        let [first, second] = (*answer.as_ptr()).numbers;
        if verdict == wire::UNWRAP {
            let assignments = c::strings(argv).take(second as usize).skip(first as usize);
            let name = |entry: &'static CStr| entry.to_bytes().split(|&byte| byte == b'=').next();
            let kept = c::strings(env)
                .filter(|entry| !assignments.clone().any(|new| name(new) == name(entry)));
            let command = argv.add(second as usize);
            let mut entries = assignments.clone().chain(kept).map(CStr::as_ptr);
            return with_list(&mut entries, &|env| start_name(*command, command, env, start));
        }
        let ticket = Ticket { image: first, flags: second, seed: random::seed_for_child() }.entry();
        let ours = |entry: &CStr| {
            [wire::TICKET_PREFIX, PRELOAD_PREFIX].iter().any(|p| entry.to_bytes().starts_with(p))
        };
        let mut entries = [ticket.as_ptr().cast(), PRELOAD.load(Relaxed).cast_const()]
            .into_iter()
            .chain(c::strings(env).filter(|entry| !ours(entry)).map(CStr::as_ptr));
        with_list(&mut entries, &|env| match second & wire::RELAYED != 0 && line > 0 {
            true => act_in_place(argv, env),
            false => start((&raw const (*answer.as_ptr()).path).cast(), argv, env),
        })
    }
}

/// Saves starting the relay. Bash is about to replace this process, has one thread and has reset its signals, so all
/// that is left of an `exec` is to close what it would close: bash's saved descriptors and its script.
///
/// # Safety
/// The arguments must be what `execve` expects, with the ticket first in `env`.
unsafe fn act_in_place(argv: Strings, env: Strings) -> ! {
    const F_GETFD: c_int = 1;
    const FD_CLOEXEC: c_int = 1;
    const POLLNVAL: i16 = 0x20;
    let mut all: [_; 62] = core::array::from_fn(|index| c::PollFd {
        descriptor: if index == 0 { 255 } else { index as c_int + 2 },
        wanted: 0,
        found: 0,
    });
    // SAFETY: bash never runs again in this process, so nothing uses the descriptors.
    unsafe {
        // One call tells which are open.
        c::poll(all.as_mut_ptr(), all.len(), 0);
        for open in all.iter().filter(|it| it.found != POLLNVAL) {
            if c::fcntl(open.descriptor, F_GETFD) == FD_CLOEXEC {
                c::close(open.descriptor);
            }
        }
        acting::act(argv.cast(), env.cast())
    }
}

/// Searches `PATH` as `execvp` does.
///
/// # Safety
/// The arguments must be what `execvpe` expects.
unsafe fn start_name(name: *const c_char, argv: Strings, env: Strings, start: Start) -> c_int {
    // SAFETY: the pointers are the caller's, and `candidate` always ends in a NUL.
    unsafe {
        let attempt = |path: *const c_char| match start_path(path, argv, env, start) {
            c::ENOEXEC => {
                let shell = c"/bin/sh".as_ptr();
                let mut words =
                    [shell, path].into_iter().chain(c::strings(argv).skip(1).map(CStr::as_ptr));
                with_list(&mut words, &|argv| start_path(shell, argv, env, start))
            }
            outcome => outcome,
        };
        let file = CStr::from_ptr(name).to_bytes();
        if file.contains(&b'/') {
            return attempt(name);
        }
        let search = c::strings(env).find_map(|entry| entry.to_bytes().strip_prefix(b"PATH="));
        let mut outcome = c::ENOENT;
        for folder in search.unwrap_or(b"/usr/bin").split(|&byte| byte == b':') {
            let folder: &[u8] = if folder.is_empty() { b"." } else { folder };
            let mut candidate = [0; wire::PATH_MAX];
            let bytes = folder.iter().chain(b"/").chain(file);
            candidate
                .iter_mut()
                .take(wire::PATH_MAX - 1)
                .zip(bytes)
                .for_each(|(slot, byte)| *slot = *byte);
            match attempt(candidate.as_ptr().cast()) {
                c::ENOENT | c::ENOTDIR => {}
                c::EACCES => outcome = c::EACCES,
                other => return other,
            }
        }
        outcome
    }
}

fn replace_process(path: *const c_char, argv: Strings, env: Strings) -> c_int {
    // SAFETY: the kernel checks the pointers.
    unsafe { c::syscall(c::SYS_EXECVE, path, argv, env) };
    c::errno()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execve(path: *const c_char, argv: Strings, env: Strings) -> c_int {
    // SAFETY: the same contract.
    c::fail(unsafe { start_path(path, argv, env, &replace_process) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execv(path: *const c_char, argv: Strings) -> c_int {
    // SAFETY: the same contract.
    unsafe { execve(path, argv, c::environ) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execvpe(name: *const c_char, argv: Strings, env: Strings) -> c_int {
    // SAFETY: the same contract.
    c::fail(unsafe { start_name(name, argv, env, &replace_process) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execvp(name: *const c_char, argv: Strings) -> c_int {
    // SAFETY: the same contract.
    unsafe { execvpe(name, argv, c::environ) }
}

/// Calls `with` on the arguments of an `execl`, and on the parameters that follow their closing null.
///
/// # Safety
/// `first` and `rest` must be C strings that end in a null pointer.
unsafe fn with_arguments(
    first: *const c_char,
    mut rest: VaList,
    with: &dyn Fn(Strings, VaList) -> c_int,
) -> c_int {
    let mut list = [MaybeUninit::uninit(); MAX_ENTRIES];
    let mut argument = first;
    for slot in &mut list {
        if slot.write(argument).is_null() {
            return with(list.as_ptr().cast(), rest);
        }
        // SAFETY: the closing null has not been read yet.
        argument = unsafe { rest.next_arg() };
    }
    c::fail(c::E2BIG)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execl(path: *const c_char, first: *const c_char, rest: ...) -> c_int {
    // SAFETY: the same contract.
    unsafe { with_arguments(first, rest, &|argv, _| execv(path, argv)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execlp(name: *const c_char, first: *const c_char, rest: ...) -> c_int {
    // SAFETY: the same contract.
    unsafe { with_arguments(first, rest, &|argv, _| execvp(name, argv)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn execle(path: *const c_char, first: *const c_char, rest: ...) -> c_int {
    // SAFETY: the same contract, by which the environment follows the arguments.
    unsafe { with_arguments(first, rest, &|argv, mut after| execve(path, argv, after.next_arg())) }
}

type Opaque = *const c_void;

macro_rules! spawn {
    ($name:ident, $find:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            pid: Opaque,
            program: *const c_char,
            actions: Opaque,
            attributes: Opaque,
            argv: Strings,
            env: Strings,
        ) -> c_int {
            // SAFETY: the same contract, with only the program and the environment replaced.
            unsafe {
                let spawn = c::next!(posix_spawn: fn(Opaque, *const c_char, Opaque, Opaque, Strings, Strings) -> c_int);
                $find(program, argv, env, &|path, argv, env| spawn(pid, path, actions, attributes, argv, env))
            }
        }
    };
}
spawn!(posix_spawn, start_path);
spawn!(posix_spawnp, start_name);
