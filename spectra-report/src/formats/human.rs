//! The report for a terminal. The answer comes first.

use super::page::{BAD, BOLD, GOOD, LABEL, Page, WARNING, command};
use crate::model::findings::{self, Edit, Pasted};
use crate::model::lists;
use crate::model::report::Report;
use crate::model::summary::{self, count};
use anstyle::Style;
use value_spectra_compare::internal::{Group, Line, Totals};
use value_spectra_compare::{Reach, Root};

/// Without `--verbose`, no more roots or tests than this are shown.
const MAX_SHOWN: usize = 10;

impl Page {
    /// A root, and the command that shows its calls in `test`.
    pub fn root(&mut self, root: &Root, lines: &[Line], test: &str) {
        self.heading(
            if root.is_excused() {
                GOOD
            } else if root.reach == Reach::Observable || root.reproducer.is_some() {
                BAD
            } else {
                WARNING
            },
            &root.word(),
            &root.headline(),
        );
        self.styled(&[(LABEL, "  --> "), (Style::new(), &root.place())]);
        self.lines(lines);
        self.note(
            "inspect",
            &command(
                ["cargo", "spectra", "show"]
                    .into_iter()
                    .chain(test.starts_with('-').then_some("--"))
                    .chain([test]),
            ),
        );
        self.gap();
    }

    /// The lines that follow a summary.
    pub fn unchecked(&mut self, report: &Report<'_>, limit: usize) {
        let is_listable = !report.verbose && summary::has_unchecked(report);
        let hint = Vec::from_iter(is_listable.then(|| "(-v lists them)".to_owned()));
        self.statuses(BOLD, "Unchecked", &[summary::unchecked(report), hint].concat());
        self.list("Note", lists::notes(report), limit);
    }
}

/// A comparison, with colours as ANSI escapes.
pub fn human(report: &Report<'_>) -> String {
    let (found, mut page) = (report.comparison, Page::default());
    let limit = if report.verbose { usize::MAX } else { MAX_SHOWN };
    let mut findings = findings::all(report, Edit::Shown);
    for finding in findings.by_ref().take(limit) {
        match finding.root {
            Some(root) => page.root(root, &finding.lines, &root.tests[0]),
            None => {
                page.heading(BAD, &finding.word, &finding.headline);
                page.lines(&finding.lines);
                page.gap();
            }
        }
        if let Some(Pasted { lead, source }) = finding.reproducer {
            page.styled(&[(BOLD, &lead)]);
            page.0 += &format!("\n{source}\n");
        }
    }
    page.list("Also", findings.map(|finding| finding.headline), limit);
    for (group, list) in lists::tests(report) {
        if group == Group::Flaky || (report.verbose && group < Group::Unchanged) {
            page.list(list.word, list.items, limit);
        }
    }
    if report.verbose {
        lists::unchecked(report)
            .into_iter()
            .for_each(|list| page.list(list.word, list.items, limit));
    } else if !found.has_findings(report.fail_on) {
        let list = lists::explored(report);
        page.list(list.word, list.items, limit);
    }
    let is_unsure = found.missing_outcomes.is_some() || summary::is_edit_untested(report);
    let style = match found.has_findings(report.fail_on) {
        true => BAD,
        false if is_unsure => WARNING,
        false => GOOD,
    };
    page.statuses(style, "Summary", &summary::found(report));
    page.unchecked(report, limit);
    page.0
}

/// What `record` captured from so many `tests`, of which so many `failed`.
pub fn recorded(totals: Totals, tests: usize, failed: usize, file: &str) -> String {
    let mut page = Page::default();
    let failing = if failed > 0 { format!(" ({failed} failing)") } else { String::new() };
    page.status(
        GOOD,
        "Recorded",
        &format!(
            "{} of {}{failing} to {file}",
            count(totals.capture.calls, "call"),
            count(tests as u64, "test")
        ),
    );
    page.statuses(BOLD, "Unchecked", &summary::unseen(totals));
    page.0
}
