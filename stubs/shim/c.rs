//! The little of glibc that the shim uses. The layouts are the same on x86-64 and AArch64.

use core::ffi::{CStr, c_char, c_int, c_long, c_void};

/// A list of C strings that ends in null.
pub type Strings = *const *const c_char;

const fn by_architecture(x86_64: c_long, aarch64: c_long) -> c_long {
    if cfg!(target_arch = "x86_64") { x86_64 } else { aarch64 }
}

pub const SYS_WRITE: c_long = by_architecture(1, 64);
pub const SYS_IOCTL: c_long = by_architecture(16, 29);
pub const SYS_RECVMSG: c_long = by_architecture(47, 212);
pub const SYS_CLONE: c_long = by_architecture(56, 220);
pub const SYS_EXECVE: c_long = by_architecture(59, 221);
pub const SYS_CHDIR: c_long = by_architecture(80, 49);
pub const SYS_PRCTL: c_long = by_architecture(157, 167);
pub const SYS_FSTATAT: c_long = by_architecture(262, 79);
pub const ENOENT: c_int = 2;
pub const EINTR: c_int = 4;
pub const E2BIG: c_int = 7;
pub const ENOEXEC: c_int = 8;
pub const EACCES: c_int = 13;
pub const ENOTDIR: c_int = 20;
pub const SIGALRM: c_int = 14;
pub const SIGCHLD: c_int = 17;
pub const SA_RESTART: c_int = 0x1000_0000;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SigAction {
    pub handler: usize,
    pub mask: [u64; 16],
    pub flags: c_int,
    pub restorer: usize,
}

#[repr(C)]
pub struct PollFd {
    pub descriptor: c_int,
    pub wanted: i16,
    pub found: i16,
}

/// A `timespec` or a `timeval`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Time {
    pub seconds: i64,
    pub fraction: i64,
}

#[link(name = "c")]
unsafe extern "C" {
    pub static mut environ: Strings;
    pub fn syscall(number: c_long, ...) -> c_long;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn __sigaction(signal: c_int, action: Option<&SigAction>, old: *mut SigAction) -> c_int;
    pub fn fcntl(descriptor: c_int, command: c_int, ...) -> c_int;
    pub fn close(descriptor: c_int) -> c_int;
    pub fn dup2(descriptor: c_int, number: c_int) -> c_int;
    pub fn poll(descriptors: *mut PollFd, count: usize, timeout: c_int) -> c_int;
    pub fn sbrk(increment: isize) -> usize;
    pub safe fn setsid() -> c_int;
    pub safe fn abort() -> !;
    pub safe fn getpid() -> c_int;
    pub safe fn getuid() -> u32;
    safe fn __errno_location() -> *mut c_int;
}

// Before glibc 2.34, `dlsym` has a library of its own.
#[link(name = "dl")]
unsafe extern "C" {}

pub fn errno() -> c_int {
    // SAFETY: glibc gives each thread a valid location.
    unsafe { *__errno_location() }
}

/// Sets `errno` and gives -1.
pub fn fail(error: c_int) -> c_int {
    // SAFETY: glibc gives each thread a valid location.
    unsafe { *__errno_location() = error };
    -1
}

/// # Safety
/// `list` must be null, or a list of C strings that ends in null and outlives `'a`.
pub unsafe fn strings<'a>(list: Strings) -> impl Iterator<Item = &'a CStr> + Clone {
    // SAFETY: reading stops at the null that the caller vouches for.
    (0..).map_while(move |index| unsafe {
        (!list.is_null() && !(*list.add(index)).is_null()).then(|| CStr::from_ptr(*list.add(index)))
    })
}

/// The address of a symbol, or null. Each place asks the loader once.
macro_rules! symbol {
    ($handle:expr, $name:ident) => {{
        use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        const UNASKED: usize = 1;
        static ADDRESS: AtomicUsize = AtomicUsize::new(UNASKED);
        if ADDRESS.load(Relaxed) == UNASKED {
            let name = const { $crate::c::name(concat!(stringify!($name), "\0")) };
            ADDRESS.store($crate::c::look_up($handle, name) as usize, Relaxed);
        }
        ADDRESS.load(Relaxed)
    }};
}
pub(crate) use symbol;

/// A symbol of the program itself, or null.
macro_rules! own {
    ($name:ident) => {
        $crate::c::symbol!($crate::c::Search::FromProgram, $name) as *mut _
    };
}
pub(crate) use own;

/// The function that ours hides. Unsafe, because the signature must be the true one.
macro_rules! next {
    ($name:ident: fn($($parameter:ty),*) -> $result:ty) => {
        core::mem::transmute::<usize, unsafe extern "C" fn($($parameter),*) -> $result>(
            $crate::c::symbol!($crate::c::Search::AfterShim, $name),
        )
    };
}
pub(crate) use next;

/// `RTLD_DEFAULT` and `RTLD_NEXT`.
pub enum Search {
    FromProgram = 0,
    AfterShim = -1,
}

pub const fn name(with_nul: &str) -> &CStr {
    match CStr::from_bytes_with_nul(with_nul.as_bytes()) {
        Ok(name) => name,
        Err(_) => c"",
    }
}

pub fn look_up(search: Search, name: &CStr) -> *mut c_void {
    // SAFETY: the handle is one of the two special ones, and `name` is a C string.
    unsafe { dlsym(search as isize as *mut c_void, name.as_ptr()) }
}
