//! A test's deviations go in. Those that the user has neither ignored nor accepted come out.
//!
//! A deviation that is set aside has already explained those of its callers, so they stay quiet.

mod ignore;

pub use ignore::Ignore;

use crate::locate::{Candidate, Deviation};
use crate::pairing::Paired;
use crate::side::NEW;
use std::collections::BTreeSet;

/// What the user told the comparer to overlook.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Deviations to set aside.
    pub ignore: Vec<Ignore>,
    /// Changes that are intended.
    pub accepted: Vec<Accepted>,
    /// Those that name an edit are left to [`crate::Comparison::set_accepted_aside`].
    pub defers_edits: bool,
}

/// Sets aside one change of a function, and no later one.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Accepted {
    /// The function's whole path.
    pub function: String,
    /// A hash of what it does differently, for each test that shows it.
    pub behaviours: BTreeSet<u32>,
    /// A hash of the edit that was accepted. Earlier releases stored none.
    #[serde(default)]
    pub edit: Option<u32>,
}

impl Accepted {
    /// Whether all of `behaviours` of this function were accepted.
    pub fn covers(&self, function: &str, behaviours: &BTreeSet<u32>) -> bool {
        self.function == function && behaviours.is_subset(&self.behaviours)
    }
}

/// The entries of a filter that set something aside: its ignore rules, and then its acceptances.
pub(crate) type Used = BTreeSet<usize>;

impl Filter {
    pub(crate) fn len(&self) -> usize {
        self.ignore.len() + self.accepted.len()
    }

    /// Takes out of `deviations` what is covered in the test with this name.
    pub(crate) fn apply(
        &self,
        paired: &Paired<'_>,
        test: &str,
        deviations: &mut Vec<Deviation<'_>>,
    ) -> Used {
        let mut used = Used::new();
        let mut covers = |candidate: &mut Candidate<'_>| {
            let function = paired.path(NEW, candidate.call).unwrap_or_default();
            self.ignores(&function, test, candidate, &mut used)
                || self.accepts(&function, candidate, &mut used)
        };
        deviations.retain_mut(|found| {
            found.candidates.iter_mut().map(&mut covers).filter(|&is| is).count() == 0
        });
        used
    }

    /// Whether an entry in `used` covers more than one value, and so a program's outputs too.
    pub(crate) fn covers_outputs(&self, used: &Used) -> bool {
        used.iter().any(|&index| self.ignore.get(index).is_none_or(|rule| rule.value.is_none()))
    }

    fn accepts(&self, function: &str, candidate: &Candidate<'_>, used: &mut Used) -> bool {
        let behaviours = [candidate.behaviour].into();
        let index = self.accepted.iter().position(|accepted| {
            accepted.covers(function, &behaviours)
                && !(self.defers_edits && accepted.edit.is_some())
        });
        used.extend(index.map(|index| self.ignore.len() + index));
        index.is_some()
    }

    /// Takes out the changes that ignore rules cover, and returns whether that was all of them.
    fn ignores(
        &self,
        function: &str,
        test: &str,
        candidate: &mut Candidate<'_>,
        used: &mut Used,
    ) -> bool {
        for (index, rule) in
            self.ignore.iter().enumerate().filter(|rule| rule.1.applies(function, test))
        {
            let before = candidate.sign.changes().len();
            if let Some(changes) = candidate.sign.changes_mut() {
                changes.retain(|change| !rule.covers(&change.path));
            }
            let left = candidate.sign.changes().len();
            if rule.value.is_none() || left < before {
                used.insert(index);
                if left == 0 {
                    return true;
                }
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::locate::{Ends, Search, locate};
    use crate::testing::{Scene, call};

    /// The paths that are left of `f` going from (1, 1) to `result`, what was used, and the behaviour.
    fn left(filter: &Filter, result: (u32, u32)) -> (Vec<String>, Vec<usize>, u32) {
        let run =
            |result: (u32, u32)| [call("outer").making([call("f").gives(result)]).gives(result)];
        Scene::new(run((1, 1)), run(result)).states(|states| {
            let mut found = locate(states, Ends::default(), Search::default()).deviations;
            let behaviour = found[0].candidates[0].behaviour;
            let used = filter.apply(states.paired, "test", &mut found);
            let changes = found.iter().flat_map(|found| found.candidates[0].sign.changes());
            (changes.map(|change| change.path.clone()).collect(), Vec::from_iter(used), behaviour)
        })
    }

    #[test]
    fn an_ignore_rule_for_one_value_leaves_the_others() {
        let function = crate::matcher::Matcher::new(|path| path == "app::f");
        let rule = Ignore { function, value: "return.0".parse().ok(), test: None };
        let filter = Filter { ignore: vec![rule], ..Filter::default() };
        assert_eq!(left(&filter, (2, 2)).0, ["return.1"]);
        assert!(
            matches!(left(&filter, (2, 1)), (paths, used, _) if paths.is_empty() && used == [0])
        );
    }

    #[test]
    fn an_acceptance_covers_one_change_and_no_later_one() {
        let behaviours = [left(&Filter::default(), (2, 1)).2].into();
        let filter = Filter {
            accepted: vec![Accepted { function: "app::f".into(), behaviours, edit: None }],
            ..Filter::default()
        };
        assert!(left(&filter, (2, 1)).0.is_empty());
        assert_eq!(left(&filter, (3, 1)).0, ["return.0"]);
    }
}
