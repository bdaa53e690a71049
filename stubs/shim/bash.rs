//! What bash knows about its place in the script, read from the symbols that it exports for loadable builtins.
//!
//! Nothing in the shell's state changes. In another program, or a bash without the symbols, nothing is known.

use core::ffi::{c_char, c_int, c_void};
use core::mem::transmute;
use core::ptr::null;

use crate::{ask, c, has_flag, wire};

/// The file and line that bash is running, or null and zero.
pub fn position() -> (*const c_char, u64) {
    let line: *mut c_void = c::own!(executing_line_number);
    if line.is_null() {
        return (null(), 0);
    }
    let source: *mut c_void = c::own!(get_name_for_error);
    // SAFETY: these are the functions' signatures in every bash, and both only read.
    unsafe {
        let source = transmute::<*mut c_void, Option<extern "C" fn() -> *const c_char>>(source);
        let line = transmute::<*mut c_void, extern "C" fn() -> c_int>(line);
        (source.map_or(null(), |source| source()), line().max(0) as u64)
    }
}

/// `-e` and `exit` leave the script by a jump to `top_level`, whose code says which it was.
fn report_jump(target: *mut c_void, code: c_int) {
    if !has_flag(wire::TIMED) || target != c::own!(top_level) {
        return;
    }
    let line: *mut c_int = c::own!(line_number_for_err_trap);
    let command: *mut u64 = c::own!(the_printed_command_except_trap);
    // SAFETY: each is null or a global variable of that size.
    if let (Some(&line), Some(&command)) = unsafe { (line.as_ref(), command.as_ref()) } {
        let place = [line as u64, position().0 as u64];
        ask(wire::LEAVING, [code as u64, place.as_ptr() as u64, command]);
    }
}

macro_rules! jump {
    ($name:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(target: *mut c_void, code: c_int) -> ! {
            report_jump(target, code);
            // SAFETY: the same contract. This frame has nothing to drop.
            unsafe { c::next!($name: fn(*mut c_void, c_int) -> !)(target, code) }
        }
    };
}
jump!(siglongjmp);
jump!(__longjmp_chk);
