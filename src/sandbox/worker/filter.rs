//! The seccomp filter: which system calls go to the worker, and which are refused.

use std::os::fd::{FromRawFd, OwnedFd};

use libc::{SECCOMP_RET_ALLOW as ALLOW, SECCOMP_RET_USER_NOTIF as ASK, c_long, sock_filter};
use nix::errno::Errno;

use super::{files, wire};

const AUDIT_ARCH: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };
/// `fchmodat2`. Later calls could reach files in ways that the worker does not know.
const LAST_KNOWN: u32 = 452;

const NAMESPACE_FLAGS: i32 =
    libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWNET;
/// `FS_IOC_SETFLAGS`, `FS_IOC_FSSETXATTR` and `TIOCSTI`: they change things through a descriptor opened for reading.
const REFUSED_IOCTLS: [u32; 3] = [0x4008_6602, 0x401c_5820, 0x5412];

pub const SIGNALLING: [c_long; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

/// Programs fall back to an older call that the filter can look into.
const UNIMPLEMENTED: [c_long; 6] = [
    libc::SYS_clone3,
    libc::SYS_openat2,
    libc::SYS_io_uring_setup,
    libc::SYS_pidfd_open,
    libc::SYS_pidfd_send_signal,
    libc::SYS_pidfd_getfd,
];

const EXTENDED_ATTRIBUTES: [c_long; 10] = [
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    libc::SYS_getxattr,
    libc::SYS_lgetxattr,
    libc::SYS_listxattr,
    libc::SYS_llistxattr,
];

/// Ways to reach other processes, the kernel or files that need no privilege and that Landlock may not cover.
const FORBIDDEN: &[c_long] = &[
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_syslog,
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_truncate,
    libc::SYS_ioprio_set,
    libc::SYS_sched_setattr,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

/// Allowed only where the first argument, a pid, is zero.
const OWN_PROCESS_ONLY: [c_long; 4] = [
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setscheduler,
    libc::SYS_sched_setparam,
];

/// A test on the low half of an argument.
#[derive(Clone, Copy)]
enum Test {
    Is(u32, u32),
    HasAny(u32, i32),
}

#[derive(Default)]
struct Program(Vec<sock_filter>);

impl Program {
    fn push(&mut self, code: u32, k: u32, jt: u8, jf: u8) {
        self.0.push(sock_filter { code: code as u16, jt, jf, k });
    }

    fn load(&mut self, offset: u32) {
        self.push(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0, 0);
    }

    fn give(&mut self, action: u32) {
        self.push(libc::BPF_RET, action, 0, 0);
    }

    /// Gives `action` for each of `calls`.
    fn always(&mut self, calls: &[c_long], action: u32) {
        for (index, &call) in calls.iter().enumerate() {
            let left = (calls.len() - 1 - index) as u8;
            self.push(libc::BPF_JMP | libc::BPF_JEQ, call as u32, left, u8::from(left == 0));
        }
        self.give(action);
    }

    /// For `call`, gives the action of the first test that holds, or else `otherwise`.
    fn by_arguments(&mut self, call: c_long, tests: &[(Test, u32)], otherwise: u32) {
        self.push(libc::BPF_JMP | libc::BPF_JEQ, call as u32, 0, 3 * tests.len() as u8 + 1);
        for &(test, action) in tests {
            let (argument, comparison, value) = match test {
                Test::Is(argument, value) => (argument, libc::BPF_JEQ, value),
                Test::HasAny(argument, bits) => (argument, libc::BPF_JSET, bits as u32),
            };
            self.load(16 + 8 * argument);
            self.push(libc::BPF_JMP | comparison, value, 0, 1);
            self.give(action);
        }
        self.give(otherwise);
    }
}

fn refuse(error: Errno) -> u32 {
    libc::SECCOMP_RET_ERRNO | error as u32
}

fn program(guarded: bool) -> Program {
    let (denied, mut program) = (refuse(Errno::EPERM), Program::default());
    program.load(4);
    program.push(libc::BPF_JMP | libc::BPF_JEQ, AUDIT_ARCH, 1, 0);
    program.give(libc::SECCOMP_RET_KILL_PROCESS);
    program.load(0);
    program.push(libc::BPF_JMP | libc::BPF_JGT, LAST_KNOWN, 0, 1);
    program.give(refuse(Errno::ENOSYS));

    let mut ioctls = vec![(Test::Is(1, wire::MAGIC), ASK)];
    ioctls.extend(REFUSED_IOCTLS.map(|request| (Test::Is(1, request), denied)));
    program.by_arguments(libc::SYS_ioctl, &ioctls, ALLOW);
    for call in [libc::SYS_write, libc::SYS_writev] {
        program.by_arguments(call, &[(Test::Is(0, 1), ASK), (Test::Is(0, 2), ASK)], ALLOW);
    }
    // With that flag these are `fstat`, which names no path.
    for (call, flags) in [(libc::SYS_newfstatat, 3), (libc::SYS_statx, 2)] {
        program.by_arguments(call, &[(Test::HasAny(flags, libc::AT_EMPTY_PATH), ALLOW)], ASK);
    }
    // The worker waits while the spawner or the standby starts a step, so that cannot be a question.
    let clones = [
        (Test::HasAny(0, NAMESPACE_FLAGS), denied),
        (Test::HasAny(0, libc::CLONE_VFORK | libc::CLONE_PARENT), ALLOW),
    ];
    program.by_arguments(libc::SYS_clone, &clones, ASK);
    program.always(files::PATH_CALLS, ASK);
    program.always(&SIGNALLING, ASK);
    program.always(&UNIMPLEMENTED, refuse(Errno::ENOSYS));
    program.always(&EXTENDED_ATTRIBUTES, refuse(Errno::EOPNOTSUPP));
    if guarded {
        program.by_arguments(
            libc::SYS_socket,
            &[(Test::Is(0, libc::AF_UNIX as u32), refuse(Errno::EACCES))],
            ASK,
        );
        // A datagram pair can send to any named socket. Of the types, only streams lack this bit.
        program.by_arguments(
            libc::SYS_socketpair,
            &[(Test::HasAny(1, libc::SOCK_DGRAM), denied)],
            ALLOW,
        );
        program.always(&[libc::SYS_connect, libc::SYS_bind], refuse(Errno::EACCES));
        program.always(FORBIDDEN, denied);
        for call in OWN_PROCESS_ONLY {
            program.by_arguments(call, &[(Test::Is(0, 0), ALLOW)], denied);
        }
        // `nice` is told that it worked: priorities mean nothing in virtual time.
        program.always(&[libc::SYS_setpriority], libc::SECCOMP_RET_ERRNO);
    }
    program.give(ALLOW);
    program
}

/// Filters the calling thread and all that it starts. Gives the descriptor on which their questions arrive.
pub fn install(guarded: bool) -> nix::Result<OwnedFd> {
    let Program(mut instructions) = program(guarded);
    let program =
        libc::sock_fprog { len: instructions.len() as u16, filter: instructions.as_mut_ptr() };
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: `program` describes `instructions`, and on success the result is a new descriptor.
    unsafe {
        let listener = Errno::result(libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &program,
        ))?;
        Ok(OwnedFd::from_raw_fd(listener as i32))
    }
}
