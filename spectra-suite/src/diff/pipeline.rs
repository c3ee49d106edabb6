//! The stages of a comparison, in order.

use super::judge::judge;
use super::new_tests::Built;
use super::pass::Pass;
use super::request::Diff;
use super::run::{Runner, TestResult};
use crate::edits::tally;
use crate::memory::LastWriter;
use crate::prove::Proof;
use std::collections::BTreeMap;
use std::time::Instant;
use value_spectra_compare::internal::Comparer;
use value_spectra_runner::Result;

impl Diff<'_> {
    /// Compares the versions, and leaves the calls of the tests that differ with `last`.
    pub(crate) fn compare(&self, last: &LastWriter) -> Result<Pass> {
        let began = Instant::now();

        // Build both versions with the recorder in them.
        let built = Built::new(self)?;
        let [base, new] = &built.builds;

        // Find what has changed. The comparer holds that for every later stage.
        let comparer = Comparer::new(&base.catalog, &new.catalog, self.criteria);

        // Run each test on both versions, and again until noise is ruled out.
        let (mut results, notes) = Runner::new(self, &built, &comparer, last).run_all()?;

        // Judge how each test ends, by what plain cargo says.
        let judged = judge(self, &comparer, &mut results)?;

        // Locate: join the deviations of all tests into roots.
        let (mut tests, mut called, mut how_tests_ran) =
            (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for TestResult { compared, called: keys, how_it_ran, .. } in results {
            called.insert(compared.test.id.clone(), keys);
            how_tests_ran.extend(how_it_ran.map(|how| (compared.test.id.clone(), how)));
            tests.push(compared);
        }
        let mut comparison = comparer.suite(tests);
        comparison.missing_outcomes = judged.missing_outcomes;
        comparison.passing_doctests = judged.passing_doctests;
        comparison.notes.extend(built.note.iter().cloned().chain(notes).chain(judged.note));

        // Prove each root by undoing edits.
        if self.proves {
            let proof = Proof {
                project: self.project,
                versions: built.versions.each_ref(),
                builds: [base, new],
                options: &self.plan.options,
                criteria: self.criteria,
                how_tests_ran: &how_tests_ran,
                elapsed: began.elapsed(),
            };
            proof.run(&mut comparison)?;
        }

        let Built { versions, builds: [base, new], .. } = built;
        let mut pass = Pass { comparison, versions, base: base.catalog, new, called };
        pass.comparison.edited_lines = tally(&pass.parts(self.criteria), pass.runs());
        Ok(pass)
    }
}
