//! Records what a file holds when the program that has written it closes it. A test
//! may remove the file before it ends.

use crate::recorder::buffer::Buffer;
use crate::recorder::current;
use crate::recorder::system::{self, OWN_FILE};
use crate::recorder::wire::variable;
use std::ffi::{c_char, c_int};
use std::fs::File;
use std::io::{Read, Write};
use std::sync::OnceLock;

/// Its value is the file's name, its contents, and how many more bytes it has.
const SITE: &str = "tseen@..written =file";
/// Of a longer file, only the start is read.
const MAX_BYTES: u64 = 4 << 20;
const GET_FLAGS: c_int = 3;
const WRITES: c_int = 3;
const FROM_CURRENT: c_int = 1;

extern "C" {
    fn __close(file: c_int) -> c_int;
    fn __errno_location() -> *mut c_int;
    fn fcntl(file: c_int, command: c_int, ...) -> c_int;
    fn lseek(file: c_int, offset: i64, whence: c_int) -> i64;
    fn readlink(path: *const c_char, target: *mut u8, length: usize) -> isize;
}

/// # Safety
/// As the C function.
#[no_mangle]
#[linkage = "weak"]
pub unsafe extern "C" fn close(file: c_int) -> c_int {
    static IS_WANTED: OnceLock<bool> = OnceLock::new();
    // SAFETY: each thread has a valid `errno`, and these calls only ask about the descriptor.
    unsafe {
        if !system::is_forked()
            && *IS_WANTED.get_or_init(|| system::variable(variable::FILES).is_some())
        {
            let (errno, flags) = (*__errno_location(), fcntl(file, GET_FLAGS));
            // A pipe, a socket or a terminal has no position.
            if flags & WRITES != 0 && flags & OWN_FILE == 0 && lseek(file, 0, FROM_CURRENT) >= 0 {
                record(file);
            }
            *__errno_location() = errno;
        }
        __close(file)
    }
}

#[inline(never)]
fn record(file: c_int) -> Option<()> {
    let (mut link, mut target) = ([0; 32], [0; 1024]);
    write!(&mut link[..], "/proc/self/fd/{file}").ok()?;
    // SAFETY: `link` ends in zeros, and the call writes no more than `target` holds.
    let length = unsafe { readlink(link.as_ptr().cast(), target.as_mut_ptr(), target.len()) };
    let path = std::str::from_utf8(target.get(..usize::try_from(length).ok()?)?).ok()?;
    let is_special = |folder: &&str| path.starts_with(folder) && !path.starts_with("/dev/shm/");
    if ["/dev/", "/proc/", "/sys/"].iter().any(is_special) {
        return None;
    }
    let name = path.rsplit_once('/')?.1.trim_end_matches(" (deleted)");
    let opened = File::open(std::str::from_utf8(&link).ok()?.trim_end_matches('\0')).ok()?;
    let length = opened.metadata().ok().filter(|about| about.is_file())?.len();
    let (mut start, mut contents, mut block) =
        (opened.take(MAX_BYTES), Buffer::default(), [0; 4096]);
    while let count @ 1.. = start.read(&mut block).ok()? {
        contents.extend(&block[..count]);
    }
    let rest = length.saturating_sub(MAX_BYTES);
    current::with(|thread| match std::str::from_utf8(&contents) {
        Ok(text) => thread.observe(SITE, &(name, text, rest)),
        Err(_) => thread.observe(SITE, &(name, &contents[..], rest)),
    });
    Some(())
}
