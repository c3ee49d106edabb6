//! Tells when processes use too much memory together. The kernel only limits what each one reserves,
//! which for a pool of idle threads is far more than it uses.

use crate::support::usage::Usage;
use std::collections::BTreeSet;

pub struct Budget {
    bytes: u64,
    /// What the machine had available at the last look, and how much it has lost since the last count.
    available: u64,
    lost: u64,
}

/// The sum of the lines of a file in `/proc` that have these names, in bytes.
fn figure(file: &str, names: &[&str]) -> u64 {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let lines = text.lines().filter_map(|line| line.split_once(':'));
    let chosen = lines.filter(|line| names.contains(&line.0));
    chosen.flat_map(|line| line.1.trim_end_matches("kB").trim().parse::<u64>()).sum::<u64>() << 10
}

fn available() -> u64 {
    figure("/proc/meminfo", &["MemAvailable"])
}

impl Budget {
    pub fn new(bytes: u64) -> Budget {
        Budget { bytes, available: available(), lost: 0 }
    }

    /// Whether `leader` and the processes that it has started are past the budget.
    pub fn is_exceeded(&mut self, leader: u32) -> bool {
        let before = std::mem::replace(&mut self.available, available());
        self.lost += before.saturating_sub(self.available);
        // The machine's figure is quick to read, but others use memory too. It only says when to count.
        if self.lost <= self.bytes / 8 {
            return false;
        }
        self.lost = 0;
        used(leader) > self.bytes
    }
}

fn used(leader: u32) -> u64 {
    let all = Vec::from_iter(Usage::all());
    let (mut own, mut known) = (BTreeSet::from([leader]), 0);
    while std::mem::replace(&mut known, own.len()) < own.len() {
        let more = all.iter().filter(|each| each.group == leader || own.contains(&each.parent));
        own.extend(Vec::from_iter(more.map(|each| each.id)));
    }
    // A supervisor and its `init` only share this process's memory.
    let is_supervised = all.iter().any(|each| each.id == leader && each.is_fork);
    let is_copy =
        |each: &Usage| is_supervised && each.is_fork && [each.id, each.parent].contains(&leader);
    let programs = all.iter().filter(|each| own.contains(&each.id) && !is_copy(each));
    programs
        .map(|each| figure(&format!("/proc/{}/status", each.id), &["RssAnon", "RssShmem"]))
        .sum()
}
