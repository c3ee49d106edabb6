//! The report for a terminal. The answer comes first.

use crate::page::{BAD, BOLD, GOOD, LABEL, Page, WARNING, command};
use crate::summary::{self, count};
use crate::{Report, lists};
use anstyle::Style;
use value_spectra_compare::internal::{Group, Line, Totals};
use value_spectra_compare::{Reach, Root};

/// Without `--verbose`, no more roots or tests than this are shown.
const MAX_SHOWN: usize = 10;

impl Page {
    pub fn root(&mut self, root: &Root, lines: &[Line]) {
        self.heading(
            if root.reach == Reach::Observable { BAD } else { WARNING },
            &root.reach.to_string(),
            &root.headline(),
        );
        self.styled(&[(LABEL, "  --> "), (Style::new(), &format!("{}:{}", root.file, root.line))]);
        lines.iter().for_each(|line| self.line(line));
    }
}

/// A comparison, with colours as ANSI escapes.
pub fn human(report: &Report<'_>) -> String {
    let (found, mut page) = (report.conclusion, Page::default());
    let limit = if report.verbose { usize::MAX } else { MAX_SHOWN };
    let (mut roots, mut unexplained) = (report.roots(), report.unexplained());
    for root in roots.by_ref().take(limit) {
        page.root(root, &report.lines(root, true));
        page.note("inspect", &command(["cargo", "spectra", "show", &root.tests[0]]));
        page.gap();
    }
    for (headline, lines) in unexplained.by_ref().take(limit).map(lists::unexplained) {
        page.heading(BAD, "test", &headline);
        lines.iter().for_each(|line| page.line(line));
        page.gap();
    }
    page.list(
        "Also",
        roots.map(Root::headline).chain(unexplained.map(|test| format!("test {}", test.label))),
        limit,
    );
    for (group, list) in lists::tests(report) {
        if group == Group::Flaky || (report.verbose && group < Group::Unchanged) {
            page.list(list.word, list.items, limit);
        }
    }
    if report.verbose {
        lists::unchecked(report)
            .into_iter()
            .for_each(|list| page.list(list.word, list.items, limit));
    }
    page.status(
        if found.has_findings(report.fail_on) { BAD } else { GOOD },
        "Summary",
        &summary::found(report),
    );
    let is_listable = !report.verbose && summary::has_unchecked(report);
    page.status(
        BOLD,
        "Unchecked",
        &(summary::unchecked(report) + if is_listable { " (-v lists them)" } else { "" }),
    );
    page.list("Note", lists::notes(report), limit);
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
    page.status(BOLD, "Unchecked", &summary::unseen(totals));
    page.0
}
