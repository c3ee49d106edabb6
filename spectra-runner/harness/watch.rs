//! Linux with glibc: records each use of a file or an environment variable as a call, so that it
//! shows under the function that made it. The linker prefers these definitions to the C library's.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

// `spectra-suite` knows these sites by their keys.
const READ_FILE: &str = "tread-file =name";
const WRITE_FILE: &str = "twrite-file =name";
const READ_VARIABLE: &str = "tread-variable =name";
const WRITE_VARIABLE: &str = "twrite-variable =name";
/// `O_WRONLY`, `O_RDWR`, `O_CREAT` and `O_TRUNC`.
const WRITING: c_int = 0o1103;
const NEXT_LIBRARY: *mut c_void = usize::MAX as _;

static IS_WATCHING: AtomicBool = AtomicBool::new(false);

extern "C" {
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

pub fn start() {
    // The recorder reads variables as it starts, and must not be called from there.
    __spectra::start_recording();
    IS_WATCHING.store(true, Relaxed);
}

/// # Safety
/// `name` is null, or a C string.
unsafe fn note(site: &'static str, name: *const c_char) {
    if IS_WATCHING.load(Relaxed) && !name.is_null() {
        let mut frame = __spectra::Frame::idle();
        frame.enter(site, &[&CStr::from_ptr(name).to_str().unwrap_or_default()]);
        if frame.on {
            frame.exit(&(), &[]);
        }
    }
}

macro_rules! watched {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty { $($site:expr => $what:expr),* })*) => {$(
        /// # Safety
        /// As the C function, which gets the same arguments.
        #[no_mangle]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            $(note($site, $what);)*
            let original = dlsym(NEXT_LIBRARY, concat!(stringify!($name), "\0").as_ptr().cast());
            std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($type),*) -> $result>(original)($($argument),*)
        }
    )*};
}

type Text = *const c_char;

// The current folder is noted as the variable that shells keep it in.
watched! {
    open64(path: Text, flags: c_int, mode: c_uint) -> c_int {
        READ_FILE => path, WRITE_FILE => if flags & WRITING == 0 { std::ptr::null() } else { path }
    }
    statx(at: c_int, path: Text, flags: c_int, mask: c_uint, found: *mut c_void) -> c_int { READ_FILE => path }
    opendir(path: Text) -> *mut c_void { READ_FILE => path }
    mkdir(path: Text, mode: c_uint) -> c_int { READ_FILE => path, WRITE_FILE => path }
    rmdir(path: Text) -> c_int { READ_FILE => path, WRITE_FILE => path }
    unlink(path: Text) -> c_int { READ_FILE => path, WRITE_FILE => path }
    chmod(path: Text, mode: c_uint) -> c_int { WRITE_FILE => path }
    rename(from: Text, to: Text) -> c_int { READ_FILE => from, WRITE_FILE => from, WRITE_FILE => to }
    symlink(target: Text, path: Text) -> c_int { READ_FILE => path, WRITE_FILE => path }
    getenv(name: Text) -> Text { READ_VARIABLE => name }
    setenv(name: Text, value: Text, replace: c_int) -> c_int { WRITE_VARIABLE => name }
    unsetenv(name: Text) -> c_int { WRITE_VARIABLE => name }
    getcwd(buffer: *mut c_char, size: usize) -> Text { READ_VARIABLE => c"PWD".as_ptr() }
    chdir(path: Text) -> c_int { WRITE_VARIABLE => c"PWD".as_ptr() }
}
