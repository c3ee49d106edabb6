//! What `replay` found.

use crate::formats::json::{self, comparison, object};
use crate::formats::page::{BAD, GOOD, Page};
use crate::model::report::Report;
use crate::model::summary::count;
use crate::model::{findings, listing, lists};
use serde_json::{Value, json};
use value_spectra_compare::Root;
use value_spectra_replay::{
    Fault, Replayed, Request, RowDifference, Schedule, Step, Symptom, Version,
};

/// Without `--verbose`, no more faults, roots or steps than this are shown.
const MAX_SHOWN: usize = 10;
const MAX_ROW: usize = 300;

/// The roots that the example of `fault` shows.
fn roots_of<'r>(fault: &Fault, report: &'r Report<'_>) -> Vec<&'r Root> {
    report.roots().filter(|root| root.tests.contains(&fault.example.0.id)).collect()
}

fn name(version: Version) -> &'static str {
    if version == Version::New { "new" } else { "base" }
}

impl Page {
    fn fault(&mut self, fault: &Fault, requests: &[Request], report: &Report<'_>, limit: usize) {
        let (schedule, symptom) = &fault.example;
        let is_rollout = fault.schedules.iter().all(|id| id != "new");
        let when = if is_rollout { "only while both versions run" } else { "with the new version" };
        self.heading(BAD, "fault", &format!("{} differs {when}", fault.kind));
        for (index, Step { request, version }) in schedule.steps.iter().enumerate().take(limit) {
            let label = match (index, fault.is_shortest) {
                (0, true) => "shortest",
                (0, false) => "schedule",
                _ => "",
            };
            self.note(
                label,
                &format!(
                    "{:4} gets request {}, {}",
                    name(*version),
                    request + 1,
                    requests[*request]
                ),
            );
        }
        if schedule.steps.len() > limit {
            self.note("", &format!("and {} more (-v lists them)", schedule.steps.len() - limit));
        }
        match symptom {
            Symptom::Response(_) => findings::outputs(symptom.differences().iter())
                .iter()
                .for_each(|line| self.line(line)),
            Symptom::Row(row) => self.three_ways(row),
        }
        roots_of(fault, report).iter().for_each(|root| self.note("root", &root.function));
        self.note("seen in", &fault.schedules.join(", "));
        self.gap();
    }

    fn three_ways(&mut self, row: &RowDifference) {
        let text = |row: &Option<Value>| {
            row.as_ref().map_or("no row".to_owned(), |row| format!("{:.MAX_ROW$}", row.to_string()))
        };
        self.note("original", &text(&row.original));
        for (label, side) in ["base", "new"].into_iter().zip(&row.sides) {
            let writer = match (side.is_changed, side.request) {
                (false, _) => "untouched".to_owned(),
                (true, None) => "by start-up".to_owned(),
                (true, Some(request)) => format!("by request {}", request + 1),
            };
            self.note(label, &format!("{} ({writer})", text(&side.row)));
        }
        if row.sides.iter().all(|side| side.row.is_some()) {
            findings::outputs(row.differences.iter()).iter().for_each(|line| self.line(line));
        }
    }
}

/// For a terminal. `report` is of its comparison.
pub fn human(found: &Replayed, requests: &[Request], report: &Report<'_>) -> String {
    let (mut page, limit) = (Page::default(), if report.verbose { usize::MAX } else { MAX_SHOWN });
    found.faults.iter().take(limit).for_each(|fault| page.fault(fault, requests, report, limit));
    for root in report.roots().take(limit) {
        let shortest =
            root.tests.iter().find(|id| id.starts_with("shortest")).unwrap_or(&root.tests[0]);
        page.root(
            root,
            &Vec::from_iter(root.evidence(report.form).into_iter().chain(listing::hunk(root))),
            shortest,
        );
    }
    let more_faults =
        found.faults.iter().skip(limit).map(|fault| format!("{} differs", fault.kind));
    page.list("Also", more_faults.chain(report.roots().skip(limit).map(Root::headline)), limit);
    if report.verbose {
        lists::unchecked(report)
            .into_iter()
            .for_each(|list| page.list(list.word, list.items, limit));
    }

    let played = format!(
        "{} of {}",
        count(found.schedules.len() as u64, "schedule"),
        count(requests.len() as u64, "request")
    );
    let counts = [(found.faults.len(), "fault"), (report.roots().count(), "root")];
    match counts.map(|(number, noun)| count(number as u64, noun)) {
        _ if counts.iter().all(|count| count.0 == 0) => {
            page.status(GOOD, "Summary", &format!("no difference in {played}"))
        }
        [faults, roots] => {
            page.status(BAD, "Summary", &format!("{faults} and {roots} in {played}"))
        }
    }
    page.unchecked(report, limit);
    page.0
}

/// For programs: the keys of a comparison, and what differs outside the code.
pub fn json(found: &Replayed, report: &Report<'_>) -> String {
    let placed = |schedule: &Schedule, mut keys: Value| {
        keys["schedule"] = if schedule.is_mixed() { "mixed" } else { "new" }.into();
        keys["schedule_id"] = schedule.id.as_str().into();
        keys
    };
    let steps = |schedule: &Schedule| {
        Value::from_iter(
            schedule
                .steps
                .iter()
                .map(|step| json!({"request": step.request + 1, "version": step.version})),
        )
    };
    let (mut responses, mut rows) = (Vec::new(), Vec::new());
    for examined in &found.schedules {
        responses.extend(examined.responses.iter().map(|response| {
            let (Step { request, version }, [base, new]) = (response.step, &response.sides);
            placed(&examined.schedule, json!({"request": request + 1, "version": version, "base": base, "new": new, "differences": json::differences(&response.differences)}))
        }));
        rows.extend(examined.rows.iter().map(|RowDifference { table, original, sides, differences }| {
            let [base, new] = sides.each_ref().map(|side| side.request.map(|request| request + 1));
            placed(&examined.schedule, json!({
                "table": table, "original": original, "base": sides[0].row, "new": sides[1].row,
                "written_by": {"base": base, "new": new}, "differences": json::differences(differences),
            }))
        }));
    }
    let fault = |fault: &Fault| {
        json!({
            "kind": fault.kind,
            "schedules": fault.schedules,
            "steps": steps(&fault.example.0),
            "shortest": fault.is_shortest,
            "roots": Value::from_iter(roots_of(fault, report).iter().map(|root| root.function.as_str())),
        })
    };
    let mut document = comparison(report);
    (document["responses"], document["rows"]) = (responses.into(), rows.into());
    document["faults"] = found.faults.iter().map(fault).collect();
    document["schedules"] = found
        .schedules
        .iter()
        .map(|each| placed(&each.schedule, json!({"steps": steps(&each.schedule)})))
        .collect();
    object(document)
}
