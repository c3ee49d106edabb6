//! Joins the comparisons of the shares of one suite.

use super::comparison::{Comparison, Place};
use super::root::Root;
use super::test::Test;
use std::collections::BTreeMap;

fn add_missing<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
    let missing = Vec::from_iter(more.into_iter().filter(|each| !all.contains(each)));
    all.extend(missing);
}

impl Comparison {
    /// Takes in `other`, which ran other tests of the same two versions.
    #[doc(hidden)]
    pub fn merge(&mut self, other: Comparison) {
        // Each share lists every test, and has skipped those of the others.
        let mut tests = BTreeMap::<_, Test>::new();
        for test in std::mem::take(&mut self.tests).into_iter().chain(other.tests) {
            let weight = |own: &Test| (own.newly_fails(), own.new.ran());
            if tests.get(&test.id).is_none_or(|known| weight(known) < weight(&test)) {
                tests.insert(test.id.clone(), test);
            }
        }
        self.tests = tests.into_values().collect();

        // The test that asks for a change ran in only one share.
        let mut roots = [std::mem::take(&mut self.roots), other.roots].concat();
        let all = roots.clone();
        roots.iter_mut().for_each(|root| root.take_declaration(&all));
        // A root that one share could not clear stays.
        roots.sort_by_key(Root::rank);
        self.roots = Root::each_once(roots);
        self.rank_roots();

        for lines in &mut self.edited_lines {
            let same = other.edited_lines.iter().filter(|each| {
                each.file == lines.file
                    && each.lines[0] <= lines.lines[0]
                    && lines.lines[1] <= each.lines[1]
            });
            lines.runs = same.map(|each| each.runs).fold(lines.runs, Option::max);
        }
        self.not_run.retain(|place| other.not_run.contains(place));
        add_missing(&mut self.partly_compared, other.partly_compared);
        add_missing(&mut self.no_difference, other.no_difference);
        let is_root = |place: &Place| self.roots.iter().any(|root| root.function == place.function);
        self.no_difference.retain(|place| !is_root(place) && !self.partly_compared.contains(place));
        add_missing(&mut self.limited, other.limited);
        add_missing(&mut self.noise, other.noise);
        add_missing(&mut self.notes, other.notes);
        self.filter_uses.iter_mut().zip(other.filter_uses).for_each(|(own, more)| *own += more);
        self.lead_tests.extend(other.lead_tests);
        self.capture.capture += other.capture.capture;
        self.reached_product |= other.reached_product;
        self.passing_doctests = self.passing_doctests.max(other.passing_doctests);
        self.missing_outcomes = self.missing_outcomes.take().or(other.missing_outcomes);
        if let Some(more) = other.explored {
            let own = self.explored.get_or_insert_default();
            own.runs += more.runs;
            own.runs_through_edits += more.runs_through_edits;
            own.seconds += more.seconds;
            own.tests.extend(more.tests);
            add_missing(&mut own.unexplained, more.unexplained);
        }
    }
}
