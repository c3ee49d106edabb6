//! One page that needs no network.

use super::markup;
use super::packed::Packed;
use crate::model::findings::{self, Edit};
use crate::model::report::Report;
use crate::model::{intent, listing, lists, review, spread, summary};
use minijinja::{Value, context};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::Outcome;
use value_spectra_compare::Root;
use value_spectra_compare::internal::{Group, Test, printable};

const MAX_ROOTS: usize = 100;

/// The aligned trees of some tests, by their labels.
pub type Trees = BTreeMap<String, Packed>;

/// A comparison.
pub fn html(report: &Report<'_>, trees: Trees) -> String {
    let (found, mut taken) = (report.comparison, BTreeSet::new());
    // Two functions can have one path, as under two `cfg`s.
    let mut name = |root: &Root| {
        if taken.insert(root.function.clone()) {
            root.function.clone()
        } else {
            format!("{}@{}", root.function, root.place())
        }
    };
    let shown = || report.roots().chain(report.declared()).chain(report.contained());
    let named = Vec::from_iter(shown().take(MAX_ROOTS).map(|root| (name(root), root)));
    let mut roots_of = BTreeMap::<&str, Vec<&str>>::new();
    for (name, root) in &named {
        root.tests.iter().for_each(|test| roots_of.entry(test).or_default().push(name));
    }
    let root = |(name, root): &(String, &Root)| {
        let finding = findings::of_root(root, report, Edit::LeftOut);
        context! {
            name,
            headline => finding.headline,
            word => finding.word,
            lines => Vec::from_iter(finding.lines.iter().filter(|line| line.label != "tests")),
            reproducer => finding.reproducer,
            declaring_test => intent::declaring_test(root).filter(|_| root.fails(report.fail_on)),
            tone => if root.is_excused() { "good".to_owned() } else { root.reach.to_string() },
            place => root.place(),
            tests => root.tests,
            fate => findings::fate(root, report),
            source => listing::listing(root, found),
            spread => spread::draw(root),
            has_tree => trees.contains_key(&root.tests[0]),
            marked => Vec::from_iter(root.accepts.iter().map(|each| printable(&each.function))),
        }
    };
    let test = |test: &Test| {
        context! {
            label => test.label,
            roots => roots_of.get(test.label.as_str()),
            ending => ending(test.new),
            message => Vec::from_iter(findings::message(&test.failure)),
            has_tree => trees.contains_key(&test.label),
        }
    };
    let mut groups = BTreeMap::<Group, Vec<Value>>::new();
    found.tests.iter().for_each(|each| groups.entry(each.group()).or_default().push(test(each)));
    let group = |(group, tests)| context! { title => lists::name(group).1, is_open => group <= Group::StillFailing, tests };
    let written = Vec::from_iter(found.all_tests().skip(found.tests.len()).map(test));
    let written = (!written.is_empty()).then(|| context! { title => "Written by a search, and not among yours", is_open => true, tests => written });
    let summary = summary::found(report);
    let context = context! {
        title => summary[0],
        summary => &summary[1..],
        files => review::files(found, &Vec::from_iter(named.iter().map(|each| each.1))),
        totals => review::totals(found, None),
        called => BTreeSet::from_iter(trees.values().flat_map(Packed::functions)),
        tests => found.tests.len(),
        compared => found.tests.iter().filter(|test| test.is_compared()).count(),
        versions => found.versions,
        has_findings => found.has_findings(report.fail_on),
        unchecked => summary::unchecked(report),
        roots => Vec::from_iter(named.iter().map(root)),
        more_roots => Vec::from_iter(shown().skip(MAX_ROOTS).map(Root::headline)),
        unexplained => Vec::from_iter(findings::rootless(report)),
        groups => Vec::from_iter(groups.into_iter().map(group).chain(written)),
        lists => lists::unchecked(report),
        notes => lists::notes(report),
    };
    markup::render(
        include_str!("templates/report.html"),
        context! { trees => embedded(trees), ..context },
    )
}

/// Each tree with its test's label, as the foot of a page takes them.
pub(crate) fn embedded(trees: Trees) -> Vec<(String, Value)> {
    trees.into_iter().map(|(test, tree)| (test, Value::from_safe_string(tree.finish()))).collect()
}

/// How a test that does not pass ended.
pub(crate) fn ending(outcome: Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Failed => Some("failed"),
        Outcome::Crashed => Some("crashed"),
        Outcome::Timeout => Some("ran out of time"),
        _ => None,
    }
}
