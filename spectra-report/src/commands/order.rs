//! What `order` found.

use crate::formats::json::object;
use crate::formats::page::{BAD, GOOD, Page, command};
use crate::model::findings;
use crate::model::summary::count;
use serde_json::json;
use value_spectra::internal::{CaseId, Outcome};
use value_spectra_compare::internal::Line;
use value_spectra_suite::{Dependence, Dependent, Orders};

const MAX_LISTED: usize = 20;

/// A command under which the test fails. `flags` are the user's, for features and the profile.
fn reproduction(Dependent { failing_order: order, .. }: &Dependent, flags: &[String]) -> String {
    let CaseId { package, target, kind, .. } = &order[0];
    let target = if kind == "lib" { "--lib".to_owned() } else { format!("--{kind}={target}") };
    let selection = ["-p", package, &target].into_iter().chain(flags.iter().map(String::as_str));
    let names = order.iter().map(|test| test.name.as_str());
    // libtest runs tests in the order of their names.
    match names.clone().is_sorted() {
        true => command(
            ["cargo", "test"]
                .into_iter()
                .chain(selection)
                .chain(["--", "--test-threads=1", "--exact"])
                .chain(names),
        ),
        false => command(
            ["cargo", "spectra", "order"]
                .into_iter()
                .chain(selection)
                .chain(["--run"])
                .chain(names),
        ),
    }
}

/// For a terminal.
pub fn human(found: &Orders, flags: &[String]) -> String {
    let mut page = Page::default();
    for dependent in &found.dependent {
        let (test, others) = (&dependent.test, dependent.because_of.join(" and then "));
        match dependent.kind {
            Dependence::Victim => page.heading(
                BAD,
                "victim",
                &format!("{test} passes alone, and fails after {others}"),
            ),
            Dependence::Brittle => page.heading(
                BAD,
                "brittle",
                &format!("{test} fails alone, and passes after {others}"),
            ),
        }
        for state in dependent.state.iter().take(3) {
            page.note("state", &state.to_string());
            if !state.function.is_empty() {
                page.note(
                    "writer",
                    &format!(
                        "{} ({}:{}; {})",
                        state.function, state.file, state.line, state.certainty
                    ),
                );
            }
            let values = ['-', '+'].into_iter().zip(state.change.iter().flatten());
            values.for_each(|(sign, value)| page.line(&Line::new("", Some(sign), value)));
        }
        if dependent.state.is_empty() {
            page.note("state", "not seen: it may lie in a dependency, or outside the process");
        }
        page.note("fails in", &reproduction(dependent, flags));
        page.gap();
    }
    page.some("Flaky", &found.flaky, MAX_LISTED);
    page.some("Failing", &found.failing, MAX_LISTED);
    let (style, number) = if found.dependent.is_empty() {
        (GOOD, "none".to_owned())
    } else {
        (BAD, found.dependent.len().to_string())
    };
    let summary = format!(
        "{number} of {} found to depend on order, in {}",
        count(found.tests as u64, "test"),
        count(found.runs as u64, "run")
    );
    page.status(style, "Summary", &summary);
    page.some("Note", &found.notes, MAX_LISTED);
    page.0
}

/// For programs.
pub fn json(found: &Orders, flags: &[String]) -> String {
    let dependent = found.dependent.iter().map(|each| {
        json!({"test": each.test, "kind": each.kind, "because_of": each.because_of, "state": each.state, "reproduce": reproduction(each, flags)})
    });
    object(json!({
        "dependent": dependent.collect::<Vec<_>>(), "runs": found.runs,
        "flaky": found.flaky, "failing": found.failing, "notes": found.notes,
    }))
}

/// One run of the tests with these `names`, for a terminal.
pub fn human_run(names: &[String], outcomes: &[Outcome], errors: &str) -> String {
    let mut page = Page::default();
    for (name, outcome) in names.iter().zip(outcomes) {
        page.status(if outcome.is_failure() { BAD } else { GOOD }, &format!("{outcome:?}"), name);
    }
    if outcomes.iter().any(|outcome| outcome.is_failure()) {
        findings::said(errors).iter().for_each(|line| page.line(line));
    }
    page.0
}

/// The same, for programs.
pub fn json_run(names: &[String], outcomes: &[Outcome]) -> String {
    let tests =
        names.iter().zip(outcomes).map(|(name, outcome)| json!({"name": name, "outcome": outcome}));
    object(json!({"tests": tests.collect::<Vec<_>>(), "runs": 1}))
}
