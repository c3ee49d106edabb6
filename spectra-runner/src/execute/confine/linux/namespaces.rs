//! Gives a process its own view of the machine: read-only files, no other process, and no network but
//! a loopback address.

use super::errno::checked;
use super::{supervisor, writing};
use rustix::fs::{FileType, Mode, OFlags, fstat, makedev, open};
use rustix::mount::{MountFlags, mount, mount_bind_recursive};
use rustix::process::{chdir, getegid, geteuid};
use rustix::stdio;
use rustix::thread::{UnshareFlags, unshare_unsafe};
use std::ffi::{CStr, CString};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::Command;

pub struct Namespaces {
    folders: Vec<CString>,
    current_folder: CString,
    /// The options for a private `/dev/shm`, unless that would hide one of the folders.
    shared_memory: Option<CString>,
}

impl Namespaces {
    pub fn new(command: &Command, folders: &[&Path], limit: u64) -> io::Result<Namespaces> {
        let resolved = |path: &Path| -> io::Result<_> {
            Ok(CString::new(path.canonicalize()?.into_os_string().into_vec())?)
        };
        let folders: Vec<_> = folders.iter().copied().map(resolved).collect::<Result<_, _>>()?;
        let current_folder = resolved(command.get_current_dir().unwrap_or(Path::new(".")))?;
        let is_unused = resolved(Path::new("/dev/shm")).is_ok_and(|shared| {
            !folders.iter().any(|folder| folder.as_bytes().starts_with(shared.as_bytes()))
        });
        let options = CString::new(format!("size={limit},nr_inodes=65536"))?;
        Ok(Namespaces { folders, current_folder, shared_memory: is_unused.then_some(options) })
    }

    /// Returns in a new process, for which this one stands in.
    pub fn enter(&self, writing: &writing::Rules) -> io::Result<()> {
        unshare()?;
        start_loopback()?;
        supervisor::fork()?;

        set_read_only(c"/", true)?;
        for folder in &self.folders {
            mount_bind_recursive(&**folder, &**folder)?;
            set_read_only(folder, false)?;
        }
        let plain = MountFlags::NOSUID | MountFlags::NODEV;
        mount(c"proc", c"/proc", c"proc", plain | MountFlags::NOEXEC | MountFlags::RDONLY, None)?;
        if let Some(options) = &self.shared_memory {
            mount(c"tmpfs", c"/dev/shm", c"tmpfs", plain, &**options)?;
            writing.allow(c"/dev/shm")?;
        }
        // What was opened earlier still belongs to the mounts of that time.
        chdir(&*self.current_folder)?;
        reopen_null_streams()
    }
}

fn unshare() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let kinds =
        UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWNET | UnshareFlags::NEWIPC;
    // SAFETY: only unsharing the table of descriptors is unsafe, and these flags do not.
    let unshare = |kinds| unsafe { unshare_unsafe(kinds) };
    // Root needs no user namespace, and in one it would lose its access to other users' files.
    if unshare(kinds).is_ok() {
        return Ok(());
    }
    unshare(kinds | UnshareFlags::NEWUSER)?;
    write_setting(c"/proc/self/setgroups", format_args!("deny"))?;
    write_setting(c"/proc/self/uid_map", format_args!("{user} {user} 1"))?;
    write_setting(c"/proc/self/gid_map", format_args!("{group} {group} 1"))
}

/// The kernel takes a setting only in a single write.
fn write_setting(path: &CStr, text: std::fmt::Arguments<'_>) -> io::Result<()> {
    let mut line = io::Cursor::new([0; 32]);
    line.write_fmt(text)?;
    let file = open(path, OFlags::WRONLY, Mode::empty())?;
    rustix::io::write(file, &line.get_ref()[..line.position() as usize])?;
    Ok(())
}

fn start_loopback() -> io::Result<()> {
    // SAFETY: the new descriptor has no other owner. An `ifreq` of zeros is valid, and is what this
    // `ioctl` takes.
    unsafe {
        let socket = checked(libc::socket(libc::AF_INET, libc::SOCK_DGRAM, 0))?;
        let socket = OwnedFd::from_raw_fd(socket as _);
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)).map(drop)
    }
}

/// Makes all mounts from `path` down read-only, or the one at `path` writable. They also become
/// private, so that nothing mounted on them shows outside.
fn set_read_only(path: &CStr, is_read_only: bool) -> io::Result<()> {
    let (attr_set, attr_clr, flags) = match is_read_only {
        true => (libc::MOUNT_ATTR_RDONLY, 0, libc::AT_RECURSIVE),
        false => (0, libc::MOUNT_ATTR_RDONLY, 0),
    };
    // This is the kernel's `mount_attr`. Its last field is unused here.
    let change: [u64; 4] = [attr_set, attr_clr, libc::MS_PRIVATE, 0];
    let (path, size) = (path.as_ptr(), size_of_val(&change));
    // SAFETY: the kernel only reads the C string and `change`, whose size it is given.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path, flags, &change, size)
    })
    .map(drop)
}

/// Otherwise root could change the mode of `/dev/null` by the name `/dev/stdin`.
fn reopen_null_streams() -> io::Result<()> {
    let null = open(c"/dev/null", OFlags::RDWR, Mode::empty())?;
    let is_null = |stream| {
        fstat(stream).is_ok_and(|file| {
            FileType::from_raw_mode(file.st_mode).is_char_device() && file.st_rdev == makedev(1, 3)
        })
    };
    is_null(stdio::stdin()).then(|| stdio::dup2_stdin(&null)).transpose()?;
    is_null(stdio::stdout()).then(|| stdio::dup2_stdout(&null)).transpose()?;
    is_null(stdio::stderr()).then(|| stdio::dup2_stderr(&null)).transpose()?;
    Ok(())
}
