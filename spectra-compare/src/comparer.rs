//! Compares one test at a time, so that memory does not grow with the suite.

use crate::descent::Descent;
use crate::evidence::Evidence;
use crate::finding::Finding;
use crate::identity::{BASE, FunctionId, Identities, NEW, Side};
use crate::lead::{Blame, Lead, edited_frames};
use crate::membership;
use crate::result::Test;
use crate::root::{Difference, Reach, Root};
use crate::rules::{Accepted, Rules};
use crate::threads::{on_both_sides, with_deep_stack};
use crate::values::Differ;
use crate::verdict::Verdict;
use crate::version::Version;
use std::collections::BTreeSet;
use value_spectra::internal::{Case, Catalog, Malformed, Outcome};

/// How executions are matched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spectrum {
    /// By their place in the aligned call trees.
    #[default]
    Tree,
    /// By whether the other version has them at all.
    Hit,
    /// By how often the other version has them.
    Count,
    /// By their order.
    Trace,
}

/// Compares the tests of two versions.
pub struct Comparer<'c> {
    pub(crate) identities: Identities<'c>,
    spectrum: Spectrum,
    pub(crate) rules: &'c Rules,
}

impl<'c> Comparer<'c> {
    /// Matches the functions of two versions.
    pub fn new(
        base: &'c Catalog,
        new: &'c Catalog,
        spectrum: Spectrum,
        rules: &'c Rules,
    ) -> Comparer<'c> {
        Comparer { identities: Identities::new(base, new), spectrum, rules }
    }

    /// Compares one test, which at least one version has.
    ///
    /// # Errors
    /// Where its recorded calls cannot be read.
    pub fn case(&self, base: Option<&Case>, new: Option<&Case>) -> Result<Verdict, Malformed> {
        let verdict = self.outcomes(base, new);
        let (Some(base), Some(new)) = (base, new) else { return Ok(verdict) };
        let runs = [base.first(), new.first()];
        if !runs.iter().all(|run| run.outcome.ran())
            || runs[BASE].is_same_as(runs[NEW])
            || verdict.test.flaky
        {
            return Ok(verdict);
        }
        #[cfg(feature = "outputs")]
        if !runs[NEW].outputs.is_empty() {
            let outputs = crate::outputs::Outputs::of_cases([base, new], self.rules);
            let mut verdict = self.explain([base, new], outputs.differences)?;
            verdict.used_rules.extend(outputs.used_rules);
            return Ok(Verdict { noisy_outputs: outputs.noise, ..verdict });
        }
        self.explain([base, new], vec![])
    }

    /// Compares the calls of two cases that ran, whose `outputs` are known to differ so.
    ///
    /// # Errors
    /// Where their recorded calls cannot be read.
    pub fn explain(
        &self,
        cases: [&Case; 2],
        outputs: Vec<Difference>,
    ) -> Result<Verdict, Malformed> {
        let mut verdict = self.outcomes(Some(cases[BASE]), Some(cases[NEW]));
        if !verdict.test.edited && verdict.test.base == verdict.test.new {
            verdict.test.printed = printed_difference(cases);
        }
        verdict.test.outputs = outputs;
        with_deep_stack(|| {
            self.evidence(cases).map(|evidence| self.calls(&evidence, &mut verdict))
        })?;
        Ok(verdict)
    }

    pub(crate) fn outcomes(&self, base: Option<&Case>, new: Option<&Case>) -> Verdict {
        let id = new.or(base).map(|case| case.id.clone()).unwrap_or_default();
        let outcome =
            |case: Option<&Case>| case.map_or(Outcome::Absent, |case| case.first().outcome);
        // Another seed gives a property test other input, on which it may rightly end otherwise.
        let is_flaky = |case: &Case| {
            case.runs.iter().any(|run| {
                run.seed == case.first().seed
                    && run.outcome.is_failure() != case.first().outcome.is_failure()
            })
        };
        let called: Vec<_> = new
            .iter()
            .flat_map(|case| &case.first().called)
            .filter_map(|key| self.identities.id(NEW, key))
            .collect();
        let is_edited = |&id: &FunctionId| {
            self.identities.function(id).is_test
                && self.identities.may_have_changed(id)
                && self.identities.function(id).fingerprint != 0
        };
        let cut_short = new.filter(|case| case.first().is_cut_short).map(|_| {
            "recording stopped at its size limit, so later calls were not compared".to_owned()
        });
        let test = Test {
            package: id.package.clone(),
            target: id.target.clone(),
            name: id.name.clone(),
            base: outcome(base),
            new: outcome(new),
            deviated: false,
            flaky: base.into_iter().chain(new).any(is_flaky),
            known_flake: false,
            edited: base.is_some() && called.iter().any(is_edited),
            note: new
                .into_iter()
                .chain(base)
                .find_map(|case| case.first().note.clone())
                .or(cut_short),
            label: id.name.clone(),
            id,
            printed: None,
            outputs: vec![],
            failure: new.map(|case| case.first().stderr.clone()).unwrap_or_default(),
        };
        let capture = new.map(|case| case.first().capture).unwrap_or_default();
        Verdict {
            test,
            focus: None,
            findings: vec![],
            noise: BTreeSet::new(),
            noisy_outputs: BTreeSet::new(),
            used_rules: BTreeSet::new(),
            called,
            capture,
        }
    }

    pub(crate) fn evidence(&self, cases: [&Case; 2]) -> Result<Evidence<'_>, Malformed> {
        let read = |side: Side| Version::new(cases[side], side, &self.identities);
        let [base, new] = on_both_sides(cases[BASE].first().capture.calls, read);
        let versions = [base?, new?];
        let reads_json =
            !cases[NEW].first().outputs.is_empty() || cases[NEW].first().windows.is_some();
        let differ = Differ { identities: &self.identities, rules: self.rules, reads_json };
        Ok(Evidence { versions, differ, noise: Default::default() })
    }

    pub(crate) fn calls(&self, evidence: &Evidence<'_>, verdict: &mut Verdict) {
        let mut descent = Descent::run(evidence);
        membership::search_unpaired(evidence, &mut descent);
        let test = &verdict.test;
        let outcome_differs = test.base != test.new;
        let output_differs = outcome_differs || test.printed.is_some() || !test.outputs.is_empty();
        let mut leads = std::mem::take(&mut descent.leads);
        let mut spectra_differ = false;
        if self.spectrum == Spectrum::Tree {
            if !outcome_differs {
                leads.retain(|lead| !descent.is_race(lead));
            }
            settle(&mut leads, &descent, output_differs, test.edited);
        } else {
            let reach = if output_differs || descent.is_observable {
                Reach::Observable
            } else {
                Reach::Masked
            };
            let blames;
            (spectra_differ, blames) = membership::by_spectrum(evidence, self.spectrum);
            leads = blames.into_iter().map(|blame| Lead::new(vec![blame], reach)).collect();
            descent.reshaped.clear();
        }
        verdict.focus = match leads.is_empty() && output_differs {
            true => evidence.focus_on_test(),
            false => leads.iter().find_map(|lead| evidence.focus(lead.blames.last()?)),
        };
        if leads.is_empty() && !test.outputs.is_empty() {
            leads.extend(edited_frames(evidence, &test.outputs));
        }
        let mut seen = BTreeSet::new();
        let new = evidence.trees()[NEW];
        let is_changed = |frame: [u32; 2]| {
            new.function(frame[NEW])
                .is_some_and(|id| self.identities.may_have_changed(self.identities.owner(id)))
        };
        let reshaped = descent.reshaped.iter().filter(|blame| is_changed(blame.frame));
        let reshaped = reshaped.map(|blame| Lead::new(vec![blame.clone()], Reach::Structural));
        for lead in leads.into_iter().chain(reshaped) {
            let functions: Vec<_> =
                lead.blames.iter().map(|blame| new.key(blame.frame[NEW]).function).collect();
            // A rule may cover one of a function's deviations and not the next.
            if seen.insert((functions, lead.reach))
                || (lead.reach > Reach::Structural && !self.rules.ignore.is_empty())
            {
                self.keep(evidence, &descent, &lead, verdict);
            }
        }
        // A rule for one value says nothing of a program's other outputs.
        let is_set_aside = verdict.used_rules.iter().any(|&rule| {
            verdict.test.outputs.is_empty()
                || self.rules.ignore.get(rule).is_none_or(|rule| rule.value.is_none())
        });
        let has_root = verdict.findings.iter().any(|finding| finding.reach > Reach::Structural);
        verdict.test.deviated =
            has_root || outcome_differs || ((output_differs || spectra_differ) && !is_set_aside);
        verdict.noise = evidence.noise.take();
    }

    fn keep(
        &self,
        evidence: &Evidence<'_>,
        descent: &Descent<'_>,
        lead: &Lead,
        verdict: &mut Verdict,
    ) {
        let suspect =
            |blame: &Blame| evidence.suspect(blame, &lead.spread, descent.behaviour(blame.frame));
        let mut suspects: Vec<_> = lead.blames.iter().filter_map(suspect).collect();
        suspects.dedup_by(|later, earlier| later.root.function == earlier.root.function);
        let mut is_set_aside = false;
        for suspect in &mut suspects {
            is_set_aside |= self.apply_rules(&mut suspect.root, verdict)
                || self.is_accepted(&suspect.root, verdict);
        }
        if !is_set_aside && !suspects.is_empty() {
            verdict.findings.push(Finding { suspects, reach: lead.reach });
        }
    }

    fn is_accepted(&self, root: &Root, verdict: &mut Verdict) -> bool {
        let covers = |accepted: &Accepted| {
            accepted.function == root.function && root.behaviours.is_subset(&accepted.behaviours)
        };
        let index = self.rules.accepted.iter().position(covers);
        verdict.used_rules.extend(index.map(|index| self.rules.ignore.len() + index));
        index.is_some()
    }

    /// Takes out the differences that rules cover, and returns whether that was all of the root.
    fn apply_rules(&self, root: &mut Root, verdict: &mut Verdict) -> bool {
        for (index, rule) in self.rules.ignore.iter().enumerate() {
            if !rule.applies(&root.function, &verdict.test.name) {
                continue;
            }
            let before = root.differences.len();
            root.differences.retain(|difference| !rule.covers(&difference.path));
            if rule.value.is_none() || root.differences.len() < before {
                verdict.used_rules.insert(index);
                if root.differences.is_empty() {
                    return true;
                }
            }
        }
        false
    }
}

/// Decides which leads stand, now that the whole test is known.
fn settle(leads: &mut Vec<Lead>, descent: &Descent<'_>, output_differs: bool, is_edited: bool) {
    if output_differs && !descent.is_observable {
        // Something got out by a way that was not recorded: a panic, a file, a channel.
        let strongest =
            leads.iter().position(|lead| !lead.needs_effect).or((!leads.is_empty()).then_some(0));
        let hint = descent.hints.first().or(descent.reshaped.first()).filter(|_| !is_edited);
        match (strongest, hint) {
            (Some(index), _) => leads[index].reach = Reach::Observable,
            (None, Some(hint)) => leads.push(Lead::new(vec![hint.clone()], Reach::Observable)),
            (None, None) => {}
        }
    }
    leads.retain(|lead| !lead.needs_effect || lead.reach == Reach::Observable);
}

/// The first line that differs between the versions, and not between the runs of either.
fn printed_difference(cases: [&Case; 2]) -> Option<[String; 2]> {
    let runs = cases.map(|case| {
        case.runs.iter().map(|run| run.stdout.lines().collect::<Vec<_>>()).collect::<Vec<_>>()
    });
    let longest = runs[BASE][0].len().max(runs[NEW][0].len());
    (0..longest).find_map(|index| {
        let stable = |runs: &Vec<Vec<&str>>| {
            runs.iter()
                .all(|lines| lines.get(index) == runs[0].get(index) && lines.len() == runs[0].len())
        };
        let [base, new] = runs.each_ref().map(|runs| runs[0].get(index).copied());
        (base != new && runs.iter().all(stable))
            .then(|| [base, new].map(|line| line.unwrap_or("<nothing>").to_owned()))
    })
}
