//! The call trees that a page carries.

use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::{Case, Catalog};
use value_spectra_compare::internal::{Answer, Content, Criteria, Folding, Question, Shown, visit};
use value_spectra_report::{Packed, Report, Trees};
use value_spectra_suite::Last;

/// The most bytes of one value.
const WIDTH: usize = u16::MAX as usize;
/// A root's first test is added until a page has this many calls, and any other test until it has that many.
const CALLS_FOR_ROOTS: usize = 2_000_000;
const CALLS_FOR_OTHERS: usize = 200_000;
const MAX_TESTS: usize = 200;

/// Those of each root's first test, and then of the other tests that deviate.
pub fn of_comparison(report: &Report<'_>, last: &Last, criteria: &Criteria) -> Result<Trees> {
    let firsts = report
        .roots()
        .chain(report.declared())
        .chain(report.contained())
        .map(|root| (&root.tests[0], CALLS_FOR_ROOTS));
    let others = report
        .comparison
        .all_tests()
        .filter(|test| test.deviated)
        .map(|test| (&test.label, CALLS_FOR_OTHERS));
    let (known, mut trees, mut calls) = (
        BTreeMap::from_iter(last.comparison.all_tests().map(|test| (&test.label, &test.id))),
        Trees::new(),
        0,
    );
    for (label, room) in firsts.chain(others) {
        let Some(test) = known
            .get(label)
            .filter(|_| calls < room && trees.len() < MAX_TESTS && !trees.contains_key(label))
        else {
            continue;
        };
        let mut tree = Packed::default();
        let read = last.read(label, test, criteria, |comparer, cases, roots| {
            comparer.walk(cases, roots, WIDTH, &mut |depth, call| tree.add(depth, &call))
        })?;
        calls += tree.calls();
        trees.extend(read.map(|()| (label.clone(), tree)));
    }
    Ok(trees)
}

/// That of one test. It opens at the calls that were open, or else at those that were asked for.
pub fn of_trace(
    catalog: &Catalog,
    case: &Case,
    answer: &Answer,
    question: &Question,
    folding: &Folding,
) -> Result<Packed> {
    let is_asked = question.failed || question.value.is_some() || folding.function.is_some();
    let kept = answer.rows.iter().filter_map(|row| match &row.content {
        Content::Call(call) if row.depth == 0 || folding.function.is_none() => call.number,
        _ => None,
    });
    let pinned: BTreeSet<_> = if is_asked {
        kept.collect()
    } else {
        answer.open.iter().filter_map(|call| call.number).collect()
    };
    let mut tree = Packed::default();
    visit(catalog, case, WIDTH, &mut |depth, call| {
        tree.add(
            depth,
            &Shown { is_root: call.number.is_some_and(|own| pinned.contains(&own)), ..call },
        )
    })?;
    Ok(tree)
}
