//! What the runner does differently on each operating system.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

/// Hands this process over to `command`, or else waits for it.
pub(crate) fn become_command(command: &mut Command) -> io::Result<ExitStatus> {
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(command));
    #[cfg(not(unix))]
    command.status()
}

/// Sleeps until this `child`, which was not yet waited for, has ended, or for `limit`. Returns whether the
/// system can do that. Asking over and over costs a tenth of a short test's time.
#[cfg(target_os = "linux")]
pub(crate) fn wait_for_exit(child: u32, limit: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::process::{Pid, PidfdFlags, pidfd_open};
    let wait = || {
        let handle = pidfd_open(Pid::from_raw(child as i32)?, PidfdFlags::empty()).ok()?;
        poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(&limit.try_into().ok()?)).ok()
    };
    wait().is_some()
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn wait_for_exit(_: u32, _: Duration) -> bool {
    false
}

pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return fs_err::os::unix::fs::symlink(target, link);
    // Without Developer Mode, Windows allows no symbolic link.
    #[cfg(windows)]
    match link.with_file_name("").join(target) {
        folder if folder.is_dir() => junction::create(folder, link).map_err(|error| {
            let hint = "set SPECTRA_CACHE_DIR to a folder on an NTFS drive";
            io::Error::other(format!(
                "the junction {} cannot be made: {error}; {hint}",
                link.display()
            ))
        }),
        file => std::os::windows::fs::symlink_file(target, link)
            .or_else(|_| fs_err::copy(file, link).map(drop)),
    }
}

/// The variable that lists the folders of shared libraries.
pub(crate) const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// Opens a file so that its time can be set, even if it is read-only.
pub(crate) fn open_for_times(path: &Path) -> io::Result<std::fs::File> {
    let mut options = std::fs::File::options();
    #[cfg(windows)]
    {
        const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
        std::os::windows::fs::OpenOptionsExt::access_mode(&mut options, FILE_WRITE_ATTRIBUTES);
    }
    options.read(true).open(path)
}

/// A path as git printed it.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> std::path::PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Whether its owner may run a file, which is the one permission that git tracks.
pub(crate) fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .metadata()
        .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 != 0);
    #[cfg(not(unix))]
    path.extension().is_some_and(|ending| ending == std::env::consts::EXE_EXTENSION)
}
