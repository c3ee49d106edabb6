//! Runs tests under cargo alone: in an untouched copy, with no recorder and no stand-ins.

use super::doctests;
use super::options::{Options, selector};
use super::site::Site;
use super::targets::{Harness, Test};
use crate::checkout::{Project, Slot, Snapshot};
use crate::error::Result;
use crate::support::process::{Process, Spool};
use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};
use std::time::Duration;
use value_spectra::internal::{CaseId, Outcome};

/// For one test program, with its build.
const TIMEOUT: Duration = Duration::from_secs(1800);

impl Project<'_> {
    /// Those of `tests` that pass under `cargo test` on `snapshot`.
    pub fn passing_plainly(
        &self,
        snapshot: &Snapshot,
        options: &Options,
        tests: &[&Test],
    ) -> Result<BTreeSet<CaseId>> {
        self.progress.status(
            "Checking",
            "whether the tests that fail on both versions pass under cargo alone",
        );
        let snapshot = snapshot.with_large_files(&self.repository.root, &self.store.folder);
        let site = Site::lay(self, &snapshot, Slot::Plain, options)?;
        site.scratch.write_sources(&snapshot, |_| None)?;
        let mut programs = BTreeMap::<_, Vec<&Test>>::new();
        tests.iter().for_each(|test| programs.entry(selector(&test.id)).or_default().push(test));
        let mut passing = BTreeSet::new();
        for (selector, tests) in programs {
            let mut command = site.cargo().plain_command();
            command.args([&selector, "--no-fail-fast", "--"]);
            let ids = tests.iter().map(|test| test.id.clone());
            match &tests[0].program.harness {
                _ if selector == "--doc" => {
                    let printed =
                        run(command.args(doctests::FLAGS).args(&options.test_arguments))?.1;
                    let all = doctests::parse(&printed, &[], &site.metadata).into_iter();
                    let passed = all.filter(|test| {
                        matches!(test.program.harness, Harness::Judged(Outcome::Passed, _))
                    });
                    let passed: BTreeSet<_> = passed.map(|test| test.id).collect();
                    passing.extend(ids.filter(|id| passed.contains(id)));
                }
                Harness::Custom(arguments) => {
                    let has_passed = run(command.args(arguments))?.0;
                    passing.extend(ids.filter(|_| has_passed));
                }
                _ => {
                    command.args([
                        "--include-ignored",
                        "--format=pretty",
                        "--color=never",
                        "--exact",
                    ]);
                    let printed = run(command.args(tests.iter().map(|test| &test.id.name)))?.1;
                    passing.extend(ids.filter(|id| has_passed(&printed, &id.name)));
                }
            }
        }
        Ok(passing)
    }
}

/// Whether it succeeded, and what it printed.
fn run(command: &mut Command) -> Result<(bool, String)> {
    let printed = Spool::new()?;
    command.stdin(Stdio::null()).stdout(printed.writer()?).stderr(Stdio::null());
    let status = Process::spawn(command)?.status_within(TIMEOUT)?;
    Ok((status.is_some_and(|status| status.success()), printed.text()?))
}

/// Whether every test of this name did, in libtest's report.
fn has_passed(printed: &str, name: &str) -> bool {
    let results =
        printed.lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
    let mut own =
        results.filter(|result| result.0.trim_end_matches(" - should panic") == name).peekable();
    own.peek().is_some() && own.all(|result| result.1 == "ok")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_test_passes_only_where_libtest_says_so() {
        let printed = "test a ... ok\ntest b - should panic ... ok\ntest c ... ok\ntest c ... FAILED\ntest d ... ";
        assert_eq!(
            ["a", "b", "c", "d", "e"].map(|name| super::has_passed(printed, name)),
            [true, true, false, false, false]
        );
    }
}
