//! The search through a history that has merges, and commits that cannot be judged.

use std::collections::HashSet;
use value_spectra_compare::Comparison;
use value_spectra_runner::{Commit, Error, Result};

/// Narrows `commits`, of which the first is bad, to a bad one and its ancestors that cannot be judged.
pub(super) fn narrow(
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

/// A comparison with a commit, unless that does not build, or has none of the tests.
pub(super) fn unless_broken(compared: Result<Comparison>) -> Result<Option<Comparison>> {
    match compared {
        Err(Error::Build { .. } | Error::Instrumented { .. } | Error::MissingManifest { .. }) => {
            Ok(None)
        }
        other => Ok(Some(other?).filter(|found| found.tests.iter().any(|test| test.new.ran()))),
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
