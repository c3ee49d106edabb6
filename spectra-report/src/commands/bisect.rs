//! What `bisect` found.

use crate::formats::human;
use crate::formats::json::{comparison, object};
use crate::formats::page::{BAD, GOOD, Page};
use crate::model::report::Report;
use serde_json::json;
use value_spectra_suite::Bisected;

/// For a terminal. `report` is of its comparison.
pub fn human(found: &Bisected, report: &Report<'_>) -> String {
    let mut page = Page::default();
    match &found.commit {
        Some(commit) => page.heading(
            BAD,
            "first deviating commit",
            &format!("{} {}", commit.hash, commit.subject),
        ),
        None => page.heading(
            GOOD,
            "nothing to bisect",
            "the two revisions do not differ in what was asked for",
        ),
    }
    for commit in &found.untested {
        page.note("or", &format!("{} {} (could not be tested)", commit.hash, commit.subject));
    }
    page.gap();
    page.0 + &human::human(report)
}

/// For programs: the keys of a comparison, and the commit.
pub fn json(found: &Bisected, report: &Report<'_>) -> String {
    let mut document = comparison(report);
    document["commit"] = json!(found.commit.as_ref().map(|commit| &commit.hash));
    document["untested"] = found.untested.iter().map(|commit| commit.hash.as_str()).collect();
    object(document)
}
