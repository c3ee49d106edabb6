//! Finds the first commit whose behaviour deviates from that of a good one.

use crate::{Criteria, Diff, Flakes, Keeper, Plan, Selection};
use std::collections::{BTreeSet, HashSet};
use value_spectra::internal::CaseId;
use value_spectra_compare::Root;
use value_spectra_compare::internal::Conclusion;
use value_spectra_runner::{Commit, Error, Project, Result, Revision, Slot};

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
    /// Starts to keep a comparison.
    pub keeper: &'a dyn Fn() -> Result<Keeper>,
}

/// Where a search ended.
pub struct Bisected {
    /// The first commit that deviates, unless the bad revision does not.
    pub commit: Option<Commit>,
    /// The commits just before it that do not build. Any may be the true first.
    pub untested: Vec<Commit>,
    /// The good revision against that commit, or else against the bad revision.
    pub conclusion: Conclusion,
}

impl Bisect<'_> {
    /// Compares commits with the good one, on the tests that tell it from the bad one.
    pub fn run(&self) -> Result<Bisected> {
        let Bisect { project, ends: [good, bad], plan, criteria, flakes, .. } = *self;
        let (commits, base) =
            (project.commits_between(good, bad)?, project.snapshot(good, Slot::Base)?);
        let compare = |commit: &Commit, selection| {
            let new = project.snapshot(&commit.revision(), Slot::New)?;
            Diff {
                project,
                versions: [&base, &new],
                plan,
                criteria,
                reuse: true,
                selection,
                flakes,
            }
            .run((self.keeper)()?)
        };
        let conclusion = compare(&commits[0], Selection::All)?;
        let witnesses = self.witnesses(&conclusion);
        if witnesses.is_empty() {
            return Ok(Bisected { commit: None, untested: vec![], conclusion });
        }
        // The conclusion of the commit that was judged last, if that one is bad.
        let mut latest = Some(conclusion);
        let mut untested = narrow(commits, |commit, left| {
            project.progress.status(
                "Bisecting",
                &format!("{:.8} {} ({left} commits left)", commit.hash, commit.subject),
            );
            latest = None;
            match compare(commit, Selection::Only(&witnesses)) {
                Ok(found) if !found.tests.iter().any(|test| test.new.ran()) => Ok(None),
                Ok(found) => {
                    latest = (!self.witnesses(&found).is_empty()).then_some(found);
                    Ok(Some(latest.is_some()))
                }
                Err(
                    Error::Build { .. }
                    | Error::Instrumented { .. }
                    | Error::MissingManifest { .. },
                ) => {
                    project
                        .progress
                        .status("Skipping", &format!("{:.8}, which does not build", commit.hash));
                    Ok(None)
                }
                Err(other) => Err(other),
            }
        })?;
        let commit = untested.remove(0);
        // `show` reads the last comparison.
        let conclusion =
            latest.map_or_else(|| compare(&commit, Selection::Only(&witnesses)), Ok)?;
        Ok(Bisected { commit: Some(commit), untested, conclusion })
    }

    /// The tests that show a deviation that counts.
    fn witnesses(&self, found: &Conclusion) -> BTreeSet<CaseId> {
        let roots = found.roots.iter().filter(|root| (self.counts)(root));
        let labels: HashSet<_> = roots.flat_map(|root| &root.tests).collect();
        let compared = found.tests.iter().filter(|test| test.base.ran());
        let showing = compared
            .filter(|test| labels.contains(&test.label) || (self.tests_count && test.is_finding()));
        showing.map(|test| test.id.clone()).collect()
    }
}

/// Narrows `commits`, of which the first is bad, to a bad one and its ancestors that cannot be judged.
fn narrow(
    mut commits: Vec<Commit>,
    mut is_bad: impl FnMut(&Commit, usize) -> Result<Option<bool>>,
) -> Result<Vec<Commit>> {
    let mut skipped = HashSet::new();
    loop {
        let open: Vec<_> =
            commits[1..].iter().filter(|commit| !skipped.contains(&commit.hash)).collect();
        let Some(middle) = open.get(open.len() / 2).copied().cloned() else { return Ok(commits) };
        let Some(is_bad) = is_bad(&middle, open.len())? else {
            skipped.insert(middle.hash);
            continue;
        };
        let mut ancestors = HashSet::from([middle.hash]);
        for commit in &commits {
            if ancestors.contains(&commit.hash) {
                ancestors.extend(commit.parents.iter().cloned());
            }
        }
        commits.retain(|commit| ancestors.contains(&commit.hash) == is_bad);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_culprit_in_any_history_with_merges_and_broken_commits() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            // Each commit comes before its parents, and has a child among those before it.
            let count = random.usize(1..40);
            let mut parents = vec![vec![]; count];
            for index in (1..count).flat_map(|index| [index; 2]) {
                parents[random.usize(index.saturating_sub(3)..index)].push(index);
            }
            let culprit = random.usize(..count);
            let mut is_bad = vec![false; count];
            for index in (0..count).rev() {
                is_bad[index] =
                    index == culprit || parents[index].iter().any(|&parent| is_bad[parent]);
            }
            let is_broken: Vec<_> =
                (0..count).map(|index| index > 0 && random.u8(..6) == 0).collect();
            let commit = |index: usize| Commit {
                hash: index.to_string(),
                parents: parents[index].iter().map(usize::to_string).collect(),
                subject: String::new(),
            };
            let index = |commit: &Commit| commit.hash.parse::<usize>().unwrap();
            let judge = |commit: &Commit, _| {
                Ok((!is_broken[index(commit)]).then_some(is_bad[index(commit)]))
            };
            let left: Vec<_> = narrow((0..count).map(commit).collect(), judge)
                .unwrap()
                .iter()
                .map(index)
                .collect();
            assert!(left.contains(&culprit) && left[1..].iter().all(|&index| is_broken[index]));
        }
    }
}
