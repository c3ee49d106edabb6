//! Joins the comparisons of all tests, with one root for each cause.

use super::comparison::{Comparison, Place, Totals};
use super::difference::Text;
use super::evidence::Evidence;
use super::example::Example;
use super::root::Root;
use super::test_comparison::TestComparison;
use crate::change::CodeChange;
use crate::filter::{Accepted, Filter};
use crate::locate::Reach;
use crate::rank::{Vote, rank};
use crate::side::NEW;
use rustc_hash::{FxHashMap, FxHashSet};

use std::collections::BTreeSet;
use value_spectra::internal::{Capture, CaseId};

const MAX_OTHER_INPUTS: usize = 3;

pub(crate) fn suite(
    code: &CodeChange<'_>,
    filter: &Filter,
    mut tests: Vec<TestComparison>,
) -> Comparison {
    tests.sort_by(|a, b| a.test.id.cmp(&b.test.id));
    label(&mut tests);
    for compared in &mut tests {
        compared.test.doubt = compared.doubt();
    }
    let (roots, catalog) = (roots(code, &tests), code.catalogs[NEW]);
    let product = || catalog.functions.iter().filter(|function| function.is_product());

    let called: FxHashSet<_> = tests.iter().flat_map(|test| &test.called).collect();
    let deviating: FxHashSet<_> =
        roots.iter().flat_map(|root| root.spread.iter().chain([&root.function])).collect();
    let unseen: FxHashSet<_> =
        tests.iter().flat_map(|test| test.unseen.iter().chain(&test.uncompared)).collect();
    let (mut not_run, mut no_difference, mut partly_compared) =
        (Vec::new(), Vec::new(), Vec::new());
    // A baseline in text has only the functions that ran, and none of their code.
    let knows_code = code.catalogs[0].functions.iter().any(|function| function.fingerprint != 0);
    for function in product().filter(|function| function.is_recorded && knows_code) {
        match code.id(NEW, &function.key).filter(|&id| code.is_edited(id)) {
            Some(id) if !called.contains(&id) => not_run.push(Place::from(function)),
            Some(id) if code.is_shared(id) && !deviating.contains(&function.path_as(None)) => {
                let list =
                    if unseen.contains(&id) { &mut partly_compared } else { &mut no_difference };
                list.push(Place::from(function));
            }
            _ => {}
        }
    }

    let (mut noise, mut capture, mut filter_uses) =
        (BTreeSet::new(), Capture::default(), vec![0; filter.len()]);
    for test in &tests {
        noise.extend(
            test.noise.iter().map(|(id, path)| (code.function(*id).path_as(None), path.clone())),
        );
        noise.extend(
            test.noisy_outputs.iter().map(|path| (test.test.id.target.clone(), path.clone())),
        );
        test.used_filters.iter().for_each(|&index| filter_uses[index] += 1);
        capture += test.capture;
    }
    Comparison {
        capture: Totals::new(catalog, capture),
        reached_product: tests.iter().any(|each| each.test.reached_product),
        missing_outcomes: None,
        passing_doctests: 0,
        not_run,
        edited_lines: vec![],
        edited_files: vec![],
        explored: None,
        lead_tests: vec![],
        included: catalog.included.clone(),
        no_difference,
        partly_compared,
        limited: product()
            .filter_map(|function| Some((function.into(), function.limit.clone()?)))
            .collect(),
        noise: noise.into_iter().collect(),
        filter_uses,
        notes: catalog.limits.clone(),
        set_aside: vec![],
        versions: code.catalogs.map(|catalog| catalog.label.clone()),
        roots,
        tests: tests.into_iter().map(|test| test.test).collect(),
    }
}

/// Where names collide, a test is referred to with its package and target.
fn label(tests: &mut [TestComparison]) {
    let longer: [fn(&CaseId) -> String; 2] = [
        CaseId::to_string,
        // A library and its binary may share even those.
        |id| format!("{}::{}/{}::{}", id.package, id.kind, id.target, id.name),
    ];
    for name in longer {
        let mut counts = FxHashMap::<String, usize>::default();
        tests.iter().for_each(|each| *counts.entry(each.test.label.clone()).or_default() += 1);
        for TestComparison { test, .. } in
            tests.iter_mut().filter(|each| counts[&each.test.label] > 1)
        {
            test.label = name(&test.id);
        }
    }
}

fn roots(code: &CodeChange<'_>, tests: &[TestComparison]) -> Vec<Root> {
    let mut votes = Vec::new();
    for (test, compared) in tests.iter().enumerate() {
        let is_felt = compared.test.is_finding();
        for (deviation, explained) in compared.deviations.iter().enumerate() {
            for (place, subject) in explained.evidence.iter().enumerate() {
                let (reach, is_edited) = (explained.reach, code.may_have_changed(subject.function));
                votes.push((
                    &subject.root.function,
                    Vote { test, deviation, place, reach, is_felt, is_edited, subject },
                ));
            }
        }
    }
    let mut roots = Vec::new();
    for rivals in rank(votes) {
        let names: Vec<_> = rivals.iter().map(|votes| &votes[0].subject.root.function).collect();
        for (votes, own) in rivals.iter().zip(&names) {
            let alternatives =
                names.iter().filter(|name| *name != own).map(|&name| name.clone()).collect();
            let mut root = root(code, votes, tests);
            root.add_rivals(alternatives);
            roots.push(root);
        }
    }
    roots
}

/// One root from a function's votes, with the values of the test that shows it most plainly.
fn root(code: &CodeChange<'_>, votes: &[Vote<&Evidence>], tests: &[TestComparison]) -> Root {
    let best =
        votes.iter().min_by_key(|vote| (vote.subject.is_abridged, vote.subject.root.clutter()));
    let best = best.expect("a function has a vote");
    let showing = votes
        .iter()
        .filter(|vote| vote.reach > Reach::Structural || best.reach == Reach::Structural);
    let others: BTreeSet<_> =
        showing.map(|vote| vote.test).filter(|&test| test != best.test).collect();
    let behaviours =
        votes.iter().flat_map(|vote| &vote.subject.root.accepts).flat_map(|each| &each.behaviours);
    let (spread, spread_edges) = spread(votes);
    let (other_inputs, more_inputs) = other_inputs(votes, &best.subject.root);
    Root {
        other_inputs,
        more_inputs,
        tests: std::iter::once(best.test)
            .chain(others)
            .map(|test| tests[test].test.label.clone())
            .collect(),
        spread,
        spread_edges,
        source: code.sources(best.subject.function),
        accepts: vec![Accepted {
            edit: None,
            function: best.subject.root.function.clone(),
            behaviours: behaviours.copied().collect(),
        }],
        ..best.subject.root.clone()
    }
}

/// The shortest calls that differ as `best` does, on other inputs; and how many more there are.
fn other_inputs(votes: &[Vote<&Evidence>], best: &Root) -> (Vec<Example>, usize) {
    let roots =
        votes.iter().filter(|vote| vote.reach > Reach::Structural).map(|vote| &vote.subject.root);
    let mut all = Vec::new();
    for root in roots.filter(|root| root.kind == best.kind) {
        all.push(Example {
            function: root.function.clone(),
            input: root.arguments.clone(),
            differences: root.differences.clone(),
        });
        all.extend_from_slice(&root.other_inputs);
    }
    // Only some runs have a type's own text, so inputs are told apart by their fields.
    let fields =
        |input: &[(String, Text)]| Vec::from_iter(input.iter().map(|slot| slot.1.fields.clone()));
    let mut known = BTreeSet::from([fields(&best.arguments), vec![]]);
    all.retain(|other| !other.differences.is_empty() && known.insert(fields(&other.input)));
    all.sort_by_key(Example::length);
    let more = all.drain(all.len().min(MAX_OTHER_INPUTS)..).len();
    (all, more)
}

/// The functions that a deviation went on to change, over all tests, nearest first; and the steps
/// from one to the next.
fn spread(votes: &[Vote<&Evidence>]) -> (Vec<String>, Vec<(String, String)>) {
    let (origin, mut edges, mut known) =
        (&votes[0].subject.root.function, Vec::new(), FxHashSet::default());
    for spread in votes.iter().map(|vote| &vote.subject.root.spread) {
        edges.extend(
            std::iter::once(origin).chain(spread).zip(spread).filter(|&edge| known.insert(edge)),
        );
    }
    let mut reached = vec![origin];
    for at in 0.. {
        let Some(&callee) = reached.get(at) else { break };
        reached.extend(Vec::from_iter(
            edges
                .iter()
                .filter(|edge| edge.0 == callee && !reached.contains(&edge.1))
                .map(|edge| edge.1),
        ));
    }
    (
        reached[1..].iter().map(|&path| path.clone()).collect(),
        edges.into_iter().map(|(callee, caller)| (callee.clone(), caller.clone())).collect(),
    )
}
