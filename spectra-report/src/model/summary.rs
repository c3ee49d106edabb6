//! The closing lines of a report: what was found, and what could not be seen.

use super::report::{Report, tests_of};
use value_spectra::internal::Outcome;
use value_spectra_compare::Reach;
use value_spectra_compare::internal::{Doubt, EditedLines, Test, Totals, Verdict, printable};

/// `1 root`, `2 roots`.
pub(crate) fn count(number: impl Into<u128>, noun: &str) -> String {
    match number.into() {
        1 => format!("1 {noun}"),
        number => format!("{} {noun}s", grouped(number)),
    }
}

/// `1,200`.
fn grouped(number: u128) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

/// The counts that are not zero, each with its noun and what is said of it.
fn counted<'a>(counts: impl IntoIterator<Item = (usize, &'a str, &'a str)>) -> Vec<String> {
    let phrase = |(number, noun, rest): (usize, &str, &str)| {
        format!("{} {rest}", count(number as u64, noun))
    };
    counts.into_iter().filter(|each| each.0 > 0).map(phrase).collect()
}

/// A phrase on each thing that was found, the verdict first.
pub(crate) fn found(report: &Report<'_>) -> Vec<String> {
    let found = report.comparison;
    let tests = |test: fn(&Test) -> bool| found.tests.iter().filter(|each| test(each)).count();
    let roots = |reach: Reach| report.passing(reach).count();

    let (showing, explored) = (
        tests_of(report.roots()),
        report.roots().filter(|root| root.reproducer.is_some() && root.lead.is_none()).count(),
    );
    let changes =
        explored + found.explored.as_ref().map_or(0, |explored| explored.unexplained.len());
    let deviating = found
        .tests
        .iter()
        .filter(|test| test.deviated || showing.contains(test.label.as_str()))
        .count();
    let compared = count(tests(Test::is_compared) as u64, "test");
    let headline = match (report.roots().count() - explored, deviating) {
        _ if report.declared().next().is_some() && !found.has_findings(report.fail_on) => {
            format!("every change that shows in {compared} has a test")
        }
        (0, 0) if tests(Test::newly_fails) > 0 => format!("no root in {compared}"),
        (0, 0) if found.missing_outcomes.is_some() => format!("no verdict on {compared}"),
        (0, 0) if is_edit_untested(report) => format!("the edit never ran in {compared}"),
        (0, 0) if tests(Test::is_compared) == 0 => "no test could be compared".to_owned(),
        (0, 0) => format!("no deviation in {compared}"),
        (0, _) => format!("{deviating} of {compared} deviated"),
        (roots, _) => format!("{} in {deviating} of {compared}", count(roots as u64, "root")),
    };
    let rest = counted([
        (report.declared().count(), "change", "declared by the edit's own tests"),
        (tests(|test| test.newly_fails() && !test.newly_flaky), "test", "newly failing"),
        (tests(|test| test.newly_flaky), "test", "newly flaky"),
        (
            tests(|test| test.base.is_failure() && test.new == Outcome::Passed && !test.flaky),
            "test",
            "newly passing",
        ),
        (
            tests(|test| {
                test.base.is_failure()
                    && test.new.is_failure()
                    && !test.flaky
                    && !test.has_new_text_on_base
            }),
            "test",
            "failing on both",
        ),
        (
            tests(|test| test.verdict() == Verdict::Unknown(Doubt::NothingRecorded)),
            "test",
            "calling nothing that is recorded",
        ),
        (tests(passes_only_under_cargo), "test", "passing only under plain cargo"),
        (tests(|test| test.flaky), "test", "flaky"),
        (tests(|test| test.added), "test", "added"),
        (tests(|test| test.new == Outcome::Absent), "test", "removed"),
        (tests(|test| test.edited), "test", "edited"),
        (roots(Reach::Masked), "root", "only masked (--fail-on masked)"),
        (roots(Reach::Structural), "function", "making other calls with the same results"),
    ]);
    [
        counted([(changes, "change", "found by varying inputs")]),
        vec![headline],
        Vec::from_iter(lines_run(report)),
        rest,
        Vec::from_iter(
            (report.only_reports && found.has_findings(report.fail_on))
                .then(|| "without `--report-only`, this run would fail".to_owned()),
        ),
    ]
    .concat()
}

/// Whether there is edited code, and none of it is known to have run.
pub(crate) fn is_edit_untested(Report { comparison: found, .. }: &Report<'_>) -> bool {
    let runs = || found.edited_lines.iter().map(|lines| lines.runs);
    match found.edited_lines.is_empty() {
        false => runs().all(|runs| runs == Some(0)),
        // Stored recordings only say which functions ran.
        true => {
            !found.not_run.is_empty()
                && found.no_difference.len() + found.partly_compared.len() == 0
        }
    }
}

/// What the result rests on.
fn lines_run(Report { comparison: found, .. }: &Report<'_>) -> Option<String> {
    let lines = |counts: fn(Option<u64>) -> bool| {
        found
            .edited_lines
            .iter()
            .filter(|each| counts(each.runs))
            .map(|each| each.numbers.len() as u64)
            .sum::<u64>()
    };
    let (ran, known) = (lines(|runs| runs > Some(0)), lines(|runs| runs.is_some()));
    let inputs = found
        .explored
        .iter()
        .map(|explored| format!(" and {}", count(explored.runs_through_edits, "varied input")));
    let grounds: String =
        [count(found.capture.capture.calls, "call")].into_iter().chain(inputs).collect();
    (known > 0).then(|| format!("{ran} of {} ran, on {grounds}", count(known, "edited line")))
}

/// `src/price.rs:31-33`.
pub(crate) fn stretch(EditedLines { file, lines: [first, last], .. }: &EditedLines) -> String {
    if first == last { format!("{file}:{first}") } else { format!("{file}:{first}-{last}") }
}

/// The first few stretches that never ran, as a phrase.
fn never_ran(Report { comparison: found, .. }: &Report<'_>) -> Option<String> {
    const NAMED: usize = 3;
    let named =
        Vec::from_iter(found.lines_not_run().take(NAMED).map(|lines| printable(&stretch(lines))));
    let more = match found.lines_not_run().skip(NAMED).map(|each| each.numbers.len() as u64).sum() {
        0u64 => String::new(),
        lines => format!(" and {}", count(lines, "more edited line")),
    };
    let hint = if found.explored.is_none() { " (--explore looks for an input)" } else { "" };
    (!named.is_empty()).then(|| format!("{}{more} never ran{hint}", named.join(", ")))
}

/// A phrase on each kind of thing that the run cannot vouch for.
pub(crate) fn unchecked(report: &Report<'_>) -> Vec<String> {
    [listable(report), unseen(report.comparison.capture)].concat()
}

pub(crate) fn has_unchecked(report: &Report<'_>) -> bool {
    !listable(report).is_empty()
}

/// Whether a test passes, but could not be compared.
pub(crate) fn passes_only_under_cargo(test: &Test) -> bool {
    test.verdict() == Verdict::Unknown(Doubt::PassesOnlyUnderCargo)
}

/// Why some of a test could not be compared, if the rest was, and showed no difference.
pub(crate) fn partial_doubt(test: &Test) -> Option<Doubt> {
    let Verdict::Unknown(doubt) = test.verdict() else { return None };
    test.is_compared().then_some(doubt)
}

fn listable(report: &Report<'_>) -> Vec<String> {
    let found = report.comparison;
    let unknown = found
        .edited_lines
        .iter()
        .filter(|lines| lines.runs.is_none())
        .map(|lines| lines.numbers.len())
        .sum();
    let others = counted([
        (unknown, "edited line", "that could not be followed"),
        (found.not_run.len(), "edited function", "that no test runs"),
        (found.no_difference.len(), "edited function", "that ran with no difference"),
        (found.partly_compared.len(), "edited function", "compared only in part"),
        (found.tests.iter().filter_map(partial_doubt).count(), "test", "compared only in part"),
        (found.passing_doctests, "passing doctest", "whose values only --doc compares"),
        (found.limited.len(), "function", "recorded lightly or not at all"),
        (found.noise.len(), "value", "set aside as noise"),
        (found.filter_uses.iter().sum(), "deviation", "ignored or accepted"),
    ]);
    never_ran(report).into_iter().chain(others).collect()
}

pub(crate) fn unseen(Totals { capture, .. }: Totals) -> Vec<String> {
    let share = match capture.opaque as f64 * 100.0 / capture.values.max(1) as f64 {
        share if share > 0.0 && share < 1.0 => "under 1".to_owned(),
        share => format!("{share:.0}"),
    };
    let opaque = format!("{share}% of values were opaque: their types cannot be read");
    let skipped = format!(
        "{} left out by the budget, which limits how much is recorded",
        count(capture.skipped, "value")
    );
    [(capture.opaque, opaque), (capture.skipped, skipped)]
        .into_iter()
        .filter(|each| each.0 > 0)
        .map(|each| each.1)
        .collect()
}
