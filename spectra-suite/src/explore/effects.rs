//! The code that prints, writes files or talks to other processes. A search only compares values, so
//! it cannot clear a root whose inputs also run such code.

use super::rig::Rig;
use crate::diff::Pass;
use crate::edits::innermost;
use std::collections::BTreeSet;

const SIGNS: [&str; 14] = [
    "print!",
    "println!",
    "stdout()",
    "stderr()",
    "fs::write",
    "fs::copy",
    "fs::rename",
    "fs::remove_",
    "fs::create_",
    "File::create",
    "OpenOptions::",
    "Command::new",
    "TcpStream::",
    "UdpSocket::",
];

/// The probes at such code.
pub(super) fn probes(rig: &Rig, pass: &Pass) -> BTreeSet<u32> {
    let mut found = BTreeSet::new();
    for (file, probes) in &rig.probes {
        let text = pass.new.sources.get(file).and_then(|file| pass.versions[1].text(&file.path));
        found.extend(offsets(&text.unwrap_or_default()).filter_map(|at| innermost(probes, at)));
    }
    found
}

fn offsets(text: &str) -> impl Iterator<Item = usize> {
    let is_comment = |at: usize| {
        text[..at].rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with("//"))
    };
    let all = SIGNS.iter().flat_map(move |sign| text.match_indices(sign));
    all.map(|found| found.0).filter(move |&at| !is_comment(at))
}

#[cfg(test)]
mod tests {
    #[test]
    fn reading_and_comments_are_no_effects() {
        let text = "fs::write(a, b);\nfs::read(a);\n  // println!();\n";
        assert_eq!(Vec::from_iter(super::offsets(text)), [0]);
    }
}
