//! Journals through plain writes. This is slower, and uses the global allocator at the start.

use crate::recorder::buffer::Buffer;
use crate::recorder::wire::chunk::SIZE;
use std::fs;
use std::io::{ErrorKind, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::Mutex;

/// The value of an environment variable, unless it is empty. `name` ends in a zero byte.
pub fn variable(name: &str) -> Option<&'static [u8]> {
    let value =
        std::env::var(name.trim_end_matches('\0')).ok().filter(|value| !value.is_empty())?;
    Some(value.leak().as_bytes())
}

/// Adds to the end of a file in `folder`, which other processes may add to as well.
pub fn append(folder: &[u8], name: &str, bytes: &[u8]) {
    let path = Path::new(&*String::from_utf8_lossy(folder)).join(name);
    let file = fs::OpenOptions::new().append(true).create(true).open(path);
    let _ = file.and_then(|mut file| file.write_all(bytes));
}

pub fn length(folder: &[u8], name: &str) -> Option<u64> {
    Some(fs::metadata(Path::new(&*String::from_utf8_lossy(folder)).join(name)).ok()?.len())
}

/// The standard library has no way to do that, so a process seems to run on.
pub fn at_exit(_: extern "C" fn()) {}

#[derive(Clone, Copy)]
pub struct File(&'static Mutex<fs::File>);

impl File {
    /// Creates the first of `0`, `1`, ... that `folder` does not have.
    pub fn create_numbered(folder: &[u8]) -> Option<(u32, File)> {
        let folder = Path::new(std::str::from_utf8(folder).ok()?);
        (0u32..).find_map(|number| match fs::File::create_new(folder.join(number.to_string())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => None,
            result => {
                Some(result.ok().map(|file| (number, File(Box::leak(Box::new(Mutex::new(file)))))))
            }
        })?
    }

    pub fn window(&self, offset: u64) -> Option<Window> {
        let mut bytes = Buffer::default();
        bytes.extend(&[0; SIZE]);
        self.write(offset, &bytes)?;
        Some(Window { file: *self, offset, bytes })
    }

    pub fn copy(&self, window: &Window, offset: u64) -> Option<()> {
        self.write(offset, &window.bytes)
    }

    /// Makes the file read-only, which tells the command of a failure and needs no space.
    pub fn mark_failed(&self) {
        let Ok(file) = self.0.lock() else { return };
        if let Ok(mut permissions) = file.metadata().map(|metadata| metadata.permissions()) {
            permissions.set_readonly(true);
            let _ = file.set_permissions(permissions);
        }
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Option<()> {
        let mut file = self.0.lock().ok()?;
        file.seek(SeekFrom::Start(offset)).ok()?;
        file.write_all(bytes).ok()
    }
}

/// A chunk of the journal that one thread writes.
pub struct Window {
    file: File,
    offset: u64,
    bytes: Buffer<u8>,
}

impl Window {
    pub fn start(&self) -> NonNull<u8> {
        self.bytes.start()
    }

    /// Takes note that these bytes were written through [`Self::start`].
    pub fn flush(&mut self, written: Range<usize>) {
        if self.file.write(self.offset + written.start as u64, &self.bytes[written]).is_none() {
            self.file.mark_failed();
        }
    }

    pub fn put(&mut self, at: usize, bytes: &[u8]) {
        self.bytes[at..at + bytes.len()].copy_from_slice(bytes);
        self.flush(at..at + bytes.len());
    }
}

pub fn watch_for_forks() {}

pub fn after_fork(_stop: fn()) {}

pub fn is_forked() -> bool {
    false
}

pub fn output_position() -> Option<u64> {
    None
}

pub fn read_output(_folder: &[u8], _from: u64, _to: u64) -> Option<Buffer<u8>> {
    None
}
