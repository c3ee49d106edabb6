//! The system calls that a confined process may make. Any other fails as it would on a kernel without
//! it, so a call that Linux gains later is refused too, as are the x32 calls. A 32-bit call is fatal.

use super::filter::Argument::{Is, IsNot, LowFourBitsAre};
use super::filter::{Filter, OWN_ID};
use super::mode::Mode;
use libc::*;

/// These only read, or act on the process itself, or are held by Landlock.
#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    // Files
    SYS_openat, SYS_openat2, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_lseek,
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_readahead, SYS_fadvise64,
    SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_pwritev2, SYS_truncate, SYS_ftruncate,
    SYS_sendfile, SYS_splice, SYS_tee, SYS_copy_file_range, SYS_fsync, SYS_fdatasync, SYS_flock,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2,
    SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr,
    SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask, SYS_readlinkat, SYS_mkdirat,
    SYS_mknodat, SYS_linkat, SYS_symlinkat, SYS_unlinkat, SYS_renameat2,
    #[cfg(not(target_arch = "riscv64"))] SYS_renameat,
    // Memory
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore,
    SYS_mlock, SYS_mlock2, SYS_munlock, SYS_membarrier, SYS_memfd_create, SYS_get_mempolicy,
    // Threads and child processes
    SYS_clone, SYS_clone3, SYS_execve, SYS_execveat, SYS_exit, SYS_exit_group, SYS_wait4,
    SYS_waitid, SYS_pidfd_open, SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq,
    SYS_sched_yield, SYS_prctl, SYS_seccomp, SYS_landlock_create_ruleset, SYS_landlock_add_rule,
    SYS_landlock_restrict_self,
    // Receiving signals
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_signalfd4, SYS_restart_syscall,
    // Time and waiting
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_getitimer, SYS_setitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_gettime,
    SYS_timer_getoverrun, SYS_timer_delete, SYS_timerfd_create, SYS_timerfd_settime,
    SYS_timerfd_gettime, SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait,
    SYS_eventfd2, SYS_inotify_init1, SYS_inotify_add_watch, SYS_inotify_rm_watch,
    // Questions
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid,
    SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_capget, SYS_uname,
    SYS_sysinfo, SYS_times, SYS_getrusage, SYS_getrandom, SYS_getcpu, SYS_getpriority,
    SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_min,
    SYS_sched_get_priority_max,
    // Sockets that are already connected
    SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_shutdown,
    SYS_getsockname, SYS_getpeername, SYS_getsockopt, SYS_setsockopt,
];

/// These are safe once other files are read-only, and other processes and networks out of sight.
#[rustfmt::skip]
const IN_NAMESPACES: &[c_long] = &[
    SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat, SYS_setxattr, SYS_lsetxattr,
    SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr,
    SYS_bind, SYS_listen, SYS_accept, SYS_accept4, SYS_connect,
    SYS_setsid, SYS_setpgid, SYS_prlimit64, SYS_setpriority, SYS_sched_setaffinity,
    SYS_sched_setparam, SYS_sched_setscheduler,
    SYS_shmget, SYS_shmat, SYS_shmdt, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl,
    SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl,
];

/// Older forms of the calls in those two lists, which later architectures do without.
#[rustfmt::skip]
const OLDER_FORMS: [&[c_long]; 2] = cfg_select! {
    target_arch = "x86_64" => [
        &[
            SYS_open, SYS_creat, SYS_dup2, SYS_pipe, SYS_stat, SYS_lstat, SYS_access, SYS_getdents,
            SYS_readlink, SYS_mkdir, SYS_mknod, SYS_link, SYS_symlink, SYS_unlink, SYS_rmdir,
            SYS_rename, SYS_fork, SYS_vfork, SYS_arch_prctl, SYS_pause, SYS_alarm, SYS_time,
            SYS_poll, SYS_select, SYS_epoll_create, SYS_epoll_wait, SYS_eventfd, SYS_inotify_init,
            SYS_getpgrp, SYS_getrlimit,
        ],
        &[SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes],
    ],
    _ => [&[], &[]],
};

/// These send a signal to the process that their first argument names.
const SIGNALLING: [c_long; 5] =
    [SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo];

/// `F_SETOWN` and `F_SETOWN_EX`, which have a file send signals to any process.
const SET_SIGNAL_OWNER: [c_int; 2] = [8, 15];

pub fn allowed_in(mode: Mode) -> Filter {
    let mut always = [HARMLESS, OLDER_FORMS[0]].concat();
    if mode.has_namespaces {
        always.extend([IN_NAMESPACES, OLDER_FORMS[1]].concat());
    }
    if mode.holds_signals() {
        always.extend(SIGNALLING.into_iter().chain([SYS_pidfd_send_signal, SYS_fcntl]));
    }
    let mut filter = Filter::allowing(always);

    // Other requests can set a file's attributes, or type into a terminal.
    for request in [FIONREAD, FIONBIO, FIOCLEX, FIONCLEX, TCGETS, TIOCGWINSZ] {
        filter.allow_if(SYS_ioctl, &[Is(1, request as _)]);
    }
    // Other ways can reserve room past the limit on a file's size.
    for way in [0, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE] {
        filter.allow_if(SYS_fallocate, &[Is(1, way)]);
    }
    // One of a pair of datagram sockets can still send to any path.
    for kind in [SOCK_STREAM, SOCK_SEQPACKET] {
        filter.allow_if(SYS_socketpair, &[Is(0, AF_UNIX), LowFourBitsAre(1, kind)]);
    }
    if mode.holds_unix_sockets() {
        filter.allow_if(SYS_socket, &[Is(0, AF_UNIX)]);
        filter.allow_if(SYS_socketpair, &[Is(0, AF_UNIX)]);
    }
    if mode.has_namespaces {
        // Other families, such as vsock, lead out of a network namespace.
        filter.allow_if(SYS_socket, &[Is(0, AF_INET)]);
        filter.allow_if(SYS_socket, &[Is(0, AF_INET6)]);
        filter.allow_if(SYS_socket, &[Is(0, AF_NETLINK), Is(2, NETLINK_ROUTE)]);
    } else {
        // Zero stands for the caller.
        filter.allow_if(SYS_prlimit64, &[Is(0, 0)]);
        filter.allow_if(SYS_sched_setaffinity, &[Is(0, 0)]);
        filter.allow_if(SYS_setpriority, &[Is(0, PRIO_PROCESS as _), Is(1, 0)]);
        // `fs::copy` would fail if this call did.
        filter.skip(SYS_fchmod);
    }
    if !mode.holds_signals() {
        for call in SIGNALLING {
            filter.allow_if(call, &[Is(0, OWN_ID)]);
        }
        filter.allow_if(SYS_fcntl, &SET_SIGNAL_OWNER.map(|command| IsNot(1, command)));
    }
    filter
}
