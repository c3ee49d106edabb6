//! What differs in a program's outputs, as text.

use super::difference::Difference;
use crate::criteria::Criteria;
use crate::values::{Documents, document};
use serde_json::Value;
use std::collections::BTreeSet;
use value_spectra::internal::Case;

/// Compares the outputs of one program, one after another.
pub struct Outputs<'c> {
    criteria: &'c Criteria,
    /// The ignore rules that are for this program and test.
    applying: Vec<usize>,
    /// In the order of the outputs.
    pub differences: Vec<Difference>,
    /// The paths that differ, and vary within a version too.
    pub noise: BTreeSet<String>,
    /// The ignore rules that set something aside.
    pub used_filters: BTreeSet<usize>,
}

impl<'c> Outputs<'c> {
    /// For ignore rules, the outputs of `program` are values of its `main`.
    pub fn new(criteria: &'c Criteria, program: &str, test: &str) -> Outputs<'c> {
        let (main, rules) =
            (format!("{}::main", program.replace('-', "_")), &criteria.filter.ignore);
        let applying =
            (0..rules.len()).filter(|&index| rules[index].applies(&main, test)).collect();
        Outputs {
            criteria,
            applying,
            differences: vec![],
            noise: BTreeSet::new(),
            used_filters: BTreeSet::new(),
        }
    }

    /// Compares the status, the output and the files of a program's runs on one input.
    pub(crate) fn of_cases(cases: [&Case; 2], criteria: &'c Criteria) -> Outputs<'c> {
        let mut outputs = Outputs::new(criteria, &cases[1].id.target, &cases[1].id.name);
        let firsts = cases.map(|case| &case.first().outputs);
        let mut names =
            Vec::from_iter(firsts.iter().flat_map(|all| all.keys()).collect::<BTreeSet<_>>());
        names.sort_by_key(|name| ["status", "stdout"].map(|first| *name != first));
        for name in names.into_iter().filter(|name| firsts[0].get(*name) != firsts[1].get(*name)) {
            let documents = cases.map(|case| {
                Vec::from_iter(
                    case.runs.iter().map(|run| run.outputs.get(name).map(|text| document(text))),
                )
            });
            outputs.compare(
                name,
                documents.each_ref().map(|runs| runs.iter().map(Option::as_ref).collect()),
            );
        }
        outputs
    }

    /// Compares one output, which a run may lack. Each side has at least one run.
    pub fn compare(&mut self, path: &str, sides: [Vec<Option<&Value>>; 2]) {
        let ignores = |path: &str| {
            let covering = self
                .applying
                .iter()
                .find(|&&index| self.criteria.filter.ignore[index].covers(path));
            self.used_filters.extend(covering);
            covering.is_some()
        };
        let mut documents = Documents::new(&self.criteria.tolerance, Box::new(ignores));
        documents.room -= self.differences.len();
        documents.compare(path, sides);
        self.differences.extend(Difference::all(&documents.changes));
        self.noise.append(&mut documents.noise);
    }
}
