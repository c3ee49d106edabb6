//! A comparison, then a search for inputs, then a comparison on the tests that the search wrote.

use super::approach::Approach;
use super::finding::{Finding, is_breakdown};
use super::repairs::try_repairs;
use super::reproducer::Reproduced;
use super::rig::Rig;
use super::save::apart;
use super::search::Search;
use super::seed::Seed;
use super::seeds::Seeds;
use super::verify::{Verifier, Written};
use super::{kept, programs, reproducer, samples};
use crate::diff::{Diff, Pass, Selection};
use crate::edits::{Part, is_in_word, tally};
use crate::memory::LastWriter;
use crate::runs::Plan;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};
use value_spectra::internal::digest;
use value_spectra_compare::internal::Explored;
use value_spectra_compare::{Comparison, Reach, Root};
use value_spectra_runner::{Options, Result};

/// So many findings are written as tests.
const MAX_TESTS: usize = 16;
const MAX_NAMED: usize = 5;

pub(crate) struct Explore<'a> {
    pub diff: &'a Diff<'a>,
    pub options: Exploring<'a>,
}

/// How to vary inputs.
pub struct Exploring<'a> {
    /// The most processor time that the search may spend on each version, without its builds.
    pub time: Duration,
    /// With one, the search starts afresh, and so does the same each time.
    pub seed: Option<u64>,
    /// Also write each test so that it stands in a file of its own.
    pub saves_tests: bool,
    /// The folder in which inputs are kept.
    pub memory: &'a Path,
}

/// The findings that are worth a test. Each comes with the probes at edits that it passes.
pub(super) fn best(
    mut findings: Vec<(Finding, BTreeSet<u32>)>,
    seeds: &Seeds,
) -> Vec<(Finding, BTreeSet<u32>)> {
    // A new panic or hang matters most. A call of the API is the easiest to keep, and a short way through
    // the edits the easiest to explain.
    findings.sort_by_key(|(finding, targets)| {
        let Finding { seed, reports, .. } = finding;
        (!is_breakdown(reports), targets.len(), seeds.all[*seed].is_test, reports[1].steps)
    });
    let (mut ways, mut passed) = (BTreeMap::<_, usize>::new(), BTreeSet::new());
    let mut ranked = Vec::from_iter(findings.into_iter().map(|(finding, targets)| {
        let (is_known, repeats) =
            (targets.is_subset(&passed), ways.entry(targets.clone()).or_default());
        passed.extend(&targets);
        *repeats += 1;
        ((*repeats, is_known), (finding, targets))
    }));
    ranked.sort_by_key(|each| each.0);
    ranked.into_iter().filter(|each| each.0.0 <= 3).take(MAX_TESTS).map(|each| each.1).collect()
}

/// Whether a root that the user's tests show is what a search has `found` too. An edit that they ask for
/// does not excuse another one in its function.
fn stands_for(known: &Root, found: &Root) -> bool {
    match (&known.declaration, &found.edits[..]) {
        (None, _) => known.is_same_place(found) && known.reach == Reach::Observable,
        (Some(_), []) => known.is_same_place(found),
        (Some(_), _) if known.edits.is_empty() => known.is_same_place(found),
        (Some(_), edits) => edits.iter().any(|edit| known.edits.contains(edit)),
    }
}

impl Explore<'_> {
    /// Adds what varied inputs show to `pass`.
    pub fn extend(&self, pass: &mut Pass, last: &mut LastWriter) -> Result<()> {
        let parts = pass.parts(self.diff.criteria);
        let mut seeds =
            Seeds::choose(pass, &parts, &samples::with_dependencies(self.diff, pass, &parts));
        pass.comparison.explored = Some(Explored::default());
        if seeds.all.is_empty() {
            pass.comparison.notes.push("there was nothing to vary: no test has a literal, no public function can be called, and there is no program to run".to_owned());
            return Ok(());
        }
        let findings = self.search(pass, &parts, &mut seeds)?;
        let tests = self.write(pass, &seeds, &findings)?;
        if !tests.is_empty() {
            return self.explain(pass, &tests, last);
        }
        pass.comparison.notes.extend(findings.first().map(|finding| {
            let origin = &seeds.all[finding.seed].origin;
            format!("the versions differed on a varied input of {origin}, but it is no finding, since no test of it passed before the edit and failed after it")
        }));
        Ok(())
    }

    /// The findings, each with another way through the edits.
    fn search(&self, pass: &mut Pass, parts: &[Part], seeds: &mut Seeds) -> Result<Vec<Finding>> {
        let Diff { project, plan, .. } = self.diff;
        let mut rig = Rig::build(self.diff, pass, parts, seeds, None)?;
        programs::add_starts(&mut rig, seeds, pass, parts, plan.jobs)?;
        project
            .progress
            .status("Exploring", &format!("for up to {} s", self.options.time.as_secs_f64()));
        let (began, keys) = (Instant::now(), Vec::from_iter(seeds.all.iter().map(Seed::key)));
        let mut search = Search::new(
            &rig,
            seeds,
            (rig.targets(pass, parts), Approach::new(&rig, pass, parts)),
            plan.jobs,
            self.options.seed.unwrap_or_default(),
            self.options.time,
        );
        search.run(
            &if self.options.seed.is_some() {
                BTreeMap::new()
            } else {
                kept::read(self.options.memory)
            },
            project.progress,
        )?;
        let Search {
            corpora, passes, runs, runs_through_edits, approach, findings, left_out, ..
        } = search;
        let has_missed = runs_through_edits == 0 && !passes.is_empty();
        let found = |seed: usize| {
            findings
                .iter()
                .filter(|each| each.0.seed == seed)
                .map(|each| each.0.input.clone())
                .collect()
        };
        kept::write(
            self.options.memory,
            corpora.iter().map(|(&seed, corpus)| (keys[seed], corpus, found(seed))),
        )?;
        let passes = |part: &Part, offset| passes.get(&rig.probe_at(part, offset)?).copied();
        let (by_tests, comparison) = (pass.runs(), &mut pass.comparison);
        comparison.edited_lines = tally(parts, |part, offset| {
            by_tests(part, offset).max(passes(part, offset)).map(|runs| runs.min(1))
        });
        comparison.explored = Some(Explored {
            runs,
            runs_through_edits,
            seconds: began.elapsed().as_secs_f64(),
            lines: tally(parts, passes),
            ..Explored::default()
        });
        comparison.notes.extend(
            has_missed
                .then(|| format!("no varied input ran an edited line: {}", approach.obstacle())),
        );
        if !left_out.is_empty() {
            let names = Vec::from_iter(
                left_out.iter().take(MAX_NAMED).map(|&seed| &*seeds.all[seed].origin),
            )
            .join(", ");
            let more = if left_out.len() > MAX_NAMED {
                format!(" and {} more", left_out.len() - MAX_NAMED)
            } else {
                String::new()
            };
            comparison.notes.push(format!("these tests were not varied, since a copy of each does not pass quickly when it is confined: {names}{more}"));
        }
        Ok(best(findings, seeds).into_iter().map(|each| each.0).collect())
    }

    fn verifier<'v>(&'v self, pass: &'v Pass) -> Verifier<'v> {
        Verifier {
            project: self.diff.project,
            versions: &pass.versions,
            options: &self.diff.plan.options,
            is_confined: !self.diff.is_unconfined,
        }
    }

    /// For each finding, the best test that was seen to pass before and fail after.
    pub(super) fn write<'s>(
        &self,
        pass: &Pass,
        seeds: &'s Seeds,
        findings: &[Finding],
    ) -> Result<Vec<Reproduced<'s>>> {
        let mut all = Vec::<Reproduced<'_>>::new();
        for (index, finding) in findings.iter().enumerate() {
            let seed = &seeds.all[finding.seed];
            let subject = String::from_iter(
                seed.origin
                    .rsplit([':', ' '])
                    .next()
                    .unwrap_or_default()
                    .to_lowercase()
                    .chars()
                    .filter(|&letter| is_in_word(letter)),
            );
            for (form, reversed) in reproducer::forms(seeds, finding, "\0") {
                let name = format!("explored_{subject}_{:04x}", digest(form.as_bytes()) >> 48);
                let function = form.replacen('\0', &name, 1);
                let settled =
                    |function: &str| seed.home.settle(&format!("for_{name}"), function, false);
                let source = settled(&function);
                let reversed = reversed.map(|form| settled(&form.replacen('\0', &name, 1)));
                let (path, id) = (seed.host.path.clone(), seed.host.target.clone());
                let test = Written { name, source, path, id };
                all.push(Reproduced { finding: index, seed, function, reversed, test });
            }
        }
        if !all.is_empty() {
            self.diff
                .project
                .progress
                .status("Checking", "that each new test passes before the edit and fails after it");
        }
        // Two findings may have the same best test, and then neither needs its second best.
        let mut names = BTreeSet::new();
        let distinct = all.iter().map(|each| each.test.clone());
        let distinct = distinct.filter(|test| names.insert(test.name.clone())).collect();
        let verified = self.verifier(pass).verified(distinct)?;
        all.retain_mut(|each| {
            verified
                .iter()
                .find(|test| test.name == each.test.name)
                .map(|test| each.test = test.clone())
                .is_some()
        });
        all.dedup_by_key(|each| each.finding);
        all.retain(|each| names.remove(&each.test.name));
        Ok(all)
    }

    /// Compares the versions on the new tests.
    pub(super) fn compare_on(
        &self,
        pass: &mut Pass,
        all: &[Reproduced<'_>],
        last: &mut LastWriter,
    ) -> Result<Comparison> {
        let (Diff { project, plan, .. }, tests) =
            (self.diff, Vec::from_iter(all.iter().map(|each| each.test.clone())));
        let [base, new] = pass.versions.each_ref().map(|version| {
            project.with_texts(version, &version.appended(tests.iter().map(Written::item)).0)
        });
        let ids = BTreeSet::from_iter(tests.iter().map(|test| test.id.clone()));
        let options =
            Options { partition: None, test_arguments: vec![], ..plan.options.for_tests(&ids) };
        let plan = Plan { options, is_confined: !self.diff.is_unconfined, ..(*plan).clone() };
        let (base, new) = (base?, new?);
        let diff =
            Diff { plan: &plan, ..self.diff.follow_up([&base, &new], Selection::Only(&ids)) };
        let mut second = diff.compare(last)?;
        try_repairs(&diff, &mut second)?;
        second.comparison.rank_roots();
        pass.learn_functions_of(&mut second);
        let mut second = second.comparison;
        second.tests.retain(|test| ids.contains(&test.id));
        Ok(second)
    }

    /// Adds the roots that the new tests show, and no test of the user's.
    fn explain(
        &self,
        pass: &mut Pass,
        all: &[Reproduced<'_>],
        last: &mut LastWriter,
    ) -> Result<()> {
        let second = self.compare_on(pass, all, last)?;
        let (comparison, mut chosen) = (&mut pass.comparison, Vec::new());
        let of = |label: &String| {
            second
                .tests
                .iter()
                .find(|test| test.label == *label)
                .and_then(|test| all.iter().find(|each| each.test.id == test.id))
        };
        let mut explained = BTreeSet::new();
        for mut root in second.roots.into_iter().filter(|root| root.reach > Reach::Structural) {
            let is_known = comparison.roots.iter().any(|known| stands_for(known, &root));
            let declaring = root.tests.first().and_then(of).and_then(Reproduced::declaring_test);
            for known in comparison.roots.iter_mut().filter(|known| known.is_same_place(&root)) {
                known.declaring_test = known.declaring_test.take().or(declaring.clone());
            }
            let own = root
                .tests
                .iter()
                .find(|label| root.reach == Reach::Observable || !explained.contains(*label))
                .cloned();
            explained.extend(root.tests.iter().cloned());
            if let Some((label, own)) =
                own.filter(|_| !is_known).and_then(|label| Some((label.clone(), of(&label)?)))
            {
                (root.tests, root.reach) = (vec![label], Reach::Observable);
                own.attach_to(&mut root);
                let same = comparison.roots.iter().filter(|known| known.is_same_place(&root));
                Vec::from_iter(same).into_iter().for_each(|known| root.stand_for(known));
                comparison.roots.retain(|known| !known.is_same_place(&root));
                comparison.no_difference.retain(|place| place.function != root.function);
                comparison.roots.push(root);
                chosen.push(own);
            }
        }
        let is_set_aside = second.filter_uses.iter().any(|&uses| uses > 0);
        let rootless = second
            .tests
            .iter()
            .filter(|test| !explained.contains(&test.label) && !is_set_aside)
            .filter_map(|test| of(&test.label));
        let rootless = Vec::from_iter(rootless.take(usize::from(explained.is_empty())));
        chosen.extend(&rootless);
        let saved = if self.options.saves_tests {
            apart(&self.verifier(pass), pass, &chosen)?
        } else {
            vec![]
        };
        let explored = pass.comparison.explored.get_or_insert_default();
        explored.unexplained = rootless.iter().map(|own| own.reproducer()).collect();
        explored.tests = second
            .tests
            .into_iter()
            .filter(|test| chosen.iter().any(|own| own.test.id == test.id))
            .collect();
        explored.saved = saved;
        Ok(())
    }
}
