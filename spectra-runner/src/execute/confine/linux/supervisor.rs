//! Only a process's children enter its new PID namespace. The first is the namespace's `init`: it
//! ignores signals, even from `abort`, and takes all others with it when it ends. So the program is
//! the second child, and their parent, the supervisor, waits outside and ends as the program did.
//!
//! All three are in the process group that a timeout or Ctrl-C kills.

use super::errno::checked;
use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::ptr::null_mut;

/// Returns only in the program's process, or with an error.
pub fn fork() -> io::Result<()> {
    let mut stack = MaybeUninit::<[u128; 2048]>::uninit();
    // Sharing the memory saves copying its page tables.
    let flags = libc::CLONE_VM | libc::CLONE_FILES | libc::SIGCHLD;
    // SAFETY: `init` writes only to `stack`, which is aligned, and stays until `init` has ended.
    let init =
        checked(unsafe { libc::clone(init, stack.as_mut_ptr().add(1).cast(), flags, null_mut()) })?;
    let status = match fork_with_same_id() {
        Ok(0) => return Ok(()),
        Ok(program) => {
            mask_signals(libc::SIG_BLOCK);
            // SAFETY: the supervisor uses no descriptor again. `Command` waits for one to be closed.
            unsafe { libc::syscall(libc::SYS_close_range, 0, u32::MAX, 0) };
            Ok(wait_for(program))
        }
        Err(error) => Err(error),
    };
    // SAFETY: the call takes no pointer, and the id is that of a child which was not waited for.
    unsafe { libc::kill(init as _, libc::SIGKILL) };
    wait_for(init);
    end_with(status?)
}

extern "C" fn init(_: *mut c_void) -> c_int {
    mask_signals(libc::SIG_BLOCK);
    // SAFETY: neither call touches memory. Ignoring `SIGCHLD` has the kernel clear away orphans.
    unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_IGN);
        loop {
            libc::pause();
        }
    }
}

/// The child's id inside is the supervisor's id outside. So it is unique on the machine and varies from
/// run to run, as tests expect that name files after it.
fn fork_with_same_id() -> io::Result<i64> {
    let id = std::process::id();
    // SAFETY: zeros are valid arguments, and with no flags this is a `fork` that runs no handlers.
    // The kernel only reads the arguments and `id`.
    checked(unsafe {
        let mut arguments: libc::clone_args = std::mem::zeroed();
        arguments.exit_signal = libc::SIGCHLD as u64;
        (arguments.set_tid, arguments.set_tid_size) = (&raw const id as u64, 1);
        libc::syscall(libc::SYS_clone3, &arguments, size_of_val(&arguments))
    })
}

/// Blocks or unblocks them all. Handlers that came from the parent must not run here.
fn mask_signals(how: c_int) {
    let mut all = MaybeUninit::uninit();
    // SAFETY: the set is filled before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::sigprocmask(how, all.as_ptr(), null_mut());
    }
}

fn wait_for(child: i64) -> c_int {
    // A wait that fails must not look like a success.
    let mut status = libc::SIGKILL;
    // SAFETY: the kernel writes only to `status`.
    unsafe { libc::waitpid(child as _, &mut status, 0) };
    status
}

fn end_with(status: c_int) -> ! {
    // SAFETY: these calls take no pointer, and are async-signal-safe.
    unsafe {
        if libc::WIFSIGNALED(status) {
            libc::prctl(libc::PR_SET_DUMPABLE, 0_u64);
            libc::signal(libc::WTERMSIG(status), libc::SIG_DFL);
            libc::kill(libc::getpid(), libc::WTERMSIG(status));
            mask_signals(libc::SIG_UNBLOCK);
        }
        libc::_exit(libc::WEXITSTATUS(status))
    }
}
