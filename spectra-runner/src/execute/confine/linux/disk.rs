//! Tells when a process's files take too much room together. The kernel only limits each on its own.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use walkdir::WalkDir;

/// Each file counts for at least so many bytes, since a disk can run out of inodes too.
const SMALLEST_FILE: u64 = 4096;

pub struct Budget {
    folders: Vec<PathBuf>,
    bytes: u64,
    start: SystemTime,
    room_at_start: Room,
    /// What was free at the last look, and how many bytes have been lost since the last count.
    room: Room,
    lost: u64,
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
        let room = Room::of(&folders);
        Budget { bytes, start: SystemTime::now(), room_at_start: room, room, lost: 0, folders }
    }

    pub fn is_exceeded(&mut self) -> bool {
        let now = Room::of(&self.folders);
        let before = std::mem::replace(&mut self.room, now);
        self.lost += before.bytes.saturating_sub(now.bytes)
            + before.files.saturating_sub(now.files) * SMALLEST_FILE;
        // Free room is quick to read, but others use it too. It only says when to count.
        if self.lost <= self.bytes / 8 {
            return false;
        }
        self.lost = 0;
        // The count misses open files that have no name, and the disk may be small.
        now.bytes < self.room_at_start.bytes / 2 || self.used() > self.bytes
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
