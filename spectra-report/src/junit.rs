//! JUnit XML, in which a test fails if it is a finding or shows a root.

use crate::{Report, lists, markup};
use minijinja::context;
use serde::Serialize;
use std::collections::BTreeMap;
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
    for test in &report.conclusion.tests {
        suites
            .entry(printable(&format!("{}::{}", test.package, test.target)))
            .or_default()
            .push(case(test, report));
    }
    let all: Vec<_> = suites.values().flatten().map(|case| case.element).collect();
    markup::render(include_str!("templates/junit.xml"), context! { suites, all })
}

fn case(test: &Test, report: &Report<'_>) -> Case {
    let (name, group) = (printable(&test.name), lists::name(test.group()).1);
    let roots: Vec<_> = report.roots().filter(|root| root.tests.contains(&test.label)).collect();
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
