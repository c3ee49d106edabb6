//! Tries the repairs of a suspected root on other inputs. One that only suits its test breaks inputs on
//! which the versions agree, or leaves others to differ that the right one mends.

use super::clock::Clock;
use super::corpus::Corpus;
use super::mutate::Mutator;
use super::rig::Rig;
use super::search::OWN_LIMITS;
use super::seeds::Seeds;
use crate::diff::{Diff, Pass};
use crate::prove::Rivals;
use fastrand::Rng;
use std::collections::BTreeSet;
use std::time::Duration;
use value_spectra::internal::batch::{Batch, Ending, Report, Varied};
use value_spectra::internal::digest;
use value_spectra_compare::internal::Clue;
use value_spectra_compare::thresholds::{BROKEN_SHARE, TELLING_INPUTS};
use value_spectra_runner::{Error, Result, in_parallel};

/// Each seed gets so many batches, of so many inputs. None starts after so long.
const ROUNDS: usize = 8;
const BATCH: usize = 64;
const TIME: Duration = Duration::from_secs(6);

/// How one repair has fared.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Score {
    /// The inputs that behave wholly as on the base.
    alike: usize,
    /// Those with a value that is as on the base without it, and not with it.
    broken: usize,
}

impl Score {
    fn add(&mut self, base: &Report, new: &Report, repaired: &Report) {
        let step = |report: &Report, at: usize| match report.seen.get(at) {
            Some(&seen) => Ok(seen),
            None => Err(report.ending),
        };
        let is_alike = |report, at| step(report, at) == step(base, at);
        let steps = || 0..=base.seen.len();
        self.alike += usize::from(steps().all(|at| is_alike(repaired, at)));
        self.broken += usize::from(steps().any(|at| is_alike(new, at) && !is_alike(repaired, at)));
    }

    fn is_refuted(self, inputs: usize) -> bool {
        self.broken * BROKEN_SHARE > inputs
    }
}

/// Gives each root of `pass` that has rivals the repair that other inputs bear out best, or none if they refute all.
pub(crate) fn try_repairs(diff: &Diff<'_>, pass: &mut Pass) -> Result<()> {
    let options = &diff.plan.options;
    let is_searchable = !options.annotated_only && options.binary.is_none();
    let mut all = std::mem::take(&mut pass.rivals).into_iter().filter(|_| is_searchable);
    all.try_for_each(|rivals| choose_repair(diff, pass, rivals))
}

fn choose_repair(diff: &Diff<'_>, pass: &mut Pass, mut rivals: Rivals) -> Result<()> {
    let (inputs, scores) = match score(diff, pass, &rivals) {
        // The comparison stands without the search.
        Err(Error::Unexplorable(_) | Error::Build { .. }) => return Ok(()),
        other => other?,
    };
    let chosen = rivals.best();
    let Some(root) = pass.comparison.roots.iter_mut().find(|root| root.is_same_place(&chosen))
    else {
        return Ok(());
    };
    if inputs < TELLING_INPUTS {
        return Ok(());
    }
    let mut scored = Vec::from_iter(rivals.repaired.drain(..).zip(scores));
    for (each, score) in &mut scored {
        tracing::info!(each.root.function, ?each.root.lines, ?each.root.clue, each.avoided, ?score, inputs, "repair");
        if let Some(Clue::Repair { inputs: tried, .. }) = &mut each.root.clue {
            *tried = Some([score.alike, inputs]);
        }
    }
    scored.retain(|each| !each.1.is_refuted(inputs));
    // One that keeps much of the new code from running mends every fault in it, and shows none. Of those
    // that fare equally well, one in the function that watching names comes first.
    let least = scored.iter().map(|each| each.0.avoided).min().unwrap_or(0);
    scored.retain(|each| each.0.avoided <= least + 1);
    let most = scored.iter().map(|each| each.1.alike).max().unwrap_or(0);
    scored.retain(|each| each.1.alike == most);
    scored.sort_by_key(|each| !each.0.root.is_same_place(&rivals.unrepaired));
    rivals.repaired = scored.into_iter().map(|each| each.0).collect();
    let mut best = rivals.best();
    best.stand_for(root);
    best.add_tests(root.tests.clone());
    *root = best;
    pass.tidy_roots(diff.criteria);
    Ok(())
}

/// How many different inputs ran, and how each repair fared on them.
fn score(diff: &Diff<'_>, pass: &Pass, rivals: &Rivals) -> Result<(usize, Vec<Score>)> {
    let (parts, mut scores) =
        (pass.parts(diff.criteria), vec![Score::default(); rivals.repaired.len()]);
    let repaired = pass.new.catalog.functions.iter();
    let repaired =
        repaired.filter(|function| rivals.repaired.iter().any(|each| each.root.is_in(function)));
    let mut seeds =
        Seeds::of_tests(&repaired.map(|function| &function.key).collect(), pass, &parts);
    if seeds.all.is_empty() {
        return Ok((0, scores));
    }
    let rig = Rig::build(diff, pass, &parts, &mut seeds, Some(&rivals.texts))?;
    diff.project.progress.status("Checking", "which repairs hold on other inputs too");
    let (began, mut random, mut tried) = (Clock::start(), Rng::with_seed(0), BTreeSet::new());
    let own_input = Batch { limits: OWN_LIMITS, is_verbose: false, inputs: vec![Varied::new()] };
    let mut corpora = Vec::new();
    for seed in (0..seeds.all.len()).filter(|&seed| rig.drivers[seed].is_some()) {
        let own = rig.run(seed, 0, &own_input, 1)?.pop();
        let own = own.filter(|own| own.ending == Ending::Finished);
        corpora.extend(own.map(|own| (seed, Corpus::new(seeds.all[seed].holes(), &own), own.read)));
    }
    let (mut count, mut shows_finding) = (0, false);
    let turns = corpora.iter().cycle().take(ROUNDS * corpora.len());
    for (seed, corpus, read) in turns.take_while(|_| began.spent() < TIME) {
        let mut mutator = Mutator {
            random: &mut random,
            dictionary: &seeds.dictionary,
            holes: &corpus.holes,
            shuns_large: true,
        };
        let inputs = (0..BATCH).map(|_| mutator.vary(&Varied::new(), read));
        let inputs =
            inputs.filter(|input| tried.insert(digest(format!("{seed}{input:?}").as_bytes())));
        let all = corpus.batch(inputs.collect());
        // Without probes, only the clock would end a run that the base does not finish.
        let (inputs, base): (Vec<_>, Vec<_>) = (all.inputs.iter().cloned())
            .zip(rig.run(*seed, 0, &all, 1)?)
            .filter(|(_, base)| base.ending < Ending::Unfinished && !base.seen.is_empty())
            .unzip();
        let finished = corpus.batch(inputs);
        let new = rig.run(*seed, 1, &finished, 1)?;
        let open = Vec::from_iter(
            (0..scores.len()).filter(|&at| !scores[at].is_refuted(count + ROUNDS * BATCH)),
        );
        let run = |&at: &usize| rig.run_variant(*seed, &finished, rivals.repaired[at].switch);
        for (&at, reports) in open.iter().zip(in_parallel(&open, diff.plan.jobs, run)?) {
            let died = Report { ending: Ending::Crashed, ..Report::default() };
            let reports = reports.iter().chain(std::iter::repeat(&died));
            for ((base, new), repaired) in base.iter().zip(&new).zip(reports) {
                scores[at].add(base, new, repaired);
            }
        }
        count += new.len();
        shows_finding |= base
            .iter()
            .zip(&new)
            .any(|(base, new)| (&base.seen, base.ending) != (&new.seen, new.ending));
    }
    // Where the search cannot see the finding, every repair would seem to hold.
    Ok((if shows_finding { count } else { 0 }, scores))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repair_breaks_an_input_if_any_value_that_was_right_is_wrong_with_it() {
        let report = |values: &[u64], ending| Report {
            seen: values.iter().map(|&value| (0, value)).collect(),
            ending,
            ..Report::default()
        };
        let scored = |values, ending| {
            let mut score = Score::default();
            let [base, new] = [&[1, 2], &[1, 9]].map(|values| report(values, Ending::Finished));
            score.add(&base, &new, &report(values, ending));
            (score.alike, score.broken)
        };
        assert_eq!(scored(&[1, 2], Ending::Finished), (1, 0));
        assert_eq!(scored(&[1, 8], Ending::Finished), (0, 0));
        assert_eq!([scored(&[7, 2], Ending::Finished), scored(&[1], Ending::Failed)], [(0, 1); 2]);
    }
}
