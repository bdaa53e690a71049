//! Answers that need no trip to the worker. Nothing here changes what a program sees.

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::ptr::null;

use crate::{c, has_flag, wire};

const LC_CTYPE: c_int = 0;
const LC_ALL: c_int = 6;
const W_OK: c_int = 2;
const AT_FDCWD: c_long = -100;
const AT_EMPTY_PATH: c_long = 0x1000;
const RUNNER_LOCALE: &CStr = c"C.UTF-8";

/// Bash calls this for a program that it has just found on `PATH`, and all of those can be read and run.
#[unsafe(no_mangle)]
unsafe extern "C" fn eaccess(path: *const c_char, mode: c_int) -> c_int {
    // SAFETY: the same contract, under which `path` is a C string.
    unsafe {
        if has_flag(wire::STEP)
            && mode & W_OK == 0
            && CStr::from_ptr(path).to_bytes().starts_with(b"/usr/bin/")
        {
            return 0;
        }
        c::next!(eaccess: fn(*const c_char, c_int) -> c_int)(path, mode)
    }
}

/// Bash looks at its directory before each search of `PATH`. The filter lets that through if it names no path.
#[unsafe(no_mangle)]
unsafe extern "C" fn stat(path: *const c_char, status: *mut c_void) -> c_int {
    // SAFETY: the same contract, under which `path` is a C string. glibc's `struct stat` is the kernel's.
    unsafe {
        if has_flag(wire::STEP) && CStr::from_ptr(path) == c"." {
            return c::syscall(c::SYS_FSTATAT, AT_FDCWD, c"".as_ptr(), status, AT_EMPTY_PATH)
                as c_int;
        }
        c::next!(stat: fn(*const c_char, *mut c_void) -> c_int)(path, status)
    }
}

/// glibc keeps a locale that it has loaded, so forks find it without opening a file.
pub fn load_locale() {
    // SAFETY: both names are C strings.
    unsafe {
        setlocale(LC_CTYPE, RUNNER_LOCALE.as_ptr());
        setlocale(LC_CTYPE, c"C".as_ptr());
    }
}

/// The runner's locale differs from `C` only in its character types, and loading the rest opens two dozen files.
#[unsafe(no_mangle)]
unsafe extern "C" fn setlocale(category: c_int, name: *const c_char) -> *const c_char {
    // SAFETY: the same contract, under which `name` is null or a C string.
    unsafe {
        let set = c::next!(setlocale: fn(c_int, *const c_char) -> *const c_char);
        let mut settings = c::strings(c::environ).filter(|entry| {
            matches!(entry.to_bytes(), [b'L', b'C', b'_', ..] | [b'L', b'A', b'N', b'G', ..])
        });
        let is_runners = has_flag(wire::TIMED)
            && !name.is_null()
            && match CStr::from_ptr(name) {
                name if name.is_empty() => {
                    settings.next() == Some(c"LANG=C.UTF-8") && settings.next().is_none()
                }
                name => name == RUNNER_LOCALE,
            };
        if !is_runners {
            return set(category, name);
        }
        if category != LC_CTYPE {
            set(category, c"C".as_ptr());
        }
        let has_types = !matches!(category, LC_CTYPE | LC_ALL)
            || !set(LC_CTYPE, RUNNER_LOCALE.as_ptr()).is_null();
        if has_types { RUNNER_LOCALE.as_ptr() } else { null() }
    }
}
