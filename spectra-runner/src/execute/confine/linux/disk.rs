//! Ends a process whose files take too much room together. The kernel only limits each on its own.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, kill_process_group, pidfd_open};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use walkdir::WalkDir;

const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
/// Each file counts for at least so many bytes, since a disk can run out of inodes too.
const SMALLEST_FILE: u64 = 4096;

pub struct Budget {
    folders: Vec<PathBuf>,
    bytes: u64,
    start: SystemTime,
    room_at_start: Room,
}

/// What is free on the disks of some folders.
#[derive(Clone, Copy)]
struct Room {
    bytes: u64,
    files: u64,
}

impl Room {
    fn of(folders: &[PathBuf]) -> Room {
        let disks = folders.iter().flat_map(rustix::fs::statvfs);
        disks.fold(Room { bytes: 0, files: 0 }, |room, disk| Room {
            bytes: room.bytes.saturating_add(disk.f_bavail.saturating_mul(disk.f_frsize)),
            files: room.files.saturating_add(disk.f_favail),
        })
    }
}

impl Budget {
    pub fn new(folders: &[&Path], bytes: u64) -> Budget {
        let folders = Vec::from_iter(folders.iter().map(PathBuf::from));
        Budget { bytes, start: SystemTime::now(), room_at_start: Room::of(&folders), folders }
    }

    /// Watches the group of `leader`, a child that was not yet waited for, until that ends.
    pub fn enforce(self, leader: u32) -> io::Result<()> {
        let leader = Pid::from_raw(leader as i32).expect("a child has an id");
        let handle = pidfd_open(leader, PidfdFlags::empty())?;
        let runs_after =
            move |pause| poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(&pause)) != Ok(1);
        let watch = move || {
            let (mut before, mut lost) = (self.room_at_start, 0);
            while runs_after(PAUSE) {
                let now = Room::of(&self.folders);
                lost += before.bytes.saturating_sub(now.bytes)
                    + before.files.saturating_sub(now.files) * SMALLEST_FILE;
                before = now;
                // Free room is quick to read, but others use it too. It only says when to count.
                if lost > self.bytes / 8 {
                    lost = 0;
                    // The count misses open files that have no name, and the disk may be small.
                    let is_filling = now.bytes < self.room_at_start.bytes / 2;
                    if (is_filling || self.used() > self.bytes) && runs_after(Timespec::default()) {
                        _ = kill_process_group(leader, Signal::KILL);
                    }
                }
            }
        };
        std::thread::Builder::new().spawn(watch).map(drop)
    }

    /// The room that is taken by the files which changed since the start.
    fn used(&self) -> u64 {
        let entries = self.folders.iter().flat_map(WalkDir::new).flatten();
        let changed = entries.flat_map(|entry| entry.metadata()).filter(|file| {
            UNIX_EPOCH + Duration::new(file.ctime() as u64, file.ctime_nsec() as u32) >= self.start
        });
        changed.map(|file| (file.blocks() * 512).max(SMALLEST_FILE)).sum()
    }
}
