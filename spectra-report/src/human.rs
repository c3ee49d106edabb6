//! The report for a terminal. The answer comes first.

use crate::summary::{self, count};
use crate::{Report, hunk};
use anstyle::{AnsiColor, Style};
use value_spectra::internal::Outcome;
use value_spectra_compare::internal::{Line, Place, Test, Totals, printable};
use value_spectra_compare::{Reach, Root};

const BOLD: Style = Style::new().bold();
const LABEL: Style = AnsiColor::Blue.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
/// Without `--verbose`, no more roots or tests than this are shown.
const MAX_SHOWN: usize = 10;
const MAX_WIDTH: usize = 200;

#[derive(Default)]
struct Page(String);

impl Page {
    fn heading(&mut self, style: Style, word: &str, text: &str) {
        self.0 += &format!("{style}{word}{style:#}{BOLD}: {}{BOLD:#}\n", printable(text));
    }

    fn line(&mut self, label: &str, sign: Option<char>, text: &str) {
        let (text, colour) = (
            printable(text),
            if sign == Some('-') { AnsiColor::Red } else { AnsiColor::Green }.on_default(),
        );
        self.0 += &match sign {
            Some(sign) => format!("{LABEL}{label:>8}{LABEL:#}  {colour}{sign} {text}{colour:#}\n"),
            None => format!("{LABEL}{label:>8}{LABEL:#}  {text}\n"),
        };
    }

    fn status(&mut self, style: Style, word: &str, text: &str) {
        self.0 += &format!("{style}{word:>12}{style:#} {}\n", printable(text));
    }

    /// One status line for each item, the word on the first.
    fn list(&mut self, word: &str, items: impl Iterator<Item = String>, limit: usize) {
        let mut items = items.enumerate();
        items.by_ref().take(limit).for_each(|(index, item)| {
            self.status(WARNING, if index == 0 { word } else { "" }, &item)
        });
        match items.count() {
            0 => {}
            more => self.status(WARNING, "", &format!("and {more} more (-v lists them)")),
        }
    }

    fn root(&mut self, root: &Root, report: &Report<'_>) {
        self.heading(
            if root.reach == Reach::Observable { BAD } else { WARNING },
            &root.reach.to_string(),
            &root.headline(),
        );
        self.0 += &format!("  {LABEL}-->{LABEL:#} {}:{}\n", printable(&root.file), root.line);
        for Line { label, sign, mut text } in root.lines() {
            if label == "tests" {
                for (index, (sign, text)) in hunk::edit(root, report).into_iter().enumerate() {
                    self.line(if index == 0 { "edit" } else { "" }, sign, &text);
                }
                text = format!("{text} ({})", fate(root, report));
            }
            self.line(label, sign, &text);
        }
        self.0.push('\n');
    }

    /// A test whose change no root explains.
    fn test(&mut self, test: &Test) {
        let headline = match (test.base, test.new) {
            (Outcome::Absent, _) => "is new, and does not pass",
            (_, Outcome::Timeout) => "now runs out of time",
            (_, Outcome::Crashed) => "now crashes",
            _ if test.newly_fails() => "now fails",
            _ => "prints something else",
        };
        let cause = if test.edited {
            "; its own code was edited"
        } else if test.base.ran() {
            "; no recorded call explains it"
        } else {
            ""
        };
        self.heading(BAD, "test", &format!("{} {headline}{cause}", test.label));
        if let Some([base, new]) = &test.printed {
            self.line("printed", Some('-'), &format!("{base:.MAX_WIDTH$}"));
            self.line("", Some('+'), &format!("{new:.MAX_WIDTH$}"));
        }
        let said = test.failure.lines().filter(|line| !line.is_empty()).take_while(|line| {
            !line.starts_with("stack backtrace:") && !line.starts_with("note: run with")
        });
        let said: Vec<_> = said.collect();
        for (index, line) in said[said.len().saturating_sub(6)..].iter().enumerate() {
            self.line(if index == 0 { "said" } else { "" }, None, &format!("{line:.MAX_WIDTH$}"));
        }
        self.0.push('\n');
    }

    fn details(&mut self, report: &Report<'_>) {
        let found = report.conclusion;
        let place = |place: &Place| format!("{} ({}:{})", place.function, place.file, place.line);
        let tests = |test: fn(&Test) -> bool| {
            found.tests.iter().filter(move |each| test(each)).map(|test| test.label.clone())
        };
        let folded = |reach: Reach| {
            found
                .roots
                .iter()
                .filter(move |root| root.reach == reach && reach < report.fail_on)
                .map(Root::headline)
        };
        self.list(
            "Failing",
            tests(|test| test.base.is_failure() && test.new.is_failure()),
            usize::MAX,
        );
        self.list("Added", tests(|test| test.base == Outcome::Absent), usize::MAX);
        self.list("Removed", tests(|test| test.new == Outcome::Absent), usize::MAX);
        self.list("Edited", tests(|test| test.edited), usize::MAX);
        self.list("Masked", folded(Reach::Masked), usize::MAX);
        self.list("Reshaped", folded(Reach::Structural), usize::MAX);
        self.list("Not run", found.not_run.iter().map(place), usize::MAX);
        self.list("Unchanged", found.no_difference.iter().map(place), usize::MAX);
        self.list(
            "Limited",
            found.limited.iter().map(|(function, reason)| format!("{}: {reason}", place(function))),
            usize::MAX,
        );
        self.list(
            "Noise",
            found.noise.iter().map(|(function, value)| format!("{function}: {value}")),
            usize::MAX,
        );
    }
}

/// How a root's tests ended.
fn fate(root: &Root, report: &Report<'_>) -> String {
    let tests: Vec<_> =
        report.conclusion.tests.iter().filter(|test| root.tests.contains(&test.label)).collect();
    let failing = tests.iter().filter(|test| test.newly_fails()).count();
    match (failing, tests.len()) {
        (0, all) if tests.iter().all(|test| test.base == Outcome::Passed) => {
            format!("{} on both versions", if all == 1 { "passes" } else { "pass" })
        }
        (0, _) => "none newly failing".to_owned(),
        (1, 1) => "newly failing".to_owned(),
        (failing, _) => format!("{failing} newly failing"),
    }
}

/// A comparison, with colours as ANSI escapes.
pub fn human(report: &Report<'_>) -> String {
    let (found, mut page) = (report.conclusion, Page::default());
    let limit = if report.verbose { usize::MAX } else { MAX_SHOWN };
    let (shown, more): (Vec<_>, Vec<_>) = found
        .roots
        .iter()
        .filter(|root| root.reach >= report.fail_on)
        .enumerate()
        .partition(|root| root.0 < limit);
    shown.iter().for_each(|root| page.root(root.1, report));
    let is_explained = |test: &Test| {
        found
            .roots
            .iter()
            .any(|root| root.reach > Reach::Structural && root.tests.contains(&test.label))
    };
    let mut unexplained = found.tests.iter().filter(|test| {
        (test.newly_fails() || (test.deviated && test.printed.is_some())) && !is_explained(test)
    });
    unexplained.by_ref().take(limit).for_each(|test| page.test(test));
    page.list(
        "Also",
        more.iter()
            .map(|root| root.1.headline())
            .chain(unexplained.map(|test| format!("test {}", test.label))),
        limit,
    );
    page.list(
        "Flaky",
        found.tests.iter().filter(|test| test.flaky).map(|test| test.label.clone()),
        limit,
    );
    if report.verbose {
        page.details(report);
    }
    page.status(
        if found.has_findings(report.fail_on) { BAD } else { GOOD },
        "Summary",
        &summary::found(report),
    );
    page.status(BOLD, "Unchecked", &summary::unchecked(report));
    let test_notes = found
        .tests
        .iter()
        .filter_map(|test| Some(format!("{}: {}", test.label, test.note.as_ref()?)));
    page.list("Note", found.notes.iter().cloned().chain(test_notes), limit);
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
