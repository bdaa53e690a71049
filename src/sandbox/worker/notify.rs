//! System calls that the filter has handed over, and the processes that wait in them.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ffi::OsString;
use std::io::{IoSlice, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::readlink;
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;

use super::wire;

const PAGE: usize = 4096;
/// The kernel's limit on one argument.
const MAX_STRING: usize = 32 * PAGE;
const SYNC_WAKE_UP: libc::c_ulong = 1;

/// A system call that waits for an [`Answer`].
#[derive(Clone, Copy)]
pub struct Question {
    pub id: u64,
    pub caller: Caller,
    pub call: libc::c_long,
    pub args: [u64; 6],
}

impl Question {
    /// Whether it comes from a relay that has no child.
    pub fn is_from_leaf(&self) -> bool {
        self.call == libc::SYS_ioctl
            && self.args[2] == wire::NEXT
            && self.args[3] & wire::CHILDLESS != 0
    }
}

pub enum Answer {
    /// The kernel carries the call out, under Landlock.
    Proceed,
    Value(i64),
    /// The result is a copy of this descriptor.
    Descriptor {
        file: OwnedFd,
        close_on_exec: bool,
    },
    /// The caller stays blocked.
    Later,
}

pub struct Listener(OwnedFd);

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Listener {
    pub fn new(descriptor: OwnedFd) -> Self {
        // Asker and worker take turns, so one core serves both best. Kernels before 6.6 refuse, and are only slower.
        // SAFETY: this request takes its argument by value.
        unsafe {
            libc::ioctl(descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP)
        };
        Self(descriptor)
    }

    /// # Safety
    /// `T` must be the type that `request` takes.
    unsafe fn control<T>(&self, request: libc::Ioctl, argument: &mut T) -> nix::Result<()> {
        // SAFETY: the caller vouches for the type, and the reference is valid for it.
        Errno::result(unsafe {
            libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(argument))
        })
        .map(drop)
    }

    /// Call it only when the listener is readable. `None` if the asker has been interrupted since.
    pub fn receive(&self) -> Option<Question> {
        let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
        let mut notice = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
        // SAFETY: that is the request's type.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) }.ok()?;
        let caller = Caller(Pid::from_raw(notice.pid as i32));
        Some(Question {
            id: notice.id,
            caller,
            call: notice.data.nr.into(),
            args: notice.data.args,
        })
    }

    /// An asker that has gone in the meantime needs no answer, so nothing here fails.
    pub fn answer(&self, id: u64, answer: nix::Result<Answer>) {
        let (val, error, flags) = match answer {
            Ok(Answer::Later) => return,
            Ok(Answer::Proceed) => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(Answer::Value(value)) => (value, 0, 0),
            Ok(Answer::Descriptor { file, close_on_exec }) => {
                let flags = if close_on_exec { libc::O_CLOEXEC } else { 0 };
                match self.add_descriptor(id, &file, None, flags) {
                    Ok(()) => return,
                    Err(error) => (0, -(error as i32), 0),
                }
            }
            Err(error) => (0, -(error as i32), 0),
        };
        // SAFETY: that is the request's type.
        let _ = unsafe {
            self.control(
                libc::SECCOMP_IOCTL_NOTIF_SEND,
                &mut libc::seccomp_notif_resp { id, val, error, flags },
            )
        };
    }

    /// Gives the asker `file` under this number.
    pub fn install(&self, id: u64, file: &impl AsRawFd, number: u32) -> nix::Result<()> {
        self.add_descriptor(id, file, Some(number), 0)
    }

    /// Without a number, the new descriptor is the call's result.
    fn add_descriptor(
        &self,
        id: u64,
        file: &impl AsRawFd,
        number: Option<u32>,
        flags: i32,
    ) -> nix::Result<()> {
        let how = number.map_or(libc::SECCOMP_ADDFD_FLAG_SEND, |_| libc::SECCOMP_ADDFD_FLAG_SETFD);
        let srcfd = file.as_raw_fd() as u32;
        let mut addition = libc::seccomp_notif_addfd {
            id,
            flags: how as u32,
            srcfd,
            newfd: number.unwrap_or(0),
            newfd_flags: flags as u32,
        };
        // SAFETY: that is the request's type.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut addition) }
    }

    /// False once the asker has been killed or interrupted.
    pub fn is_waiting(&self, mut id: u64) -> bool {
        // SAFETY: that is the request's type.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut id) }.is_ok()
    }
}

/// The pages of a caller's memory that have been read.
struct Pages {
    of: Caller,
    read: BTreeMap<u64, Vec<u8>>,
}

impl Pages {
    /// The bytes from an address to the end of its page.
    fn rest_at(&mut self, address: u64) -> nix::Result<&[u8]> {
        let offset = address as usize % PAGE;
        let page = match self.read.entry(address - offset as u64) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let mut page = vec![0; PAGE];
                self.of.read(*slot.key(), &mut page)?;
                slot.insert(page)
            }
        };
        Ok(&page[offset..])
    }
}

/// The thread that asked.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Caller(pub Pid);

impl Caller {
    pub fn read(self, address: u64, buffer: &mut [u8]) -> nix::Result<()> {
        let remote = RemoteIoVec { base: address as usize, len: buffer.len() };
        let count = process_vm_readv(self.0, &mut [IoSliceMut::new(buffer)], &[remote])?;
        if count == remote.len { Ok(()) } else { Err(Errno::EFAULT) }
    }

    pub fn write(self, address: u64, bytes: &[u8]) -> nix::Result<()> {
        let remote = RemoteIoVec { base: address as usize, len: bytes.len() };
        process_vm_writev(self.0, &[IoSlice::new(bytes)], &[remote]).map(drop)
    }

    pub fn words<const N: usize>(self, address: u64) -> nix::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.read(address, words.as_flattened_mut())?;
        Ok(words.map(u64::from_ne_bytes))
    }

    /// A C string, without its NUL.
    pub fn string(self, address: u64) -> nix::Result<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < MAX_STRING {
            // Never across a page's end, since the next page may not be mapped.
            let (start, at) = (text.len(), (address as usize).wrapping_add(text.len()));
            text.resize(start + (PAGE - at % PAGE).min(256.max(start)), 0);
            self.read(at as u64, &mut text[start..])?;
            if let Some(end) = text[start..].iter().position(|&byte| byte == 0) {
                text.truncate(start + end);
                return Ok(text);
            }
        }
        Err(Errno::E2BIG)
    }

    /// A list of C strings that ends in null. They lie close together, so each page is read once.
    pub fn strings(self, address: u64) -> nix::Result<Vec<Vec<u8>>> {
        let mut pages = Pages { of: self, read: BTreeMap::new() };
        let mut strings = Vec::new();
        for slot in (address..).step_by(8) {
            let pointer = pages.rest_at(slot)?.first_chunk().ok_or(Errno::EFAULT)?;
            let (mut text, start) = (Vec::new(), u64::from_ne_bytes(*pointer));
            if start == 0 {
                break;
            }
            loop {
                let rest = pages.rest_at(start.wrapping_add(text.len() as u64))?;
                let end = memchr::memchr(0, rest);
                text.extend(&rest[..end.unwrap_or(rest.len())]);
                if end.is_some() {
                    break;
                }
            }
            strings.push(text);
        }
        Ok(strings)
    }

    pub fn path(self, address: u64) -> nix::Result<PathBuf> {
        self.string(address).map(|bytes| OsString::from_vec(bytes).into())
    }

    /// The link in `/proc` to one of its descriptors, or to its directory for `AT_FDCWD`.
    pub fn link_to(self, descriptor: i32) -> PathBuf {
        match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.0).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.0).into(),
        }
    }

    /// `path`, taken from the folder that the descriptor is open on.
    pub fn absolute(self, descriptor: i32, path: &Path) -> nix::Result<PathBuf> {
        if path.is_absolute() {
            return Ok(path.into());
        }
        let folder = PathBuf::from(readlink(&self.link_to(descriptor)).map_err(|_| Errno::EBADF)?);
        if folder.is_absolute() { Ok(folder.join(path)) } else { Err(Errno::ENOTDIR) }
    }
}
