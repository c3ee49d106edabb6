//! JUnit XML, in which a test fails if it is a finding or shows a root.

use crate::{Report, lists, markup};
use minijinja::context;
use serde::Serialize;
use std::collections::BTreeMap;
use value_spectra_compare::Root;
use value_spectra_compare::internal::{Group, Test, printable};

#[derive(Serialize)]
struct Case {
    name: String,
    /// `failure`, `skipped`, or nothing for a test that passes.
    element: Option<&'static str>,
    group: &'static str,
    message: String,
    text: String,
}

/// A comparison.
pub fn junit(report: &Report<'_>) -> String {
    let mut suites = BTreeMap::<String, Vec<Case>>::new();
    let mut roots = BTreeMap::<&str, Vec<&Root>>::new();
    for root in report.roots() {
        root.tests.iter().for_each(|test| roots.entry(test).or_default().push(root));
    }
    for test in &report.conclusion.tests {
        suites
            .entry(printable(&format!("{}::{}", test.package, test.target)))
            .or_default()
            .push(case(test, roots.get(test.label.as_str()).map_or(&[], Vec::as_slice)));
    }
    let all: Vec<_> = suites.values().flatten().map(|case| case.element).collect();
    markup::render(include_str!("templates/junit.xml"), context! { suites, all })
}

fn case(test: &Test, roots: &[&Root]) -> Case {
    let (name, group) = (printable(&test.name), lists::name(test.group()).1);

    let (element, message, text) = match roots.first() {
        Some(first) => {
            let texts: Vec<_> = roots.iter().map(ToString::to_string).collect();
            (Some("failure"), first.headline(), texts.join("\n\n"))
        }
        None if test.is_finding() => {
            let (headline, lines) = lists::unexplained(test);
            (Some("failure"), headline, lists::plain(&lines))
        }
        None => {
            let is_judged = matches!(
                test.group(),
                Group::NewlyPassing | Group::Deviating | Group::Added | Group::Unchanged
            );
            ((!is_judged).then_some("skipped"), group.to_owned(), String::new())
        }
    };
    Case { name, element, group, message, text }
}
