//! What each rule of the comparer decides: the last comparison is made again without it.

use crate::mutants::Mutant;
use crate::table;
use anyhow::{Context, Result};
use spectra_tests::Repo;
use std::collections::BTreeMap;
use value_spectra::internal::Archive;
use value_spectra_compare::internal::{Comparer, Criteria, Rule, Rules};

/// By rule and crate, how many more mutants are named first with the rule than without it.
#[derive(Default)]
pub struct Decided(BTreeMap<String, BTreeMap<&'static str, i32>>);

impl Decided {
    /// `repo` has just been compared with `mutant` in it.
    pub fn add(&mut self, name: &'static str, repo: &Repo, mutant: &Mutant) -> Result<()> {
        let cache = walkdir::WalkDir::new(repo.outer.path().join("cache")).max_depth(5);
        let last = cache.into_iter().flatten().find(|entry| entry.file_name() == "last");
        let last = last.context("the comparison was not kept")?.into_path();
        let (base, new) =
            (Archive::open(&last.join("base.spectra"))?, Archive::open(&last.join("new.spectra"))?);
        let is_first = |rules| -> Result<bool> {
            let criteria = Criteria { rules, ..Criteria::default() };
            let comparer = Comparer::new(&base.catalog, &new.catalog, &criteria);
            let tests = new
                .ids()
                .map(|id| Ok(comparer.test(base.case(id)?.as_ref(), new.case(id)?.as_ref())?));
            let roots = comparer.suite(tests.collect::<Result<_>>()?).roots;
            Ok(mutant.rank(&serde_json::json!({"roots": roots})) == Some(0))
        };
        let with_all = i32::from(is_first(Rules::default())?);
        for rule in Rule::ALL {
            let gain = with_all - i32::from(is_first(Rules::default().without(rule))?);
            *self.0.entry(format!("{rule:?}")).or_default().entry(name).or_default() += gain;
        }
        Ok(())
    }

    pub fn print(&self) {
        table::heading("What each rule decides", &["Rule", "Mutants that it puts first"]);
        for (rule, crates) in &self.0 {
            let gains = crates
                .iter()
                .filter(|each| *each.1 != 0)
                .map(|(name, gain)| format!("{name} {gain:+}"));
            table::row([rule.clone(), Vec::from_iter(gains).join(", ")]);
        }
    }
}
