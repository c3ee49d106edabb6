//! Finds the fewest upgrades without which a finding is gone. Each trial is a build, so the likeliest
//! go first, and the rest by halves.

use super::changes::Changes;
use crate::diff::{Diff, Pass, Selection};
use crate::memory::LastWriter;
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::CaseId;
use value_spectra_compare::internal::Test;
use value_spectra_compare::{Comparison, Reach};
use value_spectra_runner::{Error, Result};

/// Upgrades that cause a finding.
#[derive(Clone)]
pub(super) struct Culprit {
    /// Those that the finding needs.
    pub upgrades: Vec<usize>,
    /// What undoes them, with those that hold them in place.
    pub undo: Vec<String>,
    /// The tests whose findings are then gone.
    pub cured: BTreeSet<CaseId>,
}

pub(super) struct Trials<'t> {
    pub diff: &'t Diff<'t>,
    pub pass: &'t Pass,
    pub changes: &'t Changes,
    pub last: &'t LastWriter,
    /// The tests with a finding that nothing explains yet. The first is the one to explain now.
    pub tests: &'t [&'t Test],
    pub tried: BTreeMap<Vec<usize>, Option<Culprit>>,
}

impl Trials<'_> {
    /// `order` has the upgrades, and how many of the first are likely.
    pub fn culprit(&mut self, (order, near): (Vec<usize>, usize)) -> Result<Option<Culprit>> {
        // The shortest start of the order that cures ends in an upgrade that is needed.
        let mut lengths = vec![1, near, order.len()];
        lengths.retain(|length| (1..=order.len()).contains(length));
        let (mut needed, mut low) = (Vec::new(), 0);
        let mut high = loop {
            let Some(&length) = lengths.first() else { return Ok(None) };
            if self.undo(&order[..length])?.is_some() {
                break length;
            }
            low = lengths.remove(0);
        };
        loop {
            while high > low + 1 {
                let middle = (low + high) / 2;
                if self.undo(&[&needed, &order[..middle]].concat())?.is_some() {
                    high = middle
                } else {
                    low = middle
                }
            }
            needed.push(order[high - 1]);
            if let Some(found) = self.undo(&needed)? {
                return Ok(Some(found));
            } else if high == 1 {
                return Ok(None);
            }
            (low, high) = (0, high - 1);
        }
    }

    /// The culprit, if undoing `upgrades` cures the first test.
    fn undo(&mut self, upgrades: &[usize]) -> Result<Option<Culprit>> {
        let key = Vec::from_iter(BTreeSet::from_iter(upgrades.iter().copied()));
        if !self.tried.contains_key(&key) {
            let found = self.attempt(upgrades)?;
            self.tried.insert(key.clone(), found);
        }
        Ok(self.tried[&key].clone())
    }

    fn attempt(&self, upgrades: &[usize]) -> Result<Option<Culprit>> {
        let (Diff { project, plan, .. }, [base, new]) = (self.diff, &self.pass.versions);
        let others = if upgrades.len() > 1 {
            format!(" and {} more", upgrades.len() - 1)
        } else {
            String::new()
        };
        project.progress.status(
            "Undoing",
            &format!("the upgrade of {}{others}", self.changes.versions(upgrades[0])[1].name()),
        );
        let downgrade = |chosen: &[usize]| {
            let pairs =
                Vec::from_iter(chosen.iter().map(|&upgrade| self.changes.versions(upgrade)));
            match project.downgrade(
                [base, new],
                &self.changes.dependencies[1],
                &pairs,
                &plan.options,
            ) {
                // A feature may name an entry that was taken out of the manifest.
                Err(Error::Build { .. }) => Ok(None),
                other => other,
            }
        };
        let Some(mut mixed) = downgrade(upgrades)?.map_or_else(
            || downgrade(&self.changes.with_users(upgrades)),
            |found| Ok(Some(found)),
        )?
        else {
            return Ok(None);
        };
        mixed.snapshot.label = format!("{} without that", new.label);
        let ids = BTreeSet::from_iter(self.tests.iter().map(|test| test.id.clone()));
        let diff = Diff {
            proves: false,
            ..self.diff.follow_up([base, &mixed.snapshot], Selection::Only(&ids))
        };
        let trial = match diff.compare(&mut self.last.another()?) {
            // The new code may need what only the new version of a dependency has.
            Err(Error::Build { .. }) => return Ok(None),
            other => other?.comparison,
        };
        let cured = BTreeSet::from_iter(
            self.tests
                .iter()
                .filter(|test| is_cured(test, &self.pass.comparison, &trial))
                .map(|test| test.id.clone()),
        );
        Ok(cured.contains(&self.tests[0].id).then(|| Culprit {
            upgrades: upgrades.to_vec(),
            undo: mixed.steps,
            cured,
        }))
    }
}

/// Whether all that is left of a test's finding is what the workspace's own edits were confirmed to cause.
fn is_cured(test: &Test, first: &Comparison, trial: &Comparison) -> bool {
    let Some(now) = trial.tests.iter().find(|each| each.id == test.id) else { return false };
    let own = Vec::from_iter(
        first
            .roots
            .iter()
            .filter(|root| !root.edits.is_empty() && root.tests.contains(&test.label)),
    );
    let mut left = trial
        .roots
        .iter()
        .filter(|root| root.reach > Reach::Structural && root.tests.contains(&now.label));
    left.all(|root| own.iter().any(|known| known.is_same_place(root)))
        && (!own.is_empty() || (now.new == now.base && !now.deviated))
}
