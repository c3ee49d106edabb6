//! JUnit XML, in which a test fails if it is a finding or shows a root.

use crate::model::findings::Pasted;
use crate::model::report::Report;
use crate::model::{findings, lists, summary};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use std::collections::{BTreeMap, BTreeSet};
use value_spectra::internal::CaseId;
use value_spectra_compare::Root;
use value_spectra_compare::internal::{Group, Test, printable};

/// A comparison.
pub fn junit(report: &Report<'_>) -> String {
    let mut roots = BTreeMap::<&str, Vec<&Root>>::new();
    for root in report.roots() {
        root.tests.iter().for_each(|test| roots.entry(test).or_default().push(root));
    }
    let mut kinds = BTreeMap::<_, BTreeSet<_>>::new();
    for Test { id, .. } in report.comparison.all_tests() {
        kinds.entry((&id.package, &id.target)).or_default().insert(&id.kind);
    }
    let mut suites = BTreeMap::new();
    for test in report.comparison.all_tests() {
        let CaseId { package, target, kind, name } = &test.id;
        // Dashboards keep one of two equal names, and a binary may have the name of its library.
        let is_namesake = kind != "lib" && kinds[&(package, target)].len() > 1;
        let prefix = if is_namesake { format!("{kind}/") } else { String::new() };
        let suite = printable(&format!("{package}::{prefix}{target}"));
        let status = status(test, roots.get(test.label.as_str()).map_or(&[], Vec::as_slice));
        let mut case = TestCase::new(printable(name), status);
        case.set_classname(&suite).add_property(("group", lists::name(test.group()).1));
        suites.entry(suite.clone()).or_insert_with(|| TestSuite::new(suite)).add_test_case(case);
    }
    for lines in report.comparison.lines_not_run() {
        let never_ran = TestCaseStatus::skipped().set_message("No test runs this edit").clone();
        let mut case = TestCase::new(printable(&summary::stretch(lines)), never_ran);
        case.set_classname(printable(&lines.function));
        let suite = "edited lines that never ran";
        suites.entry(suite.to_owned()).or_insert_with(|| TestSuite::new(suite)).add_test_case(case);
    }
    let mut document = quick_junit::Report::new("cargo spectra");
    document
        .add_test_suites(suites.into_values())
        .to_string()
        .expect("XML can be written to memory")
}

fn status(test: &Test, roots: &[&Root]) -> TestCaseStatus {
    let group = lists::name(test.group()).1;
    let (message, text) = match (roots.first(), test.group()) {
        (Some(first), _) => {
            let tests = roots
                .iter()
                .filter_map(|root| Some(Pasted::from(root.reproducer.as_ref()?).source));
            (
                first.headline(),
                Vec::from_iter(roots.iter().map(ToString::to_string).chain(tests)).join("\n\n"),
            )
        }
        _ if test.is_finding() => {
            let finding = findings::of_test(test);
            (finding.headline, findings::plain(&finding.lines))
        }
        (_, Group::NewlyPassing | Group::Deviating | Group::Added | Group::Unchanged) => {
            return TestCaseStatus::success();
        }
        _ => return TestCaseStatus::skipped().set_message(group).clone(),
    };
    let mut failure = TestCaseStatus::non_success(NonSuccessKind::Failure);
    failure.set_type(group).set_message(message).set_description(text);
    failure
}
