//! Tells which tests of one program may have run an edited function. That is plain where a test's own thread
//! did. Any other thread or process counts against each test that ran meanwhile.

use super::libtest;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A line of the switch log.
pub(super) struct Entry<'l> {
    process: u32,
    /// How much libtest had printed.
    time: usize,
    /// The thread that got to an edited function. Without one, the process has exited.
    pub thread: Option<&'l str>,
}

impl Entry<'_> {
    pub fn parse(line: &str) -> Option<Entry<'_>> {
        let mut fields = line.splitn(3, ' ');
        let (process, time) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        Some(Entry { process, time, thread: fields.next() })
    }
}

/// One run of a test program.
pub(super) struct ProgramRun<'r> {
    pub process: u32,
    /// In the order in which libtest starts them.
    pub tests: &'r [&'r str],
    /// So many run at once, at most.
    pub threads: usize,
    pub printed: &'r str,
}

impl ProgramRun<'_> {
    /// Groups of tests, by their indexes. Each has one that ran the edit, and no test outside them did.
    pub fn suspects(&self, log: &str) -> BTreeSet<Vec<usize>> {
        let all = || Vec::from_iter(0..self.tests.len());
        let places = BTreeMap::from_iter(self.tests.iter().copied().zip(0..));
        let (mut groups, mut living, mut lives) = (BTreeSet::new(), BTreeMap::new(), Vec::new());
        for line in log.lines() {
            let Some(Entry { process, time, thread }) = Entry::parse(line) else {
                groups.insert(all());
                continue;
            };
            let own = thread.filter(|name| process == self.process && *name != "main");
            match (own.and_then(|name| places.get(name)), thread) {
                (Some(&test), _) => _ = groups.insert(vec![test]),
                (None, Some(_)) => _ = living.entry(process).or_insert(time),
                (None, None) => lives.extend(living.remove(&process).map(|from| from..time)),
            }
        }
        lives.extend(living.into_values().min().map(|from| from..usize::MAX));
        let spans = self.spans(&places);
        for life in &lives {
            let own = spans.iter().flatten().enumerate().filter(|span| overlap(span.1, life));
            let group = Vec::from_iter(own.map(|span| span.0));
            groups.insert(if group.is_empty() { all() } else { group });
        }
        groups
    }

    /// When each test may have been running, unless something else has printed into libtest's lines. A
    /// test only starts once libtest has printed the result of the one whose thread it takes.
    fn spans(&self, places: &BTreeMap<&str, usize>) -> Option<Vec<Range<usize>>> {
        // The times count bytes, and one that is no text takes more room once it is read.
        if self.printed.contains(char::REPLACEMENT_CHARACTER) {
            return None;
        }
        let ended = libtest::result_lines(self.printed)
            .filter(|line| matches!(line.word, "ok" | "FAILED"))
            .filter_map(|line| Some((*places.get(line.name)?, line.end)));
        let ended = Vec::from_iter(ended);
        let ends = BTreeMap::from_iter(ended.iter().copied());
        if ended.len() != self.tests.len() || ends.len() != ended.len() {
            return None;
        }
        let start =
            |test: usize| test.checked_sub(self.threads).map_or(0, |before| ended[before].1);
        let spans = Vec::from_iter(ends.into_iter().map(|(test, end)| start(test)..end));
        spans.iter().all(|span| !span.is_empty()).then_some(spans)
    }
}

/// A `life` may begin and end at one time, since nothing was printed between.
fn overlap(test: &Range<usize>, life: &Range<usize>) -> bool {
    test.start <= life.end && life.start < test.end
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two run at a time, and each line has 14 bytes.
    const PRINTED: &str =
        "test b ... ok\ntest c ... ok\ntest a ... ok\ntest e ... ok\ntest d ... ok\n";

    fn suspects(printed: &str, log: &str) -> String {
        let tests = ["a", "b", "c", "d", "e"];
        let groups = ProgramRun { process: 7, tests: &tests, threads: 2, printed }.suspects(log);
        let names = |group: &Vec<usize>| String::from_iter(group.iter().map(|&at| tests[at]));
        Vec::from_iter(groups.iter().map(names)).join(" ")
    }

    #[test]
    fn a_thread_or_a_process_counts_against_the_tests_that_ran_meanwhile() {
        for (log, expected) in [
            ("", ""),
            ("7 0 a\n7 14 c\n7 70\n", "a c"),
            ("8 14 main\n8 14\n", "ac"),
            ("8 0 a\n8 14\n8 56 main\n8 56\n", "abc d"),
            ("8 28 main\n", "ade"),
            ("7 42 pool\n7 56 \n7 70\n", "de"),
            ("8 70 main\n", "abcde"),
            ("8 ? main\n", "abcde"),
        ] {
            assert_eq!(suspects(PRINTED, log), expected, "{log}");
        }
    }

    #[test]
    fn lines_that_libtest_cannot_have_printed_so_leave_every_test_a_suspect() {
        let too_early = PRINTED.replace('b', "x").replace('d', "b").replace('x', "d");
        let others = [
            ("test c", "noise test c"),
            ("test c", "test b"),
            ("e ... ok\n", "e ... ok\n\u{fffd}\n"),
        ];
        for printed in others.map(|(from, to)| PRINTED.replace(from, to)).iter().chain([&too_early])
        {
            assert_eq!(suspects(printed, "8 14 main\n8 14\n7 0 a\n"), "a abcde", "{printed}");
        }
    }
}
