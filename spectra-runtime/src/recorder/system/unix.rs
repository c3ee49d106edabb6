//! Journals as shared mappings, with no use of the global allocator.

use crate::recorder::buffer::Buffer;
use crate::recorder::wire::chunk::SIZE;
use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering, compiler_fence};

extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn mmap(
        at: *mut c_void,
        size: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> *mut c_void;
    fn atexit(handler: extern "C" fn()) -> c_int;
    fn munmap(at: *mut c_void, size: usize) -> c_int;
    fn lseek(file: c_int, offset: i64, whence: c_int) -> i64;
    fn pthread_atfork(
        before: Option<extern "C" fn()>,
        parent: Option<extern "C" fn()>,
        child: Option<extern "C" fn()>,
    ) -> c_int;
}

/// `O_NONBLOCK`, which does nothing to a file. It tells the recorder's own files from the program's.
pub const OWN_FILE: c_int =
    if cfg!(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))) {
        0o4000
    } else {
        0
    };
const READ_AND_WRITE: c_int = 3;
const SHARED: c_int = 1;
const FROM_CURRENT: c_int = 1;
const LONGEST_OUTPUT: u64 = 256 << 20;

/// The value of an environment variable, unless it is empty. `name` ends in a zero byte.
pub fn variable(name: &str) -> Option<&'static [u8]> {
    let name = CStr::from_bytes_with_nul(name.as_bytes()).ok()?;
    // SAFETY: `name` is a C string. These variables are inherited, so their text is never freed.
    let value = unsafe { getenv(name.as_ptr()).as_ref().map(|start| CStr::from_ptr(start)) }?;
    Some(value.to_bytes()).filter(|value| !value.is_empty())
}

fn open(
    folder: &[u8],
    name: std::fmt::Arguments<'_>,
    options: &OpenOptions,
) -> std::io::Result<fs::File> {
    let mut path = [0; 4096];
    let mut rest = &mut path[..];
    rest.write_all(folder)?;
    write!(rest, "/{name}")?;
    let unused = rest.len();
    options.clone().custom_flags(OWN_FILE).open(OsStr::from_bytes(&path[..path.len() - unused]))
}

/// Adds to the end of a file in `folder`, which other processes may add to as well.
pub fn append(folder: &[u8], name: &str, bytes: &[u8]) {
    let file = open(folder, format_args!("{name}"), OpenOptions::new().append(true).create(true));
    let _ = file.and_then(|mut file| file.write_all(bytes));
}

/// The length of a file in `folder`.
pub fn length(folder: &[u8], name: &str) -> Option<u64> {
    let file = open(folder, format_args!("{name}"), OpenOptions::new().read(true)).ok()?;
    Some(file.metadata().ok()?.len())
}

/// Has `handler` run if the process exits in the usual way.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is safe code, and takes no argument.
    unsafe { atexit(handler) };
}

pub struct File(fs::File);

impl File {
    /// Creates the first of `0`, `1`, ... that `folder` does not have.
    pub fn create_numbered(folder: &[u8]) -> Option<(u32, File)> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).create_new(true);
        (0..).find_map(|number| match open(folder, format_args!("{number}"), &options) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => None,
            result => Some(result.ok().map(|file| (number, File(file)))),
        })?
    }

    pub fn window(&self, offset: u64) -> Option<Window> {
        // Writing first makes a full disk an error here, and not a signal at a later store.
        static ZEROS: [u8; SIZE] = [0; SIZE];
        self.0.write_all_at(&ZEROS, offset).ok()?;
        // A mapping starts on a page, and no system's pages are larger than this.
        let lead = (offset % (64 << 10)) as usize;
        let (file, from) = (self.0.as_raw_fd(), offset as i64 - lead as i64);
        // SAFETY: a new mapping at an address that the system chooses aliases nothing.
        let mapping =
            unsafe { mmap(std::ptr::null_mut(), lead + SIZE, READ_AND_WRITE, SHARED, file, from) };
        let start = NonNull::new(mapping.cast::<u8>().wrapping_add(lead));
        start.filter(|_| mapping as isize != -1).map(|start| Window { start, lead })
    }

    pub fn copy(&self, window: &Window, offset: u64) -> Option<()> {
        // SAFETY: the window is mapped, and its owner is not writing to it.
        self.0
            .write_all_at(
                unsafe { std::slice::from_raw_parts(window.start.as_ptr(), SIZE) },
                offset,
            )
            .ok()
    }

    /// Makes the file read-only, which tells the command of a failure and needs no space.
    pub fn mark_failed(&self) {
        let _ = self.0.set_permissions(fs::Permissions::from_mode(0o400));
    }
}

/// A chunk of the journal that one thread writes.
pub struct Window {
    start: NonNull<u8>,
    /// How far before `start` the mapping begins.
    lead: usize,
}

impl Window {
    #[inline(always)]
    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    /// Takes note that these bytes were written through [`Self::start`].
    #[inline(always)]
    pub fn flush(&mut self, _: Range<usize>) {
        // A length must not reach the file before the bytes that it counts.
        compiler_fence(Ordering::Release);
    }

    #[inline(always)]
    pub fn put(&mut self, at: usize, bytes: &[u8]) {
        assert!(at + bytes.len() <= SIZE);
        // SAFETY: the range is inside the mapping, and no other window writes to it.
        unsafe {
            self.start.as_ptr().add(at).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        self.flush(at..at + bytes.len());
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing points into it.
        unsafe { munmap(self.start.as_ptr().sub(self.lead).cast(), self.lead + SIZE) };
    }
}

static FORKED: AtomicBool = AtomicBool::new(false);
static AFTER_FORK: OnceLock<fn()> = OnceLock::new();

/// A forked child shares its parent's windows, and must not write to them.
pub fn watch_for_forks() {
    extern "C" fn in_child() {
        FORKED.store(true, Ordering::Relaxed);
        if let Some(stop) = AFTER_FORK.get() {
            stop();
        }
    }
    // SAFETY: the handler only stores to memory, which is allowed after `fork`.
    unsafe { pthread_atfork(None, None, Some(in_child)) };
}

/// Has `stop` run in each forked child, on the only thread that it has.
pub fn after_fork(stop: fn()) {
    AFTER_FORK.get_or_init(|| stop);
}

pub fn is_forked() -> bool {
    FORKED.load(Ordering::Relaxed)
}

/// How much has gone to standard output, if that is a file.
pub fn output_position() -> Option<u64> {
    // SAFETY: seeking by zero changes nothing.
    u64::try_from(unsafe { lseek(1, 0, FROM_CURRENT) }).ok()
}

pub fn read_output(folder: &[u8], from: u64, to: u64) -> Option<Buffer<u8>> {
    let length = to.checked_sub(from).filter(|&length| length <= LONGEST_OUTPUT)?;
    let mut text = Buffer::default();
    (0..length.div_ceil(1024)).for_each(|_| text.extend(&[0; 1024]));
    text.truncate(length as usize);
    if length > 0 {
        let file = open(folder, format_args!("stdout"), OpenOptions::new().read(true)).ok()?;
        file.read_exact_at(&mut text, from).ok()?;
    }
    Some(text)
}
