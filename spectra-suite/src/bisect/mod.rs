//! Finds the first commit whose behaviour deviates from that of a good one.

mod between;
mod narrow;

pub(crate) use between::follow_commits;

use crate::diff::{Diff, NewTests, Pass, Selection};
use crate::memory::{Flakes, LastWriter};
use crate::runs::Plan;
use narrow::{narrow, unless_broken};
use std::collections::{BTreeSet, HashSet};
use value_spectra::internal::CaseId;
use value_spectra_compare::Comparison;
use value_spectra_compare::Root;
use value_spectra_compare::internal::Criteria;
use value_spectra_runner::{Commit, Project, Result, Revision, Slot};

/// A search to make.
pub struct Bisect<'a> {
    /// The workspace.
    pub project: &'a Project<'a>,
    /// The good revision and the bad one.
    pub ends: [&'a Revision; 2],
    /// How to run the tests.
    pub plan: &'a Plan,
    /// How to judge them.
    pub criteria: &'a Criteria,
    /// The tests that are known to be flaky.
    pub flakes: &'a Flakes,
    /// Whether a root makes a commit bad.
    pub counts: &'a dyn Fn(&Root) -> bool,
    /// Whether a test that newly fails does, with no such root.
    pub tests_count: bool,
    /// Test the roots of the commit that is found by experiment.
    pub proves: bool,
    /// Starts to keep a comparison.
    pub last: &'a dyn Fn() -> Result<LastWriter>,
}

/// Where a search ended.
pub struct Bisected {
    /// The first commit that deviates, unless the bad revision does not.
    pub commit: Option<Commit>,
    /// The commits just before it that do not build. Any may be the true first.
    pub untested: Vec<Commit>,
    /// The good revision against that commit, or else against the bad revision.
    pub comparison: Comparison,
}

impl Bisect<'_> {
    /// Compares commits with the good one, on the tests that tell it from the bad one.
    pub fn run(&self) -> Result<Bisected> {
        let Bisect { project, ends: [good, bad], plan, criteria, flakes, .. } = *self;
        let (commits, base) =
            (project.commits_between(good, bad)?, project.snapshot(good, Slot::Base)?);
        let compare = |commit: &Commit, selection, proves| {
            let new = project.snapshot(&commit.revision(), Slot::New)?;
            let diff = Diff {
                project,
                versions: [&base, &new],
                plan,
                criteria,
                selection,
                flakes,
                proves,
                asks_cargo: false,
                new_tests: NewTests::NotOnBase,
                is_unconfined: false,
            };
            let mut last = (self.last)()?;
            let Pass { mut comparison, base, new, .. } = diff.compare(&mut last)?;
            comparison.rank_roots();
            last.finish([&base, &new.catalog], &comparison).map(|()| comparison)
        };
        let comparison = compare(&commits[0], Selection::All, false)?;
        let witnesses = self.witnesses(&comparison);
        if witnesses.is_empty() {
            return Ok(Bisected { commit: None, untested: vec![], comparison });
        }

        let mut untested = narrow(commits, |commit, left| {
            project.progress.status(
                "Bisecting",
                &format!("{:.8} {} ({left} commits left)", commit.hash, commit.subject),
            );

            let found = unless_broken(compare(commit, Selection::Only(&witnesses), false))?;
            if found.is_none() {
                let reason = format!("{:.8}, which does not build or lacks the tests", commit.hash);
                project.progress.status("Skipping", &reason);
            }
            Ok(found.map(|found| !self.witnesses(&found).is_empty()))
        })?;
        let commit = untested.remove(0);
        let comparison = compare(&commit, Selection::Only(&witnesses), self.proves)?;
        Ok(Bisected { commit: Some(commit), untested, comparison })
    }

    /// The tests that show a deviation that counts.
    fn witnesses(&self, found: &Comparison) -> BTreeSet<CaseId> {
        let roots = found.roots.iter().filter(|root| (self.counts)(root));
        let labels: HashSet<_> = roots.flat_map(|root| &root.tests).collect();
        let compared = found.tests.iter().filter(|test| test.base.ran());
        let showing = compared
            .filter(|test| labels.contains(&test.label) || (self.tests_count && test.is_finding()));
        showing.map(|test| test.id.clone()).collect()
    }
}
