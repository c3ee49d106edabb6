//! Where the first root is only suspected, looks for the commit that brought its finding. That commit's
//! edit is smaller than the whole, and can often be undone where the whole cannot.

use super::narrow::{narrow, unless_broken};
use crate::diff::{Diff, Pass, Selection};
use crate::memory::LastWriter;
use crate::runs::Plan;
use std::collections::BTreeSet;
use value_spectra::internal::{CaseId, Function};
use value_spectra_compare::internal::Clue;
use value_spectra_compare::{Certainty, Comparison, Reach, Root};
use value_spectra_runner::{Commit, Error, Result, Revision, Slot, Snapshot, can_confine};

/// So many commits are built. That is enough for a range of a thousand, if all of them build.
const MAX_BUILDS: usize = 10;

/// Moves the first root of `pass` to the lines that its commit is to blame for. `ends` are the versions of `diff`.
pub(crate) fn follow_commits(
    diff: &Diff<'_>,
    ends: [&Revision; 2],
    pass: &mut Pass,
    last: &LastWriter,
) -> Result<()> {
    let roots = pass.comparison.roots.iter().enumerate();
    let first = roots.min_by_key(|each| each.1.rank()).filter(|(_, root)| {
        (root.reach, root.certainty, &root.package, &root.declaration)
            == (Reach::Observable, Certainty::Suspected, &None, &None)
    });
    // A commit in between may have a harmful fault that a later one has mended.
    let is_confined = !diff.is_unconfined;
    let may_run = diff.proves && (!is_confined || can_confine());
    let Some((at, root)) = first.filter(|_| may_run) else { return Ok(()) };
    // The commits may lack a test that was added or edited.
    let mut tests = pass.comparison.tests.iter().filter(|test| !test.added && !test.edited);
    let Some(test) = tests.find(|test| root.tests.contains(&test.label)) else { return Ok(()) };
    let tests = BTreeSet::from([test.id.clone()]);
    let options = diff.plan.options.for_tests(&tests);
    let plan = Plan { options, is_confined, ..diff.plan.clone() };
    let history = History { diff: &Diff { plan: &plan, ..*diff }, tests: &tests, last };
    let Some((commit, cause)) = history.culprit(ends)? else { return Ok(()) };

    let (functions, roots) = (&pass.new.catalog.functions, &mut pass.comparison.roots);
    let mut own = functions.iter().filter(|each| each.path_as(None) == cause.function);
    let place = own.find_map(|each| Some((each, lines_in(each, &cause)?)));
    let Some((function, lines)) = place else { return Ok(()) };
    // The test may also show another change, which needs no further word.
    if roots.iter().any(|known| known.is_in(function) && known.certainty == Certainty::Confirmed) {
        return Ok(());
    }
    let root = &mut roots[at];
    if !root.is_in(function) {
        *root = root.moved_to(function);
    }
    let Commit { hash, subject, .. } = commit;
    (root.lines, root.clue) = (Some(lines), Some(Clue::Commit { hash, subject }));
    pass.tidy_roots(diff.criteria);
    Ok(())
}

/// Where the lines of a `cause` in an earlier version stand in `function`, if it still has them.
fn lines_in(function: &Function, cause: &Root) -> Option<[u32; 2]> {
    let [first, last] = cause.lines?;
    let own = cause.source[1].lines().skip(first.checked_sub(cause.line)? as usize);
    let own = Vec::from_iter(own.take((last - first) as usize + 1).map(str::trim));
    let all = Vec::from_iter(function.source.lines().map(str::trim));
    let starts = (0..all.len()).filter(|&at| !own.is_empty() && all[at..].starts_with(&own));
    let start = starts.map(|at| at as u32).min_by_key(|at| at.abs_diff(first - cause.line))?;
    Some([function.line + start, function.line + start + last - first])
}

struct History<'a> {
    diff: &'a Diff<'a>,
    tests: &'a BTreeSet<CaseId>,
    last: &'a LastWriter,
}

impl History<'_> {
    /// The first commit in which the test deviates, and its root against the commit before. Uncommitted
    /// edits count as a commit without a hash.
    fn culprit(&self, ends: [&Revision; 2]) -> Result<Option<(Commit, Root)>> {
        let Diff { project, versions: [base, new], .. } = *self.diff;
        let mut commits = match project.commits_between(ends[0], ends[1]) {
            Err(Error::NoHistory(..)) => return Ok(None),
            other => other?,
        };
        // The two versions keep the checkouts of their own slots.
        let snapshot = |commit: &Commit| match commit.hash.is_empty() {
            true => Ok(new.clone()),
            false => project.snapshot(&commit.revision(), Slot::SecondNew),
        };
        if snapshot(&commits[0])?.differing_paths(new).next().is_some() {
            let parents = vec![commits[0].hash.clone()];
            commits.insert(0, Commit { hash: String::new(), parents, subject: String::new() });
        }
        if commits.len() == 1 {
            return Ok(None);
        }
        project
            .progress
            .status("Bisecting", &format!("{} commits, for a smaller edit", commits.len()));
        let mut builds = 0..MAX_BUILDS;
        let found = narrow(commits, |commit, _| {
            let compare = || self.compare([base, &snapshot(commit)?], false);
            let compared = builds.next().map(|_| unless_broken(compare())).transpose()?.flatten();
            Ok(compared.map(|found| found.has_findings(Reach::Observable)))
        })?;
        let [commit] = &found[..] else { return Ok(None) };
        let parent = project.revision(&commit.parents[0])?;
        let compare = || {
            self.compare([&project.snapshot(&parent, Slot::SecondBase)?, &snapshot(commit)?], true)
        };
        let roots = unless_broken(compare())?.map(|found| found.roots).unwrap_or_default();
        let cause = roots.into_iter().min_by_key(Root::rank).filter(|root| {
            (root.reach, root.certainty) == (Reach::Observable, Certainty::Confirmed)
        });
        Ok(cause.map(|cause| (commit.clone(), cause)))
    }

    fn compare(&self, versions: [&Snapshot; 2], proves: bool) -> Result<Comparison> {
        let diff = Diff { proves, ..self.diff.follow_up(versions, Selection::Only(self.tests)) };
        Ok(diff.compare(&mut self.last.another()?)?.comparison)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commits_lines_are_found_where_they_have_moved_to() {
        let function =
            |line, source: &str| Function { line, source: source.into(), ..Function::default() };
        let mut cause = Root::at(&function(10, ""));
        (cause.source[1], cause.lines) = ("fn f() {\n  a();\n  b();\n}".to_owned(), Some([11, 12]));
        let now = |source| lines_in(&function(30, source), &cause);
        assert_eq!(now("fn f() {\n  a();\n  if c {\n    a();\n    b();\n  }\n}"), Some([33, 34]));
        assert_eq!(now("fn f() {\n  a();\n  c();\n}"), None);
    }
}
