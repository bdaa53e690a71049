//! The system calls that name a file, reduced to a few operations.

use libc::{AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, c_long};
use nix::fcntl::OFlag;

/// The same on every architecture, but libc does not name it on all.
const SYS_FCHMODAT2: c_long = 452;
#[cfg(target_arch = "x86_64")]
const SYS_RENAMEAT: c_long = libc::SYS_renameat;
#[cfg(target_arch = "aarch64")]
const SYS_RENAMEAT: c_long = 38;

/// A path in the caller's memory, and the descriptor that it is relative to. A null address means that descriptor.
#[derive(Clone, Copy)]
pub struct PathArgument {
    pub from: i32,
    pub address: u64,
}

/// Every `u64` is an address in the caller's memory, apart from sizes.
#[derive(Clone, Copy)]
pub enum Operation {
    Open { flags: OFlag, mode: u32 },
    Stat { into: u64 },
    Statx { mask: u32, into: u64 },
    Access { mode: i32 },
    ReadLink { into: u64, size: u64 },
    MakeFolder { mode: u32 },
    MakeNode { mode: u32 },
    Symlink { target: u64 },
    Remove { folder: bool },
    Rename { to: PathArgument, flags: u32 },
    Link { to: PathArgument },
    Chmod { mode: u32 },
    Chown,
    SetTimes { times: u64 },
}

pub struct PathCall {
    pub path: PathArgument,
    /// Whether a link at the path's end is followed.
    pub follow: bool,
    pub operation: Operation,
}

impl Operation {
    /// Whether it may put something new at the path, or write to what is there.
    pub fn writes(self) -> bool {
        match self {
            Self::Open { flags, .. } => {
                flags.intersects(OFlag::O_WRONLY | OFlag::O_RDWR | OFlag::O_CREAT | OFlag::O_TRUNC)
            }
            _ => matches!(
                self,
                Self::MakeFolder { .. } | Self::MakeNode { .. } | Self::Symlink { .. }
            ),
        }
    }

    pub fn may_free_space(self) -> bool {
        match self {
            Self::Open { flags, .. } => flags.contains(OFlag::O_TRUNC),
            _ => matches!(self, Self::Remove { .. } | Self::Rename { .. }),
        }
    }

    /// Whether it needs neither a file's content nor a folder's entries.
    pub fn only_looks(self) -> bool {
        matches!(
            self,
            Self::Stat { .. } | Self::Statx { .. } | Self::Access { .. } | Self::ReadLink { .. }
        )
    }

    pub fn only_reads(self) -> bool {
        self.only_looks() || matches!(self, Self::Open { .. }) && !self.writes()
    }

    /// Landlock does not cover these, so the kernel is never left to carry them out.
    pub fn changes_metadata(self) -> bool {
        matches!(self, Self::Chmod { .. } | Self::Chown | Self::SetTimes { .. })
    }
}

/// Lists each call once, for both the filter and the decoder.
macro_rules! path_calls {
    ($args:pat, $($(#[$only:meta])? $call:path => $decoded:expr,)*) => {
        pub const PATH_CALLS: &[c_long] = &[$($(#[$only])? $call),*];

        pub fn decode(call: c_long, args: [u64; 6]) -> Option<PathCall> {
            let $args = args;
            let (path, follow, operation) = match call {
                $($(#[$only])? $call => $decoded,)*
                _ => return None,
            };
            Some(PathCall { path, follow, operation })
        }
    };
}

fn at(from: u64, address: u64) -> PathArgument {
    PathArgument { from: from as i32, address }
}

#[cfg(target_arch = "x86_64")]
fn here(address: u64) -> PathArgument {
    PathArgument { from: libc::AT_FDCWD, address }
}

fn has(flags: u64, flag: i32) -> bool {
    flags as i32 & flag != 0
}

fn opening(path: PathArgument, flags: u64, mode: u64) -> (PathArgument, bool, Operation) {
    let flags = OFlag::from_bits_truncate(flags as i32);
    (
        path,
        !flags.intersects(OFlag::O_NOFOLLOW | OFlag::O_EXCL),
        Operation::Open { flags, mode: mode as u32 },
    )
}

path_calls! {
    [a, b, c, d, e, _],
    libc::SYS_openat => opening(at(a, b), c, d),
    libc::SYS_newfstatat => (at(a, b), !has(d, AT_SYMLINK_NOFOLLOW), Operation::Stat { into: c }),
    libc::SYS_statx => (at(a, b), !has(c, AT_SYMLINK_NOFOLLOW), Operation::Statx { mask: d as u32, into: e }),
    libc::SYS_faccessat => (at(a, b), true, Operation::Access { mode: c as i32 }),
    libc::SYS_faccessat2 => (at(a, b), !has(d, AT_SYMLINK_NOFOLLOW), Operation::Access { mode: c as i32 }),
    libc::SYS_readlinkat => (at(a, b), false, Operation::ReadLink { into: c, size: d }),
    libc::SYS_mkdirat => (at(a, b), false, Operation::MakeFolder { mode: c as u32 }),
    libc::SYS_mknodat => (at(a, b), false, Operation::MakeNode { mode: c as u32 }),
    libc::SYS_symlinkat => (at(b, c), false, Operation::Symlink { target: a }),
    libc::SYS_unlinkat => (at(a, b), false, Operation::Remove { folder: has(c, AT_REMOVEDIR) }),
    SYS_RENAMEAT => (at(a, b), false, Operation::Rename { to: at(c, d), flags: 0 }),
    libc::SYS_renameat2 => (at(a, b), false, Operation::Rename { to: at(c, d), flags: e as u32 }),
    libc::SYS_linkat => (at(a, b), has(e, AT_SYMLINK_FOLLOW), Operation::Link { to: at(c, d) }),
    libc::SYS_fchmod => (at(a, 0), true, Operation::Chmod { mode: b as u32 }),
    libc::SYS_fchmodat => (at(a, b), true, Operation::Chmod { mode: c as u32 }),
    SYS_FCHMODAT2 => (at(a, b), !has(d, AT_SYMLINK_NOFOLLOW), Operation::Chmod { mode: c as u32 }),
    libc::SYS_fchown => (at(a, 0), true, Operation::Chown),
    libc::SYS_fchownat => (at(a, b), !has(e, AT_SYMLINK_NOFOLLOW), Operation::Chown),
    libc::SYS_utimensat => (at(a, b), !has(d, AT_SYMLINK_NOFOLLOW), Operation::SetTimes { times: c }),
    #[cfg(target_arch = "x86_64")] libc::SYS_open => opening(here(a), b, c),
    #[cfg(target_arch = "x86_64")] libc::SYS_creat => opening(here(a), (libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC) as u64, b),
    #[cfg(target_arch = "x86_64")] libc::SYS_stat => (here(a), true, Operation::Stat { into: b }),
    #[cfg(target_arch = "x86_64")] libc::SYS_lstat => (here(a), false, Operation::Stat { into: b }),
    #[cfg(target_arch = "x86_64")] libc::SYS_access => (here(a), true, Operation::Access { mode: b as i32 }),
    #[cfg(target_arch = "x86_64")] libc::SYS_readlink => (here(a), false, Operation::ReadLink { into: b, size: c }),
    #[cfg(target_arch = "x86_64")] libc::SYS_mkdir => (here(a), false, Operation::MakeFolder { mode: b as u32 }),
    #[cfg(target_arch = "x86_64")] libc::SYS_mknod => (here(a), false, Operation::MakeNode { mode: b as u32 }),
    #[cfg(target_arch = "x86_64")] libc::SYS_symlink => (here(b), false, Operation::Symlink { target: a }),
    #[cfg(target_arch = "x86_64")] libc::SYS_unlink => (here(a), false, Operation::Remove { folder: false }),
    #[cfg(target_arch = "x86_64")] libc::SYS_rmdir => (here(a), false, Operation::Remove { folder: true }),
    #[cfg(target_arch = "x86_64")] libc::SYS_rename => (here(a), false, Operation::Rename { to: here(b), flags: 0 }),
    #[cfg(target_arch = "x86_64")] libc::SYS_link => (here(a), false, Operation::Link { to: here(b) }),
    #[cfg(target_arch = "x86_64")] libc::SYS_chmod => (here(a), true, Operation::Chmod { mode: b as u32 }),
    #[cfg(target_arch = "x86_64")] libc::SYS_chown => (here(a), true, Operation::Chown),
    #[cfg(target_arch = "x86_64")] libc::SYS_lchown => (here(a), false, Operation::Chown),
}
