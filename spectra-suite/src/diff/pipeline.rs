//! The stages of a comparison, in order.

use super::built::{Built, Depth};
use super::doctests::compare_edited_doctests;
use super::judge::{StandIn, judge};
use super::pass::Pass;
use super::request::{Diff, Selection};
use super::run::{FirstLook, Ran, Runner, TestResult};
use crate::edits::tally;
use crate::memory::LastWriter;
use crate::prove::{Proof, Rivals};
use crate::runs::Plan;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;
use value_spectra::internal::{CaseId, Outcome};
use value_spectra_compare::internal::{Comparer, Test};
use value_spectra_compare::{Comparison, Root};
use value_spectra_runner::{FirstRun, LightBuild, Options, Overlap, Result};

/// What a light build has shown, before whole trees are recorded.
struct Known<'a> {
    /// The tests that have passed, and run no edited code.
    untouched: BTreeSet<CaseId>,
    light: &'a LightBuild,
    /// The light build of both versions, if it is one, and no test has shown that they need a build each.
    one_build: Option<&'a Built>,
    look: &'a FirstLook<'a>,
    stand_in: Option<StandIn<'a>>,
}

/// The parts of a [`Pass`] that do not come from its builds.
struct Concluded {
    comparison: Comparison,
    called: BTreeMap<CaseId, Vec<String>>,
    rivals: Vec<Rivals>,
}

impl Diff<'_> {
    /// Compares the versions with only the edit and the tests' own values recorded. That is enough to
    /// say that nothing has changed. Where something has, it goes on to [`Self::compare`] whole trees.
    pub(crate) fn compare_edit_first(&self, last: &mut LastWriter) -> Result<Pass> {
        let Some((built, light)) = Built::light(self)? else { return self.compare(last) };

        // Run the new version once as cargo does, which also shows the tests that the edit cannot touch.
        let overlap = Overlap::watch(&light.build)?;
        let first = self.run_first(&built, &light, &overlap)?;
        let stand_in = light.as_plain().map(|build| StandIn { build, ended: &first.ended });

        // Record the other tests on both versions, until one differs.
        let [base, new] = &built.builds;
        let (comparer, own) =
            (Comparer::new(&base.catalog, &new.catalog, self.criteria), last.another()?);
        let (look, untouched) =
            (FirstLook::new(&comparer, &built, &first), &first.far_from_edit | &first.beside_edit);
        let runner = Runner::new(self, &built, &comparer, &own).sparing(&untouched).taking(&look);
        let mut ran = runner.run_all()?;

        let has_escaped = || built.is_one_build && overlap.has_escaped();
        let known = |untouched| {
            let may_share = built.is_one_build && !overlap.has_escaped() && !overlap.has_written();
            let one_build = may_share.then_some(&built);
            Some(Known { untouched, light: &light, one_build, look: &look, stand_in })
        };
        if has_escaped() || look.needs_whole_trees() {
            let mut untouched = BTreeSet::new();
            if !has_escaped() {
                // Among their neighbours, these may have used what edited code had left in a static.
                let is_beside = |id: &CaseId| first.beside_edit.contains(id);
                let Plan { test_threads, timeout, .. } = *self.plan;
                let apart = light.run_first(&overlap, is_beside, test_threads, timeout, |_| {})?;
                let (unreached, unknown) = look.unreached_and_unknown();
                let alone = runner.untouched_alone(&(&unknown - &apart.far_from_edit))?;
                if !has_escaped() {
                    untouched.extend([unreached, apart.far_from_edit, alone].into_iter().flatten());
                }
            }
            untouched.extend(first.far_from_edit.iter().cloned().chain(look.cleared()));
            return self.compare_trees(known(untouched), last);
        }
        drop(runner);
        look.recall(&mut ran.results);
        let failing_on_base = ran.results.iter().filter(|each| {
            each.tallies[0].failed > 0 && look.has_failed_in_long_run(&each.compared.test.id)
        });
        let failing_on_base =
            BTreeSet::from_iter(failing_on_base.map(|each| each.compared.test.id.clone()));
        let concluded = self.conclude(&built, &comparer, ran, stand_in, &[], Instant::now())?;
        let comparison = &concluded.comparison;
        // If one of those passes on the base after all, whole trees show what it needs of its neighbours.
        let can_pass = |test: &Test| test.flaky || (test.newly_fails() && !test.newly_flaky);
        if comparison.tests.iter().any(|test| can_pass(test) && failing_on_base.contains(&test.id))
        {
            return self.compare_trees(known(&first.far_from_edit | &look.cleared()), last);
        }
        *last = own;
        Ok(self.pass(built, concluded))
    }

    /// Compares the versions with every function recorded, and leaves the calls of the tests that differ
    /// with `last`.
    pub(crate) fn compare(&self, last: &mut LastWriter) -> Result<Pass> {
        self.compare_trees(None, last)
    }

    fn run_first(&self, built: &Built, light: &LightBuild, overlap: &Overlap) -> Result<FirstRun> {
        if !built.is_one_build || light.as_plain().is_none() || self.selection != Selection::All {
            return Ok(FirstRun::default());
        }
        let (progress, total) = (self.project.progress, crate::runs::runnable(&light.build).len());
        progress.status("Testing", &format!("{} as `cargo test` does", built.versions[1].label));
        light.run_first(
            overlap,
            |_| true,
            self.plan.test_threads,
            self.plan.timeout,
            |done| progress.advance(done, total),
        )
    }

    fn compare_trees(&self, known: Option<Known<'_>>, last: &mut LastWriter) -> Result<Pass> {
        // The edit's doctests go first, since their builds take the places of the ones below.
        let of_doctests = compare_edited_doctests(self, |diff| diff.compare(last))?;
        let declared = of_doctests.as_ref().map_or(&[][..], |pass| &pass.comparison.roots);

        let (began, nothing) = (Instant::now(), BTreeSet::new());
        let untouched = known.as_ref().map_or(&nothing, |known| &known.untouched);

        // Record every function on both versions, but for programs that the edit misses.
        let mut plan = self.plan.clone();
        let mut unbuilt = vec![];
        if let Some(Known { light, .. }) = &known {
            unbuilt = light.dispensable(untouched);
            plan.options = light.options_without(&unbuilt, plan.options);
        }
        let one_build = known.as_ref().and_then(|known| known.one_build);
        let (built, mut ran) =
            Diff { plan: &plan, ..*self }.record_trees(one_build, untouched, last)?;

        let [base, new] = &built.builds;
        let comparer = Comparer::new(&base.catalog, &new.catalog, self.criteria);
        for test in unbuilt.into_iter().filter(|test| new.test(&test.id).is_none()) {
            let outcome = test.excuse.unwrap_or(Outcome::Passed);
            ran.results.push(TestResult::unrecorded(&comparer, &test.id, outcome)?);
        }
        known.iter().for_each(|known| known.look.recall(&mut ran.results));

        let stand_in = known.and_then(|known| known.stand_in);
        let concluded = self.conclude(&built, &comparer, ran, stand_in, declared, began)?;
        let mut pass = self.pass(built, concluded);
        if let Some(mut of_doctests) = of_doctests {
            pass.learn_functions_of(&mut of_doctests);
            pass.comparison.take_declared(of_doctests.comparison);
        }
        Ok(pass)
    }

    /// Builds both versions, and runs each test on them until noise is ruled out. They share a build if the
    /// `light` ones did, unless that turns out not to keep them apart.
    fn record_trees(
        &self,
        light: Option<&Built>,
        untouched: &BTreeSet<CaseId>,
        last: &mut LastWriter,
    ) -> Result<(Built, Ran)> {
        let run = |built: &Built, last: &LastWriter| {
            let [base, new] = &built.builds;
            let comparer = Comparer::new(&base.catalog, &new.catalog, self.criteria);
            Runner::new(self, built, &comparer, last).sparing(untouched).run_all()
        };
        if let Some(light) = light
            && let Some(built) = Built::whole_as_one(self, light)?
        {
            let (overlap, own) = (Overlap::watch(&built.builds[1])?, last.another()?);
            let ran = run(&built, &own)?;
            if !overlap.has_escaped() && !overlap.has_written() {
                last.give_way_to(own, built.builds.each_ref().map(|build| &build.catalog))?;
                return Ok((built, ran));
            }
            overlap.discard_build()?;
        }
        let built = Built::whole(self)?;
        let ran = run(&built, last)?;
        Ok((built, ran))
    }

    fn conclude(
        &self,
        built: &Built,
        comparer: &Comparer<'_>,
        Ran { mut results, notes }: Ran,
        stand_in: Option<StandIn<'_>>,
        of_doctests: &[Root],
        began: Instant,
    ) -> Result<Concluded> {
        // Judge how each test ends, by what plain cargo says.
        let judged = judge(self, comparer, &mut results, stand_in)?;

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
        let mut rivals = vec![];
        if self.proves && built.depth == Depth::WholeTrees {
            let proof = Proof {
                project: self.project,
                versions: built.versions.each_ref(),
                builds: built.builds.each_ref(),
                // Their builds replace the base's programs too, so they keep its bodies.
                options: &Options { has_switches: built.is_one_build, ..self.plan.options.clone() },
                criteria: self.criteria,
                how_tests_ran: &how_tests_ran,
                of_doctests,
                is_confined: !self.is_unconfined,
                elapsed: began.elapsed(),
            };
            rivals = proof.run(&mut comparison)?;
        }
        comparison.declare_untested_roots();
        Ok(Concluded { comparison, called, rivals })
    }

    fn pass(&self, built: Built, Concluded { comparison, called, rivals }: Concluded) -> Pass {
        let Built { versions, builds: [base, new], .. } = built;
        let mut pass = Pass { comparison, versions, base: base.catalog, new, called, rivals };
        pass.comparison.edited_lines = tally(&pass.parts(self.criteria), pass.runs());
        pass
    }
}
