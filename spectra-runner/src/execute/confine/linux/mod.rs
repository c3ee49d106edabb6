//! Landlock and a seccomp filter hold every confined process. Where namespaces are allowed, they
//! hide the rest of the machine, and the filter then lets more through.
//!
//! Each part is prepared in the parent, and applied between `fork` and `exec`. Another thread may
//! have held a lock at the fork, so what runs there must not allocate, lock or panic.

mod calls;
mod disk;
mod errno;
mod filter;
mod memory;
mod mode;
mod namespaces;
mod supervisor;
#[cfg(test)]
mod tests;
mod writing;

use crate::error::{Error, Result};
use crate::support::process::Process;
use errno::checked;
use mode::Mode;
use namespaces::Namespaces;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Resource, Rlimit, Signal};
use rustix::process::{getrlimit, kill_process_group, pidfd_open, setrlimit};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

/// A process may reserve so many times the memory that it may use. Each thread reserves its whole stack.
const RESERVED_SHARE: u64 = 32;
/// How long a process runs between two looks at its budgets.
const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

static BEST_MODE: LazyLock<Option<Mode>> = LazyLock::new(|| Mode::all().find(|&mode| works(mode)));

/// Whether this system can confine a process.
pub fn can_confine() -> bool {
    BEST_MODE.is_some()
}

/// Starts `command` so that it changes nothing outside `folders`. It has `limit` bytes for each file, and
/// twice as many for all its files, and for its memory. The command cannot be started again.
pub(crate) fn spawn(command: &mut Command, folders: &[&Path], limit: u64) -> Result<Process> {
    let unable = || Error::Unconfined("it takes Linux 6.2 with Landlock".to_owned());
    spawn_in(BEST_MODE.ok_or_else(unable)?, command, folders, limit)
}

fn spawn_in(mode: Mode, command: &mut Command, folders: &[&Path], limit: u64) -> Result<Process> {
    confine(mode, command, folders, limit).map_err(|error| Error::Unconfined(error.to_string()))?;
    let total = limit.saturating_mul(2);
    let (mut disk, mut memory) = (disk::Budget::new(folders, total), memory::Budget::new(total));
    let process = Process::spawn(command)?;
    let leader = process.id();
    end_when(leader, move || disk.is_exceeded() || memory.is_exceeded(leader))?;
    Ok(process)
}

/// Watches the group of `leader`, a child that was not yet waited for, until that ends.
fn end_when(leader: u32, mut is_over: impl FnMut() -> bool + Send + 'static) -> io::Result<()> {
    let leader = Pid::from_raw(leader as i32).expect("a child has an id");
    let handle = pidfd_open(leader, PidfdFlags::empty())?;
    let runs_after =
        move |pause| poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(&pause)) != Ok(1);
    let watch = move || {
        while runs_after(PAUSE) {
            if is_over() && runs_after(Timespec::default()) {
                _ = kill_process_group(leader, Signal::KILL);
            }
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Tries every step, since some hosts let a process make namespaces but not use them.
fn works(mode: Mode) -> bool {
    let mut command = Command::new("never-run");
    let is_prepared = confine(mode, command.current_dir("/"), &[], 1 << 20).is_ok();
    // SAFETY: `_exit` is async-signal-safe.
    unsafe { command.pre_exec(|| libc::_exit(0)) };
    is_prepared && command.status().is_ok_and(|status| status.success())
}

fn confine(
    mode: Mode,
    command: &mut Command,
    folders: &[&Path],
    limit: u64,
) -> std::result::Result<(), Box<dyn std::error::Error>> {
    let writing = writing::Rules::new(mode, folders)?;
    let mut filter = calls::allowed_in(mode);
    let namespaces =
        mode.has_namespaces.then(|| Namespaces::new(command, folders, limit)).transpose()?;
    let before_exec = move || {
        if let Some(namespaces) = &namespaces {
            namespaces.enter(&writing)?;
        }
        limit_resources(limit)?;
        drop_privileges()?;
        writing.apply()?;
        filter.apply()
    };
    // SAFETY: each step only makes system calls, on what was prepared above or is on the stack.
    unsafe { command.pre_exec(before_exec) };
    Ok(())
}

fn limit_resources(bytes: u64) -> io::Result<()> {
    // A core limit of 0 is ignored where dumps are piped to a program. One of 1 stops those too.
    let reserved = bytes.saturating_mul(RESERVED_SHARE);
    for (resource, most) in
        [(Resource::Data, reserved), (Resource::Fsize, bytes), (Resource::Core, 1)]
    {
        let most = Some(most.min(getrlimit(resource).maximum.unwrap_or(most)));
        setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    // SAFETY: no handler is installed. A write past the limit then fails, and ends no process.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    Ok(())
}

fn drop_privileges() -> io::Result<()> {
    // Root may need this one to reach a toolchain in a user's home. It overrides only files' modes.
    let kept = capabilities(None)?.effective & CapabilitySet::DAC_OVERRIDE;
    let inheritable = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable })?;
    // Otherwise `exec` would give root the others back.
    rustix::thread::set_no_new_privs(true)?;
    // SAFETY: this only marks descriptors, so that the program inherits none but the standard three.
    checked(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) })
        .map(drop)
}
