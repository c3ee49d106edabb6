//! What processes use of the machine. Only Linux tells.

use std::path::Path;
use std::time::Duration;

/// What `/proc` says of one process.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Usage {
    pub id: u32,
    pub parent: u32,
    pub group: u32,
    /// It is still a copy of its parent, and has started no program.
    pub is_fork: bool,
    /// Its processor time and that of its ended children, in hundredths of a second.
    ticks: u64,
}

impl Usage {
    fn of(process: &Path) -> Option<Usage> {
        const FORKED_WITHOUT_EXEC: u64 = 0x40;
        let line = std::fs::read_to_string(process.join("stat")).ok()?;
        // A program's name may hold anything, so the fields are counted from its end.
        let fields = Vec::from_iter(line.rsplit_once(')')?.1.split_whitespace());
        let field = |at: usize| fields.get(at)?.parse::<u64>().ok();
        Some(Usage {
            id: line.split(' ').next()?.parse().ok()?,
            parent: field(1)? as u32,
            group: field(2)? as u32,
            is_fork: field(6)? & FORKED_WITHOUT_EXEC != 0,
            ticks: (11..15).map(field).sum::<Option<_>>()?,
        })
    }

    /// Of every process.
    pub fn all() -> impl Iterator<Item = Usage> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| Usage::of(&entry.path()))
    }
}

/// The processor time that the living processes of a group and their ended children have used, in
/// ticks of the clock.
pub(crate) fn ticks_of_group(group: u32) -> Option<u64> {
    Usage::all().filter(|each| each.group == group).map(|each| each.ticks).reduce(|a, b| a + b)
}

/// The processor time of this process, and of all that it has started and seen end.
pub fn processor_time() -> Option<Duration> {
    Usage::of(Path::new("/proc/self")).map(|usage| Duration::from_millis(usage.ticks * 10))
}
