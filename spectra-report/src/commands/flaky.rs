//! What `flaky` found.

use crate::formats::json::{self, object};
use crate::formats::page::{BAD, GOOD, Page};
use crate::model::findings;
use crate::model::summary::count;
use serde_json::json;
use value_spectra_compare::internal::{Form, Line, Mark};
use value_spectra_suite::{Flake, Flakiness, Parting};

const MAX_LISTED: usize = 20;

/// For a terminal.
pub fn human(found: &Flakiness) -> String {
    let mut page = Page::default();
    for flake in &found.flaky {
        let known = if flake.was_known { ", and has flaked before" } else { "" };
        page.heading(
            BAD,
            "flaky",
            &format!("{} failed {} of {} runs{known}", flake.test, flake.failures, found.runs),
        );
        match &flake.parting {
            Some(Parting::Root(root)) => {
                page.note("cause", &format!("in a failing run, {}", root.headline()));
                page.note("at", &format!("{} ({})", root.place(), root.certainty));
                root.evidence(Form::Printed).iter().for_each(|line| page.line(line));
            }
            Some(Parting::Call(call)) => {
                let how = if call.mark == Mark::Follower {
                    "is called with other values"
                } else {
                    "gives another result"
                };
                page.note("cause", &format!("in a failing run, {} {how}", call.function));
                call.differences
                    .iter()
                    .take(3)
                    .flat_map(|each| Line::at_path("", each))
                    .for_each(|line| page.line(&line));
            }
            None => page.note(
                "cause",
                "unknown: no recorded value differs between a failing run and a passing one",
            ),
        }
        findings::said(&flake.failure).iter().for_each(|line| page.line(line));
        page.gap();
    }
    page.some("Failing", &found.failing, MAX_LISTED);
    page.some("Known flake", &found.dormant, MAX_LISTED);
    let ran = format!("{}, each run {} times", count(found.tests as u64, "test"), found.runs);
    match found.flaky.len() {
        0 => page.status(GOOD, "Summary", &format!("nothing flaky in {ran}")),
        flaky => page.status(
            BAD,
            "Summary",
            &format!("{flaky} flaky of {ran}; - is a passing run, + a failing one"),
        ),
    }
    page.0
}

/// For programs.
pub fn json(found: &Flakiness) -> String {
    let flake = |flake: &Flake| {
        let (function, differences, root) = match &flake.parting {
            Some(Parting::Root(root)) => (Some(&root.function), &root.differences[..], Some(root)),
            Some(Parting::Call(call)) => (Some(&call.function), &call.differences[..], None),
            None => (None, &[][..], None),
        };
        json!({
            "test": flake.test, "package": flake.id.package, "target": flake.id.target,
            "failures": flake.failures, "known": flake.was_known,
            "function": function, "differences": json::differences(differences), "root": root.map(|root| json::root(root)),
        })
    };
    let flaky: Vec<_> = found.flaky.iter().map(flake).collect();
    object(json!({"flaky": flaky, "failing": found.failing, "runs": found.runs}))
}
