//! Drops a flood of writes to standard error, and backtraces. libtest would keep them in memory, but in a
//! recorded run each piece of each line goes to a file, of which the command only reads a panic's message.

use crate::recorder::system;
use crate::recorder::wire::variable;
use std::ffi::{c_char, c_int};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

const STANDARD_ERROR: c_int = 2;
/// So many writes are always made.
const KEPT: u64 = 1 << 14;
/// After so many more, it looks again at where they go, since a test may redirect them.
const LOOK_EVERY: u64 = 64;

extern "C" {
    fn __write(file: c_int, bytes: *const u8, length: usize) -> isize;
    fn readlink(path: *const c_char, target: *mut u8, length: usize) -> isize;
}

/// # Safety
/// As the C function.
#[no_mangle]
#[linkage = "weak"]
pub unsafe extern "C" fn write(file: c_int, bytes: *const u8, length: usize) -> isize {
    if file == STANDARD_ERROR && is_flooded() && !std::thread::panicking() {
        return length as isize;
    }
    // SAFETY: the caller's arguments keep their meaning.
    unsafe { __write(file, bytes, length) }
}

/// The first backtrace of a process takes longer than most tests, and a recorded test has a process of its own.
#[used]
#[link_section = ".init_array"]
static DROP_BACKTRACES: extern "C" fn() = {
    extern "C" fn drop_backtraces() {
        if is_unread() {
            std::panic::set_backtrace_style(std::panic::BacktraceStyle::Off);
        }
    }
    drop_backtraces
};

fn is_flooded() -> bool {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    static IS_FLOODED: AtomicBool = AtomicBool::new(false);
    let writes = WRITES.fetch_add(1, Relaxed);
    if writes >= KEPT && writes.checked_rem(LOOK_EVERY) == Some(0) {
        IS_FLOODED.store(is_unread(), Relaxed);
    }
    IS_FLOODED.load(Relaxed)
}

/// Whether standard error still goes to the command's file, and not to a test.
fn is_unread() -> bool {
    let Some(path) = system::variable(variable::ERRORS) else { return false };
    let (link, mut target) = (b"/proc/self/fd/2\0", [0; 1024]);
    // SAFETY: `link` ends in a zero, and the call writes no more than `target` holds.
    let length = unsafe { readlink(link.as_ptr().cast(), target.as_mut_ptr(), target.len()) };
    usize::try_from(length).is_ok_and(|length| target[..length] == *path)
}
