//! Time, memory and disk space that other processes use. Linux only.

use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

pub fn seconds<T>(action: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (action(), start.elapsed().as_secs_f64())
}

/// The user and system time of the processes that `action` waits for.
pub fn processor_time<T>(action: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let so_far = || -> Result<Duration> {
        let status = std::fs::read_to_string("/proc/self/stat")?;
        let fields = status.rsplit(") ").next().unwrap_or_default().split(' ');
        Ok(TICK * fields.skip(13).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?)
    };
    let before = so_far()?;
    action()?;
    Ok(so_far()? - before)
}

/// Runs `command`, which must succeed, and returns the most megabytes that its own process held.
pub fn peak_megabytes(command: &mut Command) -> Result<u64> {
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let (status, mut peak) = (format!("/proc/{}/status", child.id()), None);
    while child.try_wait()?.is_none() {
        let text = std::fs::read_to_string(&status).unwrap_or_default();
        let line = text.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak =
            peak.max(line.and_then(|line| line.trim_end_matches("kB").trim().parse::<u64>().ok()));
        std::thread::sleep(TICK);
    }
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok(peak.context("the process ended before it was measured")? * 1024 / 1_000_000)
}

/// A file that has several names counts once.
pub fn bytes_on_disk(path: &Path) -> u64 {
    let files = walkdir::WalkDir::new(path).into_iter().flatten().flat_map(|file| file.metadata());
    BTreeMap::from_iter(files.filter(|file| file.is_file()).map(|file| (file.ino(), file.len())))
        .values()
        .sum()
}
